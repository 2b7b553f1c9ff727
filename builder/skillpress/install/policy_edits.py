"""Changes to a policy that keep its comments and its order."""

from collections.abc import Sequence
from typing import Any

import tomlkit

from skillpress.collection.manifest_edits import Document, edit
from skillpress.install.policy import PolicyEntry

NEW_POLICY = b"format = 1\nagents = []\n"


def with_agents(policy: bytes, agents: Sequence[str]) -> bytes:
    return edit(policy, lambda document: _set_list(document, "agents", agents))


def with_entry(policy: bytes, name: str, entry: PolicyEntry) -> bytes:
    def change(document: Document) -> None:
        collections = document.setdefault("collections", tomlkit.table(is_super_table=True))
        table = collections.setdefault(name, tomlkit.table())
        _set(table, "source", entry.source)
        if table.get("mode") != "default" or entry.packs or entry.skills or not entry.with_defaults:
            _set(table, "mode", _mode(entry, table.get("mode")))
        _set_list(table, "packs", entry.packs)
        _set_list(table, "skills", entry.skills)
        _set(table, "allowed-signers", entry.signers_file)

    return edit(policy, change)


def without_entry(policy: bytes, name: str) -> bytes:
    """Remove the collection `name`, also from every profile."""

    def change(document: Document) -> None:
        for tables in (document["collections"], *document.get("profiles", {}).values()):
            tables.pop(name, None)

    return edit(policy, change)


def _mode(entry: PolicyEntry, written: str | None) -> str | None:
    """The mode, or None where the entry means the same without one."""
    if entry.is_empty:
        return "none"
    if entry.with_defaults:
        is_needed = entry.skills and not entry.packs
        return "extend" if is_needed or written == "extend" else None
    return "replace" if entry.packs or written == "replace" else None


def _set(table: Any, key: str, value: str | None) -> None:
    if value is None:
        table.pop(key, None)
    elif table.get(key) != value:
        table[key] = value


def _set_list(table: Any, key: str, items: Sequence[str]) -> None:
    if not items:
        table.pop(key, None)
        return
    listed = table.setdefault(key, [])
    for item in [item for item in listed if item not in items]:
        listed.remove(item)
    listed.extend([item for item in dict.fromkeys(items) if item not in listed])
