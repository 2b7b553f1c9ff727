"""YAML as the clients read it: version 1.2, and only what their parsers agree on.

PyYAML's loaders follow 1.1, where `no` is false and a repeated key wins, so only its parser is
used and the values are built here.
"""

import json
import re
from typing import Any, NamedTuple

import yaml

from skillpress import limits

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_WORDS: dict[str, object] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"""(?P<based>0o[0-7]{1,200}|0x[0-9a-fA-F]{1,200}) | (?P<whole>[-+]?[0-9]{1,200})
    | (?P<special>[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))
    | [-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?""",
    re.VERBOSE,
)
# Control characters, and those that end a line in one parser but not in another.
_DISPUTED_CHARACTER = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff](?<!\r(?=\n))"
)
_ONE_LINE_FIELD = re.compile(
    r"""([a-z][a-zA-Z_-]{0,63}): ([a-zA-Z0-9][^\t\r]*|'[^'\r]*'|"[^"\\\r]*")"""
)
# Long text counts as several values, or aliases could multiply it into gigabytes.
_CHARACTERS_PER_VALUE = 100
_TEXT_TAG = "tag:yaml.org,2002:str"
_QUOTE = "Put the value in quotes."

Position = tuple[int, int]
"""A line and a column, both from 0."""


class YamlError(Exception):
    def __init__(self, line: int, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.line, self.cause, self.remedy = line, cause, remedy


class Node(NamedTuple):
    """Where a value is written, its anchor included."""

    key_line: int
    start: Position
    end: Position
    style: str
    """Empty for a plain scalar; else its quote or indicator, "*", "flow" or "block"."""


class Parsed(NamedTuple):
    value: Any
    nodes: dict[tuple[str, ...], Node]
    """The root, and the values of maps that only maps enclose."""
    aliases: list[tuple[Node, Any]]


def parse(text: str) -> Parsed:
    if found := _DISPUTED_CHARACTER.search(text):
        raise YamlError(
            text.count("\n", 0, found.start()),
            f"the invisible character U+{ord(found[0]):04X} is not allowed here",
            "Delete it.",
        )
    if simple := _one_line_fields(text):
        return simple
    try:
        return _Reader(text).document()
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or a key without a colon is noticed only further down.
        unclosed = str(error.context).endswith(("quoted scalar", "simple key", "flow sequence"))
        mark = error.context_mark if unclosed else error.problem_mark
        line = min(mark.line if mark else 0, max(text.count("\n") - 1, 0))
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and can notice first.
            raise _past_limit(line, f"{limits.FRONTMATTER_DEPTH} levels of nesting") from None
        if ":\xa0" in text.split("\n")[line]:
            raise YamlError(
                line, "a no-break space follows the colon", "Type a plain one."
            ) from None
        raise YamlError(line, f"this is not valid YAML: {error.problem}", _QUOTE) from None


def _one_line_fields(text: str) -> Parsed | None:
    """What `_Reader` gives for the most usual frontmatter, in a fraction of its time."""
    lines = text.split("\n")
    if lines.pop() or not lines or len(text) >= limits.FRONTMATTER_VALUES:
        return None
    fields: dict[str, object] = {}
    nodes: dict[tuple[str, ...], Node] = {}
    for number, line in enumerate(lines):
        found = _ONE_LINE_FIELD.fullmatch(line)
        if found is None:
            return None
        key, written = found.groups()
        if key in fields or key in _WORDS:
            return None
        quote = written[0] if written[0] in "'\"" else ""
        if not quote and (": " in written or " #" in written or written.endswith((":", " "))):
            return None
        fields[key] = written[1:-1] if quote else plain_value(written)
        end = (number, len(line))
        nodes[(key,)] = Node(number, (number, found.start(2)), end, quote)
    nodes[()] = Node(0, (0, 0), end, "block")
    return Parsed(fields, nodes, [])


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def plain_value(text: str) -> object:
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    if number["based"] or number["whole"]:
        return int(text, 0 if number["based"] else 10)
    return float(text.replace(".", "") if number["special"] else text)


class _Reader:
    def __init__(self, text: str) -> None:
        self.next = _Parser(text).get_event
        self.lines = text.split("\n")
        self.nodes: dict[tuple[str, ...], Node] = {}
        self.aliases: list[tuple[Node, Any]] = []
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0
        self.last_end: Any = None

    def document(self) -> Parsed:
        self.next()
        opening = self.next()
        if isinstance(opening, yaml.StreamEndEvent):
            return Parsed(None, {}, [])
        value = self.value(self.next(), (), 0, depth=0, indent=-1, in_flow=False)
        closing = self.next()
        if closing.explicit or not isinstance(self.next(), yaml.StreamEndEvent):
            raise YamlError(closing.start_mark.line, "the YAML ends early", "Delete this line.")
        self.check_spacing()
        return Parsed(value, self.nodes, self.aliases)

    def value(
        self,
        event: Any,
        path: tuple[str, ...] | None,
        key_line: int,
        *,
        depth: int,
        indent: int,
        in_flow: bool,
    ) -> Any:
        line, size_before, last = event.start_mark.line, self.size, event
        self.size += 1
        kind = type(event)
        if kind is yaml.AliasEvent:
            value, style = self.alias(event), "*"
        elif event.tag and (kind is not yaml.ScalarEvent or event.tag != _TEXT_TAG):
            raise YamlError(line, 'a value that starts with "!" is read as a YAML tag', _QUOTE)
        elif kind is yaml.ScalarEvent:
            style = event.style or ""
            self.size += len(event.value) // _CHARACTERS_PER_VALUE
            value = event.value if style or event.tag else plain_value(event.value)
            if in_flow and not style:
                self.check_flow_scalar(event)
        else:
            if depth >= limits.FRONTMATTER_DEPTH:
                raise _past_limit(line, f"{limits.FRONTMATTER_DEPTH} levels of nesting")
            style = "flow" if event.flow_style else "block"
            self.anchors.pop(event.anchor, None)
            value, last = self.collection(event, path, depth + 1, indent)
        # The parser ends a block only after the comments that follow it.
        start, end = event.start_mark, self.last_end if style == "block" else last.end_mark
        self.last_end = end
        node = Node(key_line, (line, start.column), (end.line, end.column), style)
        if style in ("", "|", ">") and not in_flow:
            self.check_comment_before(node, indent)
        if style in ("'", '"', "flow") and not in_flow and end.line > line:
            self.check_continuation(node, indent)
        if style not in ("", "block", "|", ">"):
            self.check_end(node)
        elif style in ("|", ">"):
            value = self.block_scalar(node, value, indent)
        if kind is yaml.AliasEvent:
            self.aliases.append((node, value))
        elif event.anchor:
            self.check_anchor(event)
            self.anchors[event.anchor] = (value, self.size - size_before)
        if self.size > limits.FRONTMATTER_VALUES:
            raise _past_limit(line, f"{limits.FRONTMATTER_VALUES:,} values")
        if path is not None:
            self.nodes[path] = node
        return value

    def collection(
        self, opening: Any, path: tuple[str, ...] | None, depth: int, indent: int
    ) -> tuple[Any, Any]:
        flow = bool(opening.flow_style)
        self.last_end = opening.end_mark
        items: list[Any] = []
        entries: dict[str, Any] = {}
        while not isinstance(event := self.next(), yaml.CollectionEndEvent):
            if flow:
                self.check_flow_gap(event)
            else:
                indent = self.indent_of(opening, event)
            line = event.start_mark.line
            if isinstance(opening, yaml.SequenceStartEvent):
                items.append(
                    self.value(event, None, line, depth=depth, indent=indent, in_flow=flow)
                )
                continue
            key = self.key(event, flow)
            if key in entries:
                raise YamlError(line, f"the key `{key}` appears twice", "Keep one of them.")
            below = None if path is None else (*path, key)
            entries[key] = self.value(
                self.next(), below, line, depth=depth, indent=indent, in_flow=flow
            )
        if flow:
            self.check_flow_gap(event)
        return (items if isinstance(opening, yaml.SequenceStartEvent) else entries), event

    def indent_of(self, opening: Any, entry: Any) -> int:
        if isinstance(opening, yaml.MappingStartEvent):
            return int(entry.start_mark.column)
        # A list that is not indented under its key is marked after its first dash.
        dash = self.lines[opening.end_mark.line].rfind("-", 0, opening.end_mark.column + 1)
        return max(dash, 0)

    def key(self, event: Any, in_flow: bool) -> str:
        line, column = event.start_mark.line, event.start_mark.column
        end = event.end_mark
        if type(event) is not yaml.ScalarEvent or event.tag or event.anchor:
            raise YamlError(line, "a key must be plain text", _QUOTE)
        text: str = event.value
        if not event.style:
            value = plain_value(text)
            # Clients turn other keys back into text, and not all in the same way.
            if value is not text and not (isinstance(value, int) and json.dumps(value) == text):
                raise YamlError(line, f"the key `{text}` is not read as text", "Put it in quotes.")
            if in_flow:
                self.check_flow_scalar(event)
        has_colon = self.lines[line][end.column :].lstrip().startswith(":")
        if self.lines[line][:column].rstrip().endswith("?") or not (has_colon or in_flow):
            raise YamlError(line, 'a key that starts with "?" is not supported', "Delete the ?.")
        return text

    def alias(self, event: Any) -> Any:
        line = event.start_mark.line
        if event.anchor not in self.anchors:
            raise YamlError(line, 'a value that starts with "*" is read as a YAML alias', _QUOTE)
        if len(self.aliases) >= limits.FRONTMATTER_ALIASES:
            raise _past_limit(line, f"{limits.FRONTMATTER_ALIASES} aliases")
        value, size = self.anchors[event.anchor]
        self.size += size
        return value

    # The checks below refuse what libyaml lets through and the Skills CLI's parser does not.

    def check_continuation(self, node: Node, indent: int) -> None:
        for number in range(node.start[0] + 1, node.end[0] + 1):
            text = self.lines[number].rstrip("\r")
            spaces = indentation(text)
            is_closing = node.style == "flow" and (number, spaces + 1) == node.end
            is_comment = node.style == "flow" and text[spaces:].startswith("#")
            least_spaces = indent if is_closing else indent + 1
            if text[spaces:] and spaces < least_spaces and not is_comment:
                raise YamlError(
                    number, "this line continues a value but is not indented", "Indent it."
                )

    def check_comment_before(self, node: Node, indent: int) -> None:
        line, column = node.start
        first, last = line, line if node.style else node.end[0]
        if not self.lines[line][:column].strip():
            while first and self.lines[first - 1].lstrip()[:1] in ("", "#"):
                first -= 1
        for number in range(first, last):
            if self.lines[number][: indent + 1].lstrip().startswith("#"):
                raise YamlError(number, "this comment parts a key from its value", "Indent it.")

    def check_end(self, node: Node) -> None:
        line, column = node.end
        if self.lines[line][column:].startswith(("#", ":") if node.style == "*" else "#"):
            raise YamlError(line, "a space is missing after the value", "Add the space.")

    def block_scalar(self, node: Node, value: str, indent: int) -> str:
        line, column = node.start
        if re.search(r"[|>][-+0-9]*#", self.lines[line][column:]):
            raise YamlError(line, 'a space is missing before "#"', "Add the space.")
        written = [text.rstrip("\r") for text in self.lines[line + 1 : node.end[0]]]
        if column <= indent or any(
            text[: indent + 1].strip(" ")[:1] in ("|", ">") for text in written
        ):
            raise YamlError(line, "this value is not indented", "Put it on the line of its key.")
        ends_in_spaces = value.rstrip("\n").rpartition("\n")[2].isspace()
        if ends_in_spaces and re.search(r"[|>][-+]?\d", self.lines[line][column:]):
            raise YamlError(
                line, "clients disagree on this value's last line", "Delete its spaces."
            )
        if any(written) and not value.strip(" \n"):
            raise YamlError(line, "clients disagree on a value of only spaces", "Delete it.")
        # The Skills CLI parses without the last line break, which only `|+` would have kept.
        is_last = node.end[0] == len(self.lines) - 1
        if is_last and written and not written[-1].strip(" "):
            return value[:-1] if value.endswith("\n\n") or value == "\n" else value
        return value

    def check_flow_gap(self, event: Any) -> None:
        """Between two items there is only punctuation, space and comments."""
        first, column = self.last_end.line, self.last_end.column
        for number in range(first, event.start_mark.line):
            gap = self.lines[number][column:] if number == first else f" {self.lines[number]}"
            if re.match(r"([^#]*,)?#", gap):
                raise YamlError(number, 'a space is missing before "#"', "Add the space.")

    def check_flow_scalar(self, event: Any) -> None:
        if event.value == "-" or event.value.endswith(":") or event.value[:1] in ("?", ":"):
            raise YamlError(event.start_mark.line, "clients disagree on this value", _QUOTE)

    def check_anchor(self, event: Any) -> None:
        line, column = event.start_mark.line, event.start_mark.column
        if not re.match(r"(!!str +)?&[\w-]+(\s|$)", self.lines[line][column:]):
            raise YamlError(line, 'a value that starts with "&" is read as a YAML anchor', _QUOTE)

    def check_spacing(self) -> None:
        for number, text in enumerate(self.lines):
            if text[:1] == "\t" and text.strip():
                raise YamlError(number, "this line is indented with a tab", "Use spaces.")


def _past_limit(line: int, limit: str) -> YamlError:
    return YamlError(line, f"the frontmatter passes the limit of {limit}", "Simplify it.")
