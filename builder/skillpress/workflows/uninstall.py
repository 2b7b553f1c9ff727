"""skillpress uninstall"""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from skillpress.errors import unknown
from skillpress.install.changes import CollectionChange, after_uninstall
from skillpress.install.record import read_record
from skillpress.install.root import Root
from skillpress.install.roots import Roots, find_project, is_managed
from skillpress.links import real_path
from skillpress.sources.resolve import Sources
from skillpress.workflows.root_changes import RootChange, change_roots, roots_holding
from skillpress.workflows.sync import lock_project
from skillpress.workflows.team import Team, find_team


def uninstall_skills(
    collection: str,
    roots: Roots | None = None,
    *,
    packs: Sequence[str] = (),
    skills: Sequence[str] = (),
    force: bool = False,
    project: str | Path = ".",
    dry_run: bool = False,
) -> list[RootChange]:
    """Remove what no remaining pack or skill needs. With neither, the whole collection.

    `collection` may also be the name of one installed skill.
    """
    start, roots = Path(project).resolve(), roots or Roots()
    folder = find_project(start)
    with lock_project(folder, dry_run=dry_run), Sources(folder) as sources:
        if owner := _owner_of_skill(collection, roots.named_or(start, is_managed)):
            collection, skills = owner, [collection, *skills]
        team = find_team(folder, sources, roots, start)
        if team and collection not in team.policy.collections:
            team = None
        if team:  # A policy is the same for all of its agents.
            in_use = [*roots.named_or(start, is_managed), *team.roots]
            holders = [Root(path) for path in {real_path(path): path for path in in_use}.values()]
        else:
            holders = roots_holding(collection, roots, start)
        _require_installed(collection, holders, packs, skills)
        if team:
            _drop_from_policy(team, collection, packs, skills)

        def changes_for(root: Root) -> Iterable[CollectionChange]:
            if collection in root.record:
                yield after_uninstall(root, collection, packs, skills)

        paths = [root.path for root in holders]
        around = team.saving if team else lambda failed: nullcontext()
        astray = roots.astray(paths, start)
        return change_roots(paths, astray, changes_for, force=force, dry_run=dry_run, around=around)


def _owner_of_skill(name: str, roots: Sequence[Path]) -> str | None:
    records = [read_record(root) for root in roots]
    if any(name in record for record in records):
        return None
    entries = (item for record in records for item in record.items())
    return next((owner for owner, installed in entries if name in installed.skills), None)


def _require_installed(
    collection: str, holders: Sequence[Root], packs: Sequence[str], skills: Sequence[str]
) -> None:
    entries = [root.record[collection] for root in holders if collection in root.record]
    held_packs = {pack for entry in entries for pack in entry.packs}
    held_skills = {skill for entry in entries for skill in (*entry.skills, *entry.absent_skills)}
    for kind, names, held in (("pack", packs, held_packs), ("skill", skills, held_skills)):
        for name in names:
            if name not in held:
                raise unknown(f"installed {kind}", name, sorted(held), collection)


def _drop_from_policy(team: Team, name: str, packs: Sequence[str], skills: Sequence[str]) -> None:
    is_partial = bool(packs or skills)
    if is_partial:
        team.settle([name])
        entry, locked = team.policy.collections[name], team.lock.get(name)
        if locked and entry.with_defaults and not set(packs).isdisjoint(locked.default_packs):
            entry = replace(entry, with_defaults=False, packs=[*locked.default_packs, *entry.packs])
        moved = locked.moved if locked else {}
        entry = replace(
            entry,
            packs=[pack for pack in entry.packs if pack not in packs],
            skills=[s for s in entry.skills if s not in skills and moved.get(s) not in skills],
        )
        team.set_entry(name, entry)
    if not is_partial or team.policy.of_any_profile(name).is_empty:
        team.remove_entry(name)
    team.settle([name])
