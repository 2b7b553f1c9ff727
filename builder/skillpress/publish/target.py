"""The repository that a collection is published to, and how it is reached."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from skillpress.address import Address, is_repository, parse_location
from skillpress.collection.manifest import Manifest
from skillpress.errors import SkillpressError
from skillpress.git import worktree
from skillpress.git.access import with_access
from skillpress.git.remote import Remote, scratch_remote
from skillpress.release.build import Home
from skillpress.release.home import shown_url
from skillpress.sources.history import History, read_history


@dataclass(frozen=True)
class Target:
    remote: Remote
    history: History
    manifest: Manifest
    exists: bool

    @property
    def branch_ref(self) -> str:
        return f"refs/heads/{self.manifest.branch}"

    @property
    def tip(self) -> str | None:
        return self.remote.commits.get(self.branch_ref)

    @property
    def home(self) -> Home:
        remote, branch = self.remote, self.manifest.branch
        has_branches = any(ref.startswith("refs/heads/") for ref in remote.refs)
        # Forges make the first branch that they receive the default one.
        will_be_default = not self.exists or (remote.address.is_forge and not has_branches)
        is_default = will_be_default or remote.default_branch == branch
        return Home(
            shown_url(self.manifest, remote.address, in_place=False), None if is_default else branch
        )

    @contextmanager
    def fetching_latest(self) -> Iterator[None]:
        """Downloads the latest release while the block does local work."""
        if isinstance(self.remote.location, Path) or not self.history.candidates:
            yield
            return
        from concurrent.futures import ThreadPoolExecutor

        # A failure needs no handling here: whoever asks for the release next meets it again.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self.history.latest_stable)
            yield


def target_address(project: Path, manifest: Manifest, given: str | None) -> Address:
    text = given or manifest.repository or f"dist/{manifest.name}.git"
    address = parse_location(text, project)
    path = address.local_path
    if path is None or path.exists():
        return address
    if url := worktree.remote_url(project, text):
        return parse_location(url, worktree.top_folder(project) or project)
    if re.fullmatch(r"[\w-]+/[\w-]+", text) and not path.parent.exists():
        raise SkillpressError(
            f'the repository "{text}" could be a path or a hosted repository',
            f"Write its URL, such as git@github.com:{text}.git, or ./{text} for a folder.",
        )
    return address


def presumed_home(project: Path, manifest: Manifest) -> Home:
    """As `Target.home`, without asking the target: only the usual branch goes without saying."""
    url = shown_url(manifest, target_address(project, manifest, None), in_place=False)
    return Home(url, None if manifest.branch == Manifest.branch else manifest.branch)


@contextmanager
def open_target(project: Path, manifest: Manifest, given: str | None) -> Iterator[Target]:
    address = target_address(project, manifest, given)
    path = address.local_path
    exists = path is None or is_repository(path)
    if path and not exists and path.exists() and (path.is_file() or os.listdir(path)):
        raise SkillpressError(
            f"{path} is neither a git repository nor empty", "Choose another --repo."
        )
    with scratch_remote(address, project) as remote:
        remote.git = with_access(remote.git, remote)
        if exists:
            remote.look()
        history = replace(read_history(remote, manifest.name), published_only=True)
        history = history.narrowed(manifest.tag_prefix)
        yield Target(remote, history, manifest, exists)
