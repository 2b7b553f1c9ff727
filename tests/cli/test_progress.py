"""Long work shows how far it is, on a terminal only."""

import contextlib
import os
import re
import subprocess
import sys

import pytest

from support.project import MANIFEST, manifest, skill

pty = pytest.importorskip("pty")

# With no pause between updates, what is shown does not depend on the machine's speed.
EVERY_UPDATE = "from skillpress.cli import main, output; output._PROGRESS_SECONDS = 0; main.main()"


def on_a_terminal(folder, *arguments):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", EVERY_UPDATE, *arguments]
    shown = b""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux ends a terminal with EIO.
            while chunk := os.read(ours, 4096):
                shown += chunk
        os.close(ours)
        out = process.stdout.read().decode()
    assert process.returncode == 0, shown
    return out, shown.decode()


def test_a_terminal_gets_counts_that_are_wiped_and_a_pipe_gets_none(project):
    skills = {f"skills/s{n}/SKILL.md": skill(f"s{n}") for n in range(3)}
    project.commit({MANIFEST: manifest('skills = ["skills"]'), **skills})
    out, shown = on_a_terminal(project, "release", "1.0.0")
    assert re.findall(r"Stamping skills: (\d) of 3", shown) == ["1", "2", "3"]
    assert re.search(r"\r +\r", shown) and "\r" not in out
    assert "Stamping" not in project.run("release", "1.1.0").text
