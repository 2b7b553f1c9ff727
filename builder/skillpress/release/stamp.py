"""The smallest edit that puts a version into any valid frontmatter."""

import json
import re
from dataclasses import replace

from skillpress.collection import frontmatter, yaml12
from skillpress.collection.frontmatter import Frontmatter
from skillpress.collection.yaml12 import Node
from skillpress.errors import SkillpressError

# A NUL cannot be in valid frontmatter, so it marks where the value goes.
_SLOT = "\0"
_UNUSUAL = re.compile(r"[{&!]")


def stamp_slot(document: Frontmatter, key: str, place: str) -> str:
    """The YAML with a mark where the stamp's value belongs; `fill` completes it."""
    keys = tuple(key.split(".", 1))
    parent = document.fields.get(keys[0])
    if len(keys) == 2 and not isinstance(parent, dict | None):
        raise SkillpressError(
            f"{place}:{document.line(keys[0])}: `{keys[0]}` is no map to hold the stamp",
            "Make it a map, or choose another `[stamp] key` in the manifest.",
        )
    stamp = {**(parent or {}), keys[1]: "0"} if len(keys) == 2 else "0"
    expected = {**document.fields, keys[0]: stamp}
    yaml = _mark(document, keys)
    # A new line among plain block maps cannot change the others, so it needs no second reading.
    is_plain = keys not in document.nodes and not _UNUSUAL.search(document.parts.yaml)
    if is_plain or _reads_as(yaml, expected):
        return yaml
    # The edit may have shown through an alias, or gone into one.
    yaml = _mark(_without_aliases(document), keys)
    if not _reads_as(yaml, expected):
        raise SkillpressError(
            f"{place}:{document.line(*keys)}: the stamp cannot be added without changing a field",
            f'Add `{key}` yourself, with the value "0"; Skillpress will keep it up to date.',
        )
    return yaml


def fill(slot: str, version: str) -> str:
    return slot.replace(_SLOT, f'"{version}"')


def unstamped(data: bytes, key: str) -> bytes:
    """A SKILL.md in a form that is the same whichever version it is stamped with, or none."""
    try:
        document = frontmatter.parse(data)
        return document.parts.clean(fill(stamp_slot(document, key, ""), ""))
    except frontmatter.FrontmatterError, SkillpressError:
        return data


def _reads_as(slot: str, expected: dict[str, object]) -> bool:
    try:
        actual = yaml12.parse(fill(slot, "0")).value
    except yaml12.YamlError:
        return False
    # NaN equals nothing, not even itself.
    return bool(actual == expected) or json.dumps(actual, sort_keys=True) == json.dumps(
        expected, sort_keys=True
    )


def _mark(document: Frontmatter, keys: tuple[str, ...]) -> str:
    """The YAML with the slot as the value of `keys`, which are added if they are missing."""
    yaml, nodes = document.parts.yaml, document.nodes
    newline = "\r\n" if document.parts.opening.endswith(b"\r\n") else "\n"
    if keys in nodes:
        return _replace(document, nodes[keys], _SLOT)
    entry = f"{_key(keys[-1])}: {_SLOT}"
    parent = nodes.get(keys[:-1])
    margin = _margin(document, ())
    if parent is None:  # The map that holds the stamp is missing too.
        parent = nodes.get(())
        if parent and parent.style == "flow":
            entry = f"{_key(keys[0])}: {{{entry}}}"
        elif len(keys) == 2:
            entry = f"{_key(keys[0])}:{newline}{margin}  {entry}"
        keys = keys[:1]
    if parent and parent.style == "flow":
        return _insert_in_flow(document, parent, entry)
    if parent is None or len(keys) == 1:
        line = f"{margin}{entry}{newline}"
        # After a last `|+` value, a new line would add to the line breaks that it keeps.
        return line + yaml if re.search(r"[|>]\d?\+", yaml) else yaml + line
    if parent.style == "block":
        margin = _margin(document, keys[:1])
    elif parent.start == parent.end and nodes[()].style == "block":
        margin += "  "
    else:
        return _replace(document, parent, f"{{{entry}}}")
    # Right below the key, where it cannot end up inside a block scalar.
    below = document.offset((parent.key_line + 1, 0))
    return f"{yaml[:below]}{margin}{entry}{newline}{yaml[below:]}"


def _insert_in_flow(document: Frontmatter, parent: Node, entry: str) -> str:
    yaml = document.parts.yaml
    brace = yaml.index("{", document.offset(parent.start)) + 1
    if re.match(r"\s*}", yaml[brace:]):
        separator = ""
    elif yaml[brace].isspace():
        separator = ","
    else:
        separator = ", "
    return yaml[:brace] + entry + separator + yaml[brace:]


def _replace(document: Frontmatter, node: Node, text: str) -> str:
    yaml = document.parts.yaml
    start, end = document.offset(node.start), document.offset(node.end)
    end = start + len(yaml[start:end].rstrip())
    if start == end and yaml[:start].rstrip().endswith(":"):
        start = end = len(yaml[:start].rstrip())
        text = f" {text}"
    elif start == end:  # A key on its own in a flow map.
        start = end = len(yaml[:start].rstrip())
        text = f": {text}"
    elif node.style == "block" and not yaml[:start].rpartition("\n")[2].strip():
        text = f"  {text}"  # A list may stand at its key's own indentation.
    return yaml[:start] + text + yaml[end:]


def _without_aliases(document: Frontmatter) -> Frontmatter:
    yaml = document.parts.yaml
    for node, value in reversed(document.aliases):
        start, end = document.offset(node.start), document.offset(node.end)
        yaml = yaml[:start] + json.dumps(value, ensure_ascii=False) + yaml[end:]
    try:
        return frontmatter.read(replace(document.parts, yaml=yaml))
    except frontmatter.FrontmatterError:
        return document


def _margin(document: Frontmatter, parent: tuple[str, ...]) -> str:
    """The indentation of a block map's keys."""
    first = next((n for path, n in document.nodes.items() if path and path[:-1] == parent), None)
    line = document.parts.yaml.split("\n")[first.key_line] if first else ""
    return " " * yaml12.indentation(line)


def _key(key: str) -> str:
    return key if yaml12.plain_value(key) is key else f'"{key}"'
