"""The values that bundling gives."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from skillpress.bundle import markdown
from skillpress.bundle.mentions import Mention
from skillpress.collection.collection import Collection
from skillpress.collection.discovery import ENTRY
from skillpress.collection.manifest import Declaration
from skillpress.collection.plugins import Plugin
from skillpress.collection.skill import CODEX_SETTINGS, Skill, codex_forbids_implicit_use
from skillpress.tree import paths
from skillpress.tree.files import File

BreakReason = Literal["dead", "case", "outside", "excluded", "symlink", "submodule"]


class BrokenLink(NamedTuple):
    """A link, symlink or submodule whose content cannot ship."""

    reason: BreakReason
    path: str
    offset: int
    written: str
    target: str | None
    """The project's file or folder that it points to, if there is one."""


class Unresolved(NamedTuple):
    """A path that a skill's text names, and that leads to none of the skill's files."""

    source: str
    mention: Mention
    readings: Sequence[str]
    """The installed paths that it may mean."""
    target: str | None
    """The project's file or folder that it names, if there is one."""


class BadInclude(NamedTuple):
    path: str
    cause: str


class Rewrite(NamedTuple):
    start: int
    end: int
    destination: str


@dataclass(frozen=True)
class Contents:
    """What one skill ships. An installed path is relative to the installed skill's folder."""

    skill: Skill
    sources: dict[str, str] = field(default_factory=dict)
    """Maps each installed path to the project's file that is copied there."""
    rewrites: dict[str, list[Rewrite]] = field(default_factory=dict)
    linked_skills: dict[str, str] = field(default_factory=dict)
    """Each skill that a link leads into, with the first file that has such a link."""
    broken_links: list[BrokenLink] = field(default_factory=list)
    unresolved: list[Unresolved] = field(default_factory=list)
    included: dict[str, str] = field(default_factory=dict)
    """Maps each installed path that `include` fills to the original."""
    bad_includes: list[BadInclude] = field(default_factory=list)

    @property
    def children(self) -> list[str]:
        mains = (path.split("/") for path in self.sources if path.endswith("/SKILL-MAIN.md"))
        return sorted(parts[1] for parts in mains if len(parts) == 3 and parts[0] == "subskills")


class MissingPath(NamedTuple):
    """A path that a plugin names, and that does not exist in it or does not ship."""

    file: str
    offset: int
    written: str
    kind: str | None
    """The kind of part, if a plugin file names the path as one."""


class UnanchoredPath(NamedTuple):
    """A link or a `./PATH` that matches files of a plugin, which do not ship for that alone."""

    file: str
    offset: int
    path: str
    """Relative to the plugin's directory."""


@dataclass(frozen=True)
class PluginContents:
    """What one plugin ships. Paths are relative to the plugin's folder."""

    plugin: Plugin
    skills: dict[str, str] = field(default_factory=dict)
    """Maps each skill to its folder."""
    sources: dict[str, str] = field(default_factory=dict)
    """Maps each path outside the skills to the project's file that is copied there."""
    parts: dict[str, list[str]] = field(default_factory=dict)
    """The files of each kind of part, by the key that plugin files have for it."""
    missing: list[MissingPath] = field(default_factory=list)
    unanchored: list[UnanchoredPath] = field(default_factory=list)
    source_only: set[str] = field(default_factory=set)
    """In place, the keys of `sources` that only unanchored paths reach. Clients copy them with the
    directory, so they are checked and count as a change, but no separate target gets them."""
    broken_links: list[BrokenLink] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Bundle:
    collection: Collection
    contents: Mapping[str, Contents]
    plugins: dict[str, PluginContents] = field(default_factory=dict)
    """By pack."""
    skipped: Set[str] = frozenset()
    """The folders of skills that `check --since` leaves out. Their links are not followed."""
    _markup: dict[str, markdown.Markup] = field(default_factory=dict)
    _line_ends: dict[str, list[int]] = field(default_factory=dict)

    def line(self, source: str, offset: int) -> int:
        if source not in self._line_ends:
            data = self.collection.tree.read(source)
            self._line_ends[source] = [found.start() for found in re.finditer(b"\n", data)]
        return bisect_left(self._line_ends[source], offset) + 1

    def markup(self, source: str) -> markdown.Markup:
        if source not in self._markup:
            self._markup[source] = markdown.parse(self.collection.tree.read(source))
        return self._markup[source]

    @cached_property
    def checked(self) -> Mapping[str, Contents]:
        """The skills whose files rules read."""
        return {n: c for n, c in self.contents.items() if c.skill.folder not in self.skipped}

    def is_checked(self, path: str) -> bool:
        return not self.skipped or self.skipped.isdisjoint(paths.lineage(path))

    @cached_property
    def sources(self) -> list[str]:
        """Each of the project's files that ships, once."""
        shipped = [c.sources for c in self.checked.values()] + [
            p.sources for p in self.plugins.values()
        ]
        return list(dict.fromkeys(source for sources in shipped for source in sources.values()))

    @cached_property
    def own_markdown(self) -> list[tuple[Contents, str, str]]:
        """The skill, installed path and source of each Markdown file that is not a shared one."""
        return [
            (contents, installed_path, source)
            for contents in self.checked.values()
            for installed_path, source in contents.sources.items()
            if markdown.is_markdown(installed_path) and source.startswith(contents.skill.folder)
        ]

    def requires(self, name: str) -> Sequence[str]:
        declared = self.collection.manifest.skills.get(name, Declaration()).requires
        needed = {*declared, *self.contents[name].linked_skills} - {name}
        return sorted(other for other in needed if other in self.contents)

    def activation(self, name: str) -> str:
        contents = self.contents[name]
        if contents.skill.field("disable-model-invocation") is True:
            return "explicit"
        settings = contents.sources.get(CODEX_SETTINGS)
        if settings and codex_forbids_implicit_use(self.collection.tree.read(settings)):
            return "explicit"
        return "implicit"

    def smallest_share(self, target: str) -> str | None:
        """The entry of `shared` that would cover a path: its top folder that holds no skill."""
        free = [up for up in paths.lineage(target) if up not in self._folders_with_skills]
        is_in_a_skill = any(paths.join(up, ENTRY) in self.collection.tree for up in free)
        return free[-1] if free and not is_in_a_skill else None

    @cached_property
    def _folders_with_skills(self) -> set[str]:
        return paths.folders_above(skill.folder for skill in self.collection.found)

    def file(self, contents: Contents, installed_path: str) -> File:
        """A file with its links rewritten."""
        file = self.collection.tree.file(contents.sources[installed_path])
        if installed_path not in contents.rewrites:
            return file
        pieces, done = [], 0
        for start, end, destination in sorted(contents.rewrites[installed_path]):
            pieces += [file.data[done:start], destination.encode()]
            done = end
        return File(b"".join([*pieces, file.data[done:]]), file.executable)
