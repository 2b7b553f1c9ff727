"""A release's plugins: what the index says of each, and their folders."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from skillpress.bundle.contents import Bundle, PluginContents
from skillpress.collection.manifest import MANIFEST
from skillpress.collection.plugins import Document, read_document
from skillpress.errors import SkillpressError
from skillpress.release import digests
from skillpress.release.index import SETTINGS_PARTS, Entry, PluginEntry
from skillpress.release.plugin_versions import stated_version
from skillpress.release.release import Release
from skillpress.release.version_file import has_own_version
from skillpress.tree.files import Tree, overlay, tree_of


def plugin_entry(
    bundle: Bundle, pack: str, skills: Mapping[str, Entry], version: str | None
) -> PluginEntry:
    """Made from the source alone, so that comparing and installing need no plugin folder."""
    tree, contents = bundle.collection.tree, bundle.plugins[pack]
    plugin = contents.plugin
    files = {}
    executables = []
    for place, source in sorted(contents.sources.items()):
        file = tree.file(source)
        if place in plugin.files:
            files[place] = _json_checksum(_without_version(plugin.files[place]))
        else:
            files[place] = digests.text_checksum(file.data)
        if file.executable:
            executables.append(place)
    own_skills = {
        place: (skills[name].fingerprint, skills[name].executables)
        for name, place in contents.skills.items()
    }
    listings = {path: list(map(_without_version, found)) for path, found in plugin.entries.items()}
    is_own = has_own_version(bundle.collection.manifest, pack)
    return PluginEntry(
        name=plugin.name,
        version=stated_version(plugin) if is_own else version,
        own_version=is_own,
        fingerprint=f"sha256:{_json_checksum([files, executables, own_skills, listings])}",
        parts=_parts(tree, contents, files),
        files={path: value for path, value in files.items() if path not in contents.source_only},
        executables=[path for path in executables if path not in contents.source_only],
    )


def with_plugin_folders(skills: Release, bundle: Bundle) -> Release:
    from skillpress.release.plugin_folder import plugin_folder

    _require_distinct_names(skills.index.plugins)
    files, sums, entries = {}, dict(skills.sums), {}
    for pack, entry in skills.index.plugins.items():
        own = plugin_folder(bundle, skills, pack, entry.version)
        own_sums = {place: digests.checksum(file.data) for place, file in own.items()}
        entries[pack] = entry._replace(digest=digests.digest(own_sums))
        for place, file in own.items():
            files[f"{entry.folder}/{place}"] = file
            sums[f"{entry.folder}/{place}"] = own_sums[place]
    index = replace(skills.index, plugins=entries)
    return replace(skills, index=index, tree=overlay(skills.tree, tree_of(files), files), sums=sums)


def _require_distinct_names(plugins: Mapping[str, PluginEntry]) -> None:
    packs: dict[str, str] = {}
    for pack, entry in plugins.items():
        first = packs.setdefault(entry.name.lower(), pack)
        if first != pack:
            raise SkillpressError(
                f"the packs {first} and {pack} are both the plugin {entry.name}",
                f"Rename one in its plugin.json, or take `plugin` off one in {MANIFEST}.",
            )


def _parts(
    tree: Tree, contents: PluginContents, files: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    parts = {
        kind: {place: files[place] for place in sorted(places)}
        for kind, places in contents.parts.items()
    }
    for kind in SETTINGS_PARTS:
        definitions = defaultdict(set)
        for settings in _settings(tree, contents, kind):
            for name, definition in settings.items():
                if isinstance(definition, dict | list):
                    definitions[name].add(_json_checksum(definition))
        parts[kind] = {name: _json_checksum(sorted(sums)) for name, sums in definitions.items()}
    return {kind: named for kind, named in sorted(parts.items()) if named}


def _settings(tree: Tree, contents: PluginContents, kind: str) -> Iterator[Document]:
    """Each table of hook events or of servers, from a file of its own or from a plugin file."""
    plugin = contents.plugin
    tables: list[Any] = [
        read_document(tree, contents.sources[place])
        for place in contents.parts.get(kind, [])
        if place.endswith(".json")
    ]
    for document in [*plugin.files.values(), *(found[0] for found in plugin.entries.values())]:
        inline = document.get(kind)
        tables += inline if isinstance(inline, list) else [inline]
    for table in tables:
        if isinstance(table, dict) and isinstance(inner := table.get(kind, table), dict):
            yield inner


def _without_version(document: Document) -> Document:
    return {key: value for key, value in document.items() if key != "version"}


def _json_checksum(value: object) -> str:
    return digests.checksum(json.dumps(value, sort_keys=True).encode())
