"""Changes to a manifest that keep its comments and its order."""

import codecs
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tomlkit

from skillpress import schemas
from skillpress.collection.manifest import Legacy
from skillpress.collection.toml_file import toml_text
from skillpress.tree import paths

Document = Any

_SKILL_LISTS = ("requires", "suggests")


def edit(data: bytes, change: Callable[[Document], None]) -> bytes:
    document = tomlkit.parse(toml_text(data))
    change(document)
    text = tomlkit.dumps(document).replace("\n", "\r\n" if b"\r\n" in data else "\n")
    return text.encode("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")


def add_skill_folder(document: Document, folder: str) -> None:
    document["collection"].setdefault("skills", ["public"]).append(folder)


def add_to_pack(document: Document, pack: str, names: Sequence[str]) -> None:
    if names:
        packs = document.setdefault("packs", tomlkit.table(is_super_table=True))
        packs.setdefault(pack, tomlkit.table()).setdefault("skills", []).extend(names)


def add_to_skill(document: Document, name: str, key: str, values: Sequence[object]) -> None:
    """Extend a list of `[skills.NAME]`."""
    tables = document.setdefault("skills", tomlkit.table(is_super_table=True))
    if name not in tables:
        tables[name] = {}
    tables[name].setdefault(key, []).extend(values)


def add_ignored(document: Document, entries: Sequence[str]) -> None:
    document.setdefault("check", tomlkit.table()).setdefault("ignore", []).extend(entries)


def set_plugin(document: Document, pack: str, folder: str) -> None:
    if pack not in document.get("packs", {}):
        add_to_pack(document, pack, ["*"])
    document["packs"][pack]["plugin"] = folder or "."


def change_pack(
    document: Document,
    pack: str,
    spent: Sequence[str],
    gained: Sequence[str],
    heirs: Mapping[str, str | None],
) -> None:
    """Swap a pack's entries, each heir in its forerunner's place. An emptied pack goes."""
    members = document["packs"][pack]["skills"]
    for entry in spent:
        heir = heirs.get(entry)
        _swap(members, entry, heir if heir in gained else None)
    members.extend([name for name in gained if name not in members])
    plugins = [other.get("plugin") for other in document["packs"].values()]
    plugin = document["packs"][pack].get("plugin")
    if not members and plugin and plugins.count(plugin) == 1:
        del document["packs"][pack]["skills"]  # The plugin's parts still ship.
    elif not members:
        del document["packs"][pack]
        collection = document["collection"]
        _swap(collection.get("default-packs", []), pack, None)
        if collection.get("default-packs") == []:
            del collection["default-packs"]


def move_table(document: Document, name: str, heir: str, without: Sequence[str]) -> None:
    """Add `[skills.NAME]` to the heir's table, whose own values stay."""
    tables = document.get("skills", {})
    if name not in tables:
        return
    table = tables[name]
    for key in without:
        table.pop(key, None)
    for key in _SKILL_LISTS:
        _swap(table.get(key, []), heir, None)
    if heir not in tables:
        tables[heir] = {}
    own = tables[heir]
    for key, value in table.items():
        if key not in own:
            own[key] = value
        elif key in _SKILL_LISTS:
            own[key].extend([other for other in value if other not in own[key]])


def remove_skill(
    document: Document, name: str, folders: Sequence[str], replacement: str | None
) -> None:
    """Drop a skill's folders and table. Its replacement takes its place in other tables."""
    collection = document["collection"]
    for pattern in list(collection.get("skills", ())):
        if paths.resolve("", pattern) in folders:
            collection["skills"].remove(pattern)
    document.get("skills", {}).pop(name, None)
    for other, declared in document.get("skills", {}).items():
        for key in _SKILL_LISTS:
            _swap(declared.get(key, []), name, None if replacement == other else replacement)


def is_legacy_name(name: str) -> bool:
    return re.search(schemas.load("manifest")["definitions"]["folder"]["pattern"], name) is not None


def note_legacy(document: Document, entries: Mapping[str, Legacy]) -> None:
    if not entries:
        return
    legacy = document.setdefault("legacy", tomlkit.table(is_super_table=True))
    for name, (replaced_by, digests) in entries.items():
        entry = legacy.setdefault(name, tomlkit.table())
        if replaced_by:
            entry["replaced-by"] = replaced_by
        known = list(entry.get("digests", ()))
        if new := [digest for digest in digests if digest not in known]:
            entry.setdefault("digests", tomlkit.array().multiline(True)).extend(new)


def _swap(items: Any, old: str, new: str | None) -> None:
    """Put `new` in the place of `old`, or only remove `old` if `new` is None or there already."""
    while old in items:
        if new is None or new in items:
            items.remove(old)
        else:
            items[items.index(old)] = new
