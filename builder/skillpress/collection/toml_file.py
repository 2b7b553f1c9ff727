"""Reading the TOML files that people write, and finding the line of a key in them."""

import io
import re
import tomllib
from typing import Any, NamedTuple

from skillpress import limits, schemas

_HEADER = re.compile(r"\s*+\[++([^\]=]++)\]++\s*+(#.*)?")
_ASSIGNMENT = re.compile(r"""\s*+((?:[\w. -]|"[^"]*+"|'[^']*+')++)=""")
_STRING = re.compile(r"""(["'])(.*?)\1""")
_DEEP_KEY = re.compile(
    r"""(?: \. [ \t]*+ (?: [\w-]++ | "(?:[^"\\\n]|\\.)*+" | '[^'\n]*+' ) [ \t]*+ )"""
    f"{{{limits.TOML_KEY_PARTS}}}",
    re.VERBOSE,
)
_KEY_PART = re.compile(r"""["']([^"']*)["']|([\w-]+)""")


class Problem(NamedTuple):
    line: int
    message: str
    remedy: str


def toml_text(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError for text that is not valid or passes a limit."""
    if len(text.encode()) > limits.TOML_BYTES:
        raise ValueError(f"it passes the limit of {limits.TOML_BYTES // limits.MIB} MiB")
    # tomllib's time and memory are quadratic in the parts of a key.
    if deep := _DEEP_KEY.search(text):
        line = text.count("\n", 0, deep.start()) + 1
        raise ValueError(
            f"a key passes the limit of {limits.TOML_KEY_PARTS} parts (at line {line})"
        )
    return tomllib.loads(text)


class TomlFile:
    """A file checked against a schema. `document` holds only the parts that are valid."""

    def __init__(self, data: bytes, schema: str, place: str) -> None:
        self.document: dict[str, Any] = {}
        self.problems: list[Problem] = []
        self._text = ""
        self._lines: list[str] = []
        self._key_lines: dict[tuple[str, ...], int] = {}
        self._item_lines: dict[int, dict[str, int]] = {}
        try:
            self._text = toml_text(data)
            self.document = parse_toml(self._text)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            self.problems.append(Problem(line, "the file is not UTF-8 text", "Save it as UTF-8."))
        except (ValueError, RecursionError) as error:
            where = re.search(r"\(at line (\d+)[^()]*\)$", str(error))
            line = int(where[1]) if where else len(self._text.splitlines())
            remedy = "Correct it; text needs straight quotes."
            if "passes the limit" in str(error):
                remedy = "Simplify it."
            elif "\xa0" in "".join(self._text.split("\n")[line - 1 : line]):
                remedy = "The line has a no-break space; type a plain one instead."
            self.problems.append(Problem(line, f"this is not valid TOML: {error}", remedy))
        else:
            schemas.require_known_format(schema, self.document, place)
            self._validate(schema)

    def line(self, *path: str | int, item: str | None = None) -> int:
        """The line of a key or of the nearest table around it; with `item`, of that list item."""
        if not self._lines:
            self._index_keys()
        keys = tuple(key for key in path if isinstance(key, str))
        while keys and keys not in self._key_lines:
            keys = keys[:-1]
        first = self._key_lines.get(keys, 1)
        if not item:
            return first
        if first not in self._item_lines:
            self._item_lines[first] = self._index_items(first)
        return self._item_lines[first].get(item, first)

    def _index_items(self, first: int) -> dict[str, int]:
        """The line of each string in the value that starts on this line."""
        lines: dict[str, int] = {}
        for number in range(first, len(self._lines) + 1):
            text = self._lines[number - 1]
            if number > first and (_HEADER.fullmatch(text) or _ASSIGNMENT.match(text)):
                break
            for _, item in _STRING.findall(text):
                lines.setdefault(item, number)
        return lines

    def _index_keys(self) -> None:
        self._lines = self._text.split("\n")
        table: tuple[str, ...] = ()
        for number, text in enumerate(self._lines, 1):
            if header := _HEADER.fullmatch(text.rstrip()):
                keys = table = _keys(header[1])
            elif assignment := _ASSIGNMENT.match(text):
                keys = table + _keys(assignment[1])
            else:
                continue
            for length in range(1, len(keys) + 1):
                self._key_lines.setdefault(keys[:length], number)

    def _validate(self, schema: str) -> None:
        for path, _, message, remedy in schemas.violations(schema, self.document):
            self.problems.append(Problem(self.line(*path), message, remedy))
            keys = [key for key in path if isinstance(key, str)]
            table: Any = self.document
            for key in keys[:-1]:
                table = table.get(key, {})
            table.pop(keys[-1], None)


def _keys(dotted: str) -> tuple[str, ...]:
    return tuple(
        quoted or bare for quoted, bare in _KEY_PART.findall(dotted)[: limits.TOML_KEY_PARTS]
    )
