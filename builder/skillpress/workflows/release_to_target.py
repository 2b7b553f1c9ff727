"""A release to a separate repository."""

from dataclasses import replace

from skillpress.bundle.assemble import bundle_of
from skillpress.checks.run import require_no_errors, run_checks
from skillpress.publish import repository
from skillpress.publish.target import open_target
from skillpress.release.choice import require_written
from skillpress.release.downgrade import require_no_downgrade
from skillpress.release.external_files import find_new_external_files
from skillpress.tree.files import Tree
from skillpress.workflows.next_release import judge_size, next_release
from skillpress.workflows.project import require_manifest
from skillpress.workflows.release_result import Released, ReleaseRequest, report


def release_to_target(request: ReleaseRequest, tree: Tree, notices: list[str]) -> Released:
    manifest = require_manifest(tree, request.folder)
    with open_target(request.folder, manifest, request.repo) as target:
        with target.fetching_latest():
            bundle = bundle_of(tree, manifest)
            findings = run_checks(bundle)
        require_no_errors(findings, notices)
        release = next_release(request.folder, request.version, bundle, target, request.notes)
        draft = release.draft
        if release.is_new:
            require_written(release.version, release.written, manifest)
            require_no_downgrade(bundle, release.version.text)

        outcome, moves_branch, external_files = request.outcome, False, []
        if release.is_new and not repository.is_published(target, draft.skills, release.version):
            if not request.allow_breaking:
                notices += judge_size(release, request.version)
            push = repository.plan_push(
                target, draft.skills, release.earlier, take_over=request.take_over
            )
            whole, moves_branch = draft.release, push.moves_branch
            external_files = find_new_external_files(draft)
            if not request.dry_run:
                repository.carry_out(
                    target, whole, push, draft.notes, sign=request.sign, source=request.folder
                )
        elif lagging := repository.lagging_release(target, release.version):
            moves_branch = True
            if not request.dry_run:
                repository.catch_up(target, lagging)
        else:
            outcome = "already-published" if release.is_new else "unchanged"
        result = report(outcome, draft, target.remote.label, findings, notices)
    branch = manifest.branch if moves_branch else None
    return replace(result, branch=branch, new_external_files=external_files)
