"""Uses a second core, in a process that has allowed forking. Threads would not: `re` holds the GIL."""

import mmap
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from typing import NoReturn

_FILES_WORTH_A_FORK = 500

_fork_allowed = False


def allow_fork() -> None:
    """For the command line only: a program that imports Skillpress must not be forked."""
    global _fork_allowed
    _fork_allowed = True


def worked_ahead[Item, Result](
    job: Callable[[Item], Result], items: Sequence[Item], *, files: int
) -> Generator[tuple[Item, Result | None]]:
    """Each item in order, with the job's result, or with None if the caller must do the work.

    While the caller works from the first item on, a copy of the process runs the job from the last
    one back, until they meet. What the job changes in memory is lost. If it fails, the caller gets
    its items too, and so meets the error itself. `files` is the size of the work.
    """
    may_fork = _fork_allowed and sys.platform == "linux" and threading.active_count() == 1
    if not may_fork or len(items) < 2 or files < _FILES_WORTH_A_FORK:
        yield from ((item, None) for item in items)
        return
    import pickle

    # Shared by both. If both take an item at once, it is only done twice.
    taken = mmap.mmap(-1, len(items))
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        os.close(reading)
        _work_backwards(job, items, taken, writing)
    os.close(writing)
    with taken, open(reading, "rb") as pipe:
        try:
            reached = 0
            while reached < len(items) and not taken[reached]:
                taken[reached] = 1
                yield items[reached], None
                reached += 1
            sent = pipe.read()
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            failed = os.waitpid(child, 0)[1]
    results = {} if failed else pickle.loads(sent)
    for index in range(reached, len(items)):
        yield items[index], results.get(index)


def _work_backwards[Item, Result](
    job: Callable[[Item], Result], items: Sequence[Item], taken: mmap.mmap, writing: int
) -> NoReturn:
    import pickle

    try:
        results = {}
        for index in reversed(range(len(items))):
            if taken[index]:
                break
            taken[index] = 1
            results[index] = job(items[index])
        with open(writing, "wb") as pipe:
            pipe.write(pickle.dumps(results))
        os._exit(0)
    finally:
        os._exit(1)
