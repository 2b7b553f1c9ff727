from typing import Any

import click

import skillpress
from skillpress.cli import options
from skillpress.cli.changes import report_changes


@click.command("uninstall")
@click.argument("collection", metavar="COLLECTION|SKILL")
@options.roots
@options.packs
@options.skills
@options.force
@options.dry_run
@options.as_json
def command(as_json: bool, **choices: Any) -> None:
    """Remove what no remaining pack or skill needs."""
    changes = skillpress.uninstall_skills(**choices)
    report_changes(changes, dry_run=choices["dry_run"], as_json=as_json)
