"""Links on disk, and where a path really leads."""

import os
import stat
from pathlib import Path

# IO_REPARSE_TAG_MOUNT_POINT, which `stat` has on Windows only.
_JUNCTION = 0xA0000003


def is_link(path: str | Path) -> bool:
    """A symlink or a Windows junction. `os.readlink` and `os.unlink` take both."""
    try:
        status = os.lstat(path)
    except FileNotFoundError, NotADirectoryError:
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def is_real_folder(path: Path) -> bool:
    return path.is_dir() and not is_link(path)


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


def leaves(path: Path, project: Path) -> bool:
    """Whether a path leads out of a project's files. Git's own folder is not among them."""
    real, project = real_path(path), real_path(project)
    if not real.is_relative_to(project):
        return True
    return any(part.lower() == ".git" for part in real.relative_to(project).parts)
