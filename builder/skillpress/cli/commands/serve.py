import gc

import click

import skillpress
from skillpress.cli import options


@click.command("serve")
@click.argument("source")
@options.packs
def command(source: str, packs: list[str]) -> None:
    """Serve a release's skills over MCP, read-only."""
    gc.enable()  # Unlike the other commands, this one runs for long.
    skillpress.serve_source(source, packs=packs)
