"""Rules against a plugin that ships without something that it needs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from skillpress.bundle import markdown
from skillpress.bundle.contents import Bundle, MissingPath
from skillpress.bundle.markdown import is_in_block
from skillpress.bundle.path_owners import PathOwners
from skillpress.checks.plugin_file_rules import line_of
from skillpress.checks.rule import Fault, rule
from skillpress.collection.include_edits import format_include
from skillpress.collection.layout import source_plugins
from skillpress.collection.manifest import MANIFEST, PluginSettings
from skillpress.collection.plugins import plugin_name
from skillpress.tree import paths, symlinks

_PROJECT_AGENTS = ".claude/agents"
_CALLED_AGENT = re.compile(rb"""subagent_type["'`]?[ :=]{1,4}["'`]?([\w:-]+)""")


@rule("error", "A pack's `plugin` must be a folder of the project.", essential=True)
def missing_plugin(bundle: Bundle) -> Iterator[Fault]:
    tree, manifest = bundle.collection.tree, bundle.collection.manifest
    for pack, settings in manifest.plugins.items():
        if settings.folder and not tree.is_folder(settings.folder):
            line = manifest.line("packs", pack, "plugin")
            remedy = "Correct `plugin`; git must not ignore the folder."
            yield Fault(MANIFEST, line, f"there is no folder {settings.folder}", remedy)


@rule(
    "error",
    "A plugin names a part or a path that does not exist or does not ship. An error in its "
    "settings and hooks, a warning in scripts and prose, where it may be made later.",
)
def missing_part(bundle: Bundle) -> Iterator[Fault]:
    manifest = bundle.collection.manifest
    for pack, contents in bundle.plugins.items():
        own_files = {MANIFEST, *contents.plugin.entries, *contents.sources.values()}
        for missing in contents.missing:
            file, written = missing.file, missing.written
            # A skill's text is for plugin-root-path.
            is_prose = markdown.is_markdown(file)
            if is_prose and (file not in own_files or _in_code(bundle, missing)):
                continue
            if file == MANIFEST:
                line = manifest.line("packs", pack, "include")
            elif missing.offset:
                line = bundle.line(file, missing.offset)
            else:
                line = line_of(bundle, file, written)
            is_setting = file in own_files and (file == MANIFEST or file.endswith(".json"))
            message = f'the plugin "{contents.plugin.name}" will lack {written}'
            remedy = "Add it to the plugin's folder, or correct the path or `exclude`."
            yield Fault(file, line, message, remedy, minor=not is_setting)


@rule(
    "warning",
    "A link, or a `./PATH` in a plugin's settings, matches a file that a separate release leaves "
    "out. It may mean the user's project, and the file may be private, so it ships only with "
    "`include` or if the path starts with `${CLAUDE_PLUGIN_ROOT}`.",
)
def unanchored_path(bundle: Bundle) -> Iterator[Fault]:
    tree, manifest = bundle.collection.tree, bundle.collection.manifest
    if manifest.in_place and not manifest.repository:
        return
    for pack, contents in bundle.plugins.items():
        offsets_by_file: dict[str, dict[str, int]] = defaultdict(dict)
        for file, offset, path in contents.unanchored:
            offsets_by_file[file].setdefault(path, offset)
        for file, offsets in offsets_by_file.items():
            missing = sorted(offsets)
            line = bundle.line(symlinks.follow_to_file(tree, file) or file, min(offsets.values()))
            message = f'the released plugin "{contents.plugin.name}" will lack {", ".join(missing)}'
            include = format_include([(path, paths.basename(path)) for path in missing])
            remedy = f"To publish that, add `{include}` to [packs.{pack}] in {MANIFEST}."
            yield Fault(file, line, message, remedy)


def _in_code(bundle: Bundle, missing: MissingPath) -> bool:
    """In a code block, a path that leads nowhere is an example."""
    return is_in_block(missing.offset, bundle.markup(missing.file).code_blocks)


def _lost_parts(bundle: Bundle) -> dict[str, tuple[str, list[str]]]:
    """For each pack with only the name of a source's plugin, that plugin's folder and parts."""
    collection = bundle.collection
    manifest = collection.manifest
    if manifest.in_place or manifest.file is None:
        return {}
    plain = [pack for pack in collection.packs if pack not in manifest.plugins]
    listed = source_plugins(collection.tree, manifest.url) if plain else {}
    settings = {
        pack: PluginSettings(namesake.folder)
        for pack in plain
        if (namesake := listed.get(plugin_name(manifest, pack)))
    }
    if not settings:
        return {}
    from skillpress.bundle.plugins import plugin_contents

    as_plugins = replace(collection, manifest=replace(manifest, plugins=settings))
    whole = plugin_contents(Bundle(as_plugins, bundle.contents), PathOwners(collection))
    lost = {}
    for pack, contents in whole.items():
        inline = [key for key in ("hooks", "mcpServers") if contents.plugin.stated(key)]
        if kinds := sorted({*contents.parts, *inline}):
            lost[pack] = (contents.plugin.folder or "", kinds)
    return lost


def _name_the_plugins(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    file = bundle.collection.manifest.file
    if file is None or file.problems or not (lost := _lost_parts(bundle)):
        return
    from skillpress.collection import manifest_edits

    def change(document: manifest_edits.Document) -> None:
        for pack, (folder, _) in lost.items():
            manifest_edits.set_plugin(document, pack, folder)

    tree = bundle.collection.tree
    if real := symlinks.follow_to_file(tree, MANIFEST):
        yield real, manifest_edits.edit(tree.read(real), change)


@rule(
    "error",
    "Users of the source's plugin would lose its hooks, agents, commands or MCP servers to a "
    "release of the same name. The fix gives the pack `plugin`, which publishes them.",
    fix=_name_the_plugins,
)
def lost_parts(bundle: Bundle) -> Iterator[Fault]:
    manifest = bundle.collection.manifest
    for pack, (folder, kinds) in _lost_parts(bundle).items():
        name = plugin_name(manifest, pack)
        message = f'a release would replace the plugin "{name}" without its {", ".join(kinds)}'
        remedy = (
            f'Add plugin = "{folder or "."}" to [packs.{pack}], or run `skillpress check --fix`.'
        )
        yield Fault(MANIFEST, manifest.line("packs", pack), message, remedy)


@rule(
    "error",
    "A skill names an agent of the source that will not ship with it. A warning if another "
    "plugin of the collection has that agent.",
)
def missing_agent(bundle: Bundle) -> Iterator[Fault]:
    agents = _source_agents(bundle)
    if not agents:
        return
    manifest = bundle.collection.manifest
    published = set(bundle.sources)
    beside: dict[str, set[str]] = defaultdict(set)
    for plugin in bundle.plugins.values():
        files = {plugin.sources[place] for place in plugin.parts.get("agents", ())}
        for name in plugin.skills:
            beside[name] |= files
    prefixes = sorted({name.partition(":")[0] + ":" for name in agents if ":" in name})
    qualified = re.compile(rb"(?<![\w:-])([\w-]++:[\w-]++)")
    for contents, _, source in bundle.own_markdown:
        data = bundle.collection.tree.read(source)
        named = [(found[1].decode(), found.start()) for found in _CALLED_AGENT.finditer(data)]
        if prefixes:
            named += [(found[1].decode(), found.start()) for found in qualified.finditer(data)]
        if source == contents.skill.entry and isinstance(own := contents.skill.field("agent"), str):
            named.append((own, data.find(b"\nagent:") + 1))
        for name, offset in dict(reversed(named)).items():
            files = agents.get(name, set())
            is_skill = name.rpartition(":")[2] in bundle.contents and ":" in name
            if not files or is_skill or files & beside[contents.skill.name]:
                continue
            homes = {paths.parent(paths.parent(file)) for file in files}
            if manifest.in_place and not homes.isdisjoint(paths.lineage(contents.skill.folder)):
                continue  # Clients install the source's own plugin.
            message = f'the agent "{name}" ({min(files)}) will not ship with this skill'
            remedy = "Put it in agents/ of the skill's plugin, and give the pack `plugin`."
            line = bundle.line(source, offset)
            yield Fault(source, line, message, remedy, minor=bool(files & published))


def _source_agents(bundle: Bundle) -> dict[str, set[str]]:
    """The files of the agents, by NAME and by PLUGIN:NAME."""
    tree, manifest = bundle.collection.tree, bundle.collection.manifest
    agents: dict[str, set[str]] = defaultdict(set)
    if manifest.file is None:
        return agents
    folders = {name: found.folder for name, found in source_plugins(tree, manifest.url).items()}
    for contents in bundle.plugins.values():
        if contents.plugin.folder is not None:
            folders[contents.plugin.name] = contents.plugin.folder
    places = [(f"{name}:", paths.join(folder, "agents")) for name, folder in folders.items()]
    for prefix, folder in [*places, ("", _PROJECT_AGENTS)]:
        for path in tree.below(folder):
            if path.endswith(".md"):
                name = paths.basename(path).removesuffix(".md")
                real = symlinks.follow_to_file(tree, path) or path
                agents[name].add(real)
                agents[prefix + name].add(real)
    return agents
