"""Keeps the manifest in step with skills that were renamed or deleted."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from skillpress.bundle.assemble import bundle_of
from skillpress.bundle.contents import Bundle
from skillpress.collection import manifest_edits, packs
from skillpress.collection.discovery import ENTRY, Found, find_skills, has_match
from skillpress.collection.editable import is_editable
from skillpress.collection.manifest import MANIFEST, Declaration, Legacy
from skillpress.collection.skill import read_skill
from skillpress.git import worktree
from skillpress.git.worktree import Worktree
from skillpress.release.renames import pair_texts
from skillpress.tree import paths
from skillpress.tree.commit import commit_tree
from skillpress.tree.files import Tree
from skillpress.tree.globs import glob_matcher
from skillpress.tree.project import Project


class Move(NamedTuple):
    name: str
    heir: str | None
    is_internal: bool
    unlisted_folder: str | None
    """The heir's folder, if `skills` listed the old one by its path."""


def manifest_after_moves(project: Project, bundle: Bundle) -> bytes | None:
    """The manifest after the renames and removals that git shows, or None if it is up to date."""
    tree, manifest = bundle.collection.tree, bundle.collection.manifest
    if not is_editable(manifest, tree):
        return None
    missing = _missing_names(bundle)
    replaced = [n for n, e in manifest.legacy.items() if e.replaced_by and n in bundle.contents]
    checkout = worktree.find(project.folder) if missing or replaced else None
    if checkout is None or project.committed is None or not project.committed.modes:
        return None
    moves = list(_moves(checkout, project.committed, bundle, missing))
    returned = [name for name in replaced if _was_once_deleted(checkout, bundle, name)]
    if not moves and not returned:
        return None
    folders = [move.unlisted_folder for move in moves if move.unlisted_folder]
    if folders:
        bundle = bundle_of(
            tree, replace(manifest, skill_folders=[*manifest.skill_folders, *folders])
        )
    replacements = {entry.replaced_by for entry in manifest.legacy.values()}
    noted = {
        move.name: Legacy(move.heir, ())
        for move in moves
        if (move.heir and not move.is_internal) or move.name in replacements
    }

    def change(document: manifest_edits.Document) -> None:
        for folder in folders:
            manifest_edits.add_skill_folder(document, folder)
        for name in returned:
            del document["legacy"][name]["replaced-by"]
        manifest_edits.note_legacy(document, noted)
        hand_over(document, bundle, {move.name: move.heir for move in moves})

    edited = manifest_edits.edit(tree.read(MANIFEST), change)
    return None if edited == tree.read(MANIFEST) else edited


def hand_over(
    document: manifest_edits.Document, bundle: Bundle, heirs: Mapping[str, str | None]
) -> None:
    """Give what the manifest says of each leaving skill to its heir, or with none, drop it."""
    collection = bundle.collection
    manifest = collection.manifest
    inherited: dict[str | None, list[str]] = defaultdict(list)
    for name, heir in heirs.items():
        inherited[heir] += manifest.skills.get(name, Declaration()).requires

    def requires(name: str) -> list[str]:
        needed = [*inherited[name], *(bundle.requires(name) if name in bundle.contents else ())]
        return list(filter(None, (heirs.get(other, other) for other in needed)))

    named_by = packs.matcher({n: s for n, s in collection.skills.items() if n not in heirs})
    for pack, declared in manifest.packs.items():
        leaving = [name for name in heirs if packs.would_hold(manifest, pack, name)]
        # A plugin's pack that lists no skills follows its folder.
        if not leaving or not declared.skills:
            continue
        members = set(collection.packs[pack].skills) - heirs.keys()
        arriving = packs.with_requirements(filter(None, map(heirs.get, leaving)), requires)
        spent = [
            pattern
            for pattern in declared.skills
            if not named_by(pattern) and any(map(glob_matcher(pattern), leaving))
        ]
        gained = [name for name in arriving if name not in members]
        manifest_edits.change_pack(document, pack, spent, gained, heirs)
    for name, heir in heirs.items():
        if heir in bundle.contents:
            _inherit_table(document, bundle, name, str(heir))
        elif heir:
            manifest_edits.move_table(document, name, heir, ())
        manifest_edits.remove_skill(document, name, _listed_folders(bundle, name), heir)


def _inherit_table(document: manifest_edits.Document, bundle: Bundle, name: str, heir: str) -> None:
    """The heir takes the table, but for what its own files contradict."""
    declared = bundle.collection.manifest.skills.get(name, Declaration())
    untrue = []
    if declared.activation != bundle.activation(heir):
        untrue.append("activation")
    if sorted(declared.children or ()) != bundle.contents[heir].children:
        untrue.append("children")
    manifest_edits.move_table(document, name, heir, untrue)


def _listed_folders(bundle: Bundle, name: str) -> list[str]:
    """The entries of `skills` that are this skill's own folder."""
    collection = bundle.collection
    listed = collection.manifest.skill_folders
    if name in collection.skills:
        return [folder for folder in listed if folder == collection.skills[name].folder]
    return [f for f in listed if paths.basename(f) == name and not has_match(collection.tree, f)]


def _missing_names(bundle: Bundle) -> list[str]:
    collection = bundle.collection
    manifest = collection.manifest
    named = {
        *manifest.skills,
        *(name for pack in manifest.packs.values() for name in pack.skills),
        *(name for declared in manifest.skills.values() for name in declared.requires),
        *(name for declared in manifest.skills.values() for name in declared.suggests),
        *(paths.basename(f) for f in manifest.skill_folders if not has_match(collection.tree, f)),
    }
    for entry in manifest.legacy.values():
        if entry.replaced_by and entry.replaced_by not in manifest.legacy:
            named.add(entry.replaced_by)
    named -= {name for skill in collection.found for name in skill.names}
    return sorted(filter(manifest_edits.is_legacy_name, named))


def _moves(checkout: Worktree, head: Tree, bundle: Bundle, names: Sequence[str]) -> Iterator[Move]:
    at_head = _skills_in(head, bundle)
    yield from _moves_since(head, bundle, [name for name in names if name in at_head])
    by_commit = defaultdict(list)
    prefix = re.sub(r"[\\*?\[]", r"\\\g<0>", checkout.prefix)
    for name in names:
        if name not in at_head:
            pathspecs = (f":(glob){prefix}**/{name}/{ENTRY}", f":(glob,exclude){prefix}legacy/**")
            # The last commit to touch it deleted it. A shallow clone may lack the parent.
            commits = checkout.git.run("rev-list", "-1", "HEAD", "--", *pathspecs).split()
            if commits and (before := checkout.git.resolve(f"{commits[0]}^")):
                by_commit[before].append(name)
    for commit, deleted in by_commit.items():
        yield from _moves_since(commit_tree(checkout.git, commit, checkout.prefix), bundle, deleted)


def _moves_since(before: Tree, bundle: Bundle, names: Sequence[str]) -> Iterator[Move]:
    """What became of those of these skills that an earlier tree had."""
    if not names:
        return
    collection = bundle.collection
    tree, manifest = collection.tree, collection.manifest
    earlier = _skills_in(before, bundle)
    # All that went compete for the new skills, whether or not the manifest names them.
    gone = {name: found for name, found in earlier.items() if found.entry not in tree}
    beside = {
        f.folder.rpartition("/")[0] for f in gone.values() if f.folder in manifest.skill_folders
    }
    old_folders = paths.folders_above(before.modes)
    unlisted = {
        paths.basename(found.folder): found
        for found in find_skills(tree, sorted(beside))
        if found.folder not in old_folders and not collection.is_excluded(found.entry)
    }
    added = {name: found.entry for name, found in unlisted.items()}
    for skill in collection.found:
        unlisted.pop(skill.name, None)
        if paths.basename(skill.folder) not in earlier:
            added[skill.name] = skill.entry
    before.load(found.entry for found in gone.values())
    renames = pair_texts(
        {n: before.read(f.entry) for n, f in gone.items() if n not in collection.skills},
        {name: tree.read(entry) for name, entry in added.items()},
    )
    for name in names:
        if name not in gone:
            continue
        heir = renames.get(name)
        if name in manifest.legacy:
            heir = manifest.legacy[name].replaced_by
        was_internal = read_skill(before, gone[name], "").internal
        if heir in collection.private_names and not was_internal:
            heir = None
        yield Move(name, heir, was_internal, unlisted[heir].folder if heir in unlisted else None)


def _skills_in(tree: Tree, bundle: Bundle) -> dict[str, Found]:
    found = find_skills(tree, bundle.collection.manifest.skill_folders)
    return {paths.basename(skill.folder): skill for skill in found}


def _was_once_deleted(checkout: Worktree, bundle: Bundle, name: str) -> bool:
    path = checkout.prefix + bundle.contents[name].skill.entry
    commits = checkout.git.run("rev-list", "HEAD", "--", f":(literal){path}").split()
    return any(checkout.git.resolve(f"{commit}:{path}") is None for commit in commits)
