import click

import skillpress
from skillpress.cli import options, output


@click.command("stamp")
@click.argument("version", required=False, metavar="[VERSION|major|minor|patch|auto]")
@click.option("--check", is_flag=True, help="Fail if a stamp is missing or differs.")
@options.dry_run
@options.as_json
def command(version: str | None, check: bool, dry_run: bool, as_json: bool) -> int:
    """Write or verify the version everywhere in the source."""
    with output.progress("Stamping"):
        result = skillpress.stamp_sources(version, dry_run=dry_run or check)
    state = "not stamped" if check else "would be stamped" if dry_run else "stamped"
    lines = [f"{path}: {state} {result.version}" for path in result.files]
    lines += output.format_backup(result.backup)
    if check and lines:
        lines.append(f"  Run `skillpress stamp {result.version}`.")
    output.report(result, lines or [f"The source is stamped {result.version}."], as_json)
    return 1 if check and result.files else 0
