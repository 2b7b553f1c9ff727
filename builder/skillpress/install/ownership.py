"""Whose an installed folder is, and what the user changed. The plan and doctor both read this."""

import codecs
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from skillpress.address import parse_address
from skillpress.collection.discovery import ENTRY
from skillpress.errors import SkillpressError
from skillpress.install.record import InstalledCollection, read_record
from skillpress.install.root import Root, SkillFolder
from skillpress.install.skills_cli_lock import LockedSkill, compute_hashes
from skillpress.release import digests
from skillpress.sources.source import Source
from skillpress.tree import paths
from skillpress.tree.files import SYMLINK
from skillpress.tree.folder import is_litter

# With several agents, the Skills CLI puts the files here and links the other roots to them.
_SHARED_ROOT = (".agents", "skills")


class Owner(Enum):
    NOBODY = auto()
    """There is nothing of that name."""
    OUR_LINK = auto()
    """A link of ours, or a broken one of the Skills CLI's or in our skill's place. It holds nothing."""
    US = auto()
    """A copy of a known release, or a folder that holds only files which the user added."""
    UNPROVEN = auto()
    """It has the collection's stamp, but of a release that the source cannot show."""
    OTHERS = auto()


@dataclass(frozen=True)
class Ownership:
    owner: Owner
    released: Mapping[str, str] = field(default_factory=dict)
    """The text checksum of each file that it was released with."""
    edited: Sequence[str] = ()
    arrived: Mapping[str, str] = field(default_factory=dict)
    """Files that already are what the source would make them, and so are nobody's work."""

    @property
    def is_unknown(self) -> bool:
        return self.owner in (Owner.UNPROVEN, Owner.OTHERS)

    @property
    def holds_users_work(self) -> bool:
        return self.is_unknown or bool(self.edited)


def classify(root: Root, name: str, source: Source | None) -> Ownership:
    """Judges by the record, and by the source that is being installed, if there is one."""
    folder, recorded = root.folder(name), root.recorded(name)
    if folder is None:
        return Ownership(Owner.NOBODY)
    if recorded and folder.link and (recorded.link or not folder.is_folder):
        return Ownership(Owner.OUR_LINK)
    if _shared_root_behind(folder) and not os.path.exists(folder.path):
        return Ownership(Owner.OUR_LINK)
    if recorded and source and displaces(root, source) and root.owners[name] == source.index.name:
        return Ownership(Owner.OTHERS)
    by_record = recorded.files if recorded and not recorded.link and folder.is_folder else None
    released = _released_files(root, folder, by_record, source)
    if released is None:
        has_stamp = source and source.index.has_own_stamp and folder.stamp(source.index.stamp)
        return Ownership(Owner.UNPROVEN if has_stamp else Owner.OTHERS)
    arrived = {}
    if source and name in source.index.skills:
        offered = source.release.text_sums(name).items()
        arrived = {p: sum for p, sum in offered if p in folder.tree and folder.sum(p) == sum}
    edited = [path for path in folder.edited(released) if path not in arrived]
    return Ownership(Owner.US, released, edited, arrived)


def displaces(root: Root, source: Source) -> bool:
    """Whether the root holds a collection of the source's name from somewhere else."""
    installed = root.record.get(source.index.name)
    return installed is not None and not is_source_of(installed, root.path, source)


def is_source_of(installed: InstalledCollection, root: Path, source: Source) -> bool:
    recorded = installed.address(root)
    if installed.digest == source.index.digest or recorded.same_place(source.address):
        return True
    # The next archive or build of a series differs from the last only in its version.
    old, new = installed.version, source.index.version
    return bool(old and new and recorded.label.replace(old, new) == source.address.label)


def _released_files(
    root: Root, folder: SkillFolder, by_record: Mapping[str, str] | None, source: Source | None
) -> Mapping[str, str] | None:
    if by_record is not None and not folder.edited(by_record):
        return by_record
    # Another installer may have put another release over ours.
    recognised = _recognise(root, folder, source) if source else None
    if by_record is not None:
        if recognised is not None and not folder.edited(recognised):
            return {**by_record, **recognised}
        return by_record
    if recognised is None and folder.is_leftover:
        return {}
    return recognised


def _recognise(root: Root, folder: SkillFolder, source: Source) -> Mapping[str, str] | None:
    """The files that a folder had when it left this collection, or None if that is not known."""
    if not folder.is_skill:
        return None
    return (
        _proven_by_skills_lock(root, folder, source)
        or _recorded_behind_link(folder, source)
        or _copied_by_skills_cli(folder, source)
        or _known_to_source(folder, source)
    )


def _known_to_source(folder: SkillFolder, source: Source) -> Mapping[str, str] | None:
    index, name = source.index, folder.path.name
    version = folder.stamp(index.stamp)
    if version and version == index.version and name in index.skills:
        return source.release.text_sums(name)
    known = [index.skills[name].fingerprint] if name in index.skills else []
    if name in index.legacy:
        known += index.legacy[name].digests
    if known and folder.fingerprint(index.stamp) in known:
        return folder.sums()
    older = source.release_of(version) if version else None
    return older.text_sums(name) if older and name in older.index.skills else None


def _proven_by_skills_lock(
    root: Root, folder: SkillFolder, source: Source
) -> Mapping[str, str] | None:
    """An untouched copy that the Skills CLI made of this source, at whatever commit."""
    name = folder.path.name
    locked = root.skills_cli_lock.get(name)
    if locked is None or not _is_from(locked, source):
        return None
    tree = folder.tree
    try:
        copied = {p: tree.read(p) for p in tree.paths if tree.modes[p] != SYMLINK}
    except SkillpressError:  # A file is larger than any that we install.
        return None
    # Version 1 hashes the directory in the source, including the files that were not copied.
    offered = source.release.skill_files(name) if name in source.index.skills else {}
    skipped = {path: file.data for path, file in offered.items() if paths.skills_cli_skips(path)}
    tidy = {path: data for path, data in copied.items() if not is_litter(path)}
    for files in (copied, tidy):
        if locked.computed_hash in (*compute_hashes(files), *compute_hashes(skipped | files)):
            return {path: folder.sum(path) for path in files}
    return None


def _is_from(locked: LockedSkill, source: Source) -> bool:
    try:
        return parse_address(locked.source, locked.project).same_place(source.address)
    except SkillpressError:
        return False


def _copied_by_skills_cli(folder: SkillFolder, source: Source) -> Mapping[str, str] | None:
    """The source's present skill, but for the files that it skips and the BOM that it keeps."""
    name = folder.path.name
    if name not in source.index.skills:
        return None
    offered, found = source.release.text_sums(name), folder.sums()
    expected = {p: sum for p, sum in offered.items() if p in found or not paths.skills_cli_skips(p)}
    if found.keys() != expected.keys():
        return None
    differing = folder.edited(expected)
    if differing == [ENTRY] and folder.frontmatter:
        entry = folder.tree.read(ENTRY).removeprefix(codecs.BOM_UTF8)
        return found if digests.text_checksum(entry) == expected[ENTRY] else None
    return None if differing else found


def _recorded_behind_link(folder: SkillFolder, source: Source) -> Mapping[str, str] | None:
    """The Skills CLI's link, to a copy that we have taken over since."""
    shared = _shared_root_behind(folder)
    if shared is None:
        return None
    name = folder.path.name
    for installed in read_record(shared).values():
        if name in installed.skills and is_source_of(installed, shared, source):
            return installed.skills[name].files
    return None


def _shared_root_behind(folder: SkillFolder) -> Path | None:
    if folder.link is None:
        return None
    target = Path(os.path.normpath(folder.path.parent / folder.link))
    return target.parent if target.parts[-3:] == (*_SHARED_ROOT, folder.path.name) else None
