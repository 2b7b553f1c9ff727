"""skillpress doctor"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpress.errors import SkillpressError, unknown
from skillpress.install import transaction
from skillpress.install.changes import as_known_in
from skillpress.install.doctor import Remark, Verdict, examine, shadowed
from skillpress.install.root import Root
from skillpress.install.roots import Roots, find_project, holds_skills
from skillpress.shell import command
from skillpress.sources.resolve import Sources
from skillpress.sources.source import Source


@dataclass(frozen=True)
class Diagnosis:
    healthy: bool
    skills: Sequence[Verdict]
    remarks: Sequence[Remark]


def diagnose(
    source: str | None = None,
    roots: Roots | None = None,
    *,
    packs: Sequence[str] = (),
    project: str | Path = ".",
) -> Diagnosis:
    """Whether what is installed is whole: by a source if given, else by records and stamps."""
    folder, roots = Path(project).resolve(), roots or Roots()
    paths = roots.named_or(folder, holds_skills)
    with Sources(folder) as sources:
        opened = None if source is None else sources.open(source)
        if opened and not paths:
            paths = Roots(["universal"], user=roots.user).named(folder)
        with transaction.holding(paths, roots.astray(paths, folder)) as held:
            if opened is None:
                _require_installed(packs, held)
            elif not roots.agents and not roots.folders:
                held = [root for root in held if _has_some_of(root, opened)] or held[:1]
            around, verdicts = find_project(folder), []
            for root in held:
                standard = _as_installed(opened, root, sources) if opened else None
                verdicts += examine(root, standard, packs, around)
            remarks = [remark for root in held for remark in shadowed(root, around)]
    return Diagnosis(all(verdict.state == "complete" for verdict in verdicts), verdicts, remarks)


def _as_installed(source: Source, root: Root, sources: Sources) -> Source:
    """With no ref, a repository means the commit that the root has, as it does for `install`."""
    address = source.address
    installed = root.record.get(as_known_in(root, source).index.name)
    if not installed or address.ref or address.kind != "repository":
        return source
    ref = installed.ref if installed.version else installed.commit
    is_same_place = installed.address(root.path).same_place(address)
    if not ref or not is_same_place or installed.digest == source.index.digest:
        return source
    return sources.open(f"{address.location}#{ref}")


def _require_installed(packs: Sequence[str], roots: Sequence[Root]) -> None:
    installed = {pack for root in roots for entry in root.record.values() for pack in entry.packs}
    for pack in packs:
        if pack not in installed:
            error = unknown("installed pack", pack, installed, "the record")
            again = command("skillpress", "doctor", "SOURCE", "--pack", pack)
            raise SkillpressError(error.message, f"{error.remedy} For another install: {again}")


def _has_some_of(root: Root, source: Source) -> bool:
    index = source.index
    return index.name in root.record or any(
        name in index.skills or name in index.legacy for name in root.names
    )
