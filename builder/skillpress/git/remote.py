"""Another repository, seen through a scratch one so that nobody's checkout is touched."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from skillpress.address import Address, is_repository
from skillpress.errors import redact
from skillpress.git import objects, worktree
from skillpress.git.failures import read_failure
from skillpress.git.network import Reply, exchange
from skillpress.git.process import Git, reader
from skillpress.git.settings import missing_identity, settings_for

_SCRATCH_SETTINGS = (
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    # One pack is quicker than loose objects, and reports its progress without a terminal.
    ("fetch.unpackLimit", "1"),
    ("fastimport.unpackLimit", "1"),
    # Compressing is most of a first release, so speed goes before size.
    ("pack.compression", "1"),
    ("core.ignoreCase", "false"),
    ("push.negotiate", "false"),
)


class Remote:
    """The refs of a repository as they were when it was opened, and its objects on demand."""

    def __init__(self, address: Address, git: Git) -> None:
        assert git.git_dir
        self.git = git
        self.scratch = git.git_dir
        self.address = address
        self.location, self.label = address.location, address.label
        self.refs: dict[str, str] = {}
        """Each ref's own object: for an annotated tag, the tag."""
        self.commits: dict[str, str] = {}
        self.default_branch: str | None = None
        self.algorithm = "sha1"
        self._fetched: set[str] = set()

    def look(self) -> None:
        """List the refs, which also proves access."""
        self.refs, self.commits = {}, {}
        if isinstance(self.location, Path):
            self._look_on_disk(self.location)
            return
        patterns = ("HEAD", "refs/heads/*", "refs/tags/*")
        reply = self._exchange("ls-remote", "--symref", "--", self.location, *patterns)
        self._require(reply)
        for row in reply.output.splitlines():
            value, _, name = row.partition("\t")
            if not value.startswith("ref: "):
                self._note_ref(name, value)
            elif name == "HEAD":
                self.default_branch = value.removeprefix("ref: refs/heads/")
        if self.refs:
            self.use_algorithm(objects.algorithm_of(next(iter(self.refs.values()))))

    def _look_on_disk(self, repository: Path) -> None:
        # Not through ls-remote: before 2.39.4, its upload-pack can run what the repository names.
        git = reader(repository)
        self.use_algorithm(git.run("rev-parse", "--show-object-format").strip())
        self.borrow_objects(repository)
        for row in git.ask("show-ref", "--head", "--heads", "--tags", "--dereference").splitlines():
            value, _, name = row.partition(" ")
            self._note_ref(name, value)
        head = git.ask("symbolic-ref", "--quiet", "HEAD").strip()
        self.default_branch = head.removeprefix("refs/heads/") or None

    def _note_ref(self, name: str, value: str) -> None:
        if name.endswith("^{}"):
            self.commits[name.removesuffix("^{}")] = value
        else:
            self.refs[name] = self.commits[name] = value

    def use_algorithm(self, algorithm: str) -> None:
        """Start the scratch repository again if the remote names objects by another hash."""
        if algorithm != self.algorithm:
            for folder in ("objects", "refs"):
                shutil.rmtree(self.scratch / folder)
            for file in ("HEAD", "config"):
                (self.scratch / file).unlink()
            _create(self.git, "main", algorithm)
            self.algorithm = algorithm

    def borrow_objects(self, repository: Path) -> None:
        """Read a local repository's objects in place. None is sent unless a release needs it."""
        with (self.scratch / "objects/info/alternates").open("ab") as alternates:
            alternates.write(os.fsencode(worktree.objects_folder(repository)) + b"\n")

    def fetch(self, object_ids: Iterable[str]) -> None:
        """Make these commits or tags readable, without their history."""
        wanted = set(object_ids) - self._fetched
        if not wanted or isinstance(self.location, Path):
            return
        options = ("--progress", "--depth=1", "--no-tags", "--no-recurse-submodules", "--stdin")
        refspecs = "".join(f"{name}:refs/fetched/{name}\n" for name in sorted(wanted))
        self._require(self._exchange("fetch", *options, "--", self.location, request=refspecs))
        self._fetched |= wanted

    def commits_starting(self, digits: str) -> set[str]:
        """The commits that a short id can mean. A server only answers to whole ids."""
        if tips := {commit for commit in self.commits.values() if commit.startswith(digits)}:
            return tips
        # In a repository of its own, since one that lacks trees cannot be given them later.
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
            git = replace(self.git, git_dir=Path(folder))
            _create(git, "main", self.algorithm)
            options = ("--progress", "--filter=tree:0", "--no-tags", "--no-recurse-submodules")
            for refs in ("refs/heads/*", "refs/tags/*"):
                arguments = ("fetch", *options, "--", str(self.location), f"{refs}:{refs}")
                self._require(self._exchange(*arguments, git=git))
                history = git.run("rev-list", "--all").split()
                if found := {commit for commit in history if commit.startswith(digits)}:
                    return found
        return set()

    def add_local_tags(self, checkout: Path) -> None:
        """Also know the tags of a whole clone of this remote, and read objects from it."""
        self.borrow_objects(checkout)
        known = set(self.refs)
        for row in reader(checkout).ask("show-ref", "--tags", "--dereference").splitlines():
            value, _, name = row.partition(" ")
            self._fetched.add(value)
            if name.removesuffix("^{}") not in known:
                self._note_ref(name, value)

    def push(
        self,
        refspecs: Sequence[str],
        *,
        deltas: bool = True,
        lease: str = "",
        via: tuple[Git, str] | None = None,
    ) -> Reply:
        """Move all of the refs or none. A host that cannot do that gets them one by one, in order.

        `lease` is REF:ID. It stands in for git's fast-forward test, which needs fetched history.
        `via` is a checkout and its name for this remote, to push with that checkout's hooks.
        """
        git, destination = via or (self.git, str(self.location))
        settings = [] if deltas else ["-c", "pack.window=0"]
        options = ["--porcelain", "--progress", "--no-follow-tags", "--no-signed"]
        options.append("--recurse-submodules=no")
        if len(refspecs) > 1:
            options.append("--atomic")
        if lease:
            options.append(f"--force-with-lease={lease}")
        reply = self._exchange(*settings, "push", *options, "--", destination, *refspecs, git=git)
        if reply.mentions("does not support --atomic"):
            for refspec in refspecs:
                reply = self.push([refspec], deltas=deltas, via=via)
                if not reply.ok:
                    break
        return reply

    def _exchange(self, *arguments: str, request: str = "", git: Git | None = None) -> Reply:
        reply = exchange(git or self.git, self.label, *arguments, request=request)
        # Servers and helpers can repeat a credential outside any URL.
        log = [redact(line) for line in reply.log]
        for secret in self.address.credentials.split(":"):
            log = [line.replace(secret, "***") if len(secret) > 5 else line for line in log]
        return reply._replace(log=log)

    def _require(self, reply: Reply) -> None:
        if not reply.ok:
            raise read_failure(self.address, reply.log)


@contextmanager
def scratch_remote(address: Address, folder: Path) -> Iterator[Remote]:
    """A remote, not yet looked at, that is reached with the git settings of `folder`."""
    with tempfile.TemporaryDirectory(prefix="skillpress-", ignore_cleanup_errors=True) as scratch:
        checkout = worktree.find(folder)
        outside_git = Git(folder, Path(scratch).absolute())
        personal = settings_for(address, checkout.git if checkout else outside_git)
        identity = missing_identity(personal)
        no_hooks = ("core.hooksPath", os.devnull)
        settings = (*personal, *identity, *_SCRATCH_SETTINGS, no_hooks)
        git = Git(folder, Path(scratch).absolute(), settings)
        _create(git, "main")
        yield Remote(address, git)


def create_repository(path: Path, branch: str) -> None:
    """Create a bare repository, which appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".skillpress-", dir=path.parent) as scratch:
        draft = Path(scratch, "repository.git")
        _create(Git(path.parent, draft), branch)
        reader(draft).run("config", "receive.unpackLimit", "1")
        try:
            if path.is_dir():
                path.rmdir()
            draft.rename(path)
        except OSError:
            if not is_repository(path):  # Otherwise another publisher has just made it.
                raise


def _create(git: Git, branch: str, algorithm: str = "sha1") -> None:
    options = ("--quiet", "--bare", "--template=", f"--object-format={algorithm}")
    git.run("init", *options, "-b", branch)
