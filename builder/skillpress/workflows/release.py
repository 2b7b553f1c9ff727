"""skillpress release"""

from pathlib import Path

from skillpress.errors import SkillpressError
from skillpress.release.generated import require_no_secret
from skillpress.tree.project import Project, read_project
from skillpress.workflows.project import require_manifest
from skillpress.workflows.release_input import tree_at_ref, tree_to_release
from skillpress.workflows.release_result import Released as Released
from skillpress.workflows.release_result import ReleaseRequest
from skillpress.workflows.release_to_target import release_to_target


def publish_release(
    version: str | None = None,
    *,
    project: str | Path = ".",
    repo: str | None = None,
    ref: str | None = None,
    notes: str = "",
    allow_dirty: bool = False,
    allow_breaking: bool = False,
    take_over: bool = False,
    sign: bool = False,
    dry_run: bool = False,
) -> Released:
    """Check, stamp, commit, tag and push. Every refusal comes before the first write."""
    folder = Path(project).resolve()
    request = ReleaseRequest(folder, version, repo, notes, allow_breaking, take_over, sign, dry_run)
    _require_publishable(notes)
    checkout = read_project(folder) if ref is None else Project(folder, tree_at_ref(folder, ref))
    if repo is not None or not require_manifest(checkout.tree, folder).in_place:
        return release_to_target(request, *tree_to_release(checkout, allow_dirty=allow_dirty))
    if ref is not None or allow_dirty:
        raise SkillpressError(
            "a release in place is the last commit of the current branch",
            "Leave out --from and --allow-dirty, or add --repo URL to publish only there.",
        )
    from skillpress.workflows.release_in_place import release_in_place

    return release_in_place(request, checkout)


def _require_publishable(notes: str) -> None:
    try:
        require_no_secret(notes.encode(), "the text of --notes")
    except UnicodeEncodeError:
        raise SkillpressError("the text of --notes is not UTF-8", "Convert it.") from None
