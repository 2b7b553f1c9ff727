"""The one interface to files, wherever they come from."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

# Git's modes.
REGULAR = 0o100644
EXECUTABLE = 0o100755
SYMLINK = 0o120000
SUBMODULE = 0o160000

Loader = Callable[[Sequence[str]], Iterable[bytes]]


class File(NamedTuple):
    data: bytes
    executable: bool = False
    blob: str = ""
    """The id of these bytes in the repository that they were read from, if any."""


class Tree:
    """Paths with forward slashes, their modes, and their bytes on demand.

    The bytes of a symlink are its target.
    """

    def __init__(
        self, modes: Mapping[str, int], loader: Loader, blobs: Mapping[str, str] | None = None
    ) -> None:
        self.modes = modes
        self.blobs = blobs or {}
        self._loader = loader
        self._loaded: dict[str, bytes] = {}

    def __contains__(self, path: str) -> bool:
        return path in self.modes

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self.modes)

    @cached_property
    def has_symlinks(self) -> bool:
        return SYMLINK in self.modes.values()

    def below(self, folder: str) -> list[str]:
        """The paths in a folder at any depth; "" is the top."""
        if not folder:
            return self.paths
        # "0" follows "/" in code point order.
        start = bisect_left(self.paths, f"{folder}/")
        return self.paths[start : bisect_left(self.paths, f"{folder}0", start)]

    def is_folder(self, path: str) -> bool:
        at = bisect_left(self.paths, f"{path}/")
        return not path or (at < len(self.paths) and self.paths[at].startswith(f"{path}/"))

    def load(self, paths: Iterable[str]) -> None:
        """Read many files at once, which costs one git process instead of one for each."""
        missing = list(dict.fromkeys(path for path in paths if path not in self._loaded))
        if missing:
            self._loaded.update(zip(missing, self._loader(missing), strict=True))

    def forget(self) -> None:
        self._loaded.clear()

    def read(self, path: str) -> bytes:
        if path not in self._loaded:
            (self._loaded[path],) = self._loader([path])
        return self._loaded[path]

    def file(self, path: str) -> File:
        return File(self.read(path), self.modes[path] == EXECUTABLE, self.blobs.get(path, ""))

    def files(self, paths: Iterable[str]) -> dict[str, File]:
        paths = list(paths)
        self.load(paths)
        return {path: self.file(path) for path in paths}


def tree_of(files: Mapping[str, File]) -> Tree:
    return Tree(
        {path: EXECUTABLE if file.executable else REGULAR for path, file in files.items()},
        lambda paths: [files[path].data for path in paths],
        {path: file.blob for path, file in files.items() if file.blob},
    )


def overlay(base: Tree, top: Tree, paths: Iterable[str]) -> Tree:
    """`base`, with the given paths as they are in `top`, which may lack them."""
    taken = set(paths)
    modes = {path: mode for path, mode in base.modes.items() if path not in taken}
    modes.update((path, top.modes[path]) for path in taken if path in top)

    def load(wanted: Sequence[str]) -> list[bytes]:
        base.load(path for path in wanted if path not in taken)
        return [(top if path in taken else base).read(path) for path in wanted]

    return Tree(modes, load, {path: id for path, id in base.blobs.items() if path not in taken})


def as_text(data: bytes) -> str | None:
    """The text of a UTF-8 file, or None for any other."""
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def with_lf(data: bytes) -> bytes:
    return re.sub(rb"\r(?<!\r\r)\r*+\n", b"\n", data) if b"\r" in data else data
