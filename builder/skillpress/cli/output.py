"""Everything that is printed goes through here."""

import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skillpress.errors import SkillpressError, abridge, count
from skillpress.progress import listening

if TYPE_CHECKING:
    from skillpress.checks.rule import Finding

# Text from a release must not steer the terminal, and surrogates cannot be encoded.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_PROGRESS_WIDTH = 78
_PROGRESS_SECONDS = 0.05


def say(*lines: str, err: bool = False) -> None:
    if lines:
        click.echo(_CONTROL.sub(lambda found: ascii(found[0])[1:-1], "\n".join(lines)), err=err)


def notify(notices: Iterable[str]) -> None:
    say(*(f"note: {notice}" for notice in notices), err=True)


def report(result: object, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(plain(result), indent=2))
    else:
        say(*lines)


def plain(value: Any) -> Any:
    """A result as JSON's own types."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, Sequence) else plain(vars(value))


def short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def finding_lines(findings: Sequence[Finding], folder: Path = Path()) -> Iterator[str]:
    for finding in findings:
        text = abridge(str(finding))
        yield text if folder == Path() else f"{folder.as_posix()}/{text}"


def annotate(findings: Sequence[Finding], folder: Path, as_json: bool) -> None:
    """In GitHub Actions, show the findings on the lines of the pull request."""
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from skillpress.checks.reports import github_annotation, repository_prefix

        prefix = repository_prefix(folder)
        say(*(github_annotation(finding, prefix) for finding in findings), err=as_json)


def warnings_notice(findings: Sequence[Finding]) -> list[str]:
    return [f"{count(len(findings), 'warning')}; `skillpress check` shows them"] if findings else []


def format_backup(directory: Path | None) -> list[str]:
    if directory is None:
        return []
    return [f"Uncommitted content that was replaced is backed up in {short(directory)}"]


def print_failure(error: SkillpressError, as_json: bool) -> None:
    findings = getattr(error, "findings", [])
    annotate(findings, Path(), as_json)
    if as_json:
        about = {"message": error.message, "remedy": error.remedy, "details": error.details}
        document: dict[str, object] = {"error": about}
        if findings:
            document["findings"] = findings
        report(document, (), as_json)
    else:
        errors = [finding for finding in findings if finding.severity == "error"]
        say(*finding_lines(errors), f"error: {error}", err=True)


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """Show how far the work is, on one line of a terminal, and nowhere else."""
    if not sys.stderr.isatty():
        yield
        return
    process, due, width = os.getpid(), 0.0, 0

    def show(text: str) -> None:
        nonlocal due, width
        if time.monotonic() >= due and os.getpid() == process:  # A forked child keeps quiet.
            line = _CONTROL.sub("", text)[:_PROGRESS_WIDTH]
            click.echo(f"{line:{width}}\r", err=True, nl=False)
            due, width = time.monotonic() + _PROGRESS_SECONDS, len(line)

    show(f"{activity}...")
    try:
        with listening(show):
            yield
    finally:
        click.echo(f"{'':{width}}\r", err=True, nl=False)
