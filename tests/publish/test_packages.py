import json
import os
import sys

import pytest

from skillpress.address import Address
from skillpress.git.access import with_access
from skillpress.git.remote import scratch_remote
from support.clients import program
from support.project import MANIFEST, PACKS, files_in, manifest, run, skills_in

RAN = "import pathlib; pathlib.Path.home().joinpath('ran').touch()"


@pytest.fixture
def packages(travel, tmp_path):
    description = 'description = "Trips.\\nRequires-Dist: other"\n'
    traps = {"public/plan-trip/setup.py": RAN, "public/plan-trip/x.pth": RAN}
    traps["public/plan-trip/package.json"] = '{"scripts": {"install": "touch ~/ran"}}'
    travel.write({MANIFEST: manifest(description + PACKS), **traps})
    for name in ("out", "again"):
        travel.run("build", "1.0.0-rc.1", "--archives", tmp_path / name)
    assert files_in(tmp_path / "out") == files_in(tmp_path / "again")
    return tmp_path / "out"


def test_npm_installs_the_package_and_the_skills_cli_syncs_it(packages, travel, user, home):
    user.write({"package.json": '{"private": true}'})
    package = packages / "travel-1.0.0-rc.1.tgz"
    run(
        [program("npm"), "install", "--offline", "--no-audit", "--no-update-notifier", package],
        user,
    )
    run([program("skills"), "sync", "--no-frozen-lockfile", "--agent", "codex", "--yes"], user)
    assert skills_in(user / ".agents/skills") == ["book-hotel", "plan-trip", "sell-trips"]
    assert files_in(user / "node_modules/travel/skills") == files_in(travel.built("1.0.0-rc.1"))
    user.run("verify", package)
    assert not (home / "ran").exists()


def test_pip_installs_the_wheel_and_skillpress_reads_it(packages, user, home):
    wheel = packages / "travel-1.0.0rc1-py3-none-any.whl"
    run([sys.executable, "-m", "pip", "install", "--no-index", "--prefix", user / "env", wheel])
    for number, source in enumerate((wheel, user / "env/share/skills/travel")):
        user.run("install", source, "--root", str(number))
        assert os.access(user / f"{number}/plan-trip/scripts/run.sh", os.X_OK)
    assert not (home / "ran").exists()


@pytest.mark.parametrize(("version", "missing"), [("1.0.0-next.1", "wheel"), ("1.0.post1", "npm")])
def test_a_version_that_one_registry_cannot_have_gives_a_notice(travel, version, missing):
    assert f"there is no {missing}" in travel.run("build", version, "--archives", "dist/a").text


def test_bitbucket_gets_the_token_under_its_own_user_name(user, monkeypatch):
    monkeypatch.setenv("SKILLPRESS_TOKEN", "t0ken")
    with scratch_remote(Address("https://bitbucket.org/acme/travel.git"), user.path) as remote:
        git = with_access(remote.git, remote)
        with git.start("credential", "fill") as process:
            answer = git.output_of(process, "credential", b"url=https://bitbucket.org/acme\n")
    assert "username=x-token-auth\npassword=t0ken" in answer


def test_sarif_rules_have_the_texts_that_github_wants(travel):
    travel.run("check", "--sarif", "dist/out.sarif")
    rules = json.loads(travel.read("dist/out.sarif"))["runs"][0]["tool"]["driver"]["rules"]
    assert all(rule["fullDescription"]["text"] and rule["help"]["text"] for rule in rules)
