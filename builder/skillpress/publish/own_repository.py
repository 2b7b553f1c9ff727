"""The maintainer's own repository, which is the release of an in-place collection."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from skillpress.address import Address, parse_location
from skillpress.collection.manifest import Manifest
from skillpress.errors import SkillpressError
from skillpress.git import worktree
from skillpress.git.access import with_access
from skillpress.git.process import Git
from skillpress.git.remote import Remote, scratch_remote
from skillpress.git.settings import missing_identity, read_settings
from skillpress.release.build import Home
from skillpress.release.home import shown_url
from skillpress.release.version import Version
from skillpress.shell import command
from skillpress.sources.history import History, Tag, read_history


@dataclass(frozen=True)
class OwnRepository:
    git: Git
    """Runs with the maintainer's settings and hooks."""
    prefix: str
    head: str
    branch: str | None
    remote_name: str | None
    upstream_ref: str | None
    pushes_to_upstream: bool
    """Whether `push.default` lets a branch push to an upstream of another name."""
    remote: Remote
    """The upstream, or with no remote the checkout itself."""
    pushed_tags: frozenset[str]
    history: History
    manifest: Manifest

    @property
    def home(self) -> Home:
        return Home(
            shown_url(self.manifest, self.remote.address, in_place=True), None, in_place=True
        )

    @property
    def upstream_tip(self) -> str | None:
        return self.remote.commits.get(self.upstream_ref or "")

    @property
    def branch_ref(self) -> str:
        return f"refs/heads/{self.branch}"

    @property
    def upstream_branch(self) -> str | None:
        """The branch that a release moves: on the remote, or with no remote the local one."""
        return self.upstream_ref.removeprefix("refs/heads/") if self.upstream_ref else self.branch

    def is_checked_out(self, commit: str) -> bool:
        """Whether HEAD is still on `branch`, and at `commit`."""
        head_ref = self.git.ask("symbolic-ref", "--quiet", "HEAD").strip()
        return head_ref == self.branch_ref and self.git.resolve("HEAD") == commit

    def find_next_commit(self) -> str | None:
        """The first commit that `branch` has gained since `head` was read."""
        options = ("--first-parent", "--reverse", "--ignore-missing")
        commits = self.git.run("rev-list", *options, self.branch_ref, f"^{self.head}", "--").split()
        return commits[0] if commits else None

    def contains(self, commit: str) -> bool:
        """Whether the branch has a commit, as far as this clone can tell."""
        is_known = self.git.resolve(f"{commit}^{{commit}}") is not None
        return is_known and self.git.ask("merge-base", commit, self.head).strip() == commit

    def latest_release(self, written: Version | None) -> Tag | None:
        """The highest stable release, less those that only a newer line of work has."""
        return self.history.highest(
            lambda tag: (
                tag.version.stable
                and (written is None or tag.version <= written or self.contains(tag.commit))
            )
        )

    def require_pushable_branch(self) -> None:
        if self.branch is None:
            raise SkillpressError(
                "HEAD is detached, and a release in place goes on a branch",
                "Run `git switch BRANCH`, then release again.",
            )
        push = command("git", "push", "--set-upstream", str(self.remote_name), self.branch)
        if self.remote_name and not self.upstream_ref:
            raise SkillpressError(f"the branch {self.branch} has no upstream", f"Run `{push}`.")
        if self.upstream_branch != self.branch and not self.pushes_to_upstream:
            raise SkillpressError(
                f"the branch {self.branch} tracks {self.remote_name}/{self.upstream_branch}, "
                f"so a release would push its commits to {self.upstream_branch}",
                f"To release from {self.branch}, run `{push}`. To release from "
                f"{self.upstream_branch}, merge into it and switch to it.",
            )
        if self.upstream_tip and not self.contains(self.upstream_tip):
            raise SkillpressError(
                f"the branch {self.branch} is behind {self.remote.label}",
                "Run `git pull`, then release again.",
            )

    def unpushed_commits(self) -> list[str]:
        if self.remote_name is None:
            return []
        return self._log("%h %s", *([f"^{self.upstream_tip}"] if self.upstream_tip else []))

    def subjects_since(self, tag: Tag | None) -> list[str]:
        """Of the commits that touched a skill, or a plugin that has a folder of its own."""
        if tag is None or not self.contains(tag.commit):
            return []
        plugins = [plugin.folder for plugin in self.manifest.plugins.values() if plugin.folder]
        watched = [*self.manifest.skill_folders, *plugins]
        folders = [f"{self.prefix}{folder}/".lstrip("/") for folder in watched]
        pathspecs = [f":(glob){folder}**" for folder in folders]
        subjects = self._log("%s", "--no-merges", f"^{tag.commit}", "--", *pathspecs)
        return [text for text in subjects if not text.startswith(f"Release {self.manifest.name} ")]

    def _log(self, form: str, *limits: str) -> list[str]:
        rows = self.git.run("rev-list", "--reverse", f"--format=>{form}", self.head, *limits)
        lines = rows.encode(errors="replace").decode().split("\n")
        return [line[1:] for line in lines if line.startswith(">")]


@contextmanager
def open_own_repository(folder: Path, manifest: Manifest) -> Iterator[OwnRepository]:
    checkout = worktree.find(folder)
    head = checkout.git.resolve("HEAD^{commit}") if checkout else None
    if checkout is None or head is None:
        raise SkillpressError(
            f"{folder} has no git commit, and a release in place is a tag",
            "Run `git init`, and commit the skills.",
        )
    settings = {setting.key: setting.value for setting in read_settings(checkout.git)}
    branch = checkout.git.ask("symbolic-ref", "--quiet", "HEAD").strip().removeprefix("refs/heads/")
    remotes = checkout.git.run("remote").split()
    name, upstream_ref = (
        settings.get(f"branch.{branch}.remote"),
        settings.get(f"branch.{branch}.merge"),
    )
    if name not in remotes:
        name, upstream_ref = "origin" if "origin" in remotes else next(iter(remotes), None), None
    url = worktree.remote_url(checkout.top, name) if name else None
    address = parse_location(url, checkout.top) if url else Address(checkout.top)
    with scratch_remote(address, folder) as remote:
        remote.git = with_access(remote.git, remote)
        remote.look()
        pushed_tags = frozenset(remote.refs)
        if name and _is_whole(checkout, settings):
            remote.add_local_tags(checkout.top)
        git = Git(checkout.top, settings=missing_identity(list(settings.items())))
        yield OwnRepository(
            git=with_access(git, remote),
            prefix=checkout.prefix,
            head=head,
            branch=branch or None,
            remote_name=name,
            upstream_ref=upstream_ref,
            pushes_to_upstream=settings.get("push.default") in ("upstream", "tracking"),
            remote=remote,
            pushed_tags=pushed_tags,
            history=replace(
                read_history(remote, manifest.name), folder=checkout.prefix, own_manifest=manifest
            ),
            manifest=manifest,
        )


def _is_whole(checkout: worktree.Worktree, settings: dict[str, str]) -> bool:
    """A shallow or partial clone cannot lend its objects: they name others that it lacks."""
    is_shallow = checkout.git.run("rev-parse", "--is-shallow-repository").strip() == "true"
    return not is_shallow and not any(key.endswith(".promisor") for key in settings)
