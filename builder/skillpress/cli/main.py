"""The entry point, and the one place where errors become messages and exit codes."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from skillpress import parallel
from skillpress.cli import output
from skillpress.errors import SkillpressError, redact, suggestion

_SECTIONS = {
    "Commands for maintainers": [
        "init",
        "new",
        "check",
        "rules",
        "stamp",
        "build",
        "release",
        "diff",
        "retire",
        "archives",
        "site",
        "action",
    ],
    "Commands for users": [
        "list",
        "install",
        "upgrade",
        "uninstall",
        "status",
        "doctor",
        "sync",
        "verify",
        "serve",
    ],
}
# What users of other installers type.
_HABITS = {
    "add": ["install"],
    "remove": ["uninstall"],
    "update": ["upgrade"],
    "outdated": ["upgrade", "--dry-run"],
}


class _Commands(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _SECTIONS.values() for name in names]

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if ours := _HABITS.get(args[0]):
            if not ctx.resilient_parsing:
                output.notify([f"`{args[0]}` runs `skillpress {' '.join(ours)}`"])
            args = [*ours, *args[1:]]
        return super().resolve_command(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            if ctx.resilient_parsing:
                return None
            ctx.fail(
                f'There is no command "{cmd_name}". {suggestion(cmd_name, self.list_commands(ctx))}'
            )
        command: click.Command = import_module(f"skillpress.cli.commands.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                formatter.write_dl([(n, c.get_short_help_str(70)) for n, c in commands if c])


@click.group("skillpress", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="Run as if started in DIR.",
)
@click.version_option(package_name="skillpress", message="%(prog)s %(version)s")
def cli(folder: str | None) -> None:
    """Check, release and install Agent Skills collections."""
    if folder:
        os.chdir(folder)


def main() -> NoReturn:
    if sys.getfilesystemencoding() != "utf-8":  # Paths in a release are UTF-8 in every locale.
        os.execv(
            sys.executable, [sys.executable, "-P", "-Xutf8", "-m", "skillpress", *sys.argv[1:]]
        )
    # A run is short and makes no garbage in cycles, so the collector would only cost time.
    gc.disable()
    parallel.allow_fork()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    code = run()
    with suppress(OSError):
        sys.stdout.flush()
    # Everything is written and closed; freeing each object would only cost time.
    os._exit(code)


def run() -> int:
    as_json = "--json" in sys.argv[1:]
    try:
        return int(cli.main(prog_name="skillpress", standalone_mode=False) or 0)
    except click.ClickException as error:
        usage = io.StringIO()
        error.show(usage)
        output.say(redact(usage.getvalue().rstrip()), err=True)
        if as_json:
            output.print_failure(SkillpressError(error.format_message(), "See --help."), as_json)
        return error.exit_code
    except click.Abort:
        output.print_failure(SkillpressError("interrupted", "Run the command again."), as_json)
        return 130
    except SkillpressError as error:
        output.print_failure(error, as_json)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        remedy = "Check the path, its permissions and the free space, then try again."
        output.print_failure(SkillpressError(cause, remedy), as_json)
    except MemoryError:
        remedy = "Leave large files out, or allow more memory."
        output.print_failure(SkillpressError("out of memory", remedy), as_json)
    return 1
