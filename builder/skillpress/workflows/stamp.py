"""skillpress stamp"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from skillpress.bundle.assemble import bundle_of
from skillpress.checks.run import require_no_errors, run_checks
from skillpress.release.choice import choose_version, is_step, written_version
from skillpress.release.draft import Draft
from skillpress.tree.project import read_project
from skillpress.workflows.next_release import next_release, source_edits
from skillpress.workflows.own_source import open_home
from skillpress.workflows.project import require_manifest, with_moves_followed
from skillpress.workflows.source_writes import find_regenerated_files, save_edits


@dataclass(frozen=True)
class Stamped:
    version: str
    files: Sequence[str]
    """Those that lacked the version."""
    backup: Path | None = None
    """The directory with the uncommitted README whose blocks were replaced."""


def stamp_sources(
    version: str | None = None, *, project: str | Path = ".", dry_run: bool = False
) -> Stamped:
    """Write a version, or the next after a step, everywhere that the source states one."""
    checkout = read_project(Path(project).resolve())
    manifest = require_manifest(checkout.tree, checkout.folder)
    bundle, edits = with_moves_followed(checkout, bundle_of(checkout.tree, manifest))
    require_no_errors(run_checks(bundle, only_essential=True))
    with ExitStack() as stack:
        has_own_versions = any(plugin.own_version for plugin in manifest.plugins.values())
        if is_step(version) or manifest.changelog or manifest.in_place or has_own_versions:
            home = stack.enter_context(open_home(checkout.folder, manifest, None))
            release = next_release(checkout.folder, version, bundle, home)
            if not release.is_new:
                return Stamped(release.version.text, [])
            draft = release.draft
        else:  # Nothing depends on earlier releases, so the target need not be within reach.
            written = written_version(checkout.tree, manifest)
            draft = Draft(bundle, choose_version(version, manifest, written).version.text)
        edits |= source_edits(draft)
    backup = None if dry_run else save_edits(checkout, edits, find_regenerated_files(bundle))
    return Stamped(str(draft.version), sorted(edits), backup)
