from typing import Any

import click

import skillpress
from skillpress.cli import options, output


@click.command("retire")
@click.argument("name", required=False)
@click.option("--replaced-by", metavar="NAME", help="The skill that upgrades bring in for it.")
@click.option("--from", "source", metavar="SOURCE", help="Note the skills of this earlier source.")
@options.repo
@options.dry_run
@options.as_json
def command(as_json: bool, **choices: Any) -> None:
    """Move a skill to legacy/, and note it so that upgrades remove it."""
    if not choices["name"] and (choices["replaced_by"] or not choices["source"]):
        raise click.UsageError("Name a skill, or give only --from SOURCE.")
    result = skillpress.retire_skill(**choices)
    lines = ["Dry run; nothing was changed."] if choices["dry_run"] else []
    if result.moved:
        lines.append(f"Moved {result.moved} to legacy/{choices['name']}.")
    for name, replacement in result.noted.items():
        lines.append(f"Retired {name}" + (f", replaced by {replacement}." if replacement else "."))
    lines += [f"Noted an older copy of {name}." for name in result.older_copies]
    output.notify(result.notices)
    output.report(result, lines, as_json)
