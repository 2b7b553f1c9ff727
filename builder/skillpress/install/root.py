"""What is in a root now. Nothing here writes."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from skillpress import limits
from skillpress.collection.discovery import ENTRY
from skillpress.disk import read_file
from skillpress.errors import SkillpressError
from skillpress.install.record import InstalledSkill, Record, read_record
from skillpress.install.skills_cli_lock import LockedSkill, locked_skills_of_root
from skillpress.links import is_link
from skillpress.release import digests
from skillpress.tree.files import EXECUTABLE, SYMLINK, tree_of
from skillpress.tree.folder import folder_tree, is_litter

if TYPE_CHECKING:
    from skillpress.collection.frontmatter import Frontmatter

# `#![` starts a Rust file, not a script.
_CRLF_SHEBANG = re.compile(rb"#!(?!\[)[^\r\n]*+\r\n")


def is_crlf_script(data: bytes) -> bool:
    """Such a script cannot start: the carriage return counts as part of its interpreter."""
    return _CRLF_SHEBANG.match(data) is not None


class SkillFolder:
    """Whatever has a skill's name in a root. A symlink is read through."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Windows reports an absolute target with this prefix.
        self.link = os.readlink(path).removeprefix("\\\\?\\") if is_link(path) else None
        self.is_folder = path.is_dir()
        self.tree = folder_tree(path) if self.is_folder else tree_of({})
        self._sums: dict[str, str] = {}
        self._crlf_scripts: set[str] = set()

    @property
    def is_skill(self) -> bool:
        return ENTRY in self.tree

    @property
    def is_leftover(self) -> bool:
        """A folder that no client loads, such as the user's files that an uninstall left."""
        return self.is_folder and self.link is None and not self.is_skill

    @cached_property
    def frontmatter(self) -> Frontmatter | None:
        from skillpress.collection import frontmatter

        entry = self.path / ENTRY
        if not entry.is_file() or entry.stat().st_size > limits.FILE_BYTES:
            return None
        return frontmatter.parse_or_none(read_file(entry, limits.FILE_BYTES))

    def stamp(self, key: str) -> str | None:
        value = self.frontmatter.get(key) if self.frontmatter else None
        return value if isinstance(value, str) else None

    def sum(self, path: str) -> str:
        if path not in self._sums:
            self._sums[path] = self._examine(path)
        return self._sums[path]

    def _examine(self, path: str) -> str:
        if self.tree.modes[path] == SYMLINK:
            return "link"
        try:
            data = self.tree.read(path)
        except SkillpressError:
            return "larger than any released file"
        if is_crlf_script(data):
            self._crlf_scripts.add(path)
        return digests.text_checksum(data)

    def sums(self) -> dict[str, str]:
        """Of every file but what tools leave around."""
        own = (path for path in self.tree.modes if not is_litter(path))
        return {path: self.sum(path) for path in own}

    def fingerprint(self, stamp_key: str) -> str:
        return digests.fingerprints(self.sums(), self.tree.read(ENTRY), stamp_key)[0]

    def edited(self, released: Mapping[str, str]) -> list[str]:
        return [
            path for path, sum in released.items() if path in self.tree and self.sum(path) != sum
        ]

    def missing(self, released: Mapping[str, str]) -> list[str]:
        return [path for path in released if path not in self.tree]

    def broken_scripts(self, released_so: Sequence[str] = ()) -> list[str]:
        """Scripts that were given CRLF line ends after their release."""
        return [p for p in self.sums() if p in self._crlf_scripts and p not in released_so]

    def not_executable(self, installed: InstalledSkill) -> list[str]:
        if os.name == "nt":
            return []
        return [
            path
            for path in installed.executables
            if self.tree.modes.get(path, EXECUTABLE) != EXECUTABLE
        ]


class Root:
    """A root and its record, each folder read at most once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record: Record = read_record(path)
        self.names = sorted(n for n in os.listdir(path) if n[0] != ".") if path.is_dir() else []
        self.owners = {skill: name for name, entry in self.record.items() for skill in entry.skills}
        self._folders: dict[str, SkillFolder | None] = {}

    @cached_property
    def skills_cli_lock(self) -> Mapping[str, LockedSkill]:
        return locked_skills_of_root(self.path)

    def recorded(self, name: str) -> InstalledSkill | None:
        return self.record[self.owners[name]].skills[name] if name in self.owners else None

    def folder(self, name: str) -> SkillFolder | None:
        if name not in self._folders:
            path = f"{self.path}/{name}"
            self._folders[name] = SkillFolder(Path(path)) if os.path.lexists(path) else None
        return self._folders[name]
