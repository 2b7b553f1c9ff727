"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import skillpress

Callback = Callable[..., Any]


def _split(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",")]


def _complete_agent(ctx: click.Context, option: click.Parameter, typed: str) -> list[str]:
    from skillpress import agents

    return [name for name in agents.table() if name.startswith(typed)]


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
dry_run = click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
force = click.option("--force", is_flag=True, help="Back up edited or foreign files, then go on.")
repo = click.option(
    "--repo", metavar="URL", help="The target repository, instead of the manifest's."
)
packs = click.option(
    "--pack", "packs", metavar="PACK", multiple=True, callback=_split, help="A pack; repeatable."
)
skills = click.option(
    "--skill",
    "skills",
    metavar="SKILL",
    multiple=True,
    callback=_split,
    help="A skill; repeatable.",
)
allowed_signers = click.option(
    "--allowed-signers", metavar="FILE", help="Require the tag's SSH signature by a key in FILE."
)


def roots(callback: Callback) -> Callback:
    """Adds --agent, --global and --root, and passes them on as `roots`."""

    @click.option(
        "-a",
        "--agent",
        metavar="NAME",
        multiple=True,
        shell_complete=_complete_agent,
        help="An agent's root; repeatable or comma-separated.",
    )
    @click.option(
        "-g", "--global", "user", is_flag=True, help="The user's roots, not the project's."
    )
    @click.option("--root", metavar="DIR", multiple=True, help="A root by its folder; repeatable.")
    @wraps(callback)
    def with_roots(agent: tuple[str, ...], user: bool, root: tuple[str, ...], **rest: Any) -> Any:
        return callback(roots=skillpress.Roots(agent, root, user), **rest)

    return with_roots
