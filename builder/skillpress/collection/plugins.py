"""The packs that are plugins, and what the source's own files say of each."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from skillpress.collection.collection import Collection
from skillpress.collection.manifest import Manifest, PluginSettings
from skillpress.collection.packs import ALL
from skillpress.collection.plugin_files import marketplace_files, plugin_files, source_folder
from skillpress.tree import paths, symlinks
from skillpress.tree.files import Tree

Document = Mapping[str, Any]

CLAUDE_PLUGIN = ".claude-plugin/plugin.json"
CLAUDE_MARKETPLACE = ".claude-plugin/marketplace.json"

_RESERVED_STARTS = ("claude-", "anthropic-", "anthropics-", "cc-plugin-")
_PART_FOLDERS = ("agents", "bin", "commands", "hooks", "output-styles", "skills", "workflows")


@dataclass(frozen=True)
class Plugin:
    pack: str
    name: str
    settings: PluginSettings
    files: Mapping[str, Document]
    """The plugin files that its maintainer wrote, by their path in the plugin. Claude's is first."""
    entries: Mapping[str, Sequence[Document]]
    """For each marketplace file, the plugin's own entry and then its aliases."""

    @property
    def folder(self) -> str | None:
        return self.settings.folder

    def stated(self, key: str) -> Any:
        """What its plugin files say, or else its marketplace entries."""
        documents = [*self.files.values(), *(entries[0] for entries in self.entries.values())]
        return next((document[key] for document in documents if key in document), None)


class NamedPacks(Protocol):
    """A manifest, or a release's index."""

    @property
    def name(self) -> str: ...

    @property
    def packs(self) -> Mapping[str, object]: ...


def plugin_name(collection: NamedPacks, pack: str) -> str:
    """Skills load as PLUGIN:SKILL, so the default pack's plugin takes the collection's name."""
    if pack != ALL or collection.name in collection.packs:
        return pack
    if f"{collection.name}-".startswith(_RESERVED_STARTS):
        return f"{ALL}-{collection.name}"
    return collection.name


def is_every_pack_a_plugin(collection: Collection) -> bool:
    """Other packs have the release's top as their folder, where a skill could pass for a part."""
    manifest = collection.manifest
    if manifest.every_pack_is_plugin:
        return True
    return not manifest.in_place and any(name in collection.skills for name in _PART_FOLDERS)


def read_plugins(collection: Collection) -> dict[str, Plugin]:
    """By pack."""
    tree, manifest = collection.tree, collection.manifest
    every_pack = is_every_pack_a_plugin(collection)
    packs = [pack for pack in collection.packs if every_pack or pack in manifest.plugins]
    listed = _entries_by_folder(tree, manifest) if manifest.plugins else {}
    plugins = {}
    for pack in packs:
        settings = manifest.plugins.get(pack, PluginSettings())
        files = {} if settings.folder is None else _read_plugin_files(tree, settings.folder)
        in_marketplaces = listed.get(settings.folder, {})
        names = [entry.get("name") for entries in in_marketplaces.values() for entry in entries]
        own_name = files.get(CLAUDE_PLUGIN, {}).get("name")
        if pack in names or not isinstance(own_name, str) or not _is_folder_name(own_name):
            own_name = plugin_name(manifest, pack)
        entries = {
            path: own
            for path, found in in_marketplaces.items()
            if (own := _own_entries(found, own_name, collection))
        }
        plugins[pack] = Plugin(pack, own_name, settings, files, entries)
    return plugins


def read_document(tree: Tree, path: str) -> Document:
    """A JSON object, or an empty one if the file is not that. A rule reports such a file."""
    real = symlinks.follow_to_file(tree, path)
    try:
        document = json.loads(tree.read(real)) if real else None
    except ValueError, RecursionError:
        return {}
    return document if isinstance(document, dict) else {}


def _read_plugin_files(tree: Tree, folder: str) -> dict[str, Document]:
    found = {paths.inside(path, folder): path for path in plugin_files(tree, folder)}
    in_order = sorted(found, key=lambda path: path != CLAUDE_PLUGIN)
    return {path: read_document(tree, found[path]) for path in in_order}


def _entries_by_folder(
    tree: Tree, manifest: Manifest
) -> dict[str | None, dict[str, list[Document]]]:
    found: dict[str | None, dict[str, list[Document]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(marketplace_files(tree), key=lambda path: path != CLAUDE_MARKETPLACE):
        document = read_document(tree, path)
        metadata, entries = document.get("metadata"), document.get("plugins")
        root = str(metadata.get("pluginRoot") or "") if isinstance(metadata, dict) else ""
        for entry in entries if isinstance(entries, list) else []:
            if isinstance(entry, dict):
                folder = source_folder(entry.get("source"), root, manifest.url)
                if folder is not None:
                    found[folder][path].append(entry)
    return found


def _own_entries(entries: Sequence[Document], name: str, collection: Collection) -> list[Document]:
    """Several packs can share a folder. An entry that is no pack of its own is an alias."""
    own = [entry for entry in entries if entry.get("name") == name]
    aliases = [e for e in entries if e not in own and str(e.get("name")) not in collection.packs]
    return [*own, *aliases]


def _is_folder_name(name: str) -> bool:
    return name.isascii() and name.replace("-", "").replace("_", "").isalnum() and len(name) <= 64
