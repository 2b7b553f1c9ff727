"""Publishing to git: first every reason to refuse, then one push that a rerun can finish."""

from dataclasses import dataclass
from pathlib import Path

from skillpress.collection.manifest import MANIFEST
from skillpress.errors import SkillpressError
from skillpress.git import commits, objects, worktree
from skillpress.git.network import Reply
from skillpress.git.remote import Remote, create_repository
from skillpress.publish.target import Target
from skillpress.release.diff import compare
from skillpress.release.index import INDEX
from skillpress.release.notes import as_text
from skillpress.release.release import Release, read_release
from skillpress.release.version import Version, parse_version, split_tag
from skillpress.sources.history import Tag, header

_OWN_PLACE = "Publish to a repository of its own, or set `branch` and `tag-prefix` under [publish]."


@dataclass(frozen=True)
class Push:
    parent: str | None
    moves_branch: bool
    untagged: str | None = None
    """The branch's commit, if an interrupted push left this very release there without its tag."""


def is_published(target: Target, skills: Release, version: Version) -> bool:
    """Whether the version has these skills and packs. Refuses any other use of the version."""
    index, history = skills.index, target.history
    place = target.remote.label
    tag = history.find(version)
    if tag is None:
        if f"refs/tags/{index.tag}" in target.remote.refs:
            raise SkillpressError(
                f"the tag {index.tag} exists in {place}, and is not a release of {index.name}",
                "Choose another version, or set `tag-prefix` under [publish] to keep clear of it.",
            )
        return False
    if tag.version.text != version.text:
        raise SkillpressError(
            f"{version} is another spelling of {tag.version}, which is published in {place}",
            "Choose a new version.",
        )
    published = history.open(tag)
    if published.index.digest != index.digest:
        raise SkillpressError(
            f"the tag {tag.name} exists in {place} with other content",
            "A published tag never moves. Choose a new version.",
            list(as_text(compare(published, skills))),
        )
    return True


def plan_push(target: Target, skills: Release, previous: Tag | None, *, take_over: bool) -> Push:
    version, latest = parse_version(str(skills.index.version)), target.history.latest_stable()
    moves_branch = version.stable and (latest is None or version > latest.version)
    tip = target.tip
    if tip and not target.history.highest(lambda tag: tag.commit == tip):
        if _holds_untagged(target, tip, skills):
            return Push(None, moves_branch=False, untagged=tip)
        # A prerelease or a backport leaves the branch alone, so edits to it are not at stake.
        _judge_branch(target, tip, latest, allowed=take_over or bool(latest and not moves_branch))
    if moves_branch and tip:
        return Push(tip, moves_branch)
    return Push(previous.commit if previous else None, moves_branch)


def _holds_untagged(target: Target, tip: str, skills: Release) -> bool:
    """Whether the branch has this release. Refuses other content under its version."""
    tree, index = target.history.tree(tip), skills.index
    if INDEX not in tree or header(tree.read(INDEX))[0] != index.name:
        return False
    own = split_tag(str(header(tree.read(INDEX))[1]))
    if own is None or own[1] != parse_version(str(index.version)):
        return False
    place = f"{target.remote.label}#{target.manifest.branch}"
    release = read_release(tree, place)
    release.load_all()
    if (release.index.digest, release.index.tag) != (index.digest, index.tag):
        raise SkillpressError(
            f"{place} already holds {release.index} with other content, though its tag is missing",
            "Release the same source again to add the tag, or pass --take-over with a new version.",
        )
    return True


def _judge_branch(target: Target, tip: str, latest: Tag | None, *, allowed: bool) -> None:
    branch = f"the branch {target.manifest.branch} of {target.remote.label}"
    tree = target.history.tree(tip)
    released = target.history.open(latest).tree.blobs if latest else {}
    differing = sorted(
        path for path in {*tree.blobs, *released} if tree.blobs.get(path) != released.get(path)
    )
    for path in differing:
        if path in tree and f"/{path}".endswith(f"/{MANIFEST}"):
            raise SkillpressError(f"{branch} holds a collection's source ({path})", _OWN_PLACE)
    owner = header(tree.read(INDEX))[0] if INDEX in tree else None
    if owner not in (None, target.manifest.name):
        raise SkillpressError(f'{branch} holds another collection, "{owner}"', _OWN_PLACE)
    if differing and not allowed:
        cause = f"was edited since {latest.name}" if latest else "was not written by Skillpress"
        raise SkillpressError(
            f"{branch} {cause}, and a release would replace or drop these paths:",
            "Move what you need into the source, then pass --take-over; the history is kept.",
            differing,
        )


def carry_out(
    target: Target, release: Release, push: Push, notes: str, *, sign: bool, source: Path
) -> None:
    """Commit, tag and push. Files that come unchanged from `source` are not stored again."""
    remote, tag = target.remote, str(release.index.tag)
    # The tag goes first: where a host takes refs one by one, it is what claims the version.
    refspecs = [f"refs/tags/{tag}:refs/tags/{tag}"]
    if push.moves_branch:
        refspecs.append(f"{commits.DRAFT_REF}:{target.branch_ref}")
    _draft(remote, release, push, notes, sign=sign, source=source)
    if not target.exists:
        _create(Path(remote.location), target.manifest.branch)
    reply = remote.push(refspecs, deltas=push.parent is not None)
    if reply.mentions("hash algorithm"):  # An empty repository tells its hash only now.
        remote.use_algorithm("sha256")
        _draft(remote, release, push, notes, sign=sign, source=source)
        reply = remote.push(refspecs, deltas=False)
    if not reply.ok:
        _require_landed(target, tag, push, reply)


def lagging_release(target: Target, version: Version) -> Tag | None:
    """This version's tag, if an interrupted push published it and left the branch behind."""
    latest, tip = target.history.latest_stable(), target.tip
    if latest is None or latest.version != version or latest.commit == tip:
        return None
    if tip is None or tip in objects.parents_of(target.remote.git, latest.commit):
        return latest
    return latest if target.history.highest(lambda tag: tag.commit == tip) else None


def catch_up(target: Target, tag: Tag) -> None:
    """Bring the branch to a release that is already tagged."""
    remote, tip, commit = target.remote, target.tip, tag.commit
    if tip and tip not in objects.parents_of(remote.git, commit):
        # Another release took the branch in between, and its history is kept.
        options = ("--no-gpg-sign", "-p", tip, "-p", commit, "-m", f"Move on to {tag.name}")
        commit = remote.git.run("commit-tree", *options, f"{commit}^{{tree}}").strip()
    lease = f"{target.branch_ref}:{tip or ''}"
    reply = remote.push([f"{commit}:{target.branch_ref}"], lease=lease)
    if not reply.ok:
        raise _half_published(target, f"the tag {tag.name}", "the branch", reply)


def _draft(
    remote: Remote, release: Release, push: Push, notes: str, *, sign: bool, source: Path
) -> None:
    index = release.index
    tag, message = str(index.tag), f"{index}\n\n{notes}"
    if push.untagged:
        commits.write_tag(remote.git, push.untagged, tag=tag, notes=message)
    else:
        commits.write_commit(
            remote.git,
            _blobs(remote, release, source),
            algorithm=remote.algorithm,
            parent=push.parent,
            subject=f"Release {index}",
            tag=tag,
            notes=message,
        )
    if sign:
        from skillpress.git.signatures import sign_tag

        sign_tag(remote, tag, message)


def _blobs(remote: Remote, release: Release, source: Path) -> list[commits.Blob]:
    blobs = []
    for path, file in release.tree.files(release.tree.paths).items():
        is_stored = file.blob and objects.algorithm_of(file.blob) == remote.algorithm
        blobs.append(commits.Blob(path, file.executable, file.blob if is_stored else file.data))
    if any(isinstance(blob.content, str) for blob in blobs):
        # Only now, after the last fetch: a fetch would tell the remote of the source's commits.
        remote.borrow_objects(worktree.top_folder(source) or source)
    return blobs


def _create(path: Path, branch: str) -> None:
    if path.parent.name == "dist" and not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        (path.parent / ".gitignore").write_bytes(b"*\n")
    create_repository(path, branch)


def _require_landed(target: Target, tag: str, push: Push, reply: Reply) -> None:
    """After a failed push, look at what arrived, and say just that."""
    remote, tag_ref = target.remote, f"refs/tags/{tag}"
    before = (target.tip, remote.refs.get(tag_ref))
    remote.look()
    has_tag = remote.refs.get(tag_ref) == remote.git.resolve(tag_ref)
    has_commit = target.tip == remote.git.resolve(commits.DRAFT_REF)
    if has_tag and (has_commit or not push.moves_branch):
        return  # Only the reply was lost.
    if has_tag:
        raise _half_published(target, f"the tag {tag}", "the branch", reply)
    if has_commit:
        raise _half_published(target, "the release on its branch", f"the tag {tag}", reply)
    is_locked = reply.mentions("cannot lock ref")
    if is_locked or before != (target.tip, remote.refs.get(tag_ref)):
        raise SkillpressError(
            f"this release lost a race: someone else was publishing to {remote.label}",
            "Nothing of it was published. Run the command again.",
            reply.said if is_locked else (),
        )
    raise SkillpressError(
        f"{remote.label} rejected the release",
        "Nothing was published. Check that you may push the branch and the tag, then try again.",
        reply.said,
    )


def _half_published(target: Target, arrived: str, missing: str, reply: Reply) -> SkillpressError:
    return SkillpressError(
        f"{target.remote.label} has {arrived}, but did not take {missing}",
        "Correct what git reports, then run the same command again to finish the release.",
        reply.said,
    )
