from typing import Any

import click

import skillpress
from skillpress.cli import options, output
from skillpress.cli.changes import report_changes


@click.command("sync")
@click.option("--profile", metavar="NAME", help="Apply this profile of skillpress.toml.")
@click.option("--check", is_flag=True, help="Change nothing, and fail on any difference.")
@click.option("--import", "import_lock", is_flag=True, help="Start a policy from skills-lock.json.")
@options.force
@options.dry_run
@options.as_json
def command(as_json: bool, **choices: Any) -> int:
    """Make the project's roots match its skillpress.toml and skillpress.lock."""
    with output.progress("Syncing"):
        changes = skillpress.sync_project(**choices)
    report_changes(changes, dry_run=choices["dry_run"] or choices["check"], as_json=as_json)
    differs = any(change.changed or change.unexpected for change in changes)
    return 1 if choices["check"] and differs else 0
