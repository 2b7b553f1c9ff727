"""Which page shows what. Each version has all of its own pages, so that no link leaves it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from skillpress.collection.discovery import ENTRY
from skillpress.publish.site.prose import PICTURES
from skillpress.release import digests
from skillpress.release.release import Release
from skillpress.release.version import parse_version
from skillpress.tree import paths

_VERSIONS_IN_MENU = 6


class Retired(NamedTuple):
    """A skill's name that an earlier version had."""

    name: str
    replacement: str | None
    removed_in: str
    page: str


class Link(NamedTuple):
    address: str
    note: str = ""


@dataclass(frozen=True, eq=False)
class Edition:
    """One version in the site. Addresses start at the site's top."""

    release: Release
    is_latest: bool
    retired: dict[str, Retired] = field(default_factory=dict)

    @cached_property
    def label(self) -> str:
        return self.release.index.version or "unversioned"

    @cached_property
    def stable(self) -> bool:
        return _is_stable(self.release)

    @cached_property
    def home(self) -> str:
        """The folder that stays this version's after the next release."""
        return f"v{self.label}/" if self.release.index.version else ""

    @cached_property
    def root(self) -> str:
        """The folder of its pages."""
        return "" if self.is_latest else self.home

    def skill_page(self, name: str) -> str:
        return f"{self.root}skills/{name}/index.html"

    def pack_page(self, name: str) -> str:
        return f"{self.root}packs/{name}/index.html"

    def plugin_files(self, pack: str) -> dict[str, str]:
        """The path in the release of each file that a pack's plugin has besides its skills."""
        plugin = self.release.index.plugins.get(pack)
        if plugin is None:
            return {}
        files = {place: f"{plugin.folder}/{place}" for place in plugin.files}
        return {place: path for place, path in files.items() if path in self.release.sums}

    @cached_property
    def pages(self) -> Mapping[str, str]:
        """The page of each file, by its path in the release."""
        pages = {}
        for name in self.release.index.skills:
            for place in self.release.skill_sums(name):
                file = "index.html" if place == ENTRY else _file_name(place)
                pages[f"{name}/{place}"] = f"{self.root}skills/{name}/{file}"
        for pack in self.release.index.plugins:
            for place, path in self.plugin_files(pack).items():
                pages[path] = f"{self.root}packs/{pack}/{_file_name(place)}"
        return pages

    @cached_property
    def folders(self) -> set[str]:
        found: set[str] = set()
        for path in self.pages:
            while (path := paths.parent(path)) and path not in found:
                found.add(path)
        return found

    @cached_property
    def former_names(self) -> Mapping[str, Sequence[str]]:
        retired = self.retired.values()
        return _inverted({old.name: [old.replacement] for old in retired if old.replacement})

    @cached_property
    def packs_of(self) -> Mapping[str, Sequence[str]]:
        packs = self.release.index.packs.items()
        return _inverted({name: pack.skills for name, pack in packs})

    @cached_property
    def required_by(self) -> Mapping[str, Sequence[str]]:
        skills = self.release.index.skills.items()
        return _inverted({name: skill.requires for name, skill in skills})

    def link_to_front(self, note: str = "") -> Link:
        return Link(f"{self.root}index.html", note)

    def link_to_pack(self, name: str) -> Link:
        if name in self.release.index.packs:
            return Link(self.pack_page(name))
        return self.link_to_front("without this pack")

    def link_to_skill(self, name: str, origin: Edition) -> Link:
        """Where this version has the skill that `origin` knows by this name."""
        skills = self.release.index.skills
        if name in skills:
            return Link(self.skill_page(name))
        if old := self.retired.get(name):
            if old.replacement:
                return Link(self.skill_page(old.replacement), f"renamed to {old.replacement}")
            return Link(old.page, f"removed in {old.removed_in}")
        for former in origin.former_names[name]:
            if former in skills:
                return Link(self.skill_page(former), f"named {former}")
        return self.link_to_front("without this skill")


@dataclass(frozen=True)
class Catalog:
    editions: Sequence[Edition]
    """Highest version first."""
    latest: Edition

    def menu(self, current: Edition) -> list[Edition]:
        return list(dict.fromkeys([*self.editions[:_VERSIONS_IN_MENU], self.latest, current]))


def make_catalog(releases: Sequence[Release]) -> Catalog:
    latest = next(filter(_is_stable, releases), releases[0])
    editions, earlier = [], None
    for release in reversed(releases):
        edition = Edition(release, release is latest)
        edition.retired.update((old.name, old) for old in _retired(edition, earlier))
        editions.append(edition)
        # Users of a stable version come from the stable one before it.
        if edition.stable or earlier is None or not earlier.stable:
            earlier = edition
    return Catalog(editions[::-1], next(edition for edition in editions if edition.is_latest))


def _retired(edition: Edition, earlier: Edition | None) -> Iterator[Retired]:
    index = edition.release.index
    before = earlier.retired if earlier else {}
    last_skills = earlier.release.index.skills if earlier else {}
    for name in sorted({*before, *last_skills, *index.legacy} - index.skills.keys()):
        heir, version = index.replacement(name), edition.label
        if known := before.get(name):
            version = known.removed_in
            if heir is None and known.replacement in index.skills:
                heir = known.replacement
        yield Retired(name, heir, version, edition.skill_page(name))


def _is_stable(release: Release) -> bool:
    return not release.index.version or parse_version(release.index.version).stable


@cache
def _file_name(place: str) -> str:
    # Any path becomes a short name that every host and file system can serve.
    readable = re.sub("[^a-z0-9]+", "-", paths.basename(place).lower())[:40].strip("-")
    ending = next((ending for ending in PICTURES if place.lower().endswith(ending)), ".html")
    return f"{readable}-{digests.checksum(place.encode())[:10]}{ending}".lstrip("-")


def _inverted(lists: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
    inverse = defaultdict(list)
    for key, items in lists.items():
        for item in items:
            inverse[item].append(key)
    return inverse
