"""Finds the paths that a text names outside links, in prose, code and frontmatter alike."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

_LONGEST_PATH = 200
# Each search starts with a fixed character, which keeps it fast.
_FILE_NAME = re.compile(rb"/[\w-]++(?:\.[\w-]++)++(?![/*{<$])")
_IN_FOLDERS = f"{string.ascii_letters}{string.digits}_./~-".encode()
_AFTER_VARIABLE = rb'"?/([\w./-]{0,200}\w)(?![\w./-]*[\w*{<$\[])'
_BASE_DIR = re.compile(rb"\{baseDir\}" + _AFTER_VARIABLE)
_CLAUDE_DIR = re.compile(rb"\$\{?CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)\}?" + _AFTER_VARIABLE)
# What comes before a link's destination, or makes the path a part of something else.
_NOT_A_START = (b"](", b"]: ", b'src="', b'href="', b"$", b"@", b":", b"\\", b"*", b"}", b">", b"%")
_ENDS_LINK_TEXT = (b"](", b"][", b"`](", b"`][")


class Mention(NamedTuple):
    """`start` and `end` enclose the variable and the path."""

    variable: str
    """As it is written, with its slash. Empty for a bare path."""
    path: str
    start: int
    end: int

    @property
    def written(self) -> str:
        return self.variable.replace('"', "") + self.path

    @property
    def is_from_plugin(self) -> bool:
        return "PLUGIN_ROOT" in self.variable


def find_mentions(data: bytes) -> Iterator[Mention]:
    for pattern in (_BASE_DIR, _CLAUDE_DIR):
        for found in pattern.finditer(data):
            variable = data[found.start() : found.start(1)].decode()
            yield Mention(variable, found[1].decode(), *found.span())
    for found in _FILE_NAME.finditer(data):
        slash, end = found.span()
        earliest = max(slash - _LONGEST_PATH, 0)
        start = earliest + len(data[earliest:slash].rstrip(_IN_FOLDERS))
        if data.startswith(b"/", start) or slash - start == _LONGEST_PATH:
            continue
        if not data.endswith(_NOT_A_START, 0, start) and not data.startswith(_ENDS_LINK_TEXT, end):
            yield Mention("", data[start:end].decode(), start, end)
