"""The real outside programs, and how to drive them."""

import json
import os
import re
import shutil
import subprocess
from functools import cache

import pytest

from support.project import REPOSITORY, run

_NODE_VERSION = int((REPOSITORY / ".node-version").read_text())
_NODE_PROGRAMS = ("node", "skills", "codex", "claude", "copilot", "gemini")


def program(name):
    """The path of an outside program. Only outside CI may a test skip for the lack of it."""
    path = shutil.which(name)
    if path and name in _NODE_PROGRAMS and _node_version() < _NODE_VERSION:
        path, name = None, f"node {_NODE_VERSION} or later"
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


@cache
def _node_version():
    return int(run(["node", "--version"]).out[1:].split(".")[0]) if shutil.which("node") else 0


def code_blocks(markdown, language="sh"):
    found = re.findall(rf"^( *)```{language}\n(.*?)^ *```", markdown, re.DOTALL | re.MULTILINE)
    return [re.sub(f"(?m)^{margin}", "", block).strip() for margin, block in found]


def skills_add(command, project, agents="codex"):
    """Run a printed `npx skills add` command, with answers to the questions that it would ask."""
    program("skills")
    choice = "" if "--agent" in command else f"--agent {agents}"
    return run(["sh", "-ec", f"{command} {choice} --yes"], project)


def codex_skills(project):
    """The project's skills that Codex loads, and its errors."""
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "skills/list", "params": {"cwds": [str(project)], "forceReload": True}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command = [program("codex"), "-c", "features.plugins=false", "app-server"]
    with subprocess.Popen(command, cwd=project, text=True, **pipes) as server:
        server.stdin.write("".join(json.dumps(request) + "\n" for request in requests))
        server.stdin.flush()
        reply = next(m for m in map(json.loads, server.stdout) if m.get("id") == 2)
    (listing,) = reply["result"]["data"]
    own = [skill for skill in listing["skills"] if skill["path"].startswith(str(project))]
    return sorted(skill["name"].rpartition(":")[2] for skill in own), listing["errors"]
