"""Questions about a checkout. Nothing here writes to it, or runs a program that it names."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from skillpress.git.process import Git, reader
from skillpress.git.settings import read_settings


class Change(NamedTuple):
    path: str
    tracked: bool


@dataclass(frozen=True)
class Worktree:
    """A folder of a checkout.

    Git always runs at the top. Started further down, it could take a committed folder that is laid
    out like a repository for the real one, and obey its settings.
    """

    top: Path
    prefix: str
    """The folder's path from the top, with a final slash unless it is empty."""

    @property
    def git(self) -> Git:
        return reader(self.top)

    @property
    def pathspec(self) -> str:
        return f":(literal){self.prefix}" if self.prefix else "."


def top_folder(folder: Path) -> Path | None:
    """The top of the checkout around a folder.

    Git itself is not asked, so that a failing git never passes for "no repository", which would
    expose ignored files.
    """
    folder = folder.resolve()
    return next((up for up in (folder, *folder.parents) if os.path.lexists(up / ".git")), None)


def find(folder: Path) -> Worktree | None:
    top = top_folder(folder)
    if top is None:
        return None
    return Worktree(top, "".join(f"{part}/" for part in folder.resolve().relative_to(top).parts))


def list_files(folder: Path) -> dict[str, int | None]:
    """Each file that git does not ignore, with its mode in the index if it is tracked."""
    checkout = find(folder)
    if checkout is None:
        return {}
    options = ("-z", "-t", "--stage", "--others", "--exclude-standard")
    listing = checkout.git.run("ls-files", *options, "--", checkout.pathspec)
    start = len(checkout.prefix)
    files: dict[str, int | None] = {}
    for row in listing.split("\0")[:-1]:
        if row[0] == "?":
            files[row[2 + start :]] = None
        else:
            files[row.partition("\t")[2][start:]] = int(row[2:8], 8)
    files.pop("", None)  # The folder itself, as a submodule that is not checked out.
    return files


@contextmanager
def finding_changes(checkout: Worktree) -> Iterator[list[Change]]:
    """What differs from HEAD below the folder, staged or not. Filled in when the block ends."""
    git, changes = _without_own_filters(checkout.git), list[Change]()
    # To tell whether a submodule is dirty, git would obey that submodule's settings.
    options = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty")
    with git.start("status", *options, "--", checkout.pathspec) as status:
        yield changes
        rows = git.output_of(status, "status").split("\0")[:-1]
    # After `git rm --cached`, a path is listed as deleted and then as untracked. The last counts.
    tracked = {row[3 + len(checkout.prefix) :].rstrip("/"): row[0] != "?" for row in rows}
    changes += (Change(*item) for item in tracked.items())


def blob_ids(checkout: Worktree, paths: Sequence[str]) -> dict[str, str]:
    """The id that `git add` would give each of these files."""
    if not paths:
        return {}
    git = _without_own_filters(checkout.git)
    request = os.fsencode("".join(f"./{checkout.prefix}{path}\n" for path in paths))
    with git.start("hash-object", "--stdin-paths") as process:
        ids = git.output_of(process, "hash-object", request).split()
    return dict(zip(paths, ids, strict=True))


def _without_own_filters(git: Git) -> Git:
    """`git status` runs content filters. The user's may run; the repository's own may not."""
    disabled = [
        (key, "")
        for key, _, is_local in read_settings(git)
        if is_local and key.startswith("filter.")
    ]
    return replace(git, settings=(*git.settings, *disabled))


def objects_folder(repository: Path) -> Path:
    found = reader(repository).run("rev-parse", "--git-path", "objects").removesuffix("\n")
    return (repository / found).resolve()


def remote_url(folder: Path, name: str) -> str | None:
    """The address of one of the checkout's remotes, such as origin."""
    checkout = find(folder)
    if "/" in name or checkout is None or name not in checkout.git.run("remote").split():
        return None
    return checkout.git.run("remote", "get-url", "--push", "--", name).strip()
