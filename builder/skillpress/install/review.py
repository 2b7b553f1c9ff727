"""What a collection's move to other content means for the skills that a root holds."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from skillpress.collection.discovery import ENTRY
from skillpress.install.changes import CollectionChange
from skillpress.install.merge import restamped
from skillpress.install.record import InstalledCollection
from skillpress.install.root import Root
from skillpress.release.release import Release
from skillpress.tree.files import SYMLINK, as_text, with_lf

_SHORT_COMMIT = 7
_NO_PREVIOUS = (
    "The source no longer has what is installed, so changed skills are described as if new."
)


@dataclass(frozen=True)
class Move:
    collection: str
    old: str
    new: str
    """A version. For a plain source a short commit, or outside git a short digest."""
    removed: Sequence[str]
    """The installed skills that upstream no longer has."""
    renamed: Mapping[str, str]
    notes: Sequence[str] = ()
    diff: str | None = None


def move_of(
    root: Root, change: CollectionChange, *, with_notes: bool, with_diff: bool
) -> Move | None:
    """None if the collection comes, goes or stays. Notes and diff read the previous release."""
    before, after, source = root.record.get(change.name), change.after, change.source
    if before is None or source is None:
        return None
    index = source.index
    if (before.version, before.digest) == (index.version, index.digest):
        return None
    skills = after.skills if after else {}
    gone = [name for name in before.skills if name not in index.skills]
    renamed = {name: heir for name in gone if (heir := index.replacement(name)) and heir in skills}
    move = Move(
        change.name,
        old=_label(before.version, before.commit, before.digest),
        new=_label(index.version, source.commit, index.digest),
        removed=[name for name in gone if name not in renamed],
        renamed=renamed,
    )
    if not with_notes and not with_diff:
        return move
    previous = change.previous()
    old = _only(previous, before.skills) if previous else None
    new = _only(source.release, skills)
    move = replace(move, notes=_notes(old, new, before))
    if with_diff:
        move = replace(move, diff="".join(_diff(root, before, old, new, renamed)))
    return move


def _label(version: str | None, commit: str | None, digest: str) -> str:
    return version or (commit or digest.removeprefix("sha256:"))[:_SHORT_COMMIT]


def _only(release: Release, names: Collection[str]) -> Release:
    skills = {name: entry for name, entry in release.index.skills.items() if name in names}
    return release.part(replace(release.index, skills=skills, packs={}, plugins={}))


def _notes(old: Release | None, new: Release, before: InstalledCollection) -> list[str]:
    from skillpress.release.diff import compare
    from skillpress.release.notes import as_text as notes_as_text

    preface = []
    if old is None:
        known = {(name, skill.fingerprint) for name, skill in before.skills.items()}
        changed = {
            n for n, entry in new.index.skills.items() if (n, entry.fingerprint) not in known
        }
        new, preface = _only(new, changed), [_NO_PREVIOUS]
    # The plan itself says which skills come and go.
    diff = replace(compare(old, new), added=[], removed=[], renamed={}, settings=[])
    return [*preface, *notes_as_text(diff, files=True)]


def _diff(
    root: Root,
    before: InstalledCollection,
    old: Release | None,
    new: Release,
    renamed: Mapping[str, str],
) -> Iterator[str]:
    index = new.index
    origins = {heir: name for name, heir in renamed.items() if heir not in before.skills}
    pairs = [(origins.get(name, name), name) for name in index.skills]
    followed = {origin for origin, _ in pairs}
    pairs += [(name, name) for name in before.skills if name not in followed]
    if old:
        old.load(old.index.skills)
    for origin, name in pairs:
        was = _installed_files(root, before, old, origin)
        files = new.skill_files(name) if name in index.skills else {}
        now = {path: file.data for path, file in files.items()}
        if ENTRY in was and ENTRY in now:
            was[ENTRY] = restamped(was[ENTRY], index.stamp, index.version)
        for path in sorted({*was, *now}):
            if was.get(path) != now.get(path):
                old_name = f"a/{origin}/{path}" if path in was else "/dev/null"
                new_name = f"b/{name}/{path}" if path in now else "/dev/null"
                yield from _file_diff(old_name, was.get(path, b""), new_name, now.get(path, b""))


def _installed_files(
    root: Root, before: InstalledCollection, old: Release | None, name: str
) -> dict[str, bytes]:
    """As released, or failing that as they are in the root."""
    if old and name in old.index.skills:
        return {path: file.data for path, file in old.skill_files(name).items()}
    folder = root.folder(name)
    if folder is None or folder.link or name not in before.skills:
        return {}
    tree, released = folder.tree, before.skills[name].files
    return {p: tree.read(p) for p in released if p in tree and tree.modes[p] != SYMLINK}


def _file_diff(old_name: str, old: bytes, new_name: str, new: bytes) -> Iterator[str]:
    import difflib
    import io

    texts = [as_text(with_lf(data)) for data in (old, new)]
    if None in texts:
        yield f"Binary files {old_name} and {new_name} differ\n"
        return
    # Unlike splitlines, this breaks at line feeds only.
    old_lines, new_lines = (io.StringIO(text).readlines() for text in texts)
    for line in difflib.unified_diff(old_lines, new_lines, old_name, new_name):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
