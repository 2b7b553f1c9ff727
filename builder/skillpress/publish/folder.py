"""Writing generated files to a folder, which replaces only what Skillpress wrote there before."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from skillpress.disk import move, write_new_files
from skillpress.errors import SkillpressError
from skillpress.links import is_link, is_real_folder, real_path
from skillpress.release import digests
from skillpress.release.index import INDEX, SUMS, read_index
from skillpress.tree import paths
from skillpress.tree.files import File, Tree
from skillpress.tree.folder import LITTER, folder_tree

# A release is known by its index. Other output has this file, since anyone may keep a SHA256SUMS.
_MARKER = ".skillpress-output"
_MARKER_TEXT = b"Skillpress replaces this folder as long as its files match SHA256SUMS.\n"


def require_replaceable(folder: Path) -> None:
    _undo_unfinished_swap(real_path(folder))
    if not folder.exists():
        return
    remedy = "Choose a new or empty folder, or move these files away."
    if not folder.is_dir():
        raise SkillpressError(f"{folder} is not a folder", "Choose a new or empty folder.")
    tree = folder_tree(folder, LITTER)
    is_ours = _is_output(tree)
    sums = digests.read_listing(tree.read(SUMS)) if is_ours else {}
    foreign = [
        path
        for path in tree.paths
        if not (is_ours and path in (SUMS, _MARKER))
        and (path not in sums or is_link(folder / path) or sums[path] != _checksum(folder / path))
    ]
    if foreign:
        raise SkillpressError(
            f"{folder} holds files that Skillpress did not write:", remedy, foreign
        )


class Output:
    """A folder in the making, with the checksum of each file in it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sums: dict[str, str] = {}

    def add(self, files: Iterable[tuple[str, bytes]]) -> None:
        def summed() -> Iterator[tuple[str, bytes, bool]]:
            for path, data in files:
                self.sums[path] = digests.checksum(data)
                yield path, data, False

        write_new_files(self.folder, summed())

    def put(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Write files that another process may write too. The caller adds the result to `sums`."""
        for parent in {paths.parent(path) for path in files}:
            os.makedirs(f"{self.folder}/{parent}", exist_ok=True)
        for path, data in files.items():
            with open(f"{self.folder}/{path}", "wb") as stream:
                stream.write(data)
        return {path: digests.checksum(data) for path, data in files.items()}

    @contextmanager
    def creating(self, path: str) -> Iterator[BinaryIO]:
        """For a file that may be too large to hold in memory."""
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            yield stream
        self.sums[path] = _checksum(file)


@contextmanager
def writing_output(folder: Path) -> Iterator[Output]:
    """Put what is added in place as a whole, with checksums. Call `require_replaceable` first."""
    with _replacing(folder) as draft:
        output = Output(draft)
        yield output
        output.add([(SUMS, digests.listing(output.sums)), (_MARKER, _MARKER_TEXT)])


def write_folder(folder: Path, files: Iterable[tuple[str, File]]) -> None:
    """Put the files in place as a whole. Call `require_replaceable` first."""
    with _replacing(folder) as draft:
        write_new_files(draft, ((path, file.data, file.executable) for path, file in files))


@contextmanager
def _replacing(folder: Path) -> Iterator[Path]:
    folder = real_path(folder)
    draft, old = _beside(folder, "new"), _beside(folder, "old")
    for leftover in (draft, old):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        draft.mkdir(parents=True)
        yield draft
        if folder.exists():
            move(folder, old)
        draft.rename(folder)
    finally:
        _undo_unfinished_swap(folder)
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)


def _beside(folder: Path, word: str) -> Path:
    # Fixed names, so that a rerun clears what a killed run left.
    return folder.parent / f".{folder.name}.skillpress-{word}"


def _undo_unfinished_swap(folder: Path) -> None:
    old = _beside(folder, "old")
    if is_real_folder(old) and _beside(folder, "new").exists():
        move(old, folder)


def _is_output(tree: Tree) -> bool:
    """Other tools write files of these names too, so their content decides."""
    if SUMS not in tree:
        return False
    if _MARKER in tree:
        return digests.text_checksum(tree.read(_MARKER)) == digests.checksum(_MARKER_TEXT)
    if INDEX not in tree:
        return False
    try:
        read_index(tree.read(INDEX), INDEX)
    except SkillpressError:
        return False
    return True


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
