"""The one reader of a project: which of its bytes would ship."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillpress import progress
from skillpress.errors import SkillpressError
from skillpress.git import objects, worktree
from skillpress.git.worktree import Change, Worktree
from skillpress.tree.commit import commit_tree
from skillpress.tree.files import Tree, overlay, tree_of
from skillpress.tree.folder import LITTER, disk_tree, folder_tree, unignored_tree

BACKUP_DIRECTORY = ".skillpress-backups"
_NEVER_INPUT = LITTER | {".git", ".venv", "node_modules", BACKUP_DIRECTORY}


@dataclass(frozen=True)
class Project:
    folder: Path
    tree: Tree
    """The files as a commit of everything would hold them, so without git's conversions."""
    committed: Tree | None = None
    """The last commit's files, or None where git does not track the folder."""
    changes: Sequence[Change] = ()


def read_project(folder: Path) -> Project:
    checkout = worktree.find(folder)
    if checkout is None:
        return Project(folder, folder_tree(folder, _NEVER_INPUT))
    committed = tree_of({})
    with worktree.finding_changes(checkout) as changes:
        if head := checkout.git.resolve("HEAD^{commit}"):
            committed = _read_from_disk(commit_tree(checkout.git, head, checkout.prefix), folder)
    if changes:
        changed = {change.path for change in changes}
        on_disk = _as_git_would_add(unignored_tree(folder, changed), checkout)
        tree = overlay(committed, on_disk, changed)
        return Project(folder, tree, committed, changes)
    if committed.modes:
        return Project(folder, committed, committed)
    return Project(folder, folder_tree(folder, _NEVER_INPUT))  # Git ignores it as a whole.


def _read_from_disk(committed: Tree, folder: Path) -> Tree:
    """The same tree. A checked-out file that has its blob's hash is quicker to read than the blob."""
    on_disk = disk_tree(folder, committed.modes)

    def load(paths: Sequence[str]) -> list[bytes]:
        found = {}
        for path in progress.counting(paths, "Reading files"):
            with suppress(OSError, SkillpressError):
                data, blob = on_disk.read(path), committed.blobs[path]
                if objects.blob_id(data, objects.algorithm_of(blob)) == blob:
                    found[path] = data
        on_disk.forget()
        committed.load(path for path in paths if path not in found)
        return [found[path] if path in found else committed.read(path) for path in paths]

    return Tree(committed.modes, load, committed.blobs)


def _as_git_would_add(on_disk: Tree, checkout: Worktree) -> Tree:
    """The same tree, with LF in the files whose line ends git converts."""

    def load(paths: Sequence[str]) -> list[bytes]:
        contents = {path: file.data for path, file in on_disk.files(paths).items()}
        with_crlf = [p for p, data in contents.items() if b"\r\n" in data and p.isprintable()]
        for path, blob in worktree.blob_ids(checkout, with_crlf).items():
            converted = contents[path].replace(b"\r\n", b"\n")
            if objects.blob_id(converted, objects.algorithm_of(blob)) == blob:
                contents[path] = converted
        return [contents[path] for path in paths]

    return Tree(on_disk.modes, load)
