"""Which files a release is made from, and whether they are committed."""

from collections.abc import Mapping
from pathlib import Path

from skillpress.bundle.assemble import bundle_of
from skillpress.collection.collection import exclusion
from skillpress.collection.discovery import find_skills, folder_matcher
from skillpress.collection.manifest import MANIFEST, TEMPLATES, Manifest
from skillpress.collection.plugin_files import marketplace_files
from skillpress.disk import DRAFT_ENDING
from skillpress.errors import SkillpressError
from skillpress.git import worktree
from skillpress.release.generated import is_extra
from skillpress.tree import paths, symlinks
from skillpress.tree.commit import tree_at
from skillpress.tree.files import Tree, overlay, tree_of
from skillpress.tree.project import Project
from skillpress.workflows.project import require_manifest


def tree_at_ref(folder: Path, ref: str) -> Tree:
    checkout = worktree.find(folder)
    if checkout is None:
        raise SkillpressError(f"{folder} is not in a git repository", "Leave out --from.")
    return tree_at(checkout, ref)


def require_clean(project: Project, planned: Mapping[str, bytes]) -> None:
    """For a release in place. Edits that the release itself would make do not count."""
    if not project.changes:
        return
    inputs = set(_changes_to_input(project, project.committed or project.tree))
    dirty = []
    for change in project.changes:
        path = change.path
        is_planned = (
            path in planned and path in project.tree and project.tree.read(path) == planned[path]
        )
        matters = change.tracked or path in planned or change in inputs
        if matters and not is_planned and not path.endswith(DRAFT_ENDING):
            dirty.append(path if change.tracked else f"{path} (untracked)")
    if dirty:
        raise SkillpressError(
            "these changes are not committed:", "Commit or stash them, then release again.", dirty
        )


def tree_to_release(project: Project, *, allow_dirty: bool) -> tuple[Tree, list[str]]:
    """The project's committed files, and notices on what is left out."""
    if project.committed is None or not project.changes:
        return project.tree, []
    dirty = _changes_to_input(project, project.committed)
    if dirty and not allow_dirty:
        raise SkillpressError(
            "these changes to the release's input are not committed:",
            "Commit them. Or pass --from HEAD to release without them, or --allow-dirty to "
            "release tracked files as they are on disk.",
            [path if tracked else f"{path} (untracked)" for path, tracked in dirty],
        )
    taken = {p for p, tracked in dirty if tracked or p == MANIFEST or paths.is_within(p, TEMPLATES)}
    untracked = [path for path, _ in dirty if path not in taken]
    notices = [f"{p} is untracked, so it does not ship until you `git add` it" for p in untracked]
    # The last commit may still hold a file that `git rm --cached` has since let go.
    tracked_only = overlay(project.committed, tree_of({}), untracked)
    return overlay(tracked_only, project.tree, taken), notices


def _changes_to_input(project: Project, committed: Tree) -> list[worktree.Change]:
    working = project.tree
    manifest = require_manifest(working if MANIFEST in working else committed, project.folder)
    found = [
        skill
        for tree in (committed, working)
        for skill in find_skills(tree, manifest.skill_folders)
    ]
    in_skill = {folder for skill in found for folder in (skill.folder, skill.seen_as)}.__contains__
    is_shared, is_excluded = folder_matcher(manifest.shared), exclusion(manifest)
    of_plugins = _plugin_inputs(project, committed, manifest)
    included = {
        place
        for declared in manifest.skills.values()
        for path, _ in declared.include
        for place in (path, symlinks.follow(working, path))
    }

    def is_input(path: str) -> bool:
        if path in of_plugins:
            return True
        if path in (MANIFEST, manifest.version_from, manifest.changelog) or is_extra(path):
            return True
        is_used = any(in_skill(up) or is_shared(up) or up in included for up in paths.lineage(path))
        return is_used and not is_excluded(path)

    return [change for change in project.changes if is_input(change.path)]


def _plugin_inputs(project: Project, committed: Tree, manifest: Manifest) -> set[str]:
    """What plugins ship beside their skills, as committed or as on disk, and their marketplaces."""
    folders = {plugin.folder for plugin in manifest.plugins.values() if plugin.folder is not None}
    if not folders:
        return set()
    inputs = set()
    for tree in (committed, project.tree):
        inputs.update(marketplace_files(tree))
        for contents in bundle_of(tree, manifest).plugins.values():
            inputs.update(contents.sources.values())
            for place in contents.sources:  # It, or a folder above it, may be a symlink.
                inputs.update(paths.lineage(paths.join(contents.plugin.folder or "", place)))
    return inputs
