"""The releases in a git repository, fetched only as far as a question needs."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from skillpress import limits
from skillpress.collection.manifest import MANIFEST, Manifest, read_manifest
from skillpress.errors import SkillpressError
from skillpress.git import objects
from skillpress.git.remote import Remote
from skillpress.release.index import INDEX
from skillpress.release.release import Release, read_release
from skillpress.release.version import Version, split_tag
from skillpress.tree.commit import commit_tree
from skillpress.tree.files import Tree

_MOST_TIPS = 8


class Tag(NamedTuple):
    version: Version
    name: str
    prefix: str
    commit: str
    object_id: str
    """The tag's own object if it is annotated, or else the commit."""


class _Header(NamedTuple):
    """What a commit says of itself."""

    name: object
    tag: object
    manifest: bytes | None


@dataclass(frozen=True)
class History:
    """A tag is a release if it holds the collection's release.json, of that version.

    Where the manifest says `in-place`, each version tag is one, and is built as it is read.
    """

    remote: Remote
    collection: str | None
    """None stands for every collection in the repository."""
    candidates: Sequence[Tag]
    """The tags that may be releases, highest first."""
    folder: str = ""
    """Where the collection lies in the repository, with a final slash unless it is the top."""
    own_manifest: Manifest | None = None
    """The maintainer's in-place manifest. With it, only in-place releases count."""
    published_only: bool = False
    _headers: dict[str, _Header] = field(default_factory=dict)
    _opened: dict[str, Release] = field(default_factory=dict)

    def of(self, collection: str | None) -> History:
        return replace(self, collection=collection)

    def main_collection(self) -> str | None:
        """What the repository's address alone means: with several, that of the default branch."""
        tag = None
        if len({tag.prefix for tag in self.candidates}) > 1:
            tag = self.highest(lambda tag: tag.commit == self.remote.commits.get("HEAD"))
        tag = tag or self.latest_stable() or self.highest(lambda tag: True)
        return self._collection_of(tag) if tag else None

    def may_have_releases(self) -> bool:
        """Judged by a few tags and the default branch, since a plain repository can have hundreds.

        A collection's newest release is the highest tag or the tip of a branch, or else the
        default branch has the collection.
        """
        if not self.candidates:
            return False
        anyone, commits = self.of(None), self.remote.commits
        highest = next((tag for tag in self.candidates if tag.version.stable), self.candidates[0])
        tips = {commits[ref] for ref in commits if ref.startswith("refs/heads/")}
        at_tips = [tag for tag in self.candidates if tag.commit in tips][:_MOST_TIPS]
        if anyone.highest(lambda tag: tag == highest) or anyone.highest(at_tips.__contains__):
            return True
        if "HEAD" not in commits:
            return True
        tree = self.tree(commits["HEAD"])
        if INDEX in tree and header(tree.read(INDEX))[0] is not None:
            return True
        return any(f"/{path}".endswith(f"/{MANIFEST}") for path in tree.modes)

    def narrowed(self, prefix: str) -> History:
        """Passes over other tags, such as a source repository's own, without fetching them.

        A prefix that the collection used earlier shows at the tip of the branch that it used.
        """
        commits = self.remote.commits
        tips = {commits[ref] for ref in commits if ref.startswith("refs/heads/")}
        earlier = self.tags(lambda tag: tag.prefix != prefix and tag.commit in tips)
        prefixes = {prefix, *(tag.prefix for tag in earlier)}
        return replace(self, candidates=[tag for tag in self.candidates if tag.prefix in prefixes])

    def find(self, version: Version) -> Tag | None:
        """The release of a version, under whichever prefix."""
        tags = [tag for tag in _version_tags(self.remote) if tag.version == version]
        self._read_headers(tags)
        return next(filter(self._is_release, tags), None)

    def tags(self, accept: Callable[[Tag], bool] = lambda tag: True) -> Iterator[Tag]:
        """The releases, highest first."""
        waiting, size = [tag for tag in self.candidates if accept(tag)], 1
        while waiting:
            batch, waiting, size = waiting[:size], waiting[size:], size * 8
            self._read_headers(batch)
            yield from filter(self._is_release, batch)

    def highest(self, accept: Callable[[Tag], bool]) -> Tag | None:
        return next(self.tags(accept), None)

    def latest_stable(self) -> Tag | None:
        return self.highest(lambda tag: tag.version.stable)

    def require_unmoved(self, latest: Tag) -> None:
        """Refuse to fall back to `latest` when the default branch's release has lost its tag."""
        head = self.remote.commits.get("HEAD")
        higher = {tag.name: tag for tag in self.candidates if tag.version > latest.version}
        if head and head != latest.commit and higher:
            tree = self.tree(head)
            own_tag = header(tree.read(INDEX))[1] if INDEX in tree else None
            if isinstance(own_tag, str) and own_tag in higher:
                self.read(higher[own_tag])

    def tree(self, object_id: str) -> Tree:
        self.remote.fetch([object_id])
        return commit_tree(self.remote.git, object_id, self.folder)

    def read(self, tag: Tag) -> Release:
        tree = self.tree(tag.object_id)
        if manifest := self.in_place_manifest(tag):
            from skillpress.sources.in_place import read_in_place

            return read_in_place(tree, manifest, tag, self.remote)
        release = read_release(tree, f"{self.remote.label}#{tag.name}")
        require_own_tag(release, tag.name, self.remote.label)
        return release

    def open(self, tag: Tag) -> Release:
        """As `read`, but kept for the next question."""
        if tag.name not in self._opened:
            self._opened[tag.name] = self.read(tag)
        return self._opened[tag.name]

    def in_place_manifest(self, tag: Tag) -> Manifest | None:
        """The manifest that makes this tag an in-place release: its own, or a later one."""
        self._read_headers([tag])
        manifest = self.own_manifest
        if not manifest and not self.published_only and self._headers[tag.commit].name is None:
            manifest = _in_place(self._headers[tag.commit].manifest) or self._default_manifest
        if manifest is None or manifest.tag_prefix != tag.prefix:
            return None
        is_short = tag.name.count(".") < 2
        if is_short and any(_is_alias(tag.name, other.name) for other in self.candidates):
            return None
        return manifest

    @cached_property
    def _default_manifest(self) -> Manifest | None:
        head = self.remote.commits.get("HEAD")
        if head is None:
            return None
        self.remote.fetch([head])
        return _in_place(self._read_files([head], MANIFEST)[0])

    def _is_release(self, tag: Tag) -> bool:
        name = self._collection_of(tag)
        return name is not None and self.collection in (None, name)

    def _collection_of(self, tag: Tag) -> str | None:
        if manifest := self.in_place_manifest(tag):
            return manifest.name
        if self.own_manifest:
            return None
        name, own_tag, _ = self._headers[tag.commit]
        if not isinstance(name, str) or not isinstance(own_tag, str):
            return None
        if tag.name == own_tag:
            return name
        # Anyone may add tags to a release. One stands in only for the same version's lost tag.
        own, is_lost = split_tag(own_tag), f"refs/tags/{own_tag}" not in self.remote.refs
        return name if is_lost and own and own[1].text == tag.version.text else None

    def _read_headers(self, tags: list[Tag]) -> None:
        if self.own_manifest:
            return
        self.remote.fetch(tag.object_id for tag in tags)
        commits = list({tag.commit for tag in tags} - self._headers.keys())
        found = dict(zip(commits, map(header, self._read_files(commits, INDEX)), strict=True))
        sources = [commit for commit, (name, _) in found.items() if name is None]
        manifests = dict(zip(sources, self._read_files(sources, MANIFEST), strict=True))
        for commit, (name, own_tag) in found.items():
            self._headers[commit] = _Header(name, own_tag, manifests.get(commit))

    def _read_files(self, commits: Sequence[str], path: str) -> list[bytes | None]:
        if not commits:
            return []
        names = [f"{commit}:{self.folder}{path}" for commit in commits]
        budget = limits.Budget()
        return list(
            objects.read_objects(self.remote.git, names, lambda _, n: budget.spend(path, n))
        )


def _in_place(manifest_bytes: bytes | None) -> Manifest | None:
    if manifest_bytes is None or b"in-place" not in manifest_bytes:
        return None
    manifest = read_manifest(manifest_bytes)
    return manifest if manifest.in_place else None


def read_history(remote: Remote, collection: str | None = None) -> History:
    return History(remote, collection, sorted(_version_tags(remote), reverse=True))


def _version_tags(remote: Remote) -> Iterator[Tag]:
    for ref, object_id in remote.refs.items():
        name = ref.removeprefix("refs/tags/")
        if name != ref and (found := split_tag(name)):
            prefix, version = found
            yield Tag(version, name, prefix, remote.commits[ref], object_id)


def header(index: bytes | None) -> tuple[object, object]:
    """The collection and the tag that a release.json names, if it is one of ours."""
    try:
        document = json.loads(index or b"")
        return (document["name"], document.get("tag")) if "format" in document else (None, None)
    except ValueError, RecursionError, KeyError, TypeError:
        return None, None


def require_own_tag(release: Release, tag: str, place: str) -> None:
    """Refuse a tag that is named like a release, and holds another."""
    index, found, own = release.index, split_tag(tag), split_tag(release.index.tag or "")
    if not found or not own or found[0] != own[0]:
        return
    if found[1].text != index.version and not _is_alias(tag, index.tag):
        raise SkillpressError(
            f"the tag {tag} of {place} was moved: it holds version {index.version}",
            "Do not use this tag until its maintainer has put it back.",
        )


def _is_alias(tag: str, own_tag: object) -> bool:
    """Whether this is a tag such as v1 that someone keeps pointing at v1.2.0."""
    return isinstance(own_tag, str) and tag.count(".") < 2 and own_tag.startswith(f"{tag}.")
