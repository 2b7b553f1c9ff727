"""Where release notes are written for `gh release create`."""

from collections.abc import Callable
from pathlib import Path

from skillpress.disk import replace_file
from skillpress.errors import SkillpressError

_MARK = "<!-- Written by skillpress release, which may overwrite this file. -->"


def notes_writer(file: str | None) -> Callable[[str], None]:
    """Refuses now, before anything is published, a file that someone else wrote."""
    if file is None:
        return lambda notes: None
    path = Path(file)
    earlier = path.read_bytes() if path.exists() else b""
    if earlier and _MARK.encode() not in earlier:
        raise SkillpressError(
            f"{file} exists, and --notes-file would overwrite it",
            f'Name a new file. To put its words into the release, pass --notes "$(cat {file})".',
        )
    return lambda notes: replace_file(path, f"{notes}\n{_MARK}\n".encode())
