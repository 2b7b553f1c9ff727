"""What install commands must know of a repository that is released in place."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from skillpress.bundle.contents import Bundle
from skillpress.collection.discovery import ENTRY, is_entry
from skillpress.collection.layout import MARKETPLACE, slug, survey
from skillpress.errors import SkillpressError
from skillpress.tree import paths
from skillpress.tree.files import Tree


@dataclass(frozen=True)
class SourceLayout:
    tree: Tree
    folders: Mapping[str, str]
    """The real folder of each skill."""

    @cached_property
    def has_other_skills(self) -> bool:
        """Whether clients could find a skill that is not the collection's, such as a template."""
        own = set(self.folders.values())
        return any(is_entry(path) and paths.parent(path) not in own for path in self.tree.modes)

    @cached_property
    def needs_deep_search(self) -> bool:
        """The Skills CLI stops at a skill at the top, or at any that is in a usual place."""
        if ENTRY in self.tree:
            return any(self.folders.values())
        return any(paths.parent(folder) not in ("", "skills") for folder in self.folders.values())

    def holds_only(self, parent: str, names: Collection[str]) -> bool:
        inside = (paths.inside(path, parent) for path in self.tree.below(parent))
        return all(place.partition("/")[0] in names for place in inside)

    def plugins_for(self, pack: str, skills: Sequence[str]) -> list[str]:
        """The PLUGIN@MARKETPLACE of each plugin that it takes to get these skills, if any do."""
        missing = {self.folders[name] for name in skills}
        offers = self._plugins
        chosen = []
        for plugin in sorted(offers, key=lambda name: slug(name.partition("@")[0]) != pack):
            if missing & offers[plugin]:
                chosen.append(plugin)
                missing -= offers[plugin]
        return [] if missing else chosen

    @cached_property
    def _plugins(self) -> dict[str, set[str]]:
        if MARKETPLACE not in self.tree:
            return {}
        try:
            groups = survey(self.tree).groups
            marketplace = json.loads(self.tree.read(MARKETPLACE))
            names = {
                f"{plugin['name']}@{marketplace['name']}": slug(plugin["name"])
                for plugin in marketplace["plugins"]
            }
        except SkillpressError, ValueError, KeyError, TypeError:
            return {}  # Claude Code cannot add such a marketplace either.
        return {
            name: set(groups[group].folders)
            for name, group in names.items()
            if group in groups and name.isprintable() and not name.startswith("-")
        }


@lru_cache(maxsize=1)  # A site asks once for each page of a version.
def source_layout(bundle: Bundle) -> SourceLayout:
    folders = {name: skill.folder for name, skill in bundle.collection.skills.items()}
    return SourceLayout(bundle.collection.tree, folders)
