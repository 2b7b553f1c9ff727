"""The writers of each client, by the name that `[publish] clients` has for it."""

from collections.abc import Callable, Iterable
from typing import Protocol

from skillpress import schemas
from skillpress.bundle.contents import Bundle
from skillpress.collection.plugins import read_document
from skillpress.release.clients import claude, codex, cursor, gemini, portable
from skillpress.release.clients.facts import Json, PluginFacts, person
from skillpress.release.commands import marketplace_name

PLUGIN_WRITERS: dict[str, tuple[str, Callable[[PluginFacts], Json | None]]] = {
    "claude-code": (claude.PLUGIN_FILE, claude.plugin_file),
    "codex": (codex.PLUGIN_FILE, codex.plugin_file),
    "cursor": (cursor.PLUGIN_FILE, cursor.plugin_file),
    "gemini-cli": (gemini.PLUGIN_FILE, gemini.plugin_file),
    "portable": (portable.PLUGIN_FILE, portable.plugin_file),
}


class MarketplaceWriter(Protocol):
    MARKETPLACE_FILE: str

    def entry(self, facts: PluginFacts, source: str) -> Json: ...

    def marketplace(self, name: str, owner: Json, description: str) -> Json: ...


MARKETPLACE_WRITERS: dict[str, MarketplaceWriter] = {
    "claude-code": claude,
    "codex": codex,
    "cursor": cursor,
}


def missing_files(facts: PluginFacts, clients: Iterable[str]) -> dict[str, bytes]:
    """These clients' plugin files that the maintainer did not write, by path in the plugin."""
    files = {}
    for client in clients:
        path, write = PLUGIN_WRITERS[client]
        if path not in facts.plugin.files and (document := write(facts)):
            files[path] = schemas.write_json(document)
    return files


def marketplace_heading(bundle: Bundle, writer: MarketplaceWriter) -> Json:
    """A marketplace without its plugins, named and owned like the source's for Claude Code."""
    manifest = bundle.collection.manifest
    source = read_document(bundle.collection.tree, claude.MARKETPLACE_FILE)
    name = source.get("name")
    stated_owner = source.get("owner") or manifest.about.get("author")
    return writer.marketplace(
        name if isinstance(name, str) else marketplace_name(manifest.name),
        person(stated_owner, ("name", "email", "url")) or {"name": manifest.name},
        manifest.description or f"The skills of {manifest.name}.",
    )
