"""Where a symlink leads, judged by the tree alone and never by the disk."""

import os

from skillpress import limits
from skillpress.tree import paths
from skillpress.tree.files import SYMLINK, Tree

MOST_HOPS = 40


def follow(tree: Tree, path: str) -> str | None:
    """The file or folder that a path names, or None if it is missing, circular or outside."""
    if tree.modes.get(path, SYMLINK) != SYMLINK:
        return path
    if len(path) > limits.PATH_CHARACTERS:
        return None
    is_direct = path == paths.resolve("", path) and not paths.leaves_tree(path)
    if is_direct and not tree.has_symlinks:
        return path if path.count("/") <= limits.FOLDER_DEPTH and tree.is_folder(path) else None
    reached, pending, hops = "", path.split("/")[::-1], 0
    while pending:
        reached = paths.resolve(reached, pending.pop())
        if paths.leaves_tree(reached) or reached.count("/") > limits.FOLDER_DEPTH:
            return None
        if tree.modes.get(reached) == SYMLINK:
            target = os.fsdecode(tree.read(reached))
            hops += 1
            if hops > MOST_HOPS or target.startswith("/") or len(target) > limits.PATH_CHARACTERS:
                return None
            reached = paths.parent(reached)
            pending += target.split("/")[::-1]
    return reached if reached in tree or tree.is_folder(reached) else None


def follow_to_file(tree: Tree, path: str) -> str | None:
    target = follow(tree, path)
    return target if target is not None and target in tree else None


def load_symlinks(tree: Tree) -> list[str]:
    links = [path for path, mode in tree.modes.items() if mode == SYMLINK]
    tree.load(links)
    return links
