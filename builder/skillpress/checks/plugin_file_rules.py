"""Rules on the files that describe plugins, hooks and marketplaces to clients."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from skillpress import schemas
from skillpress.bundle.contents import Bundle, PluginContents
from skillpress.checks.rule import Fault, rule
from skillpress.collection.manifest import MANIFEST
from skillpress.collection.plugin_files import marketplace_files
from skillpress.collection.plugins import CLAUDE_MARKETPLACE, CLAUDE_PLUGIN, read_document
from skillpress.tree import paths, symlinks

# The client that reads each file, and the schema of what it demands.
_READERS = {
    CLAUDE_PLUGIN: ("Claude Code", "claude-plugin"),
    CLAUDE_MARKETPLACE: ("Claude Code", "claude-marketplace"),
    "hooks/hooks.json": ("Claude Code", "claude-hooks"),
    ".cursor-plugin/plugin.json": ("Cursor", "cursor-plugin"),
    ".cursor-plugin/marketplace.json": ("Cursor", "cursor-marketplace"),
    "gemini-extension.json": ("Gemini CLI", "gemini-extension"),
    "plugin.json": ("A client of Agent Plugins", "portable-plugin"),
}
_SETTINGS = ("hooks/hooks.json", ".mcp.json", "mcp.json", ".lsp.json", ".app.json")
_RESERVED_PLUGIN = re.compile(r"(?i)(claude|anthropics?|cc-plugin)-")


def line_of(bundle: Bundle, path: str, text: object) -> int:
    """The first line of a JSON file that has this key or value."""
    tree = bundle.collection.tree
    real = symlinks.follow_to_file(tree, path) or path
    return bundle.line(real, max(tree.read(real).find(json.dumps(text).encode()), 0))


@rule(
    "error",
    "A client would refuse this plugin, hooks or marketplace file, or a part of it. Departing "
    "from Cursor's schemas is a warning.",
)
def invalid_plugin_file(bundle: Bundle) -> Iterator[Fault]:
    for contents in bundle.plugins.values():
        for place in (*contents.plugin.files, *_SETTINGS):
            if place in contents.sources:
                reader = _READERS.get(place) if _has_usual_reader(contents, place) else None
                yield from _file_faults(bundle, contents.sources[place], reader)
    tree, manifest = bundle.collection.tree, bundle.collection.manifest
    if manifest.plugins:
        for path in marketplace_files(tree):
            for fault in _file_faults(bundle, path, _READERS.get(path)):
                # A separate release writes its own marketplaces, from what it can read of these.
                is_rewritten = not manifest.in_place and bool(read_document(tree, path))
                yield fault._replace(minor=fault.minor or is_rewritten)


def _has_usual_reader(contents: PluginContents, place: str) -> bool:
    """Other clients have files of the same names, in other shapes."""
    plugin = contents.plugin
    if place == "plugin.json":
        return "agent-plugins.org" in str(plugin.files[place].get("$schema"))
    if place == "hooks/hooks.json":
        return not plugin.files or CLAUDE_PLUGIN in plugin.files
    return True


def _file_faults(bundle: Bundle, path: str, reader: tuple[str, str] | None) -> Iterator[Fault]:
    tree = bundle.collection.tree
    try:
        document = json.loads(tree.read(symlinks.follow_to_file(tree, path) or path))
        violations = schemas.violations(reader[1], document) if reader else []
    except (ValueError, RecursionError) as error:
        remedy = "No client can read it. Correct it."
        yield Fault(path, getattr(error, "lineno", 1), f"this is not valid JSON: {error}", remedy)
        return
    if not isinstance(document, dict):
        yield Fault(path, 1, "this is not a JSON object", "Put its settings between { and }.")
    elif reader:
        for found in violations:
            key = next((key for key in reversed(found.path) if isinstance(key, str)), "")
            # Published plugins depart from Cursor's schemas, so Cursor itself may be more lenient.
            is_minor = reader[0] == "Cursor"
            remedy = f"{reader[0]} {'may' if is_minor else 'would'} refuse that. {found.remedy}"
            yield Fault(path, line_of(bundle, path, key), found.message, remedy, is_minor)


@rule("error", "Claude Code keeps some names of plugins and marketplaces for Anthropic.")
def reserved_plugin_name(bundle: Bundle) -> Iterator[Fault]:
    tree, manifest = bundle.collection.tree, bundle.collection.manifest
    for pack, contents in bundle.plugins.items():
        name = contents.plugin.name
        if reserved := _RESERVED_PLUGIN.match(name):
            path, line = MANIFEST, manifest.line("packs", pack)
            if contents.plugin.files.get(CLAUDE_PLUGIN, {}).get("name") == name:
                path = paths.join(contents.plugin.folder or "", CLAUDE_PLUGIN)
                line = line_of(bundle, path, name)
            remedy = f'Choose a name that does not start with "{reserved[0]}".'
            yield Fault(path, line, f'the plugin name "{name}" is reserved', remedy)
    if manifest.in_place:  # A separate release chooses a free name by itself.
        from skillpress.release.commands import marketplace_name  # It is slow to import.

        name = str(read_document(tree, CLAUDE_MARKETPLACE).get("name", ""))
        if (free := marketplace_name(name)) != name:
            line = line_of(bundle, CLAUDE_MARKETPLACE, name)
            message = f'the marketplace name "{name}" may be reserved'
            remedy = f'Unless this is Anthropic\'s, choose another, such as "{free}".'
            yield Fault(CLAUDE_MARKETPLACE, line, message, remedy, minor=True)


@rule("error", "Of two plugins with one name, a client installs only one.")
def duplicate_plugin(bundle: Bundle) -> Iterator[Fault]:
    tree, manifest = bundle.collection.tree, bundle.collection.manifest
    packs: dict[str, str] = {}
    for pack, contents in bundle.plugins.items():
        name = contents.plugin.name
        if (first := packs.setdefault(name.lower(), pack)) != pack:
            message = f'the packs "{first}" and "{pack}" are both the plugin "{name}"'
            remedy = "Give each a name of its own, in its plugin file or in the marketplace."
            yield Fault(MANIFEST, manifest.line("packs", pack), message, remedy)
    if not manifest.plugins:
        return
    for path in marketplace_files(tree):
        entries = read_document(tree, path).get("plugins")
        if not isinstance(entries, list):
            continue
        names = Counter(str(e["name"]) for e in entries if isinstance(e, dict) and "name" in e)
        for name, times in names.items():
            if times > 1:
                message = f'{times} entries are named "{name}"'
                yield Fault(path, line_of(bundle, path, name), message, "Rename or remove one.")
