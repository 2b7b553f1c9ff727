"""What a release is asked for and what it reports, in either mode."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from skillpress.checks.rule import Finding
from skillpress.release.commands import Commands
from skillpress.release.draft import Draft

Outcome = Literal["published", "dry-run", "already-published", "unchanged"]


@dataclass(frozen=True)
class Released:
    outcome: Outcome
    name: str
    version: str
    tag: str
    repository: str
    branch: str | None
    """The branch, if this release moves it."""
    skills: int
    notes: str
    commands: Mapping[str, Sequence[str]]
    """How to install this exact version of each pack."""
    findings: Sequence[Finding] = ()
    notices: Sequence[str] = ()
    edited: Sequence[str] = ()
    """In place, the files of the release's commit."""
    commits: Sequence[str] = ()
    """In place, the earlier commits that are pushed with it."""
    target: Released | None = None
    """In place, the same release in the separate target, if there is one."""
    latest_commands: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """How to install each pack and follow the latest version. Empty for a prerelease."""
    new_external_files: Sequence[str] = ()
    """For a separate target, the newly published files from outside the skills' directories."""


@dataclass(frozen=True)
class ReleaseRequest:
    folder: Path
    version: str | None
    repo: str | None
    notes: str
    allow_breaking: bool
    take_over: bool
    sign: bool
    dry_run: bool

    @property
    def outcome(self) -> Outcome:
        return "dry-run" if self.dry_run else "published"


def report(
    outcome: Outcome, draft: Draft, place: str, findings: Sequence[Finding], notices: Sequence[str]
) -> Released:
    index = draft.skills.index
    commands = Commands(index, index.url or place, in_place=draft.skills.in_place)
    return Released(
        outcome=outcome,
        name=index.name,
        version=str(index.version),
        tag=str(index.tag),
        repository=place,
        branch=None,
        skills=len(index.skills),
        notes=draft.notes,
        commands=_by_pack(commands, latest=False),
        latest_commands=_by_pack(commands, latest=True) if commands.offers_latest else {},
        findings=findings,
        notices=notices,
    )


def _by_pack(commands: Commands, *, latest: bool) -> dict[str, list[str]]:
    found = {}
    for name, pack in commands.index.packs.items():
        plugin = commands.index.plugins.get(name)
        lines = commands.claude(name, latest=latest) if plugin and plugin.parts else []
        if pack.skills:
            lines += commands.npx(pack.skills, latest=latest)
            lines.append(commands.skillpress(name, latest=latest))
        found[name] = lines
    return found
