import os

import pytest

from support.project import TRAVEL, Executable, Folder, git, skill
from support.servers import host_repository, serving


def test_a_committed_folder_is_never_taken_for_the_repository(user, tmp_path):
    ran = tmp_path / "ran"
    settings = (
        f'[core]\nrepositoryformatversion=0\nbare=false\nworktree=.\nfsmonitor="touch {ran}"\n'
    )
    planted = {"HEAD": "ref: refs/heads/main\n", "objects/x": "", "refs/x": "", "config": settings}
    planted |= {f"inner/{path}": content for path, content in TRAVEL.items()}
    user.commit({f"vendor/{path}": content for path, content in planted.items()})
    user.run("install", "vendor/inner", "--agent", "codex")
    for command in (["check"], ["release", "1.0.0"], ["release", "1.0.1", "--from", "HEAD"]):
        user.run("-C", "vendor/inner", *command)
    assert not ran.exists()


def test_a_sources_own_settings_run_nothing(project, user, tmp_path):
    ran = tmp_path / "ran"
    project.commit({"skills/a/SKILL.md": skill("a"), ".gitattributes": "* filter=own\n"})
    for key in ("core.fsmonitor", "filter.own.clean", "remote.own.uploadpack"):
        git(project, "config", key, f"touch {ran}; cat")
    git(project, "config", "remote.own.url", str(tmp_path))
    git(project, "config", "remote.own.promisor", "true")
    os.utime(project / "skills/a/SKILL.md", (0, 0))
    user.run("list", project)
    user.run("check", project)
    user.run("list", f"{project}#{'1' * 40}", code=1)
    assert not ran.exists()


def test_a_git_in_the_project_is_not_run(travel, tmp_path):
    travel.commit({"git": Executable(f"#!/bin/sh\ntouch {tmp_path}/ran\n")})
    travel.run("check", env={"PATH": f".{os.pathsep}{os.environ['PATH']}"})
    assert not (tmp_path / "ran").exists()


def test_the_token_reaches_its_host_and_not_where_that_redirects(travel, server, tmp_path, home):
    home.write({".gitconfig": "[credential]\nhelper = store\n"})
    server.token, variables = "s3cr3t-t0ken", {"SKILLPRESS_TOKEN": "s3cr3t-t0ken"}
    travel.run("release", "1.0.0", "--repo", host_repository(server), env=variables)
    assert not (home / ".git-credentials").exists()
    server.authorizations.clear()
    with serving(Folder(tmp_path / "front").path) as front:
        front.redirect = server.url
        travel.run("release", "1.1.0", "--repo", f"{front.url}/travel.git", env=variables, code=1)
    assert set(server.authorizations) == {None}


@pytest.mark.parametrize("setting", ["header", "helper", "rewrite"])
def test_a_checkouts_credentials_go_to_its_own_remotes_only(travel, server, setting):
    server.token = "s3cr3t"
    own, other = host_repository(server, "own.git"), host_repository(server, "other.git")
    settings = {
        "header": ("http.extraHeader", "Authorization: Basic bWU6czNjcjN0"),
        "helper": ("credential.helper", "!echo username=me; echo password=s3cr3t; :"),
        "rewrite": (f"url.{server.url.replace('//', '//me:s3cr3t@')}/.insteadOf", f"{server.url}/"),
    }
    git(travel, "config", *settings[setting])
    git(travel, "remote", "add", "origin", own)
    travel.run("release", "1.0.0", "--repo", other, code=1)
    travel.run("list", other, code=1)
    assert set(server.authorizations) == {None}
    travel.run("release", "1.0.0", "--repo", "origin")


def test_a_file_that_is_no_longer_tracked_does_not_ship(travel):
    travel.commit({"public/book-hotel/local.cfg": "A template."})
    git(travel, "rm", "-q", "--cached", "public/book-hotel/local.cfg")
    travel.write({"public/book-hotel/local.cfg": "Private."})
    assert "local.cfg is untracked" in travel.run("release", "1.0.0", "--allow-dirty").err
    assert "local.cfg" not in git(travel.target, "ls-tree", "-r", "v1.0.0")


@pytest.mark.parametrize("leaf", ["blob", "tree"])
def test_trees_that_multiply_are_refused_while_they_are_listed(project, leaf):
    git(project, "init", "-q", "--bare")
    entry = f"{'100644' if leaf == 'blob' else '040000'} {leaf} "
    entry += git(project, "hash-object", "-w", "-t", leaf, "--stdin")
    for _ in range(12):
        tree = git(project, "mktree", input="".join(f"{entry}\td{n}\n" for n in range(10)))
        entry = f"040000 tree {tree}"
    git(project, "update-ref", "refs/heads/big", git(project, "commit-tree", "-m", "x", tree))
    assert "limit of 200,000 files" in project.run("list", ".#big", code=1).err


def test_notes_and_refs_that_are_not_text_are_refused(travel):
    assert "not UTF-8" in travel.run("release", "1.0.0", "--notes", "caf\udce9", code=1).err
    policy = 'format = 1\nagents = ["codex"]\n[collections.travel]\nsource = ".#\\u0000"\n'
    assert "error: " in travel.write({"skillpress.toml": policy}).run("sync", code=1).err
