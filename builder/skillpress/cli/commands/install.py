from typing import Any

import click

import skillpress
from skillpress.cli import options, output
from skillpress.cli.changes import report_changes


@click.command("install")
@click.argument("source")
@options.roots
@options.packs
@options.skills
@click.option("--symlink", is_flag=True, help="Link to a local source, so that edits show at once.")
@click.option("--save", is_flag=True, help="Add it to skillpress.toml and skillpress.lock.")
@options.allowed_signers
@options.force
@options.dry_run
@options.as_json
def command(as_json: bool, **choices: Any) -> None:
    """Install packs, or skills with all that they require.

    With neither --pack nor --skill, the default packs. SOURCE is owner/repo, a git URL or a
    repository's path, each with an optional #REF; a folder; or a zip, tar or wheel.
    """
    with output.progress("Installing"):
        changes = skillpress.install_skills(**choices)
    report_changes(changes, dry_run=choices["dry_run"], as_json=as_json)
