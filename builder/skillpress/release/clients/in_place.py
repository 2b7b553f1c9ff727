"""The files that bring a project's plugins to the clients that its manifest names."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence

from skillpress import schemas
from skillpress.bundle.contents import Bundle
from skillpress.collection.manifest import MANIFEST
from skillpress.collection.plugins import CLAUDE_MARKETPLACE, read_document
from skillpress.errors import SkillpressError
from skillpress.release.clients.facts import Json, PluginFacts
from skillpress.release.clients.writers import (
    MARKETPLACE_WRITERS,
    MarketplaceWriter,
    marketplace_heading,
    missing_files,
)
from skillpress.tree import paths, symlinks

_INDENT = re.compile(rb'\n([ \t]+)"')


def client_edits(bundle: Bundle, version_of: Callable[[str], str]) -> dict[str, bytes]:
    """New bytes by project path. `version_of` gives the version of a pack's plugin.

    A marketplace that gains an entry is given whole, with these versions in its other entries.
    """
    clients = bundle.collection.manifest.clients
    if not clients:
        return {}
    plugins = [
        PluginFacts(bundle, pack, version_of(pack))
        for pack, contents in bundle.plugins.items()
        if contents.plugin.folder is not None
    ]
    packs_in = Counter(facts.plugin.folder for facts in plugins)
    edits = {}
    for facts in plugins:
        folder = facts.plugin.folder or ""
        wanted = list(clients)
        if "claude-code" in wanted and CLAUDE_MARKETPLACE in facts.plugin.entries:
            # Its entry defines it, and Claude Code refuses a plugin that is defined twice.
            wanted = [client for client in clients if client != "claude-code"]
        for place, data in missing_files(facts, wanted).items():
            path = paths.join(folder, place)
            if packs_in[folder] > 1:
                raise SkillpressError(
                    f"{path} cannot be written, since several packs share its folder",
                    f"Give each plugin a folder of its own, or remove `clients` from {MANIFEST}.",
                )
            edits[path] = data
    for client in clients:
        if client in MARKETPLACE_WRITERS:
            edits.update(_marketplace_edit(bundle, MARKETPLACE_WRITERS[client], plugins))
    return edits


def _marketplace_edit(
    bundle: Bundle, writer: MarketplaceWriter, plugins: Sequence[PluginFacts]
) -> dict[str, bytes]:
    tree, path = bundle.collection.tree, writer.MARKETPLACE_FILE
    real = symlinks.follow_to_file(tree, path)
    document = dict(read_document(tree, path)) if real else marketplace_heading(bundle, writer)
    is_readable = bool(document)
    entries = document.setdefault("plugins", [])
    if not is_readable or not isinstance(entries, list):
        raise SkillpressError(f"{path} is not a marketplace with a list of plugins", "Correct it.")
    listed = {str(entry.get("name")): entry for entry in entries if isinstance(entry, dict)}
    added = []
    for facts in plugins:
        entry = writer.entry(facts, f"./{facts.plugin.folder}")
        own_entries = facts.plugin.entries.get(path, [])
        if not own_entries and entry["name"] not in listed:
            added.append(entry)
        for own in own_entries:
            if "version" in own:
                listed[str(own.get("name"))]["version"] = facts.version
    if not added:
        return {}
    entries += added
    if real is None:
        return {path: schemas.write_json(document)}
    return {real: _in_style_of(tree.read(real), document)}


def _in_style_of(before: bytes, document: Json) -> bytes:
    indent = _INDENT.search(before)
    text = json.dumps(document, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
    data = f"{text}\n".encode(errors="backslashreplace")
    return data.replace(b"\n", b"\r\n") if b"\r\n" in before else data
