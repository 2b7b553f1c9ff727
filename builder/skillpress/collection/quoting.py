"""Quotes for values that their author meant as text and YAML reads as something else."""

import re
from functools import cache
from typing import NamedTuple

from skillpress import schemas
from skillpress.collection import yaml12

_ENTRY = re.compile(r"( *)([A-Za-z_][\w.-]*):(?:[ \t]++(\S.*))?\s*")
_KEY_LIKE = re.compile(r"\s*[\w.-]+:(\s|$)")
_COMMENT = re.compile(r"(?<![ \t])[ \t]++#[ \t].*")
_BLOCK_HEADER = re.compile(r"[|>][-+0-9]{0,2}([ \t]+#.*)?")
_CUT = re.compile(r"[ \t]#[^\s#]")


class Quoted(NamedTuple):
    line: int
    """From 0, in the YAML."""
    key: str
    cause: str
    readable: bool
    """Whether clients load the skill without the quotes, only with another value."""


@cache
def text_fields() -> set[str]:
    properties = schemas.load("frontmatter")["properties"]
    return {key for key, rule in properties.items() if rule.get("type") == "string"}


def quote_values(yaml: str) -> tuple[str, list[Quoted]]:
    """The YAML with such values quoted, on the same lines, and what was quoted."""
    lines = yaml.split("\n")
    quoted = []
    top_indent = next((len(m[1]) for line in lines if (m := _ENTRY.fullmatch(line))), 0)
    is_valid = _parses(yaml)
    anchors = set(re.findall(r"&([\w-]+)", yaml)) & set(re.findall(r"\*([\w-]+)", yaml))
    number = 0
    while number < len(lines):
        entry = _ENTRY.fullmatch(lines[number])
        if not entry:
            # Below anything but a block map's key, a line that looks like an entry may be none.
            number = _after_other_line(lines, number)
            continue
        if not entry[3] or re.fullmatch(r"#\s.*|&[\w-]+\s*", entry[3]):
            number += 1
            continue
        lead, end = lines[number][: entry.start(3)], _end_of_value(lines, number, len(entry[1]))
        value = "\n".join([lines[number][len(lead) :], *lines[number + 1 : end]]).rstrip()
        is_text = len(entry[1]) == top_indent and entry[2] in text_fields()
        is_shared = anchors.intersection(re.findall(r"[&*]([\w-]+)", value))
        problem = None if is_shared else _problem(lead, value, is_text=is_text, is_valid=is_valid)
        if problem and (replacement := _quote(value)):
            carriage_return = "\r" if lines[end - 1].endswith("\r") else ""
            lines[number:end] = (lead + replacement + carriage_return).split("\n")
            quoted.append(Quoted(number, entry[2], *problem))
        number = end
    return "\n".join(lines), quoted


def _parses(yaml: str) -> bool:
    try:
        yaml12.parse(yaml)
    except yaml12.YamlError:
        return False
    return True


def _after_other_line(lines: list[str], number: int) -> int:
    """The next line to look at after one that is no `key: value` entry."""
    text = lines[number].lstrip()
    if not text or text.startswith("#"):
        return number + 1
    indent = yaml12.indentation(lines[number])
    if text.startswith(("{", "[")):  # A flow value can go on at its own indentation.
        indent -= 1
    return _end_of_value(lines, number, indent)


def _end_of_value(lines: list[str], first: int, indent: int) -> int:
    end = first + 1
    for number in range(first + 1, len(lines)):
        text = lines[number]
        if text.strip():
            if yaml12.indentation(text) <= indent:
                break
            end = number + 1
    return end


def _problem(lead: str, value: str, *, is_text: bool, is_valid: bool) -> tuple[str, bool] | None:
    """The `cause` and `readable` of a value that needs quotes."""
    if _BLOCK_HEADER.fullmatch(value.partition("\n")[0].rstrip()):
        return None
    try:
        parsed = yaml12.parse(f"{lead}{value}\n")
    except yaml12.YamlError:
        if is_valid or (value[0] in "[{" and not is_text and not _is_one_line_of_hints(value)):
            return None  # A broken list or map: quoting would hide the mistake.
        if value[0] in "[{*&!@`%'\"|>,":
            return f"starts with an unquoted {value[0]}", False
        return ('holds an unquoted ": "', False) if re.search(r":(\s|$)|\s#", value) else None
    if not is_text:
        return None
    (read,) = parsed.value.values()
    style = list(parsed.nodes.values())[-2].style
    loads = isinstance(read, str) or not lead.lstrip().startswith(("name:", "description:"))
    if not style and (value[0] == "#" or _CUT.search(_COMMENT.sub("", value))):
        return 'is cut at " #", where YAML starts a comment', loads
    if value[0] == "&":
        return "starts with an unquoted &", loads
    if read is not None and not isinstance(read, str):
        kind = {list: "a list", dict: "a map", bool: "true or false"}.get(type(read), "a number")
        return f"is read as {kind}, not as text", loads
    return None


def _is_one_line_of_hints(value: str) -> bool:
    return "\n" not in value and re.search(r"\] +[\[<]", value) is not None


def _quote(value: str) -> str | None:
    """The value in quotes, or None where its author's meaning is in doubt."""
    later_lines = value.split("\n")[1:]
    if any(_KEY_LIKE.match(line) or line.lstrip().startswith("#") for line in later_lines):
        return None
    comment = _COMMENT.search(value)
    if comment:
        # After a single space, "# " may belong to the sentence, unless there is no sentence.
        is_sentence = " " in value[: comment.start()] and not comment[0][1].isspace()
        if later_lines or is_sentence:
            return None
    text, trailer = (value[: comment.start()], comment[0]) if comment else (value, "")
    if text[0] in "'\"" and (text[-1] == text[0] or text.count(text[0]) == 1):
        return None  # Already meant as quoted; which marks are text is for its author to say.
    if '"' in text or "\\" in text:
        return "'" + text.replace("'", "''") + "'" + trailer
    return f'"{text}"{trailer}'
