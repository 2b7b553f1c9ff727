"""Writes to a project's files. Every refusal comes before the first write."""

import tempfile
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpress import limits, progress
from skillpress.disk import read_file, replace_file, write_new_files
from skillpress.errors import SkillpressError
from skillpress.git import worktree
from skillpress.links import is_link, leaves
from skillpress.tree.project import BACKUP_DIRECTORY, Project

_THREAD_COUNT = 16


class FileWrite(NamedTuple):
    path: str
    old: bytes | None
    """The content on disk, or None if the file is new."""
    new: bytes
    """With the line ends that git gave the file on checkout."""
    executable: bool
    """Whether to set the execute bit. It is never cleared."""


def plan_writes(
    project: Project, edits: Mapping[str, bytes], executables: Collection[str] = ()
) -> list[FileWrite]:
    """Refuse each edit that would replace content other than that of `project.tree`."""
    writes = []
    for path, new in edits.items():
        old = _read_verified(project, path)
        if old and b"\r\n" in old and old == project.tree.read(path).replace(b"\n", b"\r\n"):
            new = new.replace(b"\n", b"\r\n")
        writes.append(FileWrite(path, old, new, path in executables))
    return writes


def apply_writes(project: Project, writes: Sequence[FileWrite]) -> None:
    """Several at a time, since each waits for the disk, which can serve them together."""
    from concurrent.futures import ThreadPoolExecutor

    def write_file(write: FileWrite) -> None:
        file = project.folder / write.path
        replace_file(file, write.new)
        if write.executable:
            mode = file.stat().st_mode
            file.chmod(mode | (mode & 0o444) >> 2)  # For whoever may read it.

    with ThreadPoolExecutor(_THREAD_COUNT) as pool:
        for _ in progress.counting(pool.map(write_file, writes), "Writing files"):
            pass


def create_backup(project: Project, writes: Iterable[FileWrite]) -> Path | None:
    """Copy the old content that git cannot restore. Returns the new directory, if there is any."""
    changed_paths = {change.path for change in project.changes}
    files = [
        (write.path, write.old, False)
        for write in writes
        if write.old and (project.committed is None or write.path in changed_paths)
    ]
    if not files:
        return None
    parent = project.folder / BACKUP_DIRECTORY
    if is_link(parent) or is_link(parent / ".gitignore"):
        raise SkillpressError(f"{BACKUP_DIRECTORY} is or holds a symlink", "Delete the symlink.")
    if not (parent / ".gitignore").exists():
        replace_file(parent / ".gitignore", b"*\n")
    directory = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S."), dir=parent))
    write_new_files(directory, files)
    return directory


def _read_verified(project: Project, path: str) -> bytes | None:
    file = project.folder / path
    if leaves(file, project.folder):
        raise SkillpressError(f"{path} links out of the project", "Make it a real file.")
    if is_link(file):
        raise SkillpressError(
            f"{path} is a symlink, and its target would be overwritten",
            "Commit the target, or make it a real file.",
        )
    if not file.exists():
        return None
    if path not in project.tree:
        raise SkillpressError(
            f"git ignores {path}, or it was just created, and it would be overwritten",
            "Commit it, or move it away.",
        )
    data = read_file(file, limits.FILE_BYTES)
    if not _is_same_content(project, path, data):
        raise SkillpressError(
            f"{path} has an edit that `git status` did not report, and it would be overwritten",
            "If it was edited just now, run the command again. Otherwise clear its "
            "assume-unchanged or skip-worktree bit with `git update-index`.",
        )
    return data


def _is_same_content(project: Project, path: str, data: bytes) -> bool:
    """Whether `data`, read from disk, is what git checks out for the file of `project.tree`."""
    if data.replace(b"\r\n", b"\n") == project.tree.read(path).replace(b"\r\n", b"\n"):
        return True
    checkout, blob = worktree.find(project.folder), project.tree.blobs.get(path)
    return bool(
        checkout and path.isprintable() and worktree.blob_ids(checkout, [path])[path] == blob
    )
