"""Exclusive locks on directories: a root, or a project with a policy."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from skillpress import limits
from skillpress.errors import SkillpressError
from skillpress.links import is_link, real_path

# Locks are reentrant, because `--root .` makes the project a root too.
_held_directories = ContextVar[frozenset[Path]]("held_directories", default=frozenset())


@contextmanager
def locked(root: Path, *, create: bool) -> Iterator[None]:
    """Hold a root. Folders that were created for it go again if they stay empty."""
    if real_path(root) in _held_directories.get():
        yield
        return
    deadline = time.monotonic() + limits.silence_seconds()
    if is_link(root):  # It may lead to a folder that is yet to be made.
        root = real_path(root)
    created: list[Path] = []
    while True:
        if create:
            created = [folder for folder in (root, *root.parents) if not folder.exists()] or created
            try:
                root.mkdir(parents=True, exist_ok=True)
            except FileNotFoundError:  # Another process was removing the folders that it made.
                time.sleep(0.05)
                root.mkdir(parents=True, exist_ok=True)
        elif not root.is_dir():
            yield
            return
        with _try_lock(root) as is_held:
            if is_held:
                try:
                    with _held_directories.set(_held_directories.get() | {real_path(root)}):
                        yield
                finally:
                    with suppress(OSError):
                        for folder in created:
                            folder.rmdir()
                return
        if time.monotonic() > deadline:
            raise SkillpressError(
                f"another Skillpress process is holding {root}", "Let it finish, then try again."
            )
        time.sleep(0.02)


if sys.platform == "win32":

    @contextmanager
    def _try_lock(root: Path) -> Iterator[bool]:
        import hashlib
        import tempfile

        import filelock

        name = hashlib.sha256(os.fsencode(os.path.normcase(real_path(root)))).hexdigest()
        lock = filelock.FileLock(Path(tempfile.gettempdir(), f"skillpress-{name[:32]}.lock"))
        with suppress(filelock.Timeout):
            lock.acquire(blocking=False)
        try:
            yield lock.is_locked
        finally:
            lock.release()

else:
    import fcntl

    @contextmanager
    def _try_lock(root: Path) -> Iterator[bool]:
        # Locking the folder itself leaves no file behind, and works on a read-only root.
        descriptor, is_held = None, False
        with suppress(BlockingIOError, FileNotFoundError):
            descriptor = os.open(root, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_held = os.path.samestat(os.fstat(descriptor), root.stat())
        try:
            yield is_held
        finally:
            if descriptor is not None:
                os.close(descriptor)
