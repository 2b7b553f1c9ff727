from typing import Any

import click

import skillpress
from skillpress.cli import options, output


@click.command("new")
@click.argument("name")
@click.option("--pack", metavar="PACK", help="Its pack; by default the first default pack.")
@click.option("--description", metavar="TEXT", help="What it does, and when to use it.")
@options.dry_run
@options.as_json
def command(as_json: bool, **choices: Any) -> None:
    """Add a skill."""
    result = skillpress.add_skill(**choices)
    verb = "Would write" if choices["dry_run"] else "Wrote"
    output.report(result, [f"{verb} {result.path}, in the pack {result.pack}."], as_json)
