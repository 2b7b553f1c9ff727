"""Which skills a change can affect, for `check --since`. In doubt, a skill counts as affected."""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace

from skillpress.collection.discovery import Found, find_skills, is_entry
from skillpress.collection.manifest import Manifest, find_manifest
from skillpress.collection.skill import read_skill
from skillpress.git import objects
from skillpress.tree import paths
from skillpress.tree.files import SUBMODULE, SYMLINK, Tree

# Any other name can be escaped in a link, or is a glob, so searching for it proves nothing.
_LITERAL = re.compile(r"[\w.-]+", re.ASCII)
# Past this, searching costs more than checking everything.
_MOST_NAMES = 50
_LAYOUT_FILES = ("plugin.json", "marketplace.json", "skills-lock.json")


def unaffected_skills(old: Tree, new: Tree, manifest: Manifest) -> frozenset[str]:
    """The folders of the skills that cannot have gained a finding since `old`."""
    changed = _changed_paths(old, new)
    old_manifest = find_manifest(old)
    if _changes_everything(changed, old, new, old_manifest, manifest):
        return frozenset()
    folders = {skill.folder for skill in find_skills(new, manifest.skill_folders)}
    names = set(_names_at_stake(changed, old, new, folders))
    if old_manifest:
        names.update(_names_in_changed_tables(old_manifest, manifest))
    if names:  # What a skill reaches through a shared file shows only by the shared folder's name.
        names.update(part for folder in manifest.shared for part in folder.split("/"))
    # A skill that includes files depends on them, wherever they are.
    around_changes = paths.folders_above(changed) | changed
    for name, declared in manifest.skills.items():
        if any(source in around_changes for source, _ in declared.include):
            names.add(name)
    if len(names) > _MOST_NAMES or not all(map(_LITERAL.fullmatch, names)):
        return frozenset()
    folders -= paths.folders_above(changed)
    if changed:
        folders -= paths.folders_above(p for p, mode in new.modes.items() if mode == SYMLINK)
    return frozenset(folders - _mentioning(names, folders, new))


def _changed_paths(old: Tree, new: Tree) -> set[str]:
    changed = set(old.modes.keys() ^ new.modes.keys())
    for path, mode in new.modes.items():
        if path in old:
            before = old.blobs[path]
            blob = new.blobs.get(path)
            if blob is None and mode != SUBMODULE:
                blob = objects.blob_id(new.read(path), objects.algorithm_of(before))
            if (mode, blob) != (old.modes[path], before):
                changed.add(path)
    return changed


def _changes_everything(
    changed: Set[str], old: Tree, new: Tree, old_manifest: Manifest | None, manifest: Manifest
) -> bool:
    for path in changed:
        if SYMLINK in (old.modes.get(path), new.modes.get(path)):
            return True
        if paths.basename(path) in _LAYOUT_FILES:
            return True
    if manifest.file is None:  # Which skills count is then inferred from the whole layout.
        return old_manifest is not None or any(
            is_entry(path) and (path not in old or path not in new) for path in changed
        )
    return old_manifest is None or _settings(old_manifest) != _settings(manifest)


def _settings(manifest: Manifest) -> Manifest:
    return replace(manifest, packs={}, skills={}, legacy={}, file=None)


def _names_at_stake(
    changed: Set[str], old: Tree, new: Tree, skill_folders: Set[str]
) -> Iterator[str]:
    """The names by which another skill could refer to something that changed."""
    for path in changed:
        is_in_skill = not skill_folders.isdisjoint(paths.lineage(path))
        if path not in old or path not in new:
            moved = [up for up in paths.lineage(path) if old.is_folder(up) != new.is_folder(up)]
            yield from map(paths.basename, moved)
            if not (is_entry(path) and moved):
                name = paths.basename(path)
                yield name.rpartition(".")[0] or name  # An agent is named without its ending.
        elif not is_in_skill:
            yield paths.basename(path)
        if is_entry(path):
            before, after = (_identity(tree, path) for tree in (old, new))
            if before != after:
                yield from (identity[0] for identity in (before, after) if identity)


def _identity(tree: Tree, entry: str) -> tuple[str, bool] | None:
    if entry not in tree:
        return None
    skill = read_skill(tree, Found(entry, paths.parent(entry)), "")
    return skill.name, skill.internal


def _names_in_changed_tables(old: Manifest, new: Manifest) -> Iterator[str]:
    for name in old.skills.keys() | new.skills.keys():
        if old.skills.get(name) != new.skills.get(name):
            yield name
    for name in old.packs.keys() | new.packs.keys():
        before, after = (set(m.packs[name].skills if name in m.packs else ()) for m in (old, new))
        yield from before ^ after
        if (name in old.packs) != (name in new.packs):
            yield name
    if bool(old.packs) != bool(new.packs):
        yield "*"


def _mentioning(names: Iterable[str], folders: Set[str], tree: Tree) -> set[str]:
    """Each skill names itself, so this also finds the skills of these names."""
    wanted = [name.lower().encode() for name in names]
    if not wanted:
        return set()
    files = {
        folder: [p for p in tree.below(folder) if tree.modes[p] != SUBMODULE] for folder in folders
    }
    tree.load(path for listed in files.values() for path in listed)
    found = set()
    for folder, listed in files.items():
        text = b"\n".join([folder.encode(errors="replace"), *map(tree.read, listed)]).lower()
        if any(name in text for name in wanted):
            found.add(folder)
    return found
