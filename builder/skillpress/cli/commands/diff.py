from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

import skillpress
from skillpress.cli import options, output

if TYPE_CHECKING:
    from skillpress.workflows.diff import Compared


@click.command("diff")
@click.argument("old", required=False)
@click.argument("new", required=False)
@options.repo
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@click.option("--files", is_flag=True, help="Name every file that changed.")
@options.as_json
def command(
    old: str | None, new: str | None, repo: str | None, markdown: bool, files: bool, as_json: bool
) -> None:
    """Compare two sources, and name the version step that follows.

    By default, the latest stable release and the working tree. OLD and NEW may be just versions of
    this collection.
    """
    with output.progress("Comparing"):
        result = skillpress.diff_sources(old, new, repo=repo)
    diff = result.diff
    document: dict[str, object] = {
        "old": result.old,
        "new": result.new,
        "bump": diff.bump,
        "changed": list(diff.files),
    }
    document |= {**vars(diff), "breaks": diff.breaks, "likely_renames": result.likely_renames}
    document["shared"] = {path: sorted(skills) for path, skills in diff.shared.items()}
    lines = markdown_lines(result, files) if markdown else _text_lines(result, files)
    output.report(document, lines, as_json)


def markdown_lines(result: Compared, files: bool = False) -> Iterator[str]:
    from skillpress.release.notes import as_markdown

    yield from (f"## {_heading(result)}", "", as_markdown(result.diff, files=files).rstrip())
    if _retire_commands(result):
        yield from (
            "",
            "### These look like renames",
            "",
            "```sh",
            *_retire_commands(result),
            "```",
        )


def _text_lines(result: Compared, files: bool) -> Iterator[str]:
    from skillpress.release.notes import as_text

    yield from as_text(result.diff, files=files)
    if result.likely_renames.keys() & result.diff.renamed.keys():
        yield "Renames are judged from the text. `skillpress retire OLD` makes one a removal."
    if _retire_commands(result):
        yield "These look like renames. If they are, note them, so that upgrades follow:"
        yield from (f"  {line}" for line in _retire_commands(result))
    yield _heading(result)


def _heading(result: Compared) -> str:
    since = f"since {result.old}" if result.old else "for a first release"
    return (
        f"No changes {since}" if result.diff.bump == "none" else f"Bump {since}: {result.diff.bump}"
    )


def _retire_commands(result: Compared) -> list[str]:
    renames = result.likely_renames.items()
    return [
        f"skillpress retire {old} --replaced-by {new}"
        for old, new in renames
        if old not in result.diff.renamed
    ]
