"""A SKILL.md, split into its frontmatter and its body."""

import codecs
import re
from dataclasses import dataclass
from typing import Any

from skillpress import limits
from skillpress.collection import yaml12
from skillpress.collection.yaml12 import Node, Position, YamlError
from skillpress.tree.files import with_lf

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*---[ \t]*\r?\n")
_CLOSING = re.compile(rb"\n---[ \t]*(?:\r?\n|\Z)")


class FrontmatterError(Exception):
    """Why clients cannot read a SKILL.md. `rule` is the name of the rule that reports it."""

    def __init__(self, rule: str, line: int, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.rule, self.line, self.cause, self.remedy = rule, line, cause, remedy


@dataclass(frozen=True)
class Parts:
    """The file's bytes are `opening`, `yaml` and `rest`, in that order."""

    opening: bytes
    yaml: str
    rest: bytes
    """The closing --- and the body."""

    @property
    def first_line(self) -> int:
        """The file's line, from 1, on which the YAML starts."""
        return self.opening.count(b"\n") + 1

    @property
    def body(self) -> bytes:
        return self.rest.partition(b"\n")[2]

    def with_yaml(self, yaml: str) -> bytes:
        return self.opening + yaml.encode() + self.rest

    def clean(self, yaml: str) -> bytes:
        """The file with this YAML in the one form that every client reads."""
        closing = b"---\n" if b"\n" in self.rest else b"---"
        data = b"---\n" + yaml.encode() + closing + self.body
        return with_lf(data)


@dataclass(frozen=True)
class Frontmatter:
    parts: Parts
    fields: dict[str, Any]
    nodes: dict[tuple[str, ...], Node]
    aliases: list[tuple[Node, Any]]

    def line(self, *path: str | int) -> int:
        """The file's line that holds a key, or the nearest key that encloses it."""
        while path and path not in self.nodes:
            path = path[:-1]
        keys = tuple(map(str, path))
        return self.parts.first_line + self.nodes[keys].key_line if keys else 1

    def get(self, dotted: str) -> Any:
        value: Any = self.fields
        for key in dotted.split(".", 1):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def offset(self, position: Position) -> int:
        line, column = position
        return sum(len(text) + 1 for text in self.parts.yaml.split("\n", line)[:line]) + column


def split(data: bytes) -> Parts:
    _require_utf8(data)
    opening = _OPENING.match(data)
    if opening is None and re.match(rb"---\r(?!\n)", data):
        raise FrontmatterError("encoding", 1, "the lines end in a bare CR", "Save it with LF.")
    if opening is None:
        raise FrontmatterError(
            "no-frontmatter",
            1,
            "the file does not start with frontmatter",
            "Start it with a --- line, `name:`, `description:` and another --- line.",
        )
    # The Skills CLI ends the frontmatter at the first line that starts with three dashes.
    end = data.find(b"\n---", opening.end() - 1)
    if end < 0 or not _CLOSING.match(data, end):
        raise FrontmatterError(
            "no-frontmatter",
            1 if end < 0 else data.count(b"\n", 0, end) + 2,
            "the frontmatter is not closed by a line of exactly ---",
            "End it with that line.",
        )
    if end > limits.FRONTMATTER_BYTES:
        raise FrontmatterError(
            "yaml-syntax",
            1,
            f"the frontmatter passes the limit of {limits.FRONTMATTER_BYTES // 1024} KiB",
            "Move the long text into the body.",
        )
    return Parts(opening[0], data[opening.end() : end + 1].decode(), data[end + 1 :])


def read(parts: Parts) -> Frontmatter:
    try:
        value, nodes, aliases = yaml12.parse(parts.yaml)
    except YamlError as error:
        line = parts.first_line + error.line
        raise FrontmatterError("yaml-syntax", line, error.cause, error.remedy) from None
    if value is not None and not isinstance(value, dict):
        raise FrontmatterError(
            "yaml-syntax",
            parts.first_line,
            "the frontmatter is not a map of fields",
            "Write each field as `key: value`, with a space after the colon.",
        )
    return Frontmatter(parts, value or {}, nodes, aliases)


def parse(data: bytes) -> Frontmatter:
    return read(split(data))


def parse_or_none(data: bytes) -> Frontmatter | None:
    try:
        return parse(data)
    except FrontmatterError:
        return None


def _require_utf8(data: bytes) -> None:
    try:
        if not data.isascii():
            codecs.utf_8_decode(data, "strict", True)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FrontmatterError(
            "encoding", line, "the file is not UTF-8 text", "Save it as UTF-8."
        ) from None
