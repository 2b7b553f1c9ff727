"""Reading git objects, with one process for any number of files."""

import contextlib
import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO

from skillpress import limits
from skillpress.git.process import Git

# Very long paths count as several files each.
_BYTES_PER_ROW = 500


def blob_id(data: bytes, algorithm: str) -> str:
    digest = hashlib.new(algorithm, b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def algorithm_of(object_id: str) -> str:
    return "sha256" if len(object_id) == 64 else "sha1"


def list_tree(git: Git, commit: str, prefix: str = "") -> Iterator[tuple[str, int, str]]:
    """(path, mode, id) of each file of the commit whose path has the prefix, less that prefix."""
    place, files, folders, size, rest = f"commit {commit[:12]}", 0, 0, 0, b""
    # A few small trees that name each other can list without end, so count as the list arrives.
    below = [f":(literal){prefix}"] if prefix else []
    with git.start("ls-tree", "-r", "-t", "-z", commit, *below) as process:
        assert process.stdout and process.stderr
        try:
            while chunk := process.stdout.read(limits.MIB):
                whole, _, rest = (rest + chunk).rpartition(b"\0")
                for row in filter(None, os.fsdecode(whole).split("\0")):
                    about, _, path = row.partition("\t")
                    if about.startswith("040000"):
                        folders += 1
                    elif path.startswith(prefix):
                        files += 1
                        yield path[len(prefix) :], int(about[:6], 8), about.rpartition(" ")[2]
                size += len(chunk)
                limits.require_file_count(max(files, folders, size // _BYTES_PER_ROW), place)
            if process.wait():
                raise git.failure("ls-tree", process.stderr.read())
        finally:
            process.kill()


def parents_of(git: Git, commit: str) -> list[str]:
    """As the commit names them, even where history was not fetched."""
    header = git.run("cat-file", "commit", commit).partition("\n\n")[0]
    return [row.removeprefix("parent ") for row in header.split("\n") if row.startswith("parent ")]


def read_objects(
    git: Git, names: Sequence[str], admit: Callable[[str, int], None]
) -> Iterator[bytes | None]:
    """The content of each object, or None if missing. `admit` sees each size before the read."""
    with git.start("cat-file", "--batch", "--buffer") as process:
        assert process.stdin and process.stdout and process.stderr
        request = "".join(f"{name}\n" for name in names).encode()
        # Git answers while it reads, so writing from this thread would fill both pipes.
        feeder = threading.Thread(target=feed, args=(process.stdin, [request]))
        feeder.start()
        try:
            for name in names:
                header = process.stdout.readline().split()
                if not header:
                    raise git.failure("cat-file", process.stderr.read())
                if header[-1] == b"missing":
                    yield None
                    continue
                size = int(header[2])
                admit(name, size)
                data = process.stdout.read(size)
                if process.stdout.read(1) != b"\n":
                    raise git.failure("cat-file", process.stderr.read())
                yield data
        finally:
            process.kill()
            feeder.join()


def feed(pipe: IO[bytes], chunks: Iterable[bytes]) -> None:
    # When git stops early, its own message says more than the broken pipe does.
    with contextlib.suppress(OSError), pipe:
        pipe.writelines(chunks)
