"""Maps each path of a project to the skill or shared folder that owns it."""

import copy
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property

from skillpress import limits
from skillpress.bundle.contents import BrokenLink
from skillpress.collection.collection import Collection
from skillpress.collection.discovery import find_skills
from skillpress.collection.skill import Skill
from skillpress.tree import paths, symlinks
from skillpress.tree.files import SUBMODULE, SYMLINK
from skillpress.tree.globs import folder_matcher

# In a release they would change what git checks out, or what a user's git commits.
_GIT_FILES = (".gitattributes", ".gitignore")


def fold_case(path: str) -> str:
    """A path as Windows and macOS compare it."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path).casefold()


class PathOwners:
    def __init__(self, collection: Collection) -> None:
        self.tree = collection.tree
        self.exclusions = collection.exclusions
        self._collection = collection
        self._owners = {skill.folder: skill for skill in collection.skills.values()}
        self._is_shared = folder_matcher(collection.manifest.shared)

    def sharing(self, folder: str) -> PathOwners:
        """The same, for a plugin or an `include`, to which all of its own folder is open."""
        wider = copy.copy(self)
        wider._withheld = self._withheld
        wider._is_shared = lambda path: path == folder or self._is_shared(path)
        return wider

    def is_withheld(self, path: str) -> bool:
        return not self._withheld.isdisjoint(paths.lineage(path))

    def owner(self, path: str) -> Skill | None:
        return next((self._owners[up] for up in paths.lineage(path) if up in self._owners), None)

    def is_shared(self, path: str) -> bool:
        lineage = list(paths.lineage(path))
        return any(map(self._is_shared, lineage)) and self._withheld.isdisjoint(lineage)

    def shared_files(self) -> list[str]:
        if not self._collection.manifest.shared:
            return []
        listed = (path for path in self.tree.modes if self.ships(path) and self.is_shared(path))
        return [path for path in listed if self.tree.modes[path] != SUBMODULE]

    def ships(self, path: str) -> bool:
        is_git_file = path.endswith(_GIT_FILES) and paths.basename(path) in _GIT_FILES
        name = path if path in self.tree else f"{path}/"
        return not is_git_file and not self._collection.is_excluded(name)

    def respelled(self, path: str) -> str | None:
        """The file or folder whose path differs from this one only in letter case."""
        return self._spellings.get(fold_case(path))

    def files_at(self, path: str) -> Sequence[str]:
        """The file itself, or every file below the folder."""
        return [path] if path in self.tree else self.tree.below(path)

    def gather(
        self,
        path: str,
        installed_path: str,
        broken_links: list[BrokenLink],
        followed_links: tuple[str, ...] = (),
        aliases: Sequence[str] = (),
    ) -> Iterator[tuple[str, str]]:
        """The installed path and the source of each file at or below a path, through symlinks.

        `aliases` are the path's names through the symlinks that led to it.
        """
        for source in self.files_at(path):
            inner = paths.inside(source, path)
            names = [paths.join(alias, inner) for alias in aliases]
            if not self.ships(source) or (names and self.exclusions.covers_any(names)):
                continue
            mode = self.tree.modes[source]
            here = paths.join(installed_path, inner)
            if mode == SUBMODULE:
                broken_links.append(BrokenLink("submodule", source, 0, "", None))
            elif mode != SYMLINK:
                yield here, source
            elif self._is_excluded_folder_link(source):
                continue
            elif target := self._symlink_target(source, broken_links, followed_links):
                names += self.exclusions.names_on_route(source)
                reached = self.gather(target, here, broken_links, (*followed_links, source), names)
                for number, found in enumerate(reached):
                    limits.require_file_count(number, source)
                    yield found

    def _is_excluded_folder_link(self, link: str) -> bool:
        """To git a symlink is a file, but in a release it is the folder that it leads to."""
        if not self.exclusions.covers(f"{link}/"):
            return False
        return symlinks.follow_to_file(self.tree, link) is None

    def _symlink_target(
        self, link: str, broken_links: list[BrokenLink], followed_links: tuple[str, ...]
    ) -> str | None:
        target = symlinks.follow(self.tree, link)
        limits.require_file_count(len(broken_links), link)
        if (
            target is None
            or link in followed_links
            or len(followed_links) > symlinks.MOST_HOPS
            or paths.is_within(link, target)
        ):
            broken_links.append(BrokenLink("symlink", link, 0, "", None))
        elif (
            not self.ships(target)
            or self.exclusions.covers_route(link)
            or not (self.owner(target) or self.is_shared(target))
        ):
            broken_links.append(BrokenLink("symlink", link, 0, "", target))
        else:
            return target
        return None

    @cached_property
    def file_names(self) -> set[str]:
        """In lowercase."""
        return {paths.basename(path).lower() for path in self.tree.modes}

    @cached_property
    def _withheld(self) -> set[str]:
        """Folders of skills that do not ship, not even as part of a shared folder."""
        found = find_skills(self.tree, self._collection.manifest.skill_folders)
        return {skill.folder for skill in found} - self._owners.keys()

    @cached_property
    def _spellings(self) -> dict[str, str]:
        every = {*self.tree.modes, *paths.folders_above(self.tree.modes)}
        return {fold_case(path): path for path in sorted(every)}
