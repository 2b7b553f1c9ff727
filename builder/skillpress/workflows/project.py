"""The steps that maintainers' commands share."""

from pathlib import Path

from skillpress.bundle.assemble import bundle_of
from skillpress.bundle.contents import Bundle
from skillpress.checks.rule import Finding
from skillpress.checks.run import ChecksFailed
from skillpress.collection.manifest import MANIFEST, Manifest, find_manifest, read_manifest
from skillpress.errors import SkillpressError
from skillpress.tree import symlinks
from skillpress.tree.files import File, Tree, overlay, tree_of
from skillpress.tree.project import Project


def require_manifest(tree: Tree, project: Path) -> Manifest:
    if manifest := find_manifest(tree):
        return manifest
    if (project / MANIFEST).exists():
        raise SkillpressError(
            f"git ignores {MANIFEST}, or it is not in this commit",
            f"Run `git add --force {MANIFEST}` and commit it.",
        )
    above = next((up for up in project.parents if (up / MANIFEST).exists()), None)
    remedy = f"Run the command in {above}." if above else "Run `skillpress init` to write one."
    raise SkillpressError(f"there is no {MANIFEST} in {project}", remedy)


def valid_manifest(tree: Tree, project: Path) -> Manifest:
    """For commands that do not run the checks."""
    manifest = require_manifest(tree, project)
    if manifest.file and manifest.file.problems:
        problems = manifest.file.problems
        raise ChecksFailed(
            [Finding(MANIFEST, p.line, "invalid-manifest", "error", *p[1:]) for p in problems]
        )
    return manifest


def with_moves_followed(project: Project, bundle: Bundle) -> tuple[Bundle, dict[str, bytes]]:
    """In place, the manifest follows renamed and removed skills. Also returns that edit."""
    if not bundle.collection.manifest.in_place:
        return bundle, {}
    from skillpress.workflows.moves import manifest_after_moves

    data = manifest_after_moves(project, bundle)
    if data is None:
        return bundle, {}
    path = symlinks.follow_to_file(project.tree, MANIFEST) or MANIFEST
    tree = overlay(project.tree, tree_of({path: File(data)}), [path])
    edited = bundle_of(tree, read_manifest(data))
    if bundle.collection.find_lost_skills(edited.collection):
        return bundle, {}
    return edited, {path: data}
