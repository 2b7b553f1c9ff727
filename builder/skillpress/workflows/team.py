"""A project's policy and lock, as the commands that change roots keep them in step."""

from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from skillpress.address import Address, parse_address
from skillpress.errors import SkillpressError, redact
from skillpress.install import team_files
from skillpress.install.changes import CollectionChange, InstallRequest, after_install
from skillpress.install.policy import POLICY, PolicyEntry, parse_policy, policy_bytes
from skillpress.install.profiles import extend_entries, infer_entries
from skillpress.install.record import InstalledCollection, read_record
from skillpress.install.root import Root
from skillpress.install.roots import Roots
from skillpress.install.team_lock import (
    LOCK,
    LockedCollection,
    lock_collection,
    lock_text,
    read_lock,
    skill_digests,
)
from skillpress.links import real_path
from skillpress.release import digests
from skillpress.sources.pin import open_pinned
from skillpress.sources.resolve import Sources
from skillpress.sources.signers import read_signers
from skillpress.sources.source import Source
from skillpress.workflows.installed import previous_reader, recorded_pin
from skillpress.workflows.root_changes import open_collection, require_apart

if TYPE_CHECKING:
    from concurrent.futures import Future


class Team:
    """Collects a command's changes to the policy and the lock, until `saving` writes them."""

    def __init__(self, project: Path, sources: Sources, policy: bytes | None = None) -> None:
        self.project, self._sources = project, sources
        self._old_files = team_files.read_team_files(project)
        self.policy_text = policy or policy_bytes(project)
        self.policy = parse_policy(self.policy_text)
        self.old_lock = read_lock(project)
        self.lock = dict(self.old_lock or {})
        self._opened: dict[str, Source] = {}
        self._opened_ahead: dict[str, Future[Source]] = {}
        self._text_before: dict[str, bytes] = {}

    @property
    def roots(self) -> list[Path]:
        return Roots(self.policy.agents).named(self.project)

    def is_own_root(self, root: Path) -> bool:
        return real_path(root) in map(real_path, self.roots)

    def address(self, name: str) -> Address:
        address = parse_address(self.policy.collections[name].source, self.project)
        if address.folder or address.skill:
            raise SkillpressError(
                f"{POLICY}: the source of {name} names a part of a repository",
                "Give the repository alone, and list what you want under `skills`.",
            )
        return self._sources.settle(address)

    def set_entry(self, name: str, entry: PolicyEntry) -> None:
        from skillpress.install.policy_edits import with_entry

        self._text_before.setdefault(name, self.policy_text)
        self.policy_text = with_entry(self.policy_text, name, entry)
        self.policy = parse_policy(self.policy_text)

    def remove_entry(self, name: str) -> None:
        from skillpress.install.policy_edits import without_entry

        self.policy_text = without_entry(self.policy_text, name)
        self.policy = parse_policy(self.policy_text)

    def infer_entries(self, root: Root) -> dict[str, PolicyEntry]:
        """The entries of the profile that `root` was synced with."""
        return infer_entries(self.policy, self.old_lock or {}, root.record)

    def extend_entries(self, root: Root) -> dict[str, PolicyEntry]:
        """The base entries, plus what `root` holds of any profile."""
        return extend_entries(self.policy, self.old_lock or {}, root.record)

    def move(self, name: str, source: Source) -> None:
        """Lock a collection at this source's content."""
        entry = self.policy.of_any_profile(name)
        self.lock[name] = lock_collection(entry, source, self.lock.get(name))
        self._opened[name] = source

    def stale(self) -> list[str]:
        """The collections on which the policy and the lock differ."""
        return sorted(
            name
            for name in self.policy.collections.keys() | self.lock.keys()
            if not self._is_locked(name)
        )

    def settle(self, names: Iterable[str]) -> None:
        """Bring the lock to the policy. Only a newly stated ref moves a collection."""
        unlocked = []
        for name in names:
            if name not in self.policy.collections or self.policy.of_any_profile(name).is_empty:
                self.lock.pop(name, None)
            elif not self._is_locked(name):
                unlocked.append(name)
        self._open_ahead(unlocked)
        for name in unlocked:
            self.move(name, self.source(name))

    def source(self, name: str) -> Source:
        """The collection as it is locked, or else as it is installed, or else the latest."""
        if name not in self._opened:
            ahead = self._opened_ahead.pop(name, None)
            self._opened[name] = ahead.result() if ahead else self._open(name)
        return self._opened[name]

    def changes_for(
        self, root: Root, entries: Mapping[str, PolicyEntry], *, force: bool, keeps_edits: bool
    ) -> Iterator[CollectionChange]:
        unmet = {}
        for name, entry in entries.items():
            packs, skills = self.lock[name].selection(entry)
            signers = read_signers(self.project, entry.signers_file, by_policy=True)
            request = InstallRequest(
                self.project,
                packs,
                skills,
                signers=signers,
                force=force,
                exact=True,
                keeps_edits=keeps_edits,
                previous=previous_reader(self._sources, root, name),
            )
            if not self._agrees(root, name, request):
                unmet[name] = request
        self._open_ahead(unmet)
        for name, request in unmet.items():
            source = self.source(name)
            require_apart(source, [root.path])
            yield after_install(root, source, request)

    def saving(self, failed: Set[str] = frozenset()) -> AbstractContextManager[object]:
        """What failed stays as it was."""
        lock, policy = dict(self.lock), self.policy_text
        for name in failed:
            lock.pop(name, None)
            if self.old_lock and name in self.old_lock:
                lock[name] = self.old_lock[name]
            policy = self._text_before.get(name, policy)
        if lock == self.old_lock and policy == self._old_files.policy:
            return nullcontext()
        new_files = team_files.TeamFiles(policy, lock_text(lock).encode(errors="replace"))
        return team_files.saving(self.project, self._old_files, new_files)

    def _is_locked(self, name: str) -> bool:
        if name not in self.policy.collections:
            return False
        entry = self.policy.of_any_profile(name)
        return self.lock[name].answers(entry) if name in self.lock else entry.is_empty

    def _open_ahead(self, names: Iterable[str]) -> None:
        """Wait for the servers side by side. An error is raised when its source is asked for."""
        addresses = {}
        for name in names:
            address = _address_or_none(self.policy.collections[name].source, self.project)
            if address and name not in self._opened:
                addresses[name] = address
        self._opened_ahead.update(self._sources.open_together(addresses, self._open))

    def _open(self, name: str) -> Source:
        address, locked = self.address(name), self.lock.get(name)
        if locked is None:
            return self._open_unlocked(name, address)
        if locked.source != redact(self.policy.collections[name].source):
            was = _address_or_none(locked.source, self.project)
            if was is None or not was.same_place(address):
                raise SkillpressError(
                    f"{POLICY} takes {name} from {address.label}, but {LOCK} has {locked.source}",
                    f"Run `skillpress upgrade {name}` to move to the new source, or undo the edit.",
                )
            if address.ref and address.ref != was.ref:
                return open_collection(self._sources, address, name)
        source = open_pinned(self._sources, address, name, locked.pin)
        _require_as_locked(name, source, locked)
        return source

    def _open_unlocked(self, name: str, address: Address) -> Source:
        for root in self.roots:
            installed = read_record(root).get(name)
            is_from_there = installed and installed.address(root).same_place(address)
            if installed and is_from_there and address.ref in (None, installed.ref):
                return open_pinned(self._sources, address, name, recorded_pin(installed))
        return open_collection(self._sources, address, name)

    def _agrees(self, root: Root, name: str, request: InstallRequest) -> bool:
        """Whether the root holds just what the lock says, which needs no network to tell."""
        installed, locked = root.record.get(name), self.lock[name]
        if installed is None or not installed.synced or recorded_pin(installed) != locked.pin:
            return False
        if (list(installed.packs), installed.requested) != (request.packs, request.skills):
            return False
        if request.signers not in (None, installed.signers):
            return False
        held = {skill: digests.digest(entry.files) for skill, entry in installed.skills.items()}
        is_locked = (
            held.items() <= locked.skills.items() if self.policy.profiles else held == locked.skills
        )
        return is_locked and _is_whole(root, installed)


def find_team(project: Path, sources: Sources, roots: Roots, start: Path) -> Team | None:
    """The project's team, unless the command is for other roots than its policy's."""
    if roots.user or not (project / POLICY).is_file():
        return None
    team = Team(project, sources)
    named = roots.named(start)
    return team if not named or any(map(team.is_own_root, named)) else None


def _address_or_none(text: str, project: Path) -> Address | None:
    try:
        return parse_address(text, project)
    except SkillpressError:  # A path that is gone.
        return None


def _require_as_locked(name: str, source: Source, locked: LockedCollection) -> None:
    found = skill_digests(
        source, [skill for skill in locked.skills if skill in source.index.skills]
    )
    differing = [skill for skill, digest in locked.skills.items() if found.get(skill) != digest]
    if differing or source.commit != locked.pin.commit:
        raise SkillpressError(
            f"the content of {name} at {source.address.label} is not what {LOCK} has",
            f"Find out why. To accept it, review `skillpress upgrade {name} --dry-run`, and upgrade.",
            differing,
        )


def _is_whole(root: Root, installed: InstalledCollection) -> bool:
    for name, skill in installed.skills.items():
        folder = root.folder(name)
        if folder is None or folder.missing(skill.files) or folder.edited(skill.files):
            return False
        if folder.not_executable(skill) or skill.files.keys() & set(
            folder.broken_scripts(skill.crlf_scripts)
        ):
            return False
    return True
