"""skillpress check"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillpress.bundle.assemble import bundle_of
from skillpress.bundle.contents import Bundle
from skillpress.checks.rule import Finding
from skillpress.checks.run import run_checks
from skillpress.collection.layout import inferred_manifest
from skillpress.collection.manifest import Manifest, find_manifest
from skillpress.errors import SkillpressError
from skillpress.git import worktree
from skillpress.tree.commit import tree_at
from skillpress.tree.files import Tree
from skillpress.tree.project import Project, read_project


@dataclass(frozen=True)
class Checked:
    skills: int
    findings: Sequence[Finding]
    fixed: Sequence[str]
    included: Sequence[str] = ()
    """What the fixes added to `include`, and so will be published."""
    notices: Sequence[str] = ()
    """Why a fix was skipped."""
    backup: Path | None = None
    """The directory with the uncommitted content that a fix replaced."""

    def passes(self, *, strict: bool = False) -> bool:
        return not any(strict or finding.severity == "error" for finding in self.findings)


def check_collection(
    project: str | Path = ".", *, fix: bool = False, since: str | None = None, dry_run: bool = False
) -> Checked:
    """Validate a folder as it would be committed, with or without a manifest.

    With `since`, only the skills that the changes since that commit can affect.
    """
    folder = Path(project).resolve()
    if not folder.is_dir():
        raise SkillpressError(
            f"{folder} is not a folder", "Name a skill's or a collection's folder."
        )
    checkout = read_project(folder)
    tree = checkout.tree
    manifest = _manifest(tree, folder)
    skipped = frozenset() if since is None else _unaffected(checkout, manifest, since)
    bundle = bundle_of(tree, manifest, skipped)
    if fix:
        return _fix_collection(checkout, bundle, dry_run=dry_run)
    return Checked(_count_skills(bundle), run_checks(bundle), [])


def _fix_collection(project: Project, bundle: Bundle, *, dry_run: bool) -> Checked:
    # Only --fix needs tomlkit and the README's templates.
    from skillpress.workflows.fixes import VerifiedFixer
    from skillpress.workflows.source_writes import save_edits

    fixer = VerifiedFixer(
        project, lambda tree: bundle_of(tree, _manifest(tree, project.folder), bundle.skipped)
    )
    fixed, backup = fixer.apply_fixes(bundle), None
    if not dry_run:
        edits = {path: file.data for path, file in fixed.files.items()}
        executables = {path for path, file in fixed.files.items() if file.executable}
        backup = save_edits(project, edits, fixed.regenerated, executables)
    return Checked(
        skills=_count_skills(fixed.bundle),
        findings=fixed.findings,
        fixed=sorted(fixed.files),
        included=sorted(_included(fixed.bundle) - _included(bundle)),
        notices=fixer.notices,
        backup=backup,
    )


def _count_skills(bundle: Bundle) -> int:
    return sum(skill.folder not in bundle.skipped for skill in bundle.collection.found)


def _unaffected(project: Project, manifest: Manifest, since: str) -> frozenset[str]:
    from skillpress.checks.affected import unaffected_skills

    checkout = worktree.find(project.folder)
    if checkout is None or project.committed is None:
        raise SkillpressError(f"git does not track {project.folder}", "Leave out --since.")
    if since == "HEAD":  # Also before the first commit, as in a pre-commit hook.
        return unaffected_skills(project.committed, project.tree, manifest)
    return unaffected_skills(tree_at(checkout, since), project.tree, manifest)


def _included(bundle: Bundle) -> set[str]:
    declared = bundle.collection.manifest.skills.values()
    return {source for declaration in declared for source, _ in declaration.include}


def _manifest(tree: Tree, folder: Path) -> Manifest:
    manifest = find_manifest(tree)
    if manifest and manifest.file and manifest.file.document:
        return manifest
    inferred = inferred_manifest(tree, [folder.name], everything=True)
    if manifest:  # Unreadable, so the skills are checked as if there were none.
        return replace(inferred, file=manifest.file)
    # A checkout may have any name; a lone skill's folder is installed under its own.
    return replace(inferred, top_name="" if (folder / ".git").exists() else folder.name)
