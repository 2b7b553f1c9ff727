"""Starting git, free of the caller's repository and of prompts."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from skillpress.errors import SkillpressError

# Hooks export these, and they would point git at the hook's repository or index.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)

Settings = Sequence[tuple[str, str]]


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _program() -> str:
    # Windows, or a "." in PATH, would otherwise find a git that a cloned project brought along.
    for folder in filter(os.path.isabs, os.get_exec_path()):
        path = os.path.join(folder, "git.exe" if os.name == "nt" else "git")
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    raise SkillpressError("git was not found", "Install git 2.31 or later.")


def stop(process: subprocess.Popen[bytes]) -> None:
    # On SIGTERM git removes its lock files.
    with contextlib.suppress(ProcessLookupError):
        if hasattr(os, "killpg") and not has_terminal():
            os.killpg(process.pid, signal.SIGTERM)
        else:
            process.terminate()


@dataclass(frozen=True)
class Git:
    """Runs git in a folder, on that folder's repository or on `git_dir`."""

    folder: Path
    git_dir: Path | None = None
    settings: Settings = field(default=(), repr=False)
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    started: list[subprocess.Popen[bytes]] = field(default_factory=list, repr=False, compare=False)

    def environment(self) -> dict[str, str]:
        variables = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
        # Without optional locks, `git status` leaves the index alone.
        variables.update(LC_ALL="C", GIT_OPTIONAL_LOCKS="0", GIT_NO_REPLACE_OBJECTS="1")
        variables.update(self.variables)
        if not has_terminal():
            variables.update(GIT_TERMINAL_PROMPT="0", GCM_INTERACTIVE="never")
        if self.git_dir:
            variables["GIT_DIR"] = str(self.git_dir)
        # Settings can hold credentials, so they go neither on the command line nor on disk.
        first = int(variables.get("GIT_CONFIG_COUNT") or 0)
        for number, (key, value) in enumerate(self.settings, first):
            variables[f"GIT_CONFIG_KEY_{number}"] = key
            variables[f"GIT_CONFIG_VALUE_{number}"] = value
        variables["GIT_CONFIG_COUNT"] = str(first + len(self.settings))
        return variables

    def start(
        self, *arguments: str, output: IO[bytes] | None = None, log: IO[bytes] | None = None
    ) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [_program(), *arguments],
            cwd=self.folder,
            env=self.environment(),
            stdin=subprocess.PIPE,
            stdout=output or subprocess.PIPE,
            stderr=log or subprocess.PIPE,
            # A group of its own lets us stop git together with its helpers.
            start_new_session=log is not None and not has_terminal(),
        )
        self.started.append(process)
        return process

    def stop_all(self) -> None:
        """End what is still running, whichever thread waits for it."""
        for process in self.started:
            if process.returncode is None:
                stop(process)

    def run(self, *arguments: str) -> str:
        with self.start(*arguments) as process:
            return self.output_of(process, arguments[0])

    def output_of(self, process: subprocess.Popen[bytes], action: str, request: bytes = b"") -> str:
        output, log = process.communicate(request)
        if process.returncode:
            raise self.failure(action, log)
        return os.fsdecode(output)

    def ask(self, *arguments: str) -> str:
        """As `run`, for a command whose exit code 1 only means that it found nothing."""
        with self.start(*arguments) as process:
            output, log = process.communicate()
        if process.returncode not in (0, 1):
            raise self.failure(arguments[0], log)
        return os.fsdecode(output)

    def resolve(self, revision: str) -> str | None:
        """The object that a revision names, or None when there is none."""
        return self.ask("rev-parse", "--verify", "-q", "--end-of-options", revision).strip() or None

    def failure(self, action: str, log: bytes) -> SkillpressError:
        return SkillpressError(
            f"git {action} failed in {self.git_dir or self.folder}",
            "Correct what git reports, then run the command again.",
            log.decode(errors="replace").splitlines(),
        )


def reader(repository: Path) -> Git:
    """Git for reading a local repository, given by its very top, whoever wrote its settings."""
    is_bare = not os.path.lexists(repository / ".git")
    return Git(
        repository,
        git_dir=repository if is_bare else None,
        settings=[("core.fsmonitor", "")],
        # A partial clone would fetch missing objects, with programs that its settings name.
        variables={"GIT_ALLOW_PROTOCOL": "none"},
    )
