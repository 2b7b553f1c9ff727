from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

import skillpress
from skillpress.cli import options, output
from skillpress.errors import count

if TYPE_CHECKING:
    from skillpress.workflows.release import Released

_SHOWN_PACKS = 8
_SHOWN_FILES = 12
_SHOWN_CHARACTERS = 2000


@click.command("release")
@click.argument("version", required=False, metavar="[VERSION|major|minor|patch|auto]")
@options.repo
@click.option("--from", "ref", metavar="REF", help="Release this commit instead of HEAD.")
@click.option("--allow-dirty", is_flag=True, help="Take tracked files as they are on disk.")
@click.option("--allow-breaking", is_flag=True, help="Insist on a version too small for a break.")
@click.option("--take-over", is_flag=True, help="Commit on top of a branch that others wrote.")
@click.option("--sign", is_flag=True, help="Sign the tag with git's signing settings.")
@click.option("--notes", metavar="TEXT", default="", help="Your own words, as Markdown.")
@click.option("--notes-file", metavar="FILE", help="Write the notes here, for `gh release create`.")
@options.dry_run
@options.as_json
def command(notes_file: str | None, as_json: bool, **choices: Any) -> None:
    """Check, stamp, commit, tag and push."""
    from skillpress.workflows.notes_file import notes_writer

    write_notes = notes_writer(notes_file)
    with output.progress("Releasing"):
        result = skillpress.publish_release(**choices)
    write_notes(result.notes)
    report_release(result, as_json)


def report_release(result: Released, as_json: bool) -> None:
    target_notices = result.target.notices if result.target else ()
    output.notify([*result.notices, *target_notices, *output.warnings_notice(result.findings)])
    output.report(result, _lines(result), as_json)


def _headline(result: Released) -> str:
    release = f"{result.name} {result.version}"
    refs = f"tag {result.tag}" + (f", branch {result.branch}" if result.branch else "")
    what = f"{release} ({count(result.skills, 'skill')}) to {result.repository}: {refs}."
    return {
        "unchanged": f"Nothing changed since {release}, so nothing was released.",
        "dry-run": f"Would publish {what}",
        "published": f"Published {what}",
        "already-published": f"{release} is already published in {result.repository}, so nothing "
        "was done.",
    }[result.outcome]


def _lines(result: Released) -> Iterator[str]:
    yield _headline(result)
    if result.edited:
        verb = "would write" if result.outcome == "dry-run" else "wrote"
        files = result.edited
        named = ", ".join(files) if len(files) <= _SHOWN_FILES else count(len(files), "file")
        yield f"  {verb} the version in {named}"
    if result.commits and result.outcome == "dry-run":
        yield "  these commits would be pushed with it:"
        yield from (f"    {commit}" for commit in result.commits)
    if result.target:
        yield _headline(result.target)
    if files := (result.target or result).new_external_files:
        yield "  new files from outside the skills' directories:"
        yield from (f"    {file}" for file in files)
    if result.outcome == "dry-run":
        yield from ("", result.notes.rstrip())
    if result.outcome in ("dry-run", "unchanged"):
        return
    for pack, commands in list(result.commands.items())[:_SHOWN_PACKS]:
        yield from ("", f"Install the pack {pack}:")
        if latest := result.latest_commands.get(pack):
            yield from ("  Follow the latest:", *_indented(latest), "  This exact version:")
        yield from _indented(commands)
    if len(result.commands) > _SHOWN_PACKS:
        yield from ("", "`skillpress list` shows the other packs.")


def _indented(commands: Sequence[str]) -> Iterator[str]:
    """Commands that name hundreds of skills would push the result off the screen."""
    if all(len(line) <= _SHOWN_CHARACTERS for line in commands):
        yield from (f"    {line}" for line in commands)
        return
    yield from (f"    {line}" for line in commands if "npx skills add" not in line)
    yield "    # The npx command names every skill; run this again with --json to see it."
