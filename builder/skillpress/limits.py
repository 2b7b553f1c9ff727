"""How much input Skillpress takes. docs/reference/limits.md states these for users."""

import os

from skillpress.errors import SkillpressError

MIB = 1024 * 1024

FRONTMATTER_BYTES = 64 * 1024
FRONTMATTER_DEPTH = 20
FRONTMATTER_ALIASES = 50
FRONTMATTER_VALUES = 10_000
MARKDOWN_BYTES = 5 * MIB
TOML_BYTES = MIB
TOML_KEY_PARTS = 64
FILE_BYTES = 100 * MIB
FILE_COUNT = 200_000
TOTAL_BYTES = 512 * MIB
FOLDER_DEPTH = 64
PATH_CHARACTERS = 4096
NAME_CHARACTERS = 255
PAGE_DEPTH = 100
SILENCE_SECONDS = 60


def silence_seconds() -> int:
    """How long a remote may stay silent, or another process may hold a root."""
    setting = os.environ.get("SKILLPRESS_TIMEOUT") or str(SILENCE_SECONDS)
    if not setting.isdecimal() or len(setting) > 6 or int(setting) == 0:
        raise SkillpressError(
            f'SKILLPRESS_TIMEOUT is "{setting}"',
            "Set it to a whole number of seconds, from 1 to 999999.",
        )
    return int(setting)


def require_file_count(files: int, place: str) -> None:
    if files > FILE_COUNT:
        raise SkillpressError(
            f"{place} holds more than the limit of {FILE_COUNT:,} files",
            "Point Skillpress at the folder that holds the collection.",
        )


def require_total_size(size: int, path: str) -> None:
    if size > TOTAL_BYTES:
        raise SkillpressError(
            f"at {path}, the files pass the limit of {TOTAL_BYTES // MIB} MiB in all",
            "Leave large assets out with `exclude`, or split the collection.",
        )


class Budget:
    """Counts the bytes of one source, so that a refusal comes before they are read."""

    def __init__(self) -> None:
        self._spent = 0

    def spend(self, path: str, size: int) -> None:
        self._spent += size
        if size > FILE_BYTES:
            raise SkillpressError(
                f"{path} is larger than the limit of {FILE_BYTES // MIB} MiB for one file",
                "Host the file elsewhere and link to it, or list it under `exclude`.",
            )
        require_total_size(self._spent, path)
