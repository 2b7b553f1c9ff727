"""skillpress diff"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from skillpress.checks.run import ChecksFailed
from skillpress.release.diff import Diff, compare
from skillpress.release.memory import remembering
from skillpress.release.plugin_versions import with_own_versions
from skillpress.release.release import Release
from skillpress.release.renames import likely_renames
from skillpress.sources.resolve import Sources
from skillpress.sources.source import Source
from skillpress.workflows.own_source import open_own_target, source_or_target


@dataclass(frozen=True)
class Compared:
    old: str | None
    new: str
    diff: Diff
    likely_renames: Mapping[str, str]
    """Renames judged from the text alone. Those that a release would record are in `diff` too."""


def diff_sources(
    old: str | None = None,
    new: str | None = None,
    *,
    project: str | Path = ".",
    repo: str | None = None,
) -> Compared:
    """Compare two sources; by default the latest stable release and the working tree."""
    folder = Path(project).resolve()
    with Sources(folder) as sources:
        if old is None:
            history = open_own_target(sources, folder, repo).history
            latest = history.latest_stable()
            before = history.open(latest) if latest else None
        else:
            before = _whole(source_or_target(sources, old, folder, repo))
        source = source_or_target(sources, new or str(folder), folder, repo)
        after = _whole(source)
        stated = after.index.legacy
        if source.kind == "plain":  # Not released yet, so it is shown as it would be.
            after = remembering(with_own_versions(after, before), before)
        diff = compare(before, after)
        renames = {name: heir for name, heir in diff.renamed.items() if name not in stated}
        if before and source.kind != "plain":
            renames = likely_renames(before, after, diff.removed, diff.added)
    return Compared(str(before.index) if before else None, str(after.index), diff, renames)


def _whole(source: Source) -> Release:
    if source.unusable:  # They would show as removed.
        raise ChecksFailed(source.unusable, str(source))
    if source.address.kind != "repository":
        source.release.load_all()  # Its files can differ from its checksums, by an honest edit too.
    return source.offered
