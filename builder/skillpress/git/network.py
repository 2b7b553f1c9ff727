"""Git commands that talk to a remote, and give up when it falls silent."""

import os
import re
import sys
import tempfile
import threading
import time
from typing import IO, NamedTuple

from skillpress import limits, progress
from skillpress.errors import SkillpressError
from skillpress.git.process import Git, stop

_PROGRESS = re.compile(
    r"(remote: )?((Enumerating|Counting|Compressing|Writing|Receiving|Unpacking) objects"
    r"|Resolving deltas|Delta compression|Total \d)|hint:|$"
)
_GLANCE_SECONDS = 0.1
_TAIL_BYTES = 200


class Reply(NamedTuple):
    ok: bool
    output: str
    log: list[str]

    @property
    def said(self) -> list[str]:
        """What a push reported, of itself and of each ref."""
        return [*self.log, *self.output.splitlines()[1:-1]]

    def mentions(self, words: str) -> bool:
        return not self.ok and any(words in line for line in self.said)


def exchange(git: Git, url: str, *arguments: str, request: str = "") -> Reply:
    """Run git to its end. Progress lines on its standard error count as signs of life."""
    patience = limits.silence_seconds()
    finished, stalled = threading.Event(), threading.Event()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        process = git.start(*arguments, output=output, log=log)

        def watch() -> None:
            heard, deadline = 0, time.monotonic() + patience
            while time.monotonic() < deadline:
                if finished.wait(_GLANCE_SECONDS):
                    return
                if (size := os.fstat(log.fileno()).st_size) != heard:
                    heard, deadline = size, time.monotonic() + patience
                    _report_transfer(log, size)
            stalled.set()
            stop(process)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            process.communicate(request.encode())
        except BaseException:
            stop(process)
            process.wait()
            raise
        finally:
            finished.set()
            watcher.join()  # It reads the log, which is closed next.
        if stalled.is_set():
            raise SkillpressError(
                f"{url} timed out: it sent nothing for {patience} seconds",
                "Try again, or allow more seconds with SKILLPRESS_TIMEOUT.",
            )
        lines = [line.strip() for line in _text(log).splitlines()]
        said = [line for line in lines if not _PROGRESS.match(line)]
        return Reply(process.returncode == 0, _text(output), said)


def _report_transfer(log: IO[bytes], size: int) -> None:
    # Git writes through the same file position, which only pread leaves alone.
    if progress.is_watched() and sys.platform != "win32":
        tail = os.pread(log.fileno(), _TAIL_BYTES, max(size - _TAIL_BYTES, 0))
        last = "".join(tail.decode(errors="replace").strip().splitlines()[-1:])
        if _PROGRESS.match(last) and " objects" in last:
            progress.report(last.removeprefix("remote: ").strip())


def _text(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read().decode(errors="replace")
