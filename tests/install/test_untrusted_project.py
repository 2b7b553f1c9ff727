"""What a cloned project can bring along: journals, links and files that never end."""

import json
import os

import pytest

from support.project import Folder, Symlink, files_in, git, skill, skills_in

CODEX = ("--agent", "codex")
STATE = ".agents/skills/.skillpress"


@pytest.fixture
def built(travel):
    return travel.built()


@pytest.fixture
def outside(tmp_path):
    return Folder(tmp_path / "outside")


def journal(swaps):
    return json.dumps({"format": 1, "backup": "b", "swaps": swaps})


def policy(source, rest=""):
    head = 'format = 1\nagents = ["codex"]\n'
    return {"skillpress.toml": f'{head}[collections.travel]\nsource = "{source}"\n{rest}\n'}


def test_a_committed_journal_is_not_obeyed(user):
    removal = {"mine": {"arrives": False, "released": {}, "keep_added": False}}
    work = {"journal.json": journal(removal), "record.json": "{}", "old/keep": ""}
    user.commit({f"{STATE}/work/{name}": text for name, text in work.items()})
    before = files_in(user.write({".agents/skills/mine/SKILL.md": skill("mine")}))
    for command in ("status", "doctor"):
        assert "came with the repository" in user.run(command, code=1).err
    assert files_in(user) == before


@pytest.mark.parametrize(
    "link", [".skillpress/backups", ".skillpress/backups/b", ".skillpress/backups/b/a/deep", "a"]
)
def test_a_recovery_moves_nothing_through_a_link(user, outside, link):
    swaps = {"a": {"arrives": True, "released": {}, "keep_added": link == "a"}}
    user.write({f"{STATE}/work/journal.json": journal(swaps), f"{STATE}/work/old/a/deep/x": "x"})
    user.write({f".agents/skills/{link}": Symlink(str(outside))})
    user.run("status", code=0 if link == "a" else 1)
    assert os.listdir(outside) == [] and b"x" in files_in(user).values()


@pytest.mark.parametrize("name", ["record.json", ".gitignore", "work", "work/record.json"])
def test_a_link_among_our_own_files_is_refused(built, user, outside, name):
    user.write({f"{STATE}/{name}": Symlink(str(outside / "file"))})
    assert f"{name} is a symlink" in user.run("install", built, *CODEX, code=1).err
    assert os.listdir(outside) == []


@pytest.mark.parametrize("kind", ["pipe", "huge"])
@pytest.mark.parametrize(
    "name", ["skillpress.toml", "signers", f"{STATE}/record.json", "skills-lock.json"]
)
def test_an_endless_file_is_not_read(built, user, name, kind):
    user.write({**policy(built, 'allowed-signers = "signers"'), name: ""})
    if kind == "pipe":
        (user / name).unlink()
        os.mkfifo(user / name)
    else:
        os.truncate(user / name, 1 << 33)
    if name == "skills-lock.json":
        user.run("doctor", *CODEX)
    else:
        assert name in user.run("sync", code=1).err


@pytest.mark.parametrize("name", ["link", "../outside/private", ".git/config"])
def test_a_policy_takes_signers_only_from_the_project(built, user, outside, name):
    outside.write({"private": "Private."})
    user.commit(
        {**policy(built, f'allowed-signers = "{name}"'), "link": Symlink("../outside/private")}
    )
    assert "leads out of the project" in user.run("sync", code=1).err


@pytest.mark.parametrize("target", ["../../outside", "../../outside/new", "../.git/hooks"])
def test_a_root_that_links_out_is_written_only_when_named(built, user, root, target):
    user.commit({**policy(built), ".agents/skills": Symlink(target)})
    for command in (["sync"], ["install", built, *CODEX]):
        assert "--root" in user.run(*command, code=1).err
    assert skills_in(root) == []
    user.run("install", built, "--root", ".agents/skills")
    (root / ".skillpress/work").mkdir()
    for command in (["upgrade"], ["uninstall", "travel"], ["uninstall", "travel", *CODEX]):
        assert "links out of the project" in user.run(*command, code=1).err
    assert "travel" in user.run("status").out
    user.run("doctor")
    assert (root / ".skillpress/work").exists()
    user.run("uninstall", "travel", "--root", root)
    assert skills_in(root) == []


def test_a_users_root_may_link_anywhere(built, user, home, outside):
    home.write({".claude/skills": Symlink(str(outside / "new"))})
    user.run("install", built, "--agent", "claude-code", "--global")
    assert skills_in(outside / "new") == ["book-hotel", "plan-trip"]


@pytest.mark.parametrize("agents", ["claude-code,codex", "codex,claude-code"])
@pytest.mark.parametrize("link", [(".claude/skills", "../.agents/skills"), (".claude", ".agents")])
def test_a_dangling_link_within_the_project_works(built, user, root, agents, link):
    user.write({link[0]: Symlink(link[1])}).run("install", built, "--agent", agents)
    assert skills_in(root) == ["book-hotel", "plan-trip"]


def test_loops_and_impossible_paths_get_a_clear_error(built, user, root):
    user.run("install", built, *CODEX)
    user.write({".claude/skills": Symlink("skills"), ".agents/skills/loop": Symlink("loop")})
    assert "loop" in user.run("install", built, "--agent", "claude-code", code=1).err
    assert "broken" in user.run("doctor", code=1).out
    assert "home folder" in user.run("status", "--root", "~nobody-here/x", code=1).err
    env = {"CLAUDE_CONFIG_DIR": "~nobody-here"}
    assert "home folder" in user.run("status", "--global", env=env, code=1).err
    user.write(policy(built, 'allowed-signers = "a\\u0000"'))
    assert "unprintable" in user.run("sync", code=1).err


@pytest.mark.parametrize("has_record", [True, False])
def test_a_script_that_autocrlf_broke_is_repaired(built, user, tmp_path, has_record):
    user.run("install", built, *CODEX)
    user.commit({} if has_record else {f"{STATE}/record.json": None})
    git(None, "clone", "-q", "-c", "core.autocrlf=true", user, tmp_path / "mate")
    mate = Folder(tmp_path / "mate")
    for source in ([], [built]):
        report = mate.run("doctor", *source, code=1).out
        assert "CRLF" in report and "scripts/run.sh" in report and "--force" not in report
    (change,) = mate.run("install", built, *CODEX, "--json").json["roots"]
    assert (change["repaired"], change["backup"], change["notices"]) == (["plan-trip"], None, [])
    assert mate.read(".agents/skills/plan-trip/scripts/run.sh") == "#!/bin/sh\necho ran\n"
    mate.run("doctor")


def test_a_script_that_its_source_has_with_crlf_is_whole(project, user):
    project.write({"a/SKILL.md": skill("a"), "a/run.ps1": "#!/usr/bin/env pwsh\r\n"})
    user.run("install", project, *CODEX)
    user.run("doctor")
    assert not user.run("install", project, *CODEX, "--json").json["roots"][0]["changed"]
