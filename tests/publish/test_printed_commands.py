"""The README's commands lead to updates, and work in the shells that people have."""

import json
import os
import re

import pytest

from support.clients import code_blocks, program
from support.project import MANIFEST, PACKS, Executable, Folder, git, manifest, run, skills_in
from support.servers import host_repository

RATES = "plan-trip/resources/rates.md"


@pytest.fixture
def publish(travel, server):
    """Releases a version on loopback, and gives its README."""
    url = host_repository(server)

    def release(version):
        travel.release(version, {f"public/{RATES}": version}, "--repo", url)
        return git(server.folder / "travel.git", "show", f"v{version}:README.md")

    return release


def blocks_with(readme, words):
    return [block for block in code_blocks(readme) if words in block]


def in_zsh(command, folder, **options):
    return run([program("zsh"), "-o", "extendedglob", "-ec", command], folder, **options)


def run_inline(readme, start, folder, ending=""):
    in_zsh(re.search(f"`({start}[^`]*)`", readme)[1] + ending, folder)


@pytest.mark.parametrize(
    ("words", "update", "remove", "ending"),
    [
        ("npx skills add", "npx skills update", None, " --yes"),
        ("skillpress install", "skillpress upgrade", "skillpress uninstall", ""),
    ],
)
def test_an_installer_updates(publish, user, tmp_path, words, update, remove, ending):
    program("skills")
    readme = publish("1.0.0")
    latest, exact = blocks_with(readme, words)
    in_zsh(latest + ending, user)
    publish("1.1.0")
    publish("2.0.0-rc.1")
    run_inline(readme, update, user, ending)
    assert user.read(f".claude/skills/{RATES}") == "1.1.0"
    pinned = Folder(tmp_path / "pinned")
    in_zsh(exact + ending, pinned)
    assert pinned.read(f".claude/skills/{RATES}") == "1.0.0"
    if remove:
        run_inline(readme, remove, user)
        assert skills_in(user / ".claude/skills") == []


@pytest.mark.parametrize("language", ["sh", "powershell"])
def test_the_same_script_command_updates_and_removes(publish, user, language):
    latest = next(b for b in code_blocks(publish("1.0.0"), language) if "/install." in b)
    shell = ["sh", "-c"] if language == "sh" else [program("pwsh"), "-Command"]
    run([*shell, latest], user)
    publish("1.1.0")
    run([*shell, latest], user)
    assert user.read(f".claude/skills/{RATES}") == "1.1.0"
    run([*shell, f"{latest} --uninstall"], user)
    assert skills_in(user / ".claude/skills") == []


def test_claude_code_leaves_an_exact_version_and_then_updates(publish, user):
    def installed():
        listed = json.loads(run([program("claude"), "plugin", "list", "--json"], user).out)
        return [plugin["version"] for plugin in listed if plugin["id"].endswith("@travel")]

    program("claude")
    readme = publish("1.0.0")
    latest, exact = blocks_with(readme, "claude plugin")
    publish("1.1.0")
    in_zsh(exact, user)
    assert installed() == ["1.0.0"]
    run_inline(readme, "claude plugin marketplace remove", user)
    assert installed() == []
    in_zsh(latest, user)
    assert installed() == ["1.1.0"]
    publish("1.2.0")
    run_inline(readme, "claude plugin marketplace update", user)
    run_inline(readme, "claude plugin update", user)
    assert installed() == ["1.2.0"]


def test_release_offers_the_latest_first_unless_it_is_a_prerelease(travel):
    assert "Follow the latest" not in travel.run("release", "1.0.0-rc.1").out
    latest, _, exact = travel.run("release", "1.0.0").out.partition("This exact version")
    assert "skillpress install" in latest and "#v1.0.0" not in latest and "#v1.0.0" in exact


def test_a_checkouts_commands_install_for_the_user(travel, home):
    program("skills")
    release = travel.built()
    readme = release.read("README.md")
    run([program("pwsh"), "-Command", *code_blocks(readme, "powershell")], release)
    assert skills_in(home / ".claude/skills") == ["book-hotel", "plan-trip"]
    in_zsh(blocks_with(readme, "npx skills add")[0] + " --yes", release)
    assert "sell-trips" in skills_in(home / ".claude/skills")


@pytest.fixture
def on_github(travel):
    settings = '[publish]\nurl = "https://github.com/acme/travel"\n'
    return travel.write({MANIFEST: manifest(PACKS + settings)}).built()


def stand_ins(folder, **scripts):
    Folder(folder).write({name: Executable(f"#!/bin/sh\n{s}\n") for name, s in scripts.items()})
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def test_a_failed_download_fails_and_cmd_exe_gets_no_single_quotes(on_github, user, tmp_path):
    readme = on_github.read("README.md")
    latest, exact = blocks_with(readme, "curl")
    assert "/HEAD/install.sh" in latest and "/refs/tags/v1.0.0/install.sh" in exact
    run(["sh", "-c", latest], user, code=22, env=stand_ins(tmp_path / "bin", curl="exit 22"))
    assert "'" not in "".join(code_blocks(readme))


def test_the_script_downloads_with_curl_when_git_is_a_stub(on_github, user, tmp_path):
    archive = f"tar -czf \"$4\" -C '{on_github.path.parent}' '{on_github.path.name}'"
    variables = stand_ins(tmp_path / "bin", git="exit 1", curl=archive)
    run(["sh", "-s", "--", "--root", "r"], user, env=variables, input=on_github.read("install.sh"))
    assert skills_in(user / "r") == ["book-hotel", "plan-trip"]


def test_forty_packs_add_a_line_each(travel, publish):
    packs = "".join(f'[packs.p{n}]\nskills = ["book-hotel"]\n' for n in range(40))
    travel.write({MANIFEST: manifest(PACKS + packs)})
    readme = publish("1.0.0")
    assert "`p39@travel`" in readme and len(readme.splitlines()) < 170


def test_the_readme_says_where_to_get_skillpress(travel, tmp_path):
    metadata = "Name: skillpress\nVersion: 1\nProject-URL: Source, https://example.org/s.git\n"
    packages = Folder(tmp_path / "packages").write({"skillpress-1.dist-info/METADATA": metadata})
    travel.run("release", "1.0.0", env={"PYTHONPATH": packages})
    readme = git(travel.target, "show", "main:README.md")
    assert "`uv tool install --python 3.15 git+https://example.org/s.git`" in readme


def test_notices_and_every_licence_ship(travel):
    names = [
        "LICENSE",
        "LICENSE.md",
        "LICENSE-MIT",
        "NOTICE",
        "THIRD_PARTY_NOTICES.md",
        "LICENSES/MIT.txt",
    ]
    release = travel.write({name: name for name in [*names, "license_check.py"]}).built()
    assert [release.read(name) for name in names] == names
    assert not (release / "license_check.py").exists()
    release.run("verify", ".")
