"""What becomes of a folder that a transaction took out of a root."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path

from skillpress import limits
from skillpress.collection.discovery import is_entry
from skillpress.disk import move
from skillpress.links import is_link, is_real_folder
from skillpress.release.digests import text_checksum
from skillpress.tree import paths


def dispose(old: Path, released: Mapping[str, str], home: Path | None, backup: Path) -> None:
    """Delete what is still as released, move added files `home`, and back up the rest.

    Files are judged now and not when the plan was made, so a late edit is safe too.
    """
    if home and is_link(home):
        home = None
    if is_link(old):
        old.unlink()
    elif not old.is_dir():
        back_up(old, backup)
    else:
        _dispose_folder(old, "", released, paths.folders_above(released), home, backup)


def _dispose_folder(
    old: Path,
    folder: str,
    released: Mapping[str, str],
    released_folders: set[str],
    home: Path | None,
    backup: Path,
) -> None:
    here = f"{old}/{folder}"
    if not os.access(here, os.W_OK):
        os.chmod(here, stat.S_IRWXU)
    for entry in list(os.scandir(here)):
        place = paths.join(folder, entry.name)
        if place in released and _is_intact(entry, released[place]):
            os.unlink(entry)
        elif is_real_folder(Path(entry)) and (
            place in released_folders or (home and is_real_folder(home / place))
        ):
            _dispose_folder(old, place, released, released_folders, home, backup)
        elif home and place not in released and _is_free(home, place):
            (home / place).parent.mkdir(parents=True, exist_ok=True)
            move(Path(entry), home / place)
        else:
            back_up(Path(entry), backup / place)
    os.rmdir(here)


def back_up(source: Path, destination: Path) -> None:
    """Move something to where no client loads it: every SKILL.md becomes SKILL.md.bak."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    if is_link(source):
        # As a link it could lead a client to a skill.
        _unused(destination, ".link").write_bytes(os.fsencode(os.readlink(source)) + b"\n")
        source.unlink()
    elif source.is_dir():
        destination = destination if is_real_folder(destination) else _unused(destination, "")
        destination.mkdir(exist_ok=True)
        for child in list(source.iterdir()):
            back_up(child, destination / child.name)
        source.rmdir()
    else:
        source.rename(_unused(destination, ".bak" if is_entry(source.name) else ""))


def _unused(path: Path, suffix: str) -> Path:
    path = path.with_name(path.name + suffix)
    return _unused(path, ".bak") if os.path.lexists(path) else path


def _is_intact(entry: os.DirEntry[str], checksum: str) -> bool:
    if not entry.is_file(follow_symlinks=False) or entry.stat().st_size > 2 * limits.FILE_BYTES:
        return False
    with open(entry, "rb", buffering=0) as stream:
        return text_checksum(stream.readall()) == checksum


def _is_free(home: Path, place: str) -> bool:
    above = (home / folder for folder in paths.lineage(paths.parent(place)))
    is_open = all(is_real_folder(folder) or not os.path.lexists(folder) for folder in above)
    return is_open and not os.path.lexists(home / place)
