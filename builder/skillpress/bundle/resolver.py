"""Resolves a path, linked or only named, against a skill as it will be installed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from skillpress.bundle.contents import Contents
from skillpress.bundle.mentions import Mention
from skillpress.bundle.path_owners import PathOwners, fold_case
from skillpress.collection.manifest import MANIFEST
from skillpress.tree import paths, symlinks

# Folders that the specification and custom give to a skill's own files.
SKILL_FOLDERS = ("references/", "reference/", "assets/", "scripts/", "resources/", "templates/")
# These more likely mean the project that the agent is working on.
_USERS_PATHS = (".", "~", "src/", "docs/", "tests/", "test/", MANIFEST)
_COMMON_NAMES = ("readme.", "skill.", "index.", "license")
_PLURAL = re.compile(r"s(?=[/.])")


def _loosely(path: str) -> str:
    return _PLURAL.sub("", fold_case(path).replace("_", "-"))


class Resolver:
    def __init__(self, owners: PathOwners, contents: Contents) -> None:
        self.tree, self.contents, self.skill = owners.tree, contents, contents.skill
        self.own_paths = set(contents.sources)
        """What the skill holds before shared files are bundled."""

    def has(self, installed_path: str) -> bool:
        return installed_path in self.own_paths or installed_path in self._own_folders

    def bases(self, installed_path: str) -> list[tuple[str, str]]:
        """Each folder of the project that a file's paths may start at, and its installed path."""
        folder = paths.parent(installed_path)
        bases = [(paths.parent(self.contents.sources[installed_path]), folder)]
        if installed_path in self.own_paths:
            bases.append((paths.join(self.skill.folder, folder), folder))
        return [*bases, (self.skill.folder, "")]

    def readings(self, installed_path: str, mention: Mention) -> list[str]:
        """The installed paths that a mention may mean. The last starts at the skill's folder."""
        folder = "" if mention.variable else paths.parent(installed_path)
        return [paths.resolve(up, mention.path) for up in paths.lineage(folder)]

    def in_project(self, installed_path: str, mention: Mention) -> tuple[str, str] | None:
        """The project's path that a mention names, as written and with its symlinks followed."""
        for base in self._mention_bases(installed_path, mention):
            written = paths.resolve(base, mention.path)
            if target := symlinks.follow(self.tree, written):
                return written, target
        return None

    def _mention_bases(self, installed_path: str, mention: Mention) -> Iterator[str]:
        if mention.variable:
            yield from paths.lineage(self.skill.folder)
            return
        yield from (base for base, _ in self.bases(installed_path))
        if not mention.path.removeprefix("./").startswith(_USERS_PATHS):
            yield from paths.lineage(self.skill.folder)

    def near_match(self, wanted: str) -> str | None:
        """The one file of the skill that a path which leads nowhere clearly means."""
        if paths.leaves_tree(wanted):
            return None
        matches = self._by_loose_path.get(_loosely(wanted), [])
        name = paths.basename(wanted)
        if not matches and not name.lower().startswith(_COMMON_NAMES):
            matches = self.by_name.get(name, [])
            # In a folder of another name, it may be a namesake, such as for another language.
            folders = set(paths.parent(wanted).split("/")) - {""}
            if len(folders) > 1:
                return None
        return matches[0] if len(matches) == 1 else None

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for installed_path in self.own_paths:
            found[paths.basename(installed_path)].append(installed_path)
        return found

    @cached_property
    def _by_loose_path(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for installed_path in self.own_paths:
            found[_loosely(installed_path)].append(installed_path)
        return found

    @cached_property
    def _own_folders(self) -> set[str]:
        return paths.folders_above(self.own_paths)
