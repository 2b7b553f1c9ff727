"""Adds one setting to a YAML text, and leaves every other byte as it is."""

import json

from skillpress.bundle.contents import Bundle
from skillpress.collection import yaml12
from skillpress.collection.skill import Skill
from skillpress.tree import symlinks


def with_field(bundle: Bundle, skill: Skill, key: str, value: str | bool) -> bytes | None:
    """SKILL.md with one more field, or None if that takes more than a line at the end."""
    document, tree = skill.frontmatter, bundle.collection.tree
    if document is None or symlinks.follow_to_file(tree, skill.entry) != skill.entry:
        return None
    line = f"{key}: {json.dumps(value, ensure_ascii=False)}\n"
    yaml = appended(document.parts.yaml, line, {key: value})
    return document.parts.with_yaml(yaml) if yaml else None


def appended(yaml: str, lines: str, meaning: dict[str, object]) -> str | None:
    """The YAML with these lines at its end, or None unless they add just `meaning` to it."""
    if yaml and not yaml.endswith("\n"):
        lines = f"\n{lines}"
    longer = yaml + (lines.replace("\n", "\r\n") if "\r\n" in yaml else lines)
    try:
        before, after = (yaml12.parse(t.removeprefix("\ufeff")).value for t in (yaml, longer))
    except yaml12.YamlError:
        return None
    if isinstance(before, dict | None) and after == {**(before or {}), **meaning}:
        return longer
    return None
