"""From an address to its Source."""

import re
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillpress.address import Address, is_repository, parse_address
from skillpress.errors import SkillpressError, unknown
from skillpress.git.failures import NoRepository
from skillpress.git.process import has_terminal, reader
from skillpress.git.remote import Remote, scratch_remote
from skillpress.release.index import INDEX, SUMS
from skillpress.release.release import read_release
from skillpress.release.version import try_version
from skillpress.sources.history import History, header, read_history, require_own_tag
from skillpress.sources.selection import selected_skills
from skillpress.sources.source import Source
from skillpress.tree.files import Tree
from skillpress.tree.folder import folder_tree
from skillpress.tree.project import read_project

if TYPE_CHECKING:
    from concurrent.futures import Future

_MOST_AT_ONCE = 8
_GLANCE_SECONDS = 0.05


class Fetched(NamedTuple):
    """An address's files, before anything is made of them."""

    tree: Tree
    ref: str | None = None
    commit: str | None = None


class Sources(ExitStack):
    """Opens each address once, and keeps it readable until the block ends."""

    def __init__(self, project: Path) -> None:
        super().__init__()
        self._project = project
        self._histories: dict[str | Path, History] = {}
        self._remotes: list[Remote] = []
        self._sites: dict[Address, Tree] = {}
        self._opened: dict[tuple[Address, str | None], Source] = {}

    def open(
        self, address: Address | str, collection: str | None = None, *, prereleases: bool = False
    ) -> Source:
        """`collection` chooses among several in one repository, and labels a plain source.

        With `prereleases`, one stands in where there is no stable release yet.
        """
        if isinstance(address, str):
            address = parse_address(address, self._project)
        if (address, collection) not in self._opened:
            settled = self.settle(address)
            fetched = self.fetch(settled, collection, prereleases=prereleases)
            source = _read(settled, fetched, self._history_opener(settled))
            source = replace(source, selected=selected_skills(source, fetched.tree))
            if collection and source.kind == "plain":
                source = source.labelled(collection)
            self._opened[address, collection] = source
        return self._opened[address, collection]

    def open_together(
        self, addresses: Mapping[str, Address], open_one: Callable[[str], Source]
    ) -> dict[str, Future[Source]]:
        """By name, the outcome for those that can be opened at the same time. The caller opens the rest."""
        # One for each repository, since two fetches cannot share a scratch repository.
        names = {
            address.location: name
            for name, address in addresses.items()
            if address.kind == "repository" and not address.may_be_site
        }
        # On a terminal git may ask for passwords, and the questions would mix.
        if len(names) < 2 or has_terminal():
            return {}
        from concurrent.futures import ThreadPoolExecutor, wait

        outcomes = {}
        with ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
            try:
                for name in names.values():
                    outcomes[name] = pool.submit(open_one, name)
                wait(outcomes.values())
            finally:
                # After an interruption, a silent server must not keep a thread waiting.
                running = [outcome for outcome in outcomes.values() if not outcome.cancel()]
                while wait(running, _GLANCE_SECONDS).not_done:
                    for remote in self._remotes:
                        remote.git.stop_all()
        return outcomes

    def fetch(
        self, address: Address, collection: str | None = None, *, prereleases: bool = False
    ) -> Fetched:
        address = self.settle(address)
        if address.kind == "site":
            return Fetched(self._site(address))
        if address.kind == "archive":
            from skillpress.tree.archive import archive_tree

            return Fetched(archive_tree(address))
        if address.kind == "folder":
            return Fetched(_folder_tree(Path(address.location)))
        history = self._history(address).of(collection)
        if address.ref:
            return _at_ref(history, address.ref)
        if not history.may_have_releases():
            return _at_default_branch(history)
        return _at_latest(_of_one_collection(history), prereleases=prereleases)

    def settle(self, address: Address) -> Address:
        """Ask the server what the text leaves open: whether it is a site, and where a ref ends."""
        if address.kind != "repository":
            return address
        try:
            return address.settled(self._history(address).remote.refs)
        except NoRepository as error:
            if not address.may_be_site:
                raise
            from skillpress.tree.archive import NotServed

            site = address.as_site()
            try:
                self._site(site)
            except NotServed:
                details = [*error.details, f"It is no site of skills either: {site} gave no index."]
                raise NoRepository(error.message, error.remedy, details) from None
            return site

    def _site(self, address: Address) -> Tree:
        from skillpress.sources.site import site_tree

        if address not in self._sites:
            self._sites[address] = site_tree(address)
        return self._sites[address]

    def require_reachable(self, address: Address) -> None:
        self._history(address)

    def use(self, history: History) -> None:
        """Read a repository through a history that is already open, with its credentials."""
        self._histories[history.remote.location] = history

    def _history(self, address: Address) -> History:
        if address.location not in self._histories:
            remote = self.enter_context(scratch_remote(address, self._project))
            self._remotes.append(remote)
            remote.look()
            self.use(read_history(remote))
        return self._histories[address.location]

    def _history_opener(self, address: Address) -> Callable[[], History | None]:
        @cache
        def history() -> History | None:
            is_clone = address.local_path is not None and is_repository(address.local_path)
            return self._history(address) if address.kind == "repository" or is_clone else None

        return history


def _read(address: Address, fetched: Fetched, history: Callable[[], History | None]) -> Source:
    tree, ref, commit = fetched
    if _is_published(tree):
        release = read_release(tree, str(address))
        if ref and (known := history()) and f"refs/tags/{ref}" in known.remote.refs:
            require_own_tag(release, ref, address.label)
        return Source(address, "published", release, ref, commit, history)
    if ref and (known := history()):
        for tag in known.candidates:
            if tag.name == ref and known.in_place_manifest(tag):
                return Source(address, "in-place", known.open(tag), ref, commit, history)
    from skillpress.sources.plain import read_plain

    release, folders, unusable, is_named, unlisted = read_plain(
        tree, address.name_hints, str(address)
    )
    return Source(
        address,
        "plain",
        release,
        ref,
        commit,
        history,
        folders,
        unusable,
        is_named,
        unlisted=unlisted,
    )


def _is_published(tree: Tree) -> bool:
    return INDEX in tree and (SUMS in tree or header(tree.read(INDEX))[0] is not None)


def _folder_tree(folder: Path) -> Tree:
    # A release is judged by its bytes on disk, whatever a repository around it ignores.
    if (folder / INDEX).is_file() and _is_published(on_disk := folder_tree(folder, {".git"})):
        return on_disk
    return read_project(folder).tree


def _of_one_collection(history: History) -> History:
    return history if history.collection else history.of(history.main_collection())


def _at_latest(history: History, *, prereleases: bool) -> Fetched:
    label = history.remote.label
    if tag := history.latest_stable() or history.highest(lambda tag: True):
        if not tag.version.stable and not prereleases:
            remedy = f"Name a version: {label}#{tag.name}"
            raise SkillpressError(f"{label} has no stable release", remedy)
        history.require_unmoved(tag)
        return Fetched(history.tree(tag.object_id), tag.name, tag.commit)
    return _at_default_branch(history)


def _at_default_branch(history: History) -> Fetched:
    label, refs = history.remote.label, history.remote.refs
    if "HEAD" not in refs:
        raise SkillpressError(f"{label} has no release yet", "Check the address.")
    return Fetched(history.tree(refs["HEAD"]), None, refs["HEAD"])


def _at_ref(history: History, ref: str) -> Fetched:
    remote = history.remote
    for name in (f"refs/tags/{ref}", f"refs/heads/{ref}", ref):
        if name in remote.refs:
            return Fetched(history.tree(remote.refs[name]), ref, remote.commits[name])
    is_id = re.fullmatch("[0-9a-fA-F]{7,64}", ref) is not None
    version = None if is_id else try_version(ref.removeprefix("v"))
    if version and (tag := _of_one_collection(history).find(version)):
        return Fetched(history.tree(tag.object_id), tag.name, tag.commit)
    commit = _find_commit(remote, ref)
    if commit is None:
        branches = [name for name in remote.refs if name.startswith("refs/heads/")]
        known = [tag.name for tag in history.candidates]
        known += [name.removeprefix("refs/heads/") for name in branches]
        raise unknown("version or ref", ref, known, remote.label)
    is_short_id = commit.startswith(ref.lower())
    return Fetched(history.tree(commit), commit if is_short_id else ref, commit)


def _find_commit(remote: Remote, ref: str) -> str | None:
    if not remote.refs:
        return None
    if remote.address.local_path:
        return reader(remote.address.local_path).resolve(f"{ref}^{{commit}}")
    digits = ref.lower()
    if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", digits):
        return digits
    if not re.fullmatch("[0-9a-f]{4,63}", digits):
        return None
    commits = remote.commits_starting(digits)
    if len(commits) > 1:
        raise SkillpressError(
            f"{remote.label} has several commits that start with {ref}",
            "Give more digits.",
            sorted(commits),
        )
    return next(iter(commits), None)
