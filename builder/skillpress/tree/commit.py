"""Trees of committed files."""

import threading
from collections.abc import Iterator, Sequence
from itertools import chain

from skillpress import limits
from skillpress.errors import SkillpressError
from skillpress.git import objects, worktree
from skillpress.git.process import Git
from skillpress.tree.files import Tree
from skillpress.tree.threads import in_batches

_FILES_PER_PROCESS = 1000


def commit_tree(git: Git, commit: str, prefix: str = "") -> Tree:
    modes, blobs = {}, {}
    for path, mode, blob in objects.list_tree(git, commit, prefix):
        modes[path], blobs[path] = mode, blob
    budget, budget_lock = limits.Budget(), threading.Lock()

    def spend(path: str, size: int) -> None:
        with budget_lock:
            budget.spend(path, size)

    def read(paths: Sequence[str]) -> Iterator[bytes]:
        names = [blobs[path] for path in paths]
        path_of = dict(zip(names, paths, strict=True))
        contents = objects.read_objects(git, names, lambda id, n: spend(path_of[id], n))
        for path, data in zip(paths, contents, strict=True):
            if data is None:
                raise SkillpressError(
                    f"git has lost the content of {path}", "Run `git fsck`, or clone again."
                )
            yield data

    def load(paths: Sequence[str]) -> Iterator[bytes]:
        # Inflating is most of the work, and one git process does it on one core.
        batches = in_batches(
            lambda some: list(read(some)), paths, _FILES_PER_PROCESS, "Reading files"
        )
        return chain.from_iterable(batches)

    return Tree(modes, load, blobs)


def tree_at(place: worktree.Worktree, revision: str) -> Tree:
    """A maintainer's folder as it is in a commit. A partial clone may fetch what it lacks."""
    git = Git(place.top)
    commit = git.resolve(f"{revision}^{{commit}}")
    if commit is None:
        raise SkillpressError(
            f'the repository at {place.top} has no commit "{revision}"',
            "Name a branch, tag or commit that it has; a shallow clone may need `git fetch`.",
        )
    return commit_tree(git, commit, place.prefix)
