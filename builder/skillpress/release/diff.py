"""What changed between two releases, and the version step that follows."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from skillpress.collection import frontmatter
from skillpress.collection.discovery import ENTRY
from skillpress.release.index import SETTINGS_PARTS, Entry, Index, PluginEntry
from skillpress.release.release import Release
from skillpress.release.renames import likely_renames
from skillpress.release.stamp import unstamped
from skillpress.release.version import Bump, parse_version

_NAME_LINE = re.compile(rb"^name:.*", re.MULTILINE)


class Delta(NamedTuple):
    added: Sequence[str] = ()
    removed: Sequence[str] = ()
    changed: Sequence[str] = ()


class Behaviour(NamedTuple):
    """A change to what an agent does, and not only to what it reads."""

    skill: str
    aspect: str
    old: str
    new: str


class PluginChange(NamedTuple):
    name: str
    old_version: str | None
    new_version: str | None
    files: Delta
    """Those outside its skills."""
    powers: Mapping[str, Delta]
    """What makes a client run something: `hooks`, `mcpServers`, `lspServers` and `executables`."""


@dataclass(frozen=True)
class Diff:
    old_version: str | None
    added: Sequence[str]
    removed: Sequence[str]
    renamed: Mapping[str, str]
    files: Mapping[str, Delta]
    """For each changed skill. A renamed one is compared with its old self, under its new name."""
    shared: Mapping[str, Set[str]]
    """Each file that several skills got, lost or changed alike, with those skills."""
    packs: Delta
    members: Mapping[str, Delta]
    requirements: Mapping[str, Delta]
    behaviour: Sequence[Behaviour]
    settings: Sequence[str]
    plugins: Delta
    """By the plugins' names."""
    plugin_changes: Sequence[PluginChange]
    """For each plugin that is new or changed."""

    @property
    def losses(self) -> dict[str, list[str]]:
        """The skills that each pack lost, though they still ship."""
        gone = set(self.removed)
        lost = {p: [n for n in d.removed if n not in gone] for p, d in self.members.items()}
        return {pack: names for pack, names in lost.items() if names}

    @property
    def breaks(self) -> list[str]:
        """The breaking changes, each as a phrase."""
        return [
            *(f"the skill {name} is gone" for name in self.removed),
            *(f"the skill {old} became {new}" for old, new in self.renamed.items()),
            *(f"the pack {name} is gone" for name in self.packs.removed),
            *(f"the plugin {name} is gone" for name in self.plugins.removed),
            *(f"the pack {p} lost {name}" for p, lost in self.losses.items() for name in lost),
        ]

    @property
    def bump(self) -> Bump:
        if self.breaks:
            return parse_version(self.old_version).breaking_step if self.old_version else "major"
        if self.added or self.packs.added or self.members or self.plugins.added:
            return "minor"
        changes = (self.files, self.packs.changed, self.requirements, self.behaviour, self.settings)
        return "patch" if any(changes) or self.plugins.changed else "none"


def compare(old: Release | None, new: Release) -> Diff:
    """The changes from `old`, or from nothing. A stamp alone is no change."""
    index = new.index
    old_skills, old_packs = (old.index.skills, old.index.packs) if old else ({}, {})
    skills, packs = _delta(old_skills, index.skills), _delta(old_packs, index.packs)
    renamed = {name: to for name in skills.removed if (to := index.replacement(name))}
    origins = _origins(old, new, renamed) if old else {}
    before = {name: old_skills[origin] for name, origin in origins.items()}
    kept_packs = [name for name in index.packs if name in old_packs]
    files = _changed_files(old, new, origins) if old else {}

    def by_new_name(names: Sequence[str]) -> set[str]:
        return {renamed.get(name, name) for name in names}

    members = {
        n: _delta(by_new_name(old_packs[n].skills), index.packs[n].skills) for n in kept_packs
    }
    needs = {
        name: _delta(by_new_name(entry.requires) - {name}, index.skills[name].requires)
        for name, entry in before.items()
    }
    behaviour = [
        change
        for name, entry in index.skills.items()
        for change in _behaviour(name, before.get(name), entry, files.get(name, Delta()))
    ]
    reworded = [n for n in kept_packs if old_packs[n].description != index.packs[n].description]
    replacements = set(renamed.values())
    old_plugins, plugins = _plugins_by_name(old), _plugins_by_name(new)
    plugin_changes = list(_plugin_changes(old_plugins, plugins))
    changed_plugins = [change.name for change in plugin_changes if change.name in old_plugins]
    return Diff(
        old_version=old.index.version if old else None,
        added=[name for name in skills.added if name not in replacements],
        removed=[name for name in skills.removed if name not in renamed],
        renamed=renamed,
        files=files,
        shared=_shared_files(old, new, origins, files),
        packs=packs._replace(changed=reworded),
        members={name: delta for name, delta in members.items() if any(delta)},
        requirements={name: delta for name, delta in needs.items() if any(delta)},
        behaviour=[*behaviour, *_hook_changes(old, new, origins, files)],
        settings=list(_settings(old.index, index, skills.removed)) if old else [],
        plugins=_delta(old_plugins, plugins)._replace(changed=changed_plugins),
        plugin_changes=plugin_changes,
    )


def _delta(old: Collection[str], new: Collection[str]) -> Delta:
    return Delta(sorted(set(new) - set(old)), sorted(set(old) - set(new)))


def _sums_delta(old: Mapping[str, str], new: Mapping[str, str]) -> Delta:
    changed = sorted(name for name in old.keys() & new.keys() if old[name] != new[name])
    return _delta(old, new)._replace(changed=changed)


def _plugins_by_name(release: Release | None) -> dict[str, PluginEntry]:
    return {entry.name: entry for entry in release.index.plugins.values()} if release else {}


def _plugin_changes(
    old: Mapping[str, PluginEntry], new: Mapping[str, PluginEntry]
) -> Iterator[PluginChange]:
    for name, now in new.items():
        was = old.get(name)
        # Following the collection's version is no change, as a stamp is none.
        has_moved = was and now.own_version and was.version != now.version
        if was and was.fingerprint == now.fingerprint and not has_moved:
            continue
        before = _powers(was) if was else {}
        powers = {k: _sums_delta(before.get(k, {}), sums) for k, sums in _powers(now).items()}
        yield PluginChange(
            name=name,
            old_version=was.version if was else None,
            new_version=now.version,
            files=_sums_delta(was.files if was else {}, now.files),
            powers={kind: delta for kind, delta in powers.items() if any(delta)},
        )


def _powers(plugin: PluginEntry) -> dict[str, Mapping[str, str]]:
    powers = {kind: plugin.parts.get(kind, {}) for kind in SETTINGS_PARTS}
    powers["executables"] = {place: plugin.files.get(place, "") for place in plugin.executables}
    return powers


def _origins(old: Release, new: Release, renamed: Mapping[str, str]) -> dict[str, str]:
    """Maps each skill that is not new to the name that it had."""
    origins = {heir: name for name, heir in renamed.items()}
    if len(origins) < len(renamed):  # Of skills that merged, the closest counts.
        closest = likely_renames(old, new, list(renamed), list(origins))
        origins |= {heir: name for name, heir in closest.items() if renamed[name] == heir}
    origins |= {name: name for name in old.index.skills}
    return {name: origins[name] for name in new.index.skills if name in origins}


def _changed_files(old: Release, new: Release, origins: Mapping[str, str]) -> dict[str, Delta]:
    before, after = old.index.skills, new.index.skills
    suspects = {n for n, o in origins.items() if before[o].fingerprint != after[n].fingerprint}
    old.tree.load(f"{origins[name]}/{ENTRY}" for name in suspects)
    new.tree.load(f"{name}/{ENTRY}" for name in suspects)
    deltas = {}
    for name, origin in origins.items():
        was, now = old.skill_sums(origin), new.skill_sums(name)
        both = was.keys() & now.keys()
        changed = {path for path in both if was[path] != now[path] and path != ENTRY}
        changed |= both & (set(before[origin].executables) ^ set(after[name].executables))
        if name in suspects and not _same_instructions(old, new, origin, name):
            changed.add(ENTRY)
        if any(delta := _delta(was, now)._replace(changed=sorted(changed))):
            deltas[name] = delta
    return deltas


def _shared_files(
    old: Release | None, new: Release, origins: Mapping[str, str], files: Mapping[str, Delta]
) -> dict[str, set[str]]:
    """A release does not say where a file came from, so copies are known by place and content."""
    alike = defaultdict(list)
    for name, entry in new.index.skills.items():
        was = old.skill_sums(origins[name]) if old and name in origins else {}
        now = new.skill_sums(name)
        touched = [path for paths in files.get(name, ()) for path in paths if path != ENTRY]
        for path in touched if name in origins else entry.executables:
            alike[path, now.get(path) or was[path]].append(name)
    shared = defaultdict(set)
    for (path, _), names in alike.items():
        if len(names) > 1:
            shared[path].update(names)
    return dict(shared)


def _hook_changes(
    old: Release | None, new: Release, origins: Mapping[str, str], files: Mapping[str, Delta]
) -> Iterator[Behaviour]:
    """Changes to the hooks in frontmatter, each side given as its events."""
    names = [
        n for n in new.index.skills if n not in origins or ENTRY in files.get(n, Delta()).changed
    ]
    new.tree.load(f"{name}/{ENTRY}" for name in names)
    for name in names:
        was = _hooks(old.instructions(origins[name])) if old and name in origins else {}
        now = _hooks(new.instructions(name))
        if was != now:
            yield Behaviour(name, "hooks", ", ".join(map(str, was)), ", ".join(map(str, now)))


def _hooks(instructions: bytes) -> Mapping[object, object]:
    document = frontmatter.parse_or_none(instructions) if b"hooks" in instructions else None
    hooks = document.get("hooks") if document else None
    return hooks if isinstance(hooks, dict) else {}


def _same_instructions(old: Release, new: Release, origin: str, name: str) -> bool:
    texts = [old.instructions(origin), new.instructions(name)]
    if origin != name:
        texts = [_NAME_LINE.sub(b"name: any", text, count=1) for text in texts]
    # A plain collection's stamp key is only a guess, so a release's key goes first.
    indexes = sorted((old.index, new.index), key=lambda index: index.version is None)
    for key in dict.fromkeys(index.stamp for index in indexes):
        texts = [unstamped(text, key) for text in texts]
    return texts[0] == texts[1]


def _behaviour(name: str, old: Entry | None, new: Entry, files: Delta) -> Iterator[Behaviour]:
    if old and old.description != new.description:
        yield Behaviour(name, "description", old.description, new.description)
    if old and old.activation != new.activation:
        yield Behaviour(name, "activation", old.activation, new.activation)
    old_tools = old.allowed_tools if old else ""
    if old_tools != new.allowed_tools:
        yield Behaviour(name, "allowed-tools", old_tools, new.allowed_tools)
    was, now = set(old.executables if old else ()), set(new.executables)
    for path in sorted((was ^ now) | (now & set(files.changed))):
        old_path = path if path in was else ""
        new_path = path if path in now else ""
        yield Behaviour(name, "executable", old_path, new_path)


def _settings(old: Index, new: Index, removed: Sequence[str]) -> Iterator[str]:
    if sorted(old.default_packs) != sorted(new.default_packs):
        yield f"The default packs are now {', '.join(new.default_packs)}."
    if old.description != new.description:
        yield "The collection has a new description."
    noted = []
    for name, entry in new.legacy.items():
        known = old.legacy.get(name)
        is_news = (
            known is None
            or entry.replaced_by != known.replaced_by
            or not set(entry.digests) <= set(known.digests)
        )
        if is_news and name not in removed:
            noted.append(name)
    if noted:
        yield f"Older copies are now recognised: {', '.join(noted)}."
