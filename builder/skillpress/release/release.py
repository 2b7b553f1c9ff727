"""A release: an index and files, with no clock, machine path or git setting in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from skillpress.collection.discovery import ENTRY
from skillpress.errors import SkillpressError
from skillpress.release import digests
from skillpress.release.index import GET_IT_AGAIN, INDEX, PLUGINS, SUMS, Index, read_index
from skillpress.tree import paths
from skillpress.tree.files import EXECUTABLE, REGULAR, File, Tree
from skillpress.tree.folder import is_litter

if TYPE_CHECKING:
    from skillpress.bundle.contents import Bundle


@dataclass(frozen=True)
class Release:
    index: Index
    tree: Tree
    sums: Mapping[str, str]
    """The checksum of each file but SHA256SUMS."""
    in_place: Bundle | None = None
    """For an in-place release, the source as clients get it. It has no generated files."""

    @cached_property
    def _sums_by_folder(self) -> dict[str, dict[str, str]]:
        folders: dict[str, dict[str, str]] = defaultdict(dict)
        for path, checksum in self.sums.items():
            folder, _, place = path.partition("/")
            if folder == PLUGINS:
                name, _, place = place.partition("/")
                folder = f"{PLUGINS}/{name}"
            folders[folder][place] = checksum
        return folders

    def skill_sums(self, name: str) -> Mapping[str, str]:
        return self._sums_by_folder[name]

    def plugin_sums(self, pack: str) -> Mapping[str, str]:
        return self._sums_by_folder[self.index.plugins[pack].folder]

    def part(self, index: Index) -> Release:
        """Only the skills and plugins of this index, under this index."""
        folders = [*index.skills, *(plugin.folder for plugin in index.plugins.values())]
        sums = {
            f"{folder}/{place}": checksum
            for folder in folders
            for place, checksum in self._sums_by_folder[folder].items()
        }
        return Release(index, self.tree, sums)

    def load(self, names: Iterable[str]) -> None:
        self.tree.load(f"{name}/{place}" for name in names for place in self.skill_sums(name))

    def skill_files(self, name: str) -> dict[str, File]:
        """By place in the skill. Modes come from the index, since zip and Windows lose them."""
        executables = set(self.index.skills[name].executables)
        contents = self.skill_contents(name).items()
        return {place: File(data, place in executables) for place, data in contents}

    def skill_contents(self, name: str) -> dict[str, bytes]:
        places = {f"{name}/{place}": place for place in self.skill_sums(name)}
        self.tree.load(places)
        return {place: self.tree.read(path) for path, place in places.items()}

    def text_sums(self, name: str) -> dict[str, str]:
        sums = self.skill_sums(name)
        contents = self.skill_contents(name).items()
        return {place: digests.text_checksum(data, sums[place]) for place, data in contents}

    def instructions(self, name: str) -> bytes:
        return self.tree.read(f"{name}/{ENTRY}")

    def load_all(self) -> None:
        """Read, and so verify, every file."""
        self.tree.load(self.sums)

    def unlisted(self) -> list[str]:
        others = self.tree.modes.keys() - self.sums.keys() - {SUMS}
        return sorted(path for path in others if not is_litter(path))

    def other_faults(self, *, has_modes: bool) -> Iterator[str]:
        """What is wrong besides checksums: strange files, modes and stamps."""
        from skillpress.collection import frontmatter

        for path in self.unlisted():
            yield f"{path}: not listed in {SUMS}"
        for name, entry in self.index.skills.items():
            for place in self.skill_sums(name):
                is_executable = self.tree.modes[f"{name}/{place}"] == EXECUTABLE
                if has_modes and is_executable != (place in entry.executables):
                    yield f"{name}/{place}: its execute bit is not what {INDEX} says"
            document = frontmatter.parse_or_none(self.instructions(name))
            if not document or document.get(self.index.stamp) != self.index.version:
                yield f"{name}/{ENTRY}: not stamped {self.index.version}"
            elif document.get("name") != name:
                yield f"{name}/{ENTRY}: it names another skill"
        for plugin in self.index.plugins.values():
            for place in plugin.files:
                path = f"{plugin.folder}/{place}"
                is_executable = self.tree.modes.get(path) == EXECUTABLE
                if (
                    has_modes
                    and path in self.sums
                    and is_executable != (place in plugin.executables)
                ):
                    yield f"{path}: its execute bit is not what {INDEX} says"


def read_release(tree: Tree, place: str) -> Release:
    """Check that the index and the list of files agree. Each file is verified when it is read."""
    if SUMS not in tree:
        raise _damaged(place, [f"{SUMS}: missing"])
    tree.load([INDEX, SUMS])
    index = read_index(tree.read(INDEX), f"{INDEX} of {place}")
    sums = digests.read_listing(tree.read(SUMS))
    release = Release(index, _verifying(tree, sums, place), sums)
    if faults := list(_disagreements(release)):
        raise _damaged(place, faults)
    release.tree.load([INDEX])
    return release


def _verifying(tree: Tree, sums: Mapping[str, str], place: str) -> Tree:
    def load(wanted: Sequence[str]) -> list[bytes]:
        tree.load(wanted)
        contents = [tree.read(path) for path in wanted]
        tree.forget()
        changed = [
            f"{path}: checksum mismatch"
            for path, data in zip(wanted, contents, strict=True)
            if path in sums and digests.checksum(data) != sums[path]
        ]
        if changed:
            raise _damaged(place, changed)
        return contents

    return Tree(tree.modes, load, tree.blobs)


def _disagreements(release: Release) -> Iterator[str]:
    index, modes = release.index, release.tree.modes
    if INDEX not in release.sums:
        yield f"{INDEX}: not listed in {SUMS}"
    for path in release.sums:
        if paths.is_unsafe(path):
            yield f"{path!r}: an unsafe path"
        elif modes.get(path) not in (REGULAR, EXECUTABLE):
            yield f"{path}: {'a link, not a file' if path in modes else 'missing'}"
    for path in release.unlisted():
        if path.partition("/")[0] in index.skills or paths.is_within(path, PLUGINS):
            yield f"{path}: not listed in {SUMS}"
    for name, entry in index.skills.items():
        sums = release.skill_sums(name)
        if ENTRY not in sums or "" in sums or digests.digest(sums) != entry.digest:
            yield f"{name}: the checksums of its files do not give its digest in {INDEX}"
        elif not sums.keys() >= set(entry.executables):
            yield f"{name}: {INDEX} lists an executable that it does not have"
    for pack, plugin in index.plugins.items():
        if digests.digest(release.plugin_sums(pack)) != plugin.digest:
            yield f"{plugin.folder}: the checksums of its files do not give its digest in {INDEX}"
    if not index.only_pack and index.digest != index.content_digest():
        yield f"{INDEX}: its digest is not that of its skills and packs"


def _damaged(place: str, faults: list[str]) -> SkillpressError:
    return SkillpressError(f"the release at {place} is damaged or altered", GET_IT_AGAIN, faults)
