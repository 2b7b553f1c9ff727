from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

import skillpress
from skillpress.cli import options, output

if TYPE_CHECKING:
    from skillpress.workflows.status import RootStatus


@click.command("status")
@options.roots
@options.as_json
def command(roots: skillpress.Roots, as_json: bool) -> None:
    """Show what is installed."""
    from skillpress.workflows.status import global_roots_beside

    result = skillpress.root_status(roots)
    lines = [line for status in result for line in _lines(status)]
    lines = lines or ["No skills are installed here."]
    if roots == skillpress.Roots() and (others := global_roots_beside(result)):
        places = ", ".join(map(str, others))
        lines.append(f"Global skills are in {places}; see `skillpress status --global`.")
    output.report({"roots": result}, lines, as_json)


def _lines(status: RootStatus) -> Iterator[str]:
    yield output.short(status.root) + ("" if status.collections or status.others else ": empty")
    for held in status.collections:
        how = "linked to" if held.symlink else "from"
        commit = f"at {held.commit[:12]}" if held.commit else None
        yield f"  {held.name} {held.version or commit or '(unversioned)'}, {how} {held.source}"
        if held.packs:
            yield f"    packs: {', '.join(held.packs)}"
        yield f"    skills: {', '.join(held.skills)}"
    if status.others:
        others = (f"{name} ({stamp})" if stamp else name for name, stamp in status.others.items())
        yield f"  not installed by Skillpress: {', '.join(others)}"
