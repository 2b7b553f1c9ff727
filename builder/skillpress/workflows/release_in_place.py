"""A release of the source repository itself."""

from dataclasses import replace

from skillpress.bundle.assemble import bundle_of
from skillpress.checks.run import require_no_errors, run_checks
from skillpress.errors import SkillpressError
from skillpress.publish import in_place
from skillpress.publish.own_repository import OwnRepository, open_own_repository
from skillpress.release.choice import is_step
from skillpress.release.draft import Draft
from skillpress.release.notes import as_text
from skillpress.sources.history import Tag
from skillpress.tree.files import File, overlay, tree_of
from skillpress.tree.project import Project
from skillpress.workflows.next_release import (
    NextRelease,
    judge_size,
    next_release,
    plugins_need_edits,
    source_edits,
)
from skillpress.workflows.project import require_manifest, with_moves_followed
from skillpress.workflows.release_input import require_clean, tree_at_ref
from skillpress.workflows.release_result import Released, ReleaseRequest, report
from skillpress.workflows.release_to_target import release_to_target

# Writing the version repairs what these report.
_REPAIRED_BY_STAMPING = ("version-drift", "stale-readme")


def release_in_place(request: ReleaseRequest, checkout: Project) -> Released:
    manifest = require_manifest(checkout.tree, request.folder)
    with open_own_repository(request.folder, manifest) as own:
        try:
            result, edits = _plan_in_place(request, own, checkout)
        except SkillpressError:
            require_clean(checkout, {})  # The likelier cause, if there is such a change.
            raise
        require_clean(checkout, edits)
        is_due = result.outcome == request.outcome
        to_target = replace(request, version=result.version, allow_breaking=True)
        if manifest.repository and is_due:
            files = tree_of({path: File(data) for path, data in edits.items()})
            tree = overlay(checkout.committed or checkout.tree, files, edits)
            result = replace(
                result, target=release_to_target(replace(to_target, dry_run=True), tree, [])
            )
        if is_due and not request.dry_run:
            title = f"{result.name} {result.version}"
            in_place.carry_out(
                own,
                checkout,
                edits,
                tag=result.tag,
                title=title,
                notes=result.notes,
                sign=request.sign,
            )
    if manifest.repository and not (is_due and request.dry_run):
        # Also when the tag is older, so that a rerun finishes a release whose target failed.
        tree = tree_at_ref(request.folder, "HEAD" if is_due else _tag_or_head(own, result.tag))
        result = replace(result, target=release_to_target(to_target, tree, []))
    return result


def _plan_in_place(
    request: ReleaseRequest, own: OwnRepository, checkout: Project
) -> tuple[Released, dict[str, bytes]]:
    tree = checkout.committed or checkout.tree
    committed = Project(request.folder, tree, tree)
    bundle = bundle_of(tree, require_manifest(tree, request.folder))
    bundle, moves = with_moves_followed(committed, bundle)
    findings = run_checks(bundle)
    require_no_errors([f for f in findings if f.rule not in _REPAIRED_BY_STAMPING])
    interrupted = in_place.interrupted_release(own) if is_step(request.version) else None
    asked = interrupted.version.text if interrupted else request.version
    release = next_release(request.folder, asked, bundle, own, request.notes)
    place = own.remote.label
    if not release.is_new:
        return report("unchanged", release.draft, place, findings, []), {}
    tag = own.history.find(release.version)
    if tag and tag != in_place.interrupted_release(own):
        _require_same_release(own, release, tag)
        return report("already-published", release.draft, place, findings, []), {}

    own.require_pushable_branch()
    notices = [] if request.allow_breaking or tag else judge_size(release, request.version)
    if request.sign:
        from skillpress.git.signatures import require_signing_support

        require_signing_support(own.remote)
    edits = {}
    if not tag and (release.version != release.written or plugins_need_edits(release.draft)):
        edits = moves | source_edits(release.draft)
        findings = [finding for finding in findings if finding.rule not in _REPAIRED_BY_STAMPING]
    elif moves:  # Only a tag is due, and it would hold the manifest as it is.
        findings = run_checks(bundle_of(tree, require_manifest(tree, request.folder)))
    require_no_errors(findings)
    if own.remote_name is None:
        notices.append("there is no remote, so nothing is pushed")
    result = report(request.outcome, release.draft, place, findings, notices)
    in_place.require_free_tag(own, result.tag)
    commits = own.unpushed_commits()
    branch = own.upstream_branch if edits or commits else None
    return replace(result, branch=branch, edited=sorted(edits), commits=commits), edits


def _require_same_release(own: OwnRepository, release: NextRelease, tag: Tag) -> None:
    if tag.commit == own.head:
        return
    diff = Draft(release.draft.bundle, tag.version.text, previous=own.history.open(tag)).diff
    if diff.bump != "none":
        raise SkillpressError(
            f"the tag {tag.name} exists with other content",
            "A tag never moves. Run `skillpress release auto`, or choose a new version.",
            list(as_text(diff)),
        )


def _tag_or_head(own: OwnRepository, tag: str) -> str:
    """A shallow clone may lack the tag. Its skills are HEAD's, or a release would be due."""
    return f"refs/tags/{tag}" if own.git.resolve(f"refs/tags/{tag}") else "HEAD"
