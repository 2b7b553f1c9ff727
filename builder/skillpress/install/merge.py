"""Carries the user's edits to a skill over to its next release, file by file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from skillpress.collection.discovery import ENTRY
from skillpress.errors import SkillpressError, count
from skillpress.git.merge import Conflict, merge_text
from skillpress.install.record import InstalledSkill
from skillpress.install.root import SkillFolder
from skillpress.release.digests import text_checksum
from skillpress.release.release import Release
from skillpress.tree.files import SYMLINK, File

_SHOWN_CONFLICTS = 3
_SHOWN_LINES = 6


@dataclass(frozen=True)
class Merge:
    """What becomes of each edited file."""

    kept: list[str] = field(default_factory=list)
    """Upstream did not change these, so they stay untouched."""
    merged: dict[str, File] = field(default_factory=dict)
    conflicts: dict[str, str] = field(default_factory=dict)
    """Why each of these cannot be merged."""


class _CannotMergeError(Exception):
    pass


def merge_edits(
    folder: SkillFolder,
    edited: Sequence[str],
    old: InstalledSkill,
    old_version: str | None,
    previous: Callable[[], Release | None],
    release: Release,
) -> Merge:
    from skillpress.collection import frontmatter

    name, index, merge = folder.path.name, release.index, Merge()
    files, sums = release.skill_files(name), release.text_sums(name)

    def stamped(path: str, data: bytes, version: str | None) -> bytes:
        return restamped(data, index.stamp, version) if path == ENTRY else data

    def merged(path: str) -> bytes:
        theirs = files[path].data
        mine = stamped(path, _read_edit(folder, path), index.version)
        if text_checksum(stamped(path, theirs, old_version)) == old.files[path]:
            return mine  # Only the stamp or the mode changed, which takes no base.
        base = stamped(path, _read_base(previous(), name, path, old.files), index.version)
        data = _merge_file(mine, base, theirs)
        if path == ENTRY and frontmatter.parse_or_none(data) is None:
            raise _CannotMergeError("edited, and the merged frontmatter would not be valid")
        return data

    for path in edited:
        if path not in files:
            merge.conflicts[path] = "edited, and upstream deleted it"
        elif sums[path] == old.files[path] and files[path].executable == (path in old.executables):
            merge.kept.append(path)
        else:
            try:
                merge.merged[path] = File(merged(path), files[path].executable)
            except _CannotMergeError as reason:
                merge.conflicts[path] = str(reason)
    return merge


def restamped(data: bytes, key: str, version: str | None) -> bytes:
    """A SKILL.md with this stamp. As it is, if there is no version or no place for one."""
    from skillpress.collection import frontmatter
    from skillpress.release.stamp import fill, stamp_slot

    document = frontmatter.parse_or_none(data) if version else None
    if document is None or version is None:
        return data
    try:
        return document.parts.with_yaml(fill(stamp_slot(document, key, ENTRY), version))
    except SkillpressError:
        return data


def _read_edit(folder: SkillFolder, path: str) -> bytes:
    if folder.tree.modes[path] == SYMLINK:
        raise _CannotMergeError("replaced by a link, and upstream changed it")
    try:
        return folder.tree.read(path)
    except SkillpressError:
        raise _CannotMergeError("edited, and too large to merge") from None


def _read_base(previous: Release | None, name: str, path: str, sums: Mapping[str, str]) -> bytes:
    if previous and path in previous.skill_sums(name):
        data = previous.tree.read(f"{name}/{path}")
        if text_checksum(data) == sums[path]:
            return data
    raise _CannotMergeError(
        "edited, and upstream changed it; the source no longer has the original to merge from"
    )


def _merge_file(mine: bytes, base: bytes, theirs: bytes) -> bytes:
    """The result has upstream's line ends, like the files around it."""
    sides = (mine, base, theirs)
    if any(b"\0" in side for side in sides):
        raise _CannotMergeError("edited, and upstream changed it; binary files cannot be merged")
    data, conflicts = merge_text(*(side.replace(b"\r\n", b"\n") for side in sides))
    if data is None:
        raise _CannotMergeError(_describe(conflicts))
    is_crlf = 0 < theirs.count(b"\r\n") == theirs.count(b"\n")
    return data.replace(b"\n", b"\r\n") if is_crlf else data


def _describe(conflicts: Sequence[Conflict]) -> str:
    lines = ["edited, and upstream changed the same lines"]
    for conflict in conflicts[:_SHOWN_CONFLICTS]:
        lines += _side("yours:   ", conflict.mine) + _side("upstream:", conflict.theirs)
    if others := conflicts[_SHOWN_CONFLICTS:]:
        lines.append(f"and {count(len(others), 'more conflict')}")
    return "\n      ".join(lines)


def _side(label: str, text: bytes) -> list[str]:
    lines = text.decode(errors="replace").splitlines() or ["(deleted)"]
    if others := lines[_SHOWN_LINES:]:
        lines = [*lines[:_SHOWN_LINES], f"(and {count(len(others), 'more line')})"]
    return [f"{label} {line}" for line in lines]
