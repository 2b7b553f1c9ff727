"""Releasing in place: edit, commit, tag and push, or roll back.

A killed run needs no journal. It leaves planned edits, a commit without its tag, or a tag that is
not pushed, and the next run goes on from each of these.
"""

from collections.abc import Mapping
from contextlib import suppress

from skillpress.errors import SkillpressError
from skillpress.publish.own_repository import OwnRepository
from skillpress.publish.rollback import PATHSPECS_FROM_STDIN, ReleaseWrites, revert_release
from skillpress.sources.history import Tag
from skillpress.tree.project import Project
from skillpress.tree.writes import apply_writes, plan_writes


def interrupted_release(own: OwnRepository) -> Tag | None:
    """A release at HEAD whose tag or whose branch the remote still lacks."""
    if own.remote_name is None:
        return None
    tag = own.history.highest(lambda tag: tag.commit == own.head)
    tip = own.upstream_tip
    is_ahead = tip is not None and tip != own.head and own.contains(tip)
    return tag if tag and (is_ahead or f"refs/tags/{tag.name}" not in own.pushed_tags) else None


def require_free_tag(own: OwnRepository, tag: str) -> None:
    """A shallow clone's own tags are not in the history, so one may still be in the way."""
    if own.git.resolve(f"refs/tags/{tag}^{{commit}}") not in (None, own.head):
        raise SkillpressError(
            f"the tag {tag} exists in this clone, at another commit",
            f"Choose a new version, or run `git tag -d {tag}` if it was a mistake.",
        )


def carry_out(
    own: OwnRepository,
    project: Project,
    edits: Mapping[str, bytes],
    *,
    tag: str,
    title: str,
    notes: str,
    sign: bool,
) -> None:
    files = plan_writes(project, edits)
    _require_unmoved_head(own)
    writes = ReleaseWrites(own, project, files, f"Release {title}", tag)
    try:
        writes.commit = _commit_edits(writes) if files else own.head
        if own.git.resolve(f"refs/tags/{tag}^{{commit}}") != writes.commit:
            writes.tag_message = f"{title}\n\n{notes}"
            _create_tag(writes, writes.commit, sign=sign)
        if own.remote_name:
            _push_release(writes, own.remote_name)
    except BaseException as error:
        if writes.is_public:
            raise
        state = revert_release(writes)
        if not isinstance(error, SkillpressError):
            raise
        raise SkillpressError(error.message, f"{state} {error.remedy}", error.details) from None


def _require_unmoved_head(own: OwnRepository) -> None:
    if not own.is_checked_out(own.head):
        raise SkillpressError("HEAD moved while the release was prepared", "Release again.")


def _commit_edits(writes: ReleaseWrites) -> str:
    own, pathspecs = writes.own, writes.encode_pathspecs(writes.files)
    apply_writes(writes.project, writes.files)
    _run_git(own, pathspecs, "add", "--force", *PATHSPECS_FROM_STDIN)
    _require_unmoved_head(own)
    options = ("--quiet", "--only", "--message", writes.subject, *PATHSPECS_FROM_STDIN)
    _run_git(own, pathspecs, "commit", *options)
    # Not HEAD, which a post-commit hook or the maintainer may have moved on already.
    commit = own.find_next_commit()
    if commit is None:
        raise SkillpressError(f"the release commit is no longer on {own.branch}", "Release again.")
    return commit


def _create_tag(writes: ReleaseWrites, commit: str, *, sign: bool) -> None:
    own, tag = writes.own, writes.tag
    options = ("--sign" if sign else "--annotate", "--cleanup=verbatim", "--file=-")
    _run_git(own, writes.tag_message.encode(), "tag", *options, tag, commit)
    # Some versions of git exit 0 after the signing program has failed.
    if sign and " SIGNATURE-----" not in own.git.run("cat-file", "tag", f"refs/tags/{tag}"):
        raise SkillpressError(
            f"git could not sign the tag {tag}",
            "Set gpg.format and user.signingKey so that `git tag -s` works.",
        )


def _push_release(writes: ReleaseWrites, remote_name: str) -> None:
    own, tag, commit = writes.own, writes.tag, writes.commit
    tag_ref = f"refs/tags/{tag}"
    tag_id = own.git.resolve(tag_ref)
    refspecs = [f"{tag_ref}:{tag_ref}"]
    if commit != own.upstream_tip:
        # By id, so that a commit that was made meanwhile is not pushed.
        refspecs.append(f"{commit}:{own.upstream_ref}")
    has_tag, has_commit = False, False
    try:
        reply = own.remote.push(refspecs, via=(own.git, remote_name))
        has_tag = has_commit = reply.ok
    finally:
        if not has_tag:
            with suppress(SkillpressError):
                own.remote.look()
                has_tag = own.remote.refs.get(tag_ref) == tag_id
                has_commit = own.upstream_tip == commit
        writes.is_public = has_tag or (has_commit and len(refspecs) > 1)
    if has_tag and has_commit:
        return
    if writes.is_public:
        raise SkillpressError(
            f"{own.remote.label} took only one of the branch {own.upstream_branch} and the tag {tag}",
            "Correct what git reports, then run the same command again to finish the release.",
            reply.said,
        )
    raise SkillpressError(
        f"{own.remote.label} rejected the release",
        "If the branch is protected, merge `skillpress stamp auto` through a pull "
        "request; `skillpress release` then pushes only the tag.",
        reply.said,
    )


def _run_git(own: OwnRepository, request: bytes, *arguments: str) -> None:
    with own.git.start(*arguments) as process:
        output, log = process.communicate(request)
    if process.returncode:
        raise SkillpressError(
            f"git {arguments[0]} failed, or one of its hooks refused",
            "Correct what git reports, then release again.",
            (output + log).decode(errors="replace").splitlines(),
        )
