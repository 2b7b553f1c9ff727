"""Reverts what a failed in-place release wrote, and nothing that was written meanwhile."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from skillpress.disk import replace_file
from skillpress.git import objects
from skillpress.git.merge import merge_text
from skillpress.publish.own_repository import OwnRepository
from skillpress.tree.files import as_text
from skillpress.tree.project import Project
from skillpress.tree.writes import FileWrite

PATHSPECS_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


@dataclass
class ReleaseWrites:
    """What an in-place release writes, and how far it has come."""

    own: OwnRepository
    project: Project
    files: Sequence[FileWrite]
    subject: str
    tag: str
    tag_message: str = ""
    """Set when this run starts to create the tag."""
    commit: str | None = None
    """The commit to tag, once it is known."""
    is_public: bool = False
    """Whether the remote has a part of the release, which then must not be reverted here."""

    def encode_pathspecs(self, files: Sequence[FileWrite]) -> bytes:
        return os.fsencode("".join(f":(literal){self.own.prefix}{f.path}\0" for f in files))


def revert_release(writes: ReleaseWrites) -> str:
    """Returns a sentence on the state of the repository afterwards."""
    own = writes.own
    _delete_tag(writes)
    commit = writes.commit or _find_interrupted_commit(writes)
    if not writes.files:
        return "Nothing was released or changed."
    if not own.is_checked_out(commit):
        return (
            f"Nothing was released. HEAD moved meanwhile, so the edits for {writes.tag} "
            "were not reverted; the next release uses them."
        )
    # With the old value, git refuses if the branch has moved since the test above.
    own.git.run("update-ref", "-m", "skillpress: roll back", own.branch_ref, own.head, commit)
    modified = [
        file for file in writes.files if _read_file(writes, file) not in (file.new, file.old)
    ]
    staged = [file for file in modified if _has_staged_edit(writes, file)]
    revertible = [file for file in writes.files if file not in staged]
    kept = [*staged, *(file for file in revertible if not _revert_file(writes, file))]
    if revertible:  # With no pathspec, git would reset the whole index.
        with own.git.start("reset", "--quiet", *PATHSPECS_FROM_STDIN) as process:
            own.git.output_of(process, "reset", writes.encode_pathspecs(revertible))
    if kept:
        return (
            "Nothing was released. These files were edited meanwhile, and still have the edits "
            f"for {writes.tag}: {', '.join(file.path for file in kept)}."
        )
    if modified:
        paths = ", ".join(file.path for file in modified)
        return f"Nothing was released. The edits that were made meanwhile to {paths} are kept."
    return "Nothing was released, and the repository is as it was."


def _delete_tag(writes: ReleaseWrites) -> None:
    """Only if this run created it: it may be older, or someone else's."""
    own, ref = writes.own, f"refs/tags/{writes.tag}"
    tag_id = own.git.resolve(ref) if writes.tag_message else None
    if tag_id and f"\n\n{writes.tag_message}" in own.git.run("cat-file", "-p", tag_id):
        own.git.run("update-ref", "-d", ref, tag_id)


def _find_interrupted_commit(writes: ReleaseWrites) -> str:
    """The release commit, if `git commit` created it before a failure; or else the old HEAD."""
    own = writes.own
    child = own.find_next_commit()
    is_ours = child and writes.subject in own.git.run("cat-file", "commit", child)
    return child if child and is_ours else own.head


def _read_file(writes: ReleaseWrites, file: FileWrite) -> bytes | None:
    path = writes.project.folder / file.path
    return path.read_bytes() if path.is_file() else None


def _has_staged_edit(writes: ReleaseWrites, file: FileWrite) -> bool:
    """Whether the index has content for `file` other than the release's and the old HEAD's."""
    own = writes.own
    path, algorithm = own.prefix + file.path, objects.algorithm_of(own.head)
    ours = (objects.blob_id(d, algorithm) for d in (file.new, file.new.replace(b"\r\n", b"\n")))
    return own.git.resolve(f":0:{path}") not in (own.git.resolve(f"{own.head}:{path}"), *ours)


def _revert_file(writes: ReleaseWrites, file: FileWrite) -> bool:
    """False if the release's edit conflicts with a later one, and therefore stays."""
    current = _read_file(writes, file)
    if current in (None, file.old):
        return True
    reverted = file.old
    if current != file.new:
        if file.old is None or as_text(current) is None:
            return False
        reverted = merge_text(current, file.new, file.old).data
        if reverted is None:
            return False
    if reverted is None:
        (writes.project.folder / file.path).unlink()
    else:
        replace_file(writes.project.folder / file.path, reverted)
    return True
