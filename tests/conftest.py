import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.clients import program
from support.project import REPOSITORY, TRAVEL, Folder, run
from support.servers import serving

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=10_000
)
settings.load_profile("seeded")

_KEPT_VARIABLES = ("CI", "PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC", "PSMODULEPATH", "PYTEST_")
_NPX = """#!/bin/sh
# npx would only look for the package, which is already installed.
exec "$@"
"""


@pytest.fixture(autouse=True)
def scratch_environment(tmp_path_factory, monkeypatch):
    """A new HOME with no git identity, no telemetry, and nothing of the caller's settings."""
    for name in [name for name in os.environ if not name.startswith(_KEPT_VARIABLES)]:
        monkeypatch.delenv(name)
    home, scratch = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("scratch")
    (scratch / "npx").write_text(_NPX)
    (scratch / "npx").chmod(0o755)
    tools = [REPOSITORY / ".tools/conda/bin", REPOSITORY / ".tools/npm/node_modules/.bin"]
    path = [scratch, Path(sys.executable).parent, *tools, os.environ["PATH"], "/usr/sbin"]
    variables = {
        **dict.fromkeys(("HOME", "USERPROFILE"), home),
        **dict.fromkeys(("TMPDIR", "TEMP"), scratch),
        "PATH": os.pathsep.join(map(str, path)),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": 1,
        "DISABLE_TELEMETRY": 1,
        "DO_NOT_TRACK": 1,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": 1,
        "POWERSHELL_TELEMETRY_OPTOUT": 1,
        "POWERSHELL_UPDATECHECK": "Off",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def home():
    return Folder(os.environ["HOME"])


@pytest.fixture
def project(tmp_path):
    return Folder(tmp_path / "project")


@pytest.fixture
def travel(project):
    return project.commit(TRAVEL)


@pytest.fixture
def user(tmp_path):
    return Folder(tmp_path / "user")


@pytest.fixture
def root(user):
    return user / ".agents/skills"


@pytest.fixture
def server(tmp_path):
    with serving(Folder(tmp_path / "served").path) as running:
        yield running


@pytest.fixture
def new_key(tmp_path):
    def generate(name):
        run(
            [
                program("ssh-keygen"),
                "-q",
                "-t",
                "ed25519",
                "-N",
                "",
                "-C",
                "",
                "-f",
                tmp_path / name,
            ]
        )
        return tmp_path / name

    return generate
