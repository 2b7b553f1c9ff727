"""Applies the manifest's `exclude` to a path and to the other names that symlinks give it."""

import os
from collections.abc import Iterable, Sequence

from skillpress.collection.discovery import Found
from skillpress.tree import paths, symlinks
from skillpress.tree.files import SYMLINK, Tree
from skillpress.tree.globs import gitignore_matcher


class Exclusions:
    def __init__(self, tree: Tree, patterns: Sequence[str], skills: Sequence[Found] = ()) -> None:
        self._tree = tree
        self._has_patterns = bool(patterns)
        self._matches = gitignore_matcher(patterns)
        self._linked_skills = {
            skill.folder: _route(tree, skill.seen_as)
            for skill in skills
            if patterns and skill.seen_as != skill.folder
        }

    def covers(self, path: str) -> bool:
        """Whether a path is excluded as it is, or through the link that its skill was found by."""
        return self._has_patterns and self.covers_any(self._names_in_skill(path))

    def covers_any(self, names: Iterable[str]) -> bool:
        return any(map(self._matches, names))

    def covers_route(self, path: str) -> bool:
        """Whether what a path leads to is excluded under any name on the way there."""
        if not self._has_patterns:
            return False
        target = symlinks.follow(self._tree, path)
        ending = "" if target is None or target in self._tree else "/"
        return self.covers_any(name + ending for name in self.names_on_route(path))

    def names_on_route(self, path: str) -> list[str]:
        if not self._has_patterns:
            return []
        return [name for step in _route(self._tree, path) for name in self._names_in_skill(step)]

    def _names_in_skill(self, path: str) -> list[str]:
        names = [path]
        if self._linked_skills:
            for folder in paths.lineage(path):
                for link in self._linked_skills.get(folder, ()):
                    names.append(link + path.removeprefix(folder))
        return names


def _route(tree: Tree, path: str) -> list[str]:
    """The path, what it becomes as each symlink in it is resolved, and its real path."""
    names = [path]
    while len(names) <= symlinks.MOST_HOPS:
        links = [up for up in paths.lineage(names[-1]) if tree.modes.get(up) == SYMLINK]
        if not links:
            break
        link = links[-1]
        target = paths.resolve(paths.parent(link), os.fsdecode(tree.read(link)))
        names.append(paths.join(target, paths.inside(names[-1], link)))
    real = symlinks.follow(tree, path)
    return names if real is None or real in names else [*names, real]
