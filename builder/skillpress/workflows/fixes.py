"""Applies the fixes of `check --fix` in memory. No fix may lose a skill or add an error."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from skillpress.bundle.contents import Bundle
from skillpress.checks.rule import Finding
from skillpress.checks.run import propose_fixes, run_checks
from skillpress.collection.manifest import MANIFEST
from skillpress.tree.files import File, Tree, overlay, tree_of
from skillpress.tree.project import Project
from skillpress.workflows.moves import manifest_after_moves
from skillpress.workflows.source_writes import find_regenerated_files

type Fix = tuple[str, File]


@dataclass(frozen=True)
class FixState:
    """A project after some fixes."""

    bundle: Bundle
    files: Mapping[str, File] = field(default_factory=dict)
    regenerated: frozenset[str] = frozenset()
    """The paths in `files` whose earlier content was discarded."""

    @cached_property
    def findings(self) -> list[Finding]:
        return run_checks(self.bundle)


class VerifiedFixer:
    def __init__(self, project: Project, load_bundle: Callable[[Tree], Bundle]) -> None:
        self._project, self._load_bundle = project, load_bundle
        self._rejections: dict[Fix, str] = {}

    @property
    def notices(self) -> list[str]:
        """Why each rejected fix was not applied."""
        reasons = {(path, reason) for (path, _), reason in self._rejections.items()}
        return [f"skipped a fix of {path}: it would {reason}" for path, reason in sorted(reasons)]

    def apply_fixes(self, bundle: Bundle) -> FixState:
        initial = FixState(bundle)
        # Verifying only the result is quicker, and lets a fix repair what an earlier one exposed.
        result = self._fix_until_stable(initial, self._apply_batch)
        if _find_regression(initial, result):
            return self._fix_until_stable(initial, self._apply_verified_batch)
        return result

    def _fix_until_stable(
        self, state: FixState, apply: Callable[[FixState, Sequence[Fix]], FixState]
    ) -> FixState:
        while batch := self._propose_batch(state.bundle):
            state = apply(state, batch)
        return state

    def _propose_batch(self, bundle: Bundle) -> list[Fix]:
        """At most one fix for each file. Renamed and deleted skills come first."""
        moved = manifest_after_moves(self._project, bundle)
        if moved and (MANIFEST, File(moved)) not in self._rejections:
            return [(MANIFEST, File(moved))]
        allowed = (fix for fix in propose_fixes(bundle) if fix not in self._rejections)
        return list(dict(allowed).items())

    def _apply_batch(self, state: FixState, batch: Sequence[Fix]) -> FixState:
        files = {**state.files, **dict(batch)}
        regenerated = find_regenerated_files(state.bundle).intersection(dict(batch))
        bundle = self._load_bundle(overlay(self._project.tree, tree_of(files), files))
        return FixState(bundle, files, state.regenerated | regenerated)

    def _apply_verified_batch(self, state: FixState, batch: Sequence[Fix]) -> FixState:
        """Bisect `batch` to reject only the fixes that cause a regression."""
        candidate = self._apply_batch(state, batch)
        regression = _find_regression(state, candidate)
        if regression is None:
            return candidate
        if len(batch) == 1:
            self._rejections[batch[0]] = regression
            return state
        middle = len(batch) // 2
        state = self._apply_verified_batch(state, batch[:middle])
        return self._apply_verified_batch(state, batch[middle:])


def _find_regression(before: FixState, after: FixState) -> str | None:
    if lost := before.bundle.collection.find_lost_skills(after.bundle.collection):
        return f"lose the skill {lost[0]}"
    # Lines and messages change with a fix, so errors are counted by rule and path.
    old, new = ([f for f in state.findings if f.severity == "error"] for state in (before, after))
    added = Counter((f.rule, f.path) for f in new) - Counter((f.rule, f.path) for f in old)
    messages = {finding.message for finding in old}
    suspects = [finding for finding in new if (finding.rule, finding.path) in added]
    if not suspects:
        return None
    error = min(suspects, key=lambda finding: finding.message in messages)
    return f"add an error at {error.path}:{error.line}: {error.message} [{error.rule}]"
