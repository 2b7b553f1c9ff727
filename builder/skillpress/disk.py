"""Reading files within bounds, and changing them so that an interruption loses nothing."""

import errno
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from skillpress.errors import SkillpressError
from skillpress.links import is_real_folder, real_path

DRAFT_ENDING = ".skillpress-draft"

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def read_file(path: Path, limit: int) -> bytes:
    """Read a file that may be a link to anything, such as a device that never ends."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise SkillpressError(f"{path} is not a regular file", "Replace it with one.")
    if status.st_size > limit:
        raise SkillpressError(
            f"{path} is larger than the limit of {limit:,} bytes", "Replace it with the right file."
        )
    with path.open("rb") as stream:
        # The files of /proc claim to be empty, and reading one to its end can block.
        return stream.read(status.st_size)


def move(source: Path, destination: Path) -> None:
    """Rename, or go file by file where a folder cannot be renamed, as on overlayfs.

    Each file is in one of the two places at all times, so a second call finishes an interrupted
    move, and the reverse call undoes it. What would overwrite something stays at the source.
    """
    if not os.path.lexists(destination):
        try:
            source.rename(destination)
            return
        except OSError as error:
            if error.errno != errno.EXDEV or not is_real_folder(source):
                raise
        destination.mkdir(mode=source.stat().st_mode | stat.S_IRWXU)
    if not is_real_folder(source) or not is_real_folder(destination):
        return
    mode = stat.S_IMODE(source.stat().st_mode)
    for folder in (source, destination):
        if not os.access(folder, os.W_OK):
            folder.chmod(mode | stat.S_IRWXU)
    for name in os.listdir(source):
        move(source / name, destination / name)
    if not os.listdir(source):
        if stat.S_IMODE(destination.stat().st_mode) != mode:
            destination.chmod(mode)
        source.rmdir()


def replace_file(path: Path, data: bytes) -> None:
    """Give a file new content in one step, keeping its mode and any symlink to it."""
    path = real_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # A fixed name, so that a rerun clears what a killed run left.
    draft = path.with_name(f".{path.name}{DRAFT_ENDING}")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def write_new_files(folder: Path, files: Iterable[tuple[str, bytes, bool]]) -> None:
    """Create each (path, data, executable) below a folder that nobody reads yet."""
    made = set()
    for relative, data, executable in files:
        path = f"{folder}/{relative}"
        parent = path.rpartition("/")[0]
        if parent not in made:
            os.makedirs(parent, exist_ok=True)
            made.add(parent)
        with open(os.open(path, _CREATE, 0o777 if executable else 0o666), "wb") as stream:
            stream.write(data)
