"""What a project without a manifest holds: its skills, their packs, and a name for them."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from skillpress import agents
from skillpress.collection.discovery import ENTRY, Found, find_skills, is_entry
from skillpress.collection.manifest import LEGACY, Manifest
from skillpress.collection.plugin_files import source_folder
from skillpress.collection.plugins import read_document
from skillpress.errors import SkillpressError
from skillpress.tree import paths
from skillpress.tree.files import REGULAR, Tree

MARKETPLACE = ".claude-plugin/marketplace.json"
PLUGIN = ".claude-plugin/plugin.json"
GENERIC_NAMES = frozenset(
    {"skills", "skill", "agent-skills", "claude-skills", "public", "plugins", "src", "main", "repo"}
)
_CONTENT_KEYS = ("agents", "commands", "hooks", "mcpServers", "lspServers")
_SAMPLE_FOLDERS = {"test", "tests", "fixtures", "testdata", "template", "templates", "examples"}


class Group(NamedTuple):
    """Skills that belong together, by folder."""

    description: str
    folders: Sequence[str]


@dataclass(frozen=True)
class SourcePlugin:
    """A plugin that the project offers already."""

    folder: str
    description: str
    version: str
    skill_places: Sequence[str]
    listed_parts: Sequence[object]
    """What it says under each of `_CONTENT_KEYS`."""
    is_named_by_folder: bool
    """Whether the folder's own plugin file has the same name."""


@dataclass(frozen=True)
class Layout:
    public: Sequence[Found]
    unlisted: Sequence[Found]
    """The project's own skills that it does not offer."""
    groups: Mapping[str, Group]
    left_out: Sequence[str]
    names: Sequence[str]
    """What the project calls itself, best first."""
    description: str
    plugins: Mapping[str, SourcePlugin]
    """By pack name, without aliases."""
    aliases: Mapping[str, str]
    """Each further name of a plugin, with its pack."""
    elsewhere: Sequence[str]
    """The marketplace's plugins that live in other repositories."""


def survey(tree: Tree, own_url: str | None = None) -> Layout:
    marketplace, plugin = _read_json(tree, MARKETPLACE), _read_json(tree, PLUGIN)
    about = marketplace.get("metadata")
    about = about if isinstance(about, dict) else {}
    listed, elsewhere, left_out = _listed_plugins(tree, marketplace, plugin, own_url)
    own, reasons = _own_skills(tree)
    public, groups = _offered_by_plugins(tree, listed)
    reason = "no plugin lists it"
    if not public:
        public = [found for found in own if not _is_sample(found)] or own
        groups = _groups_by_folder(public)
        reason = "it looks like a template or a test"
    taken = {found.folder for found in public}
    unlisted = [found for found in own if found.folder not in taken]
    reasons.update((found.folder, reason) for found in unlisted)
    left_out += [f"{path or ENTRY}: {why}" for path, why in reasons.items() if path not in taken]
    described = (source.get("description") for source in (marketplace, about, plugin))
    names = [str(source["name"]) for source in (marketplace, plugin) if source.get("name")]
    description = str(next(filter(None, described), ""))
    left_out = list(dict.fromkeys(left_out))
    aliases = _aliases(listed)
    plugins = {name: found for name, found in listed.items() if name not in aliases}
    return Layout(
        public, unlisted, groups, left_out, names, description, plugins, aliases, elsewhere
    )


def source_plugins(tree: Tree, own_url: str | None) -> dict[str, SourcePlugin]:
    """The plugins that Claude Code would install from the project itself, aliases included."""
    marketplace, plugin = read_document(tree, MARKETPLACE), read_document(tree, PLUGIN)
    return _listed_plugins(tree, marketplace, plugin, own_url)[0]


def inferred_manifest(tree: Tree, name_hints: Sequence[str], *, everything: bool) -> Manifest:
    """Stands in for a missing manifest. `everything` adds the skills that are not on offer."""
    layout = survey(tree)
    found = list(layout.public)
    if everything:
        found += layout.unlisted
    if not found:  # Only installed skills: take one copy of each.
        roots = find_skills(tree, agents.project_roots())
        found = list({paths.basename(skill.folder): skill for skill in roots}.values())
    name = distinctive_name([*layout.names, *name_hints]) or "local-skills"
    return Manifest(name, [skill.seen_as for skill in found], layout.description)


def other_skills(tree: Tree, offered: Sequence[str]) -> list[str]:
    """The folders of the skills that are not on offer: the project's own, then installed ones."""
    folders = {paths.parent(path) for path in tree.modes if paths.basename(path) == ENTRY} - {""}
    outer = {*folders, *offered}
    taken = {up for folder in offered for up in paths.lineage(folder)}
    others = []
    for folder in folders - taken:
        is_nested = any(up in outer for up in paths.lineage(paths.parent(folder)))
        is_stored = {"node_modules", ".skillpress"}.intersection(folder.split("/"))
        if not (is_nested or is_stored or paths.is_within(folder, LEGACY)):
            others.append(folder)
    return sorted(others, key=lambda folder: ("/." in f"/{folder}", folder.count("/"), folder))


def distinctive_name(hints: Sequence[str]) -> str | None:
    """The first hint that is not generic. After a generic one, it gets "-skills" added."""
    slugs = [name for hint in hints if (name := slug(hint))]
    first = next((name for name in slugs if name not in GENERIC_NAMES), None)
    if first and first != slugs[0] and not first.endswith("skills"):
        return slug(f"{first[:57]}-skills")
    return first


def slug(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub("[^a-z0-9]+", "-", letters)[:64].strip("-")


def _listed_plugins(
    tree: Tree, marketplace: Mapping[str, Any], plugin: Mapping[str, Any], own_url: str | None
) -> tuple[dict[str, SourcePlugin], list[str], list[str]]:
    """The plugins that are here, the names of those elsewhere, and notes on those not found."""
    entries = [p for p in _as_list(marketplace.get("plugins")) if isinstance(p, dict)]
    about = marketplace.get("metadata")
    plugin_root = str(about.get("pluginRoot", "")) if isinstance(about, dict) else ""
    listed, elsewhere, left_out = {}, [], []
    for entry in entries:
        source = entry.get("source", "./")
        home = source_folder(source, plugin_root, own_url)
        if home and isinstance(source, str) and not tree.is_folder(home):
            home = paths.resolve(plugin_root, source)
            home = home if tree.is_folder(home) else paths.resolve("", source)
        if home is None:
            elsewhere.append(str(entry.get("name")))
        elif home and not tree.is_folder(home):
            left_out.append(f"the plugin {entry.get('name')}: there is no folder {home}")
        else:
            listed[_pack_name(entry)] = _source_plugin(tree, home, entry)
    if plugin and not listed:
        listed = {_pack_name(plugin): _source_plugin(tree, "", plugin)}
        # With no origin to tell by, an entry of the same name is this repository.
        elsewhere = [name for name in elsewhere if name != plugin.get("name")]
    return listed, elsewhere, left_out


def _pack_name(entry: Mapping[str, Any]) -> str:
    return slug(str(entry.get("name", ""))) or "plugin"


def _source_plugin(tree: Tree, home: str, entry: Mapping[str, Any]) -> SourcePlugin:
    own_file = read_document(tree, paths.join(home, PLUGIN))
    declared = {**own_file, **entry}
    usual = "." if paths.join(home, ENTRY) in tree else "skills"
    places = [paths.resolve(home, str(p)) for p in _as_list(declared.get("skills") or usual)]
    return SourcePlugin(
        folder=home,
        description=str(declared.get("description", "")),
        version=str(declared.get("version", "")),
        skill_places=[paths.parent(place) if is_entry(place) else place for place in places],
        listed_parts=[declared.get(key) for key in _CONTENT_KEYS],
        is_named_by_folder=own_file.get("name") == entry.get("name"),
    )


def _aliases(listed: Mapping[str, SourcePlugin]) -> dict[str, str]:
    """Entries with one folder and the same content are one plugin."""
    alike = defaultdict(list)
    for name, plugin in listed.items():
        content = (plugin.folder, frozenset(plugin.skill_places), repr(plugin.listed_parts))
        alike[content].append(name)
    aliases: dict[str, str] = {}
    for names in alike.values():
        own = next((name for name in names if listed[name].is_named_by_folder), names[0])
        aliases.update((name, own) for name in names if name != own)
    return aliases


def _offered_by_plugins(
    tree: Tree, listed: Mapping[str, SourcePlugin]
) -> tuple[list[Found], dict[str, Group]]:
    places = [place for plugin in listed.values() for place in plugin.skill_places]
    skills = find_skills(tree, places) if places else []
    within = defaultdict(list)
    for found in skills:
        for folder in {*paths.lineage(found.seen_as), found.folder}:
            within[folder].append(found.folder)
    groups = {}
    for name, plugin in listed.items():
        if members := [member for place in plugin.skill_places for member in within[place]]:
            groups[name] = Group(plugin.description, members)
    return skills, groups


def _is_sample(found: Found) -> bool:
    *above, name = found.folder.split("/")
    in_samples = above and above[0] != "skills" and _SAMPLE_FOLDERS.intersection(above)
    return bool(in_samples) or (not above and name in _SAMPLE_FOLDERS)


def _groups_by_folder(skills: Sequence[Found]) -> dict[str, Group]:
    groups = defaultdict(list)
    for found in skills:
        above = [slug(part) for part in found.seen_as.split("/")[:-1]]
        label = next(
            (part for part in reversed(above) if part and part not in GENERIC_NAMES), "core"
        )
        groups[label].append(found.folder)
    return {name: Group("", folders) for name, folders in sorted(groups.items())}


def _own_skills(tree: Tree) -> tuple[list[Found], dict[str, str]]:
    """The skills that were written here, and why each other folder is passed over."""
    reasons = {LEGACY: "retired skills are never published"} if tree.is_folder(LEGACY) else {}
    skills = find_skills(tree, [""])
    if ENTRY in tree and (others := find_skills(tree, ["skills", "plugins"])):
        skills, reasons[""] = others, "a skill at the top would hide all others"
    locked = _read_json(tree, "skills-lock.json").get("skills")
    for root in filter(tree.is_folder, agents.project_roots()):
        if root.startswith("."):
            reasons[root] = "skills in an agent's own folder count as installed"
            continue
        recorded = _read_json(tree, f"{root}/.skillpress/record.json").get("collections")
        installs = list(recorded.values()) if isinstance(recorded, dict) else []
        for names in (locked, *(c.get("skills") for c in installs if isinstance(c, dict))):
            if not isinstance(names, dict):
                continue
            for name in names:
                # A maintainer who tries their own skills has the installed copy in .agents.
                is_copied = names is locked and tree.is_folder(f".agents/skills/{name}")
                if tree.is_folder(f"{root}/{name}") and not is_copied:
                    reasons[f"{root}/{name}"] = "it was installed into this project"
    return [found for found in skills if found.seen_as not in reasons], reasons


def _read_json(tree: Tree, path: str) -> dict[str, Any]:
    if tree.modes.get(path, 0) & ~0o111 != REGULAR:
        return {}
    try:
        document = json.loads(tree.read(path))
    except (ValueError, RecursionError) as error:
        raise SkillpressError(f"{path} is not valid JSON: {error}", "Correct it.") from None
    return document if isinstance(document, dict) else {}


def _as_list(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []
