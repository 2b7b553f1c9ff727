"""Arithmetic on the paths of a tree, where "" is the top."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from skillpress import limits

_UNSAFE = re.compile(
    r"""[\x00-\x1f\x7f\\\ud800-\udfff]  # Surrogates stand for bytes that are not UTF-8.
    | (?:^|/) (?: \.{0,2} | (?i:\.git|git~1)[. ]* ) (?:/|$)""",
    re.VERBOSE,
)
# Far deeper than any file that may ship.
_DEEPEST_FOLDER = 4 * limits.FOLDER_DEPTH


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def basename(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, path: str) -> str:
    return f"{folder}/{path}" if folder and path else folder or path


def resolve(folder: str, relative: str) -> str:
    """The path that `relative` names from a folder. It starts with ".." if it leaves the tree."""
    path = posixpath.normpath(join(folder, relative))
    return "" if path == "." else path


def relative_to(path: str, folder: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")


def leaves_tree(path: str) -> bool:
    return path == ".." or path.startswith(("../", "/"))


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def inside(path: str, folder: str) -> str:
    """What is left of a path that lies within the folder."""
    return path[len(folder) + 1 :] if folder else path


def lineage(path: str) -> Iterator[str]:
    """The path, then each folder above it, ending with the top.

    Absurdly deep folders are passed over, since listing them all would be quadratic.
    """
    if path.count("/") > _DEEPEST_FOLDER:
        yield path
        path = "/".join(path.split("/", _DEEPEST_FOLDER)[:-1])
    while path:
        yield path
        path = parent(path)
    yield ""


def folders_above(paths: Iterable[str]) -> set[str]:
    return {folder for nearest in set(map(parent, paths)) for folder in lineage(nearest)}


def is_unsafe(path: str) -> bool:
    """Whether writing the path could leave its folder, or break git or a checksum file."""
    return path.count("/") > limits.FOLDER_DEPTH or _UNSAFE.search(path) is not None


def skills_cli_skips(path: str) -> bool:
    path = f"/{path}"
    return path.endswith("/metadata.json") or "/__pycache__/" in path or "/__pypackages__/" in path
