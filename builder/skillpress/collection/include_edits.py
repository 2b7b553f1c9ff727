"""`include` as TOML, for a manifest or for a hint."""

import json
from collections.abc import Mapping, Sequence

from skillpress.tree import paths

type Include = tuple[str, str]
"""A path in the project, and its destination in the skill."""


def format_include(entries: Sequence[Include], *, multiline: bool = False) -> str:
    if multiline:
        return "".join(["include = [\n", *(f"  {_format_entry(e)},\n" for e in entries), "]"])
    return f"include = [{', '.join(map(_format_entry, entries))}]"


def format_include_hint(skill: str, entries: Sequence[Include]) -> str:
    return f"add `{format_include(entries)}` to [skills.{skill}] in the manifest"


def add_includes(manifest: bytes, includes: Mapping[str, Sequence[Include]]) -> bytes:
    # Only --fix needs tomlkit.
    import tomlkit

    from skillpress.collection import manifest_edits

    def change(document: manifest_edits.Document) -> None:
        for name, entries in includes.items():
            values = [tomlkit.value(_format_entry(entry)) for entry in entries]
            manifest_edits.add_to_skill(document, name, "include", values)

    return manifest_edits.edit(manifest, change)


def _format_entry(entry: Include) -> str:
    path, destination = (json.dumps(text, ensure_ascii=False) for text in entry)
    return path if entry[1] == paths.basename(entry[0]) else f"{{ {path} = {destination} }}"
