"""The marketplace files of a separate release."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skillpress.bundle.contents import Bundle
from skillpress.collection.plugin_files import source_folder
from skillpress.collection.plugins import CLAUDE_PLUGIN, Document, plugin_name, read_document
from skillpress.release.clients import claude, codex, cursor
from skillpress.release.clients.facts import PART_KEYS, Json, PluginFacts
from skillpress.release.clients.writers import MarketplaceWriter, marketplace_heading
from skillpress.release.commands import marketplace_name
from skillpress.release.index import PLUGINS, Index
from skillpress.release.release import Release
from skillpress.tree import paths

_COPILOT = ".github/plugin/marketplace.json"
_WRITERS: dict[str, MarketplaceWriter] = {
    claude.MARKETPLACE_FILE: claude,
    codex.MARKETPLACE_FILE: codex,
    cursor.MARKETPLACE_FILE: cursor,
    _COPILOT: claude,
}
_MOST_SCANS = 2500
_USER_IN_URL = re.compile(r'(?i)(https?://)[^/\s"]*@')
_PASSWORD_IN_URL = re.compile(r'(://[^/\s":@]*):[^/\s"]*@')


def source_marketplaces(bundle: Bundle) -> dict[str, Json]:
    """By path: the plugins of a source, and those from elsewhere that it lists."""
    if not bundle.plugins:
        return {}
    tree, manifest = bundle.collection.tree, bundle.collection.manifest
    plugins = [PluginFacts(bundle, pack, None) for pack in bundle.plugins]
    has_plain_packs = len(plugins) < len(bundle.collection.packs)
    documents = {}
    for path, writer in _WRITERS.items():
        source = read_document(tree, path) if manifest.plugins else {}
        # Without a file of their own, these two read Claude Code's, which lists every pack.
        if not source and (path == _COPILOT or (writer is codex and has_plain_packs)):
            continue
        entries = [entry for facts in plugins for entry in _entries(facts, path, writer)]
        taken = {*bundle.collection.packs, *(str(entry.get("name")) for entry in entries)}
        entries += [e for e in _from_elsewhere(source, manifest.url) if e["name"] not in taken]
        heading = marketplace_heading(bundle, writer)
        heading.update((key, source[key]) for key in ("owner", "interface") if key in source)
        documents[path] = {**heading, "name": marketplace_name(manifest.name), "plugins": entries}
        if writer is cursor:
            documents[path] = cursor.within_schema(documents[path])
    return documents


def released_marketplaces(release: Release) -> dict[str, Json]:
    """What `source_marketplaces` gave for this release."""
    documents = {}
    if release.index.plugins:
        for path in _WRITERS.keys() & release.sums.keys():
            document = read_document(release.tree, path)
            entries = [entry for entry in _listed(document) if _folder(entry) != ""]
            documents[path] = {**document, "plugins": entries}
    return documents


def marketplaces(index: Index, sources: Mapping[str, Json]) -> dict[str, Json]:
    """By path: each plugin that this release holds, at its version, and the other packs."""
    versions = {plugin.folder: plugin.version for plugin in index.plugins.values()}
    documents = {}
    for path, source in sources.items():
        entries = []
        for entry in source["plugins"]:
            folder = _folder(entry)
            if folder in versions:
                states_version = _WRITERS[path] is claude or "version" in entry
                version = versions[folder] if states_version else None
                entries.append({**entry, "version": version} if version else entry)
            elif folder is None and not index.only_pack:
                entries.append(entry)
        if entries or path == claude.MARKETPLACE_FILE:
            documents[path] = {**source, "plugins": entries}
    description = index.description or f"The skills of {index.name}."
    heading = claude.marketplace(marketplace_name(index.name), {"name": index.name}, description)
    document = documents.setdefault(claude.MARKETPLACE_FILE, {**heading, "plugins": []})
    plain = [
        name for name, pack in index.packs.items() if name not in index.plugins and pack.skills
    ]
    document["plugins"] += _pack_entries(index, plain)
    return documents


def _entries(facts: PluginFacts, path: str, writer: MarketplaceWriter) -> Iterator[Json]:
    """The plugin's own entry, and its aliases."""
    written = writer.entry(facts, f"./{PLUGINS}/{facts.plugin.name}")
    stated = list(facts.plugin.entries.get(path, ()))
    if not any(str(entry.get("name")).lower() == written["name"].lower() for entry in stated):
        yield written
    for source in stated:
        entry = {**written, **source, "source": written["source"]}
        if CLAUDE_PLUGIN not in facts.plugin.files:
            # The plugin file that we write declares these, and Claude Code refuses them twice.
            for key in ("strict", "skills", *PART_KEYS):
                entry.pop(key, None)
        elif isinstance(entry.get("skills"), list):
            entry["skills"] = [place for place in entry["skills"] if _holds_skill(facts, place)]
        yield entry


def _holds_skill(facts: PluginFacts, written: object) -> bool:
    folder = paths.resolve("", str(written))
    places = facts.contents.skills.values()
    return any(place == folder or paths.is_within(place, folder) for place in places)


def _from_elsewhere(source: Document, own_url: str | None) -> Iterator[Json]:
    for entry in _listed(source):
        place = entry.get("source")
        if isinstance(place, dict) and source_folder(place, "", own_url) is None:
            # Only https hides a token in the user's name; ssh needs that name.
            text = _PASSWORD_IN_URL.sub(r"\1@", _USER_IN_URL.sub(r"\1", json.dumps(entry)))
            public = json.loads(text)
            public.pop("headers", None)
            public["source"].pop("headers", None)
            yield public


def _listed(document: Document) -> list[Json]:
    entries = document.get("plugins")
    if not isinstance(entries, list):
        return []
    return [e for e in entries if isinstance(e, dict) and isinstance(e.get("name"), str)]


def _folder(entry: Mapping[str, Any]) -> str | None:
    return source_folder(entry.get("source"), "", None)


def _pack_entries(index: Index, packs: Sequence[str]) -> list[Json]:
    # The Skills CLI groups its list by plugin, but scans every skill once more for each that is
    # listed here: 7 s at 400 skills. It passes over a source of ".", which Claude Code accepts.
    scans = len(index.skills) * sum(len(index.packs[name].skills) for name in packs)
    return [
        {
            "name": plugin_name(index, name),
            "description": index.packs[name].description or f"The {name} pack of {index.name}.",
            "version": index.version,
            "source": "./" if scans <= _MOST_SCANS else ".",
            "strict": False,
            "skills": [f"./{skill}" for skill in index.packs[name].skills],
        }
        for name in packs
    ]
