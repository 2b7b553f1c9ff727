"""Writing a commit and its tag, with one process for any number of files."""

import contextlib
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from skillpress.errors import SkillpressError
from skillpress.git.objects import blob_id, feed
from skillpress.git.process import Git

DRAFT_REF = "refs/skillpress/draft"


class Blob(NamedTuple):
    """A file to commit: its bytes, or the id of a blob that the repository can already read."""

    path: str
    executable: bool
    content: bytes | str


def write_commit(
    git: Git,
    blobs: Sequence[Blob],
    *,
    algorithm: str,
    parent: str | None,
    subject: str,
    tag: str,
    notes: str,
) -> None:
    """Store a commit of exactly these files as DRAFT_REF, with an annotated tag on it.

    fast-import takes bytes as they are: no ignore file, attribute, filter or hook applies.
    """
    new = [blob.content for blob in blobs if isinstance(blob.content, bytes)]
    # Compressing is most of the work, so two processes share it.
    halves = [(b"blob\n" + _sized(data) for data in new[half::2]) for half in (0, 1)]
    # Trees hardly shrink, and with a parent the push replaces the blobs by compressed deltas.
    uncompressed = replace(git, settings=(*git.settings, ("pack.compression", "0")))
    with _importing(uncompressed if parent else git, *halves):
        identity = _identity(git)
        commit = [b"commit %s\ncommitter %s\n" % (DRAFT_REF.encode(), identity)]
        commit.append(_sized(f"{subject}\n".encode()))
        commit.append(f"from {parent}\ndeleteall\n".encode() if parent else b"")
        for path, executable, content in blobs:
            name = content if isinstance(content, str) else blob_id(content, algorithm)
            # Paths here hold no backslash or control character, so only quotes need escaping.
            quoted = path.replace('"', '\\"')
            commit.append(f'M {100755 if executable else 100644} {name} "{quoted}"\n'.encode())
    with _importing(uncompressed, [*commit, _tag(tag, identity, notes)]):
        pass


def write_tag(git: Git, commit: str, *, tag: str, notes: str) -> None:
    """As `write_commit`, for a commit that exists."""
    reset = f"reset {DRAFT_REF}\nfrom {commit}\n".encode()
    with _importing(git, [reset, _tag(tag, _identity(git), notes)]):
        pass


def _identity(git: Git) -> bytes:
    return os.fsencode(git.run("var", "GIT_COMMITTER_IDENT").strip())


def _tag(tag: str, identity: bytes, notes: str) -> bytes:
    opening = f"\ntag {tag}\nfrom {DRAFT_REF}\n".encode()
    return opening + b"tagger %s\n" % identity + _sized(notes.encode())


@contextlib.contextmanager
def _importing(git: Git, *streams: Iterable[bytes]) -> Iterator[None]:
    """Runs one fast-import for each stream while the block runs."""
    with contextlib.ExitStack() as stack:
        processes = []
        for stream in streams:
            # Its deltas are against whichever blob came before, which would hinder the push.
            processes.append(stack.enter_context(git.start("fast-import", "--quiet", "--depth=0")))
            feeder = threading.Thread(target=feed, args=(processes[-1].stdin, stream))
            feeder.start()
            stack.callback(feeder.join)
        yield
        logs = [process.stderr.read() for process in processes if process.stderr]
    if any(process.returncode for process in processes):
        raise SkillpressError(
            "git could not store the release",
            "Check that the temporary folder has room, then run the command again.",
            b"".join(logs).decode(errors="replace").splitlines()[:3],
        )


def _sized(data: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(data), data)
