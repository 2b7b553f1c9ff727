from typing import Any

import click

import skillpress
from skillpress.cli import options, output
from skillpress.cli.changes import report_changes


@click.command("upgrade")
@click.argument("collection", required=False)
@click.option("--to", metavar="VERSION", help="Move to this version, up or down.")
@click.option("--diff", is_flag=True, help="With --dry-run, also show the changed text.")
@options.roots
@options.force
@options.dry_run
@options.as_json
def command(as_json: bool, **choices: Any) -> int:
    """Move to the latest stable release, or to any other."""
    with output.progress("Upgrading"):
        changes = skillpress.upgrade_skills(**choices)
    return report_changes(changes, dry_run=choices["dry_run"], as_json=as_json)
