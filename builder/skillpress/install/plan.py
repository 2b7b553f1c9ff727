"""Decides every change to a root, and every refusal, without writing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from skillpress import progress
from skillpress.collection.discovery import ENTRY
from skillpress.errors import SkillpressError
from skillpress.install.changes import CollectionChange
from skillpress.install.merge import Merge, merge_edits
from skillpress.install.ownership import Owner, Ownership, classify, displaces
from skillpress.install.record import InstalledSkill, Record
from skillpress.install.root import Root, SkillFolder
from skillpress.release.digests import fingerprints
from skillpress.sources.source import Source
from skillpress.tree import paths
from skillpress.tree.files import File

Action = Literal["add", "replace", "merge", "restamp", "repair", "remove"]


@dataclass(frozen=True)
class Step:
    name: str
    action: Action
    files: Mapping[str, File] | None = None
    link: str | None = None
    released: Mapping[str, str] = field(default_factory=dict)
    """The only files of the old folder that may be deleted, and only with these checksums."""
    keep_added: bool = True
    """Whether files that `released` does not name stay in place. If not, they are backed up."""


@dataclass(frozen=True)
class _Decision:
    """What becomes of one folder."""

    step: Step | None = None
    notices: Sequence[str] = ()
    blockers: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    root: Path
    before: Record
    record: Record
    steps: Sequence[Step]
    notices: Sequence[str]
    blocked: Mapping[str, Sequence[str]]
    """By collection, what the steps would move to a backup; that needs --force."""

    @property
    def blockers(self) -> list[str]:
        return [blocker for blockers in self.blocked.values() for blocker in blockers]

    @property
    def changes_anything(self) -> bool:
        if self.steps or self.record.keys() != self.before.keys():
            return True
        return not all(self.record[name].says_the_same_as(old) for name, old in self.before.items())

    def refusal(self, blockers: Sequence[str]) -> SkillpressError:
        return SkillpressError(
            f"this would replace or remove your own work in {self.root}:",
            "Move it away, or pass --force, which backs it up in .skillpress/backups first.",
            blockers,
        )


class ClashError(SkillpressError):
    """Two collections want a skill of one name in a root."""

    def __init__(self, root: Root, skill: str, first: str, second: str) -> None:
        super().__init__(
            f"{root.path}: {first} and {second} both have a skill {skill}",
            "Uninstall it from one, choose other packs, or use another root.",
        )
        self.newcomer = first if root.owners.get(skill) == second else second


def make_plan(root: Root, changes: Sequence[CollectionChange], *, force: bool) -> Plan:
    by_name = {change.name: change for change in changes}
    entries = {**root.record, **{change.name: change.after for change in changes}}
    record = {name: entry for name, entry in entries.items() if entry}
    owners = _owners(root, record)
    decisions = [(change.name, _Decision(notices=change.notices)) for change in changes]
    for name in progress.counting(sorted({*owners, *root.owners, *root.names}), "Comparing skills"):
        was, now = root.owners.get(name), owners.get(name)
        if now in by_name:
            new = record[now].skills[name]
            decisions.append((now, _bring(root, name, by_name[now], new, force)))
        elif was in by_name:
            decisions.append((was, _remove(root, name, by_name[was].source, force)))
        elif not was and (change := _dropped_by(root, name, changes)):
            decisions.append((change.name, _remove(root, name, change.source, force)))
    blocked: dict[str, list[str]] = defaultdict(list)
    for collection, decision in decisions:
        if decision.blockers:
            blocked[collection] += decision.blockers
    return Plan(
        root.path,
        root.record,
        record,
        steps=[decision.step for _, decision in decisions if decision.step],
        notices=[notice for _, decision in decisions for notice in decision.notices],
        blocked=dict(blocked),
    )


def is_dropped(folder: SkillFolder, source: Source) -> bool:
    """Whether a folder is a skill that the source's collection once had, and has no longer."""
    index, name = source.index, folder.path.name
    if not folder.is_skill or name in index.skills:
        return False
    if index.is_retired(name):
        return True
    version = folder.stamp(index.stamp)
    if not version or index.only_pack or source.kind == "plain":
        return False
    if index.has_own_stamp:
        return version != index.version  # With this version's stamp, it is the user's own fork.
    older = source.release_of(version)
    return older is not None and name in older.index.skills


def _owners(root: Root, record: Record) -> dict[str, str]:
    owners: dict[str, str] = {}
    for collection, entry in record.items():
        for name in entry.skills:
            if owners.setdefault(name, collection) != collection:
                raise ClashError(root, name, owners[name], collection)
    return owners


def _dropped_by(
    root: Root, name: str, changes: Sequence[CollectionChange]
) -> CollectionChange | None:
    for change in changes:
        if change.source and not change.exact:
            folder = root.folder(name)
            if folder and is_dropped(folder, change.source):
                return change
    return None


def _bring(
    root: Root, name: str, change: CollectionChange, new: InstalledSkill, force: bool
) -> _Decision:
    source, folder, old = change.source, root.folder(name), root.recorded(name)
    if source is None or name not in source.index.skills:
        return _Decision()
    if new.link and folder and folder.link and Path(folder.link) == Path(new.link):
        return _Decision()
    files = None if new.link else source.release.skill_files(name)
    if folder is None:
        return _Decision(Step(name, "repair" if old else "add", files, new.link))
    ownership = classify(root, name, source)
    if ownership.owner is Owner.OUR_LINK:
        return _Decision(Step(name, "replace", files, new.link))
    if ownership.is_unknown:
        blocker = f"{name}: not a copy of a release of {change.name} from this source"
        step = Step(name, "replace", files, new.link, keep_added=False)
        return _Decision(step, blockers=[blocker])

    is_same = ownership.released == new.files and (old is None or _has_same_bytes(old, new))
    released, edited, notices = {**ownership.released, **ownership.arrived}, ownership.edited, []
    merge = Merge()
    may_keep_edits = change.keeps_edits and not (force or folder.link)
    if edited and files and old and may_keep_edits:
        if is_same:
            merge = Merge(kept=list(edited))
        elif not old.link:
            version = root.record[root.owners[name]].version
            merge = merge_edits(folder, edited, old, version, change.previous, source.release)
        # A merged file keeps its released checksum, so the user's version goes to the backup.
        files = {path: file for path, file in files.items() if path not in merge.kept}
        files.update(merge.merged)
        released = {path: sum for path, sum in released.items() if path not in merge.kept}
    if carried := sorted({*merge.kept, *merge.merged}):
        notices.append(f"{name} keeps your edits to {', '.join(carried)}; --force undoes them")
        edited = [path for path in edited if path not in carried]
    broken = [path for path in folder.broken_scripts(new.crlf_scripts) if path in released]
    is_damaged = edited or broken or folder.missing(released) or folder.not_executable(new)
    if is_same and not is_damaged and (old or not folder.link):
        return _Decision(notices=notices)

    added = [] if folder.link else [path for path in folder.tree.paths if path not in released]
    in_the_way = added if files is None else _in_the_way(added, files)
    blockers = [f"{name}/{path}: {merge.conflicts.get(path, 'edited')}" for path in edited]
    blockers += [f"{name}/{path}: added, and in the way" for path in in_the_way]
    action: Action = "replace"
    if is_same:
        action = "repair"
    elif folder.is_leftover and not old:
        action = "add"
    elif _changes_only_stamp(folder, ownership, old, new, source):
        action = "repair" if is_damaged else "restamp"
    elif carried:
        action = "merge"
    step = Step(name, action, files, new.link, released, keep_added=files is not None)
    return _Decision(step, notices, blockers)


def _changes_only_stamp(
    folder: SkillFolder,
    ownership: Ownership,
    old: InstalledSkill | None,
    new: InstalledSkill,
    source: Source,
) -> bool:
    if folder.link or new.link or not source.index.version or ownership.released == new.files:
        return False
    if old and old.executables != new.executables:
        return False
    if old and old.fingerprint and old.files == ownership.released:
        return old.fingerprint == new.fingerprint
    if not folder.is_skill or ENTRY in ownership.edited:
        return False
    entry = folder.tree.read(ENTRY)
    return fingerprints(ownership.released, entry, source.index.stamp)[0] == new.fingerprint


def _has_same_bytes(old: InstalledSkill, new: InstalledSkill) -> bool:
    """For two skills with equal text checksums, which do not show line ends or modes."""
    return old.executables == new.executables and old.digest in (None, new.digest)


def _in_the_way(added: Sequence[str], files: Mapping[str, File]) -> list[str]:
    if not added:
        return []
    taken = {*files, *paths.folders_above(files)}
    return [
        path for path in added if path in taken or any(up in files for up in paths.lineage(path))
    ]


def _remove(root: Root, name: str, source: Source | None, force: bool) -> _Decision:
    folder, is_recorded = root.folder(name), name in root.owners
    if folder is None:
        return _Decision()
    if folder.link and is_recorded:  # Unlinking loses nothing.
        return _Decision(Step(name, "remove"))
    ownership = classify(root, name, source)
    step = Step(name, "remove", released=ownership.released, keep_added=not ownership.is_unknown)
    if not ownership.holds_users_work:
        return _Decision(step)
    is_retired = source and source.index.is_retired(name) and not displaces(root, source)
    if source and (is_retired or not is_recorded):
        if force and ownership.owner is not Owner.OTHERS:
            return _Decision(step)
        notice = f"{name} is {retirement(source, name)}, but it stays, since it was edited or is"
        return _Decision(notices=[f"{notice} no known copy. Delete it when you like"])
    if ownership.is_unknown:
        return _Decision(step, blockers=[f"{name}: not what was installed"])
    return _Decision(step, blockers=[f"{name}/{path}: edited" for path in ownership.edited])


def retirement(source: Source, name: str) -> str:
    replacement = source.index.replacement(name)
    return f"retired in favour of {replacement}" if replacement else "retired"
