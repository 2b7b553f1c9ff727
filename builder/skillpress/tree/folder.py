"""Trees of files on disk."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from skillpress import limits
from skillpress.git import worktree
from skillpress.links import is_link
from skillpress.tree.files import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, Tree

# What tools leave beside a skill's files. Inside git, the ignore files decide instead.
LITTER = frozenset({"__pycache__", ".DS_Store", "Thumbs.db"})
# Without O_NONBLOCK, opening a named pipe would wait for a writer.
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


def is_litter(path: str) -> bool:
    return not LITTER.isdisjoint(path.split("/"))


def unignored_tree(folder: Path, only: Collection[str] | None = None) -> Tree:
    """The files on disk that git tracks or would add, or those of them at the given paths."""
    listed = worktree.list_files(folder)
    limits.require_file_count(len(listed), str(folder))
    modes = {}
    for path, indexed in listed.items():
        if only is not None and path.rstrip("/") not in only:
            continue
        if indexed == SUBMODULE or path.endswith("/"):
            modes[path.rstrip("/")] = SUBMODULE
            continue
        try:
            mode = _git_mode(os.lstat(f"{folder}/{path}").st_mode)
        except FileNotFoundError, NotADirectoryError:
            continue
        if mode:
            # Windows has no execute bit, and git may check a symlink out as a plain file there.
            modes[path] = indexed if indexed and os.name == "nt" else mode
    return disk_tree(folder, modes)


def folder_tree(folder: Path, skipped: Collection[str] = ()) -> Tree:
    """Every file below a folder. Links are listed and never followed."""
    modes = {}
    pending = [""]
    while pending:
        prefix = pending.pop()
        with os.scandir(f"{folder}/{prefix}") as entries:
            for entry in entries:
                if entry.name in skipped:
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    if mode := _git_mode(entry.stat(follow_symlinks=False).st_mode):
                        modes[prefix + entry.name] = mode
                elif is_link(entry.path):  # A junction passes for a folder.
                    modes[prefix + entry.name] = SYMLINK
                else:
                    pending.append(f"{prefix}{entry.name}/")
        limits.require_file_count(len(modes), str(folder))
    return disk_tree(folder, modes)


def _git_mode(mode: int) -> int | None:
    if stat.S_ISREG(mode):
        return EXECUTABLE if mode & stat.S_IXUSR else REGULAR
    return SYMLINK if stat.S_ISLNK(mode) else None


def disk_tree(folder: Path, modes: Mapping[str, int]) -> Tree:
    budget = limits.Budget()

    def load(paths: Sequence[str]) -> Iterator[bytes]:
        for path in paths:
            location = f"{folder}/{path}"
            if modes[path] == SYMLINK and is_link(location):
                yield os.fsencode(os.readlink(location).replace(os.sep, "/"))
                continue
            # A bare descriptor takes the flags above, and is a little quicker than a file object.
            descriptor = os.open(location, _READ)
            try:
                size = os.fstat(descriptor).st_size
                budget.spend(path, size)
                data = os.read(descriptor, size)
                while len(data) < size and (more := os.read(descriptor, size - len(data))):
                    data += more
            finally:
                os.close(descriptor)
            yield data

    return Tree(modes, load)
