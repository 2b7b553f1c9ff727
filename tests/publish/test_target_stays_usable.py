import json
import os
import shutil

import pytest

from support.project import MANIFEST, PACKS, TRAVEL, Executable, Folder, git, manifest, refs, skill
from support.servers import host_repository

EDIT = {"public/book-hotel/SKILL.md": skill("book-hotel", "Book it twice.\n")}


def branch_version(repository):
    return json.loads(git(repository, "show", "main:release.json"))["version"]


@pytest.fixture(params=["path", "http"])
def target(request, server):
    url = host_repository(server)
    folder = Folder(server.folder / "travel.git")
    folder.address = url if request.param == "http" else str(folder)
    return folder


def test_other_tags_on_a_release_change_nothing(travel, user):
    travel.release("1.0.0")
    for tag in ("audited-2027", "v2027.1", "v9.0.0", "copy-1.0.0", "v1"):
        git(travel.target, "tag", tag, "v1.0.0^{}")
    travel.release("auto", EDIT)
    assert branch_version(travel.target) == "1.0.1"
    assert user.run("list", travel.target, "--json").json["versions"] == ["1.0.1", "1.0.0"]
    assert "1.0.1" in user.run("install", travel.target, "--root", "a").out
    assert "1.0.0" in user.run("install", f"{travel.target}#audited-2027", "--root", "b").out
    assert "was moved" in user.run("install", f"{travel.target}#v9.0.0", "--root", "c", code=1).err


def test_a_version_exists_once_whatever_the_prefix_and_the_branch(travel):
    travel.release("1.0.0")
    travel.release("2.0.0-rc.1")
    moved = manifest(PACKS + '[publish]\nbranch = "skills"\ntag-prefix = "skills-v"')
    travel.commit({MANIFEST: moved, **EDIT})
    for version in ("1.0.0", "2.0.0-rc.1"):
        assert "with other content" in travel.run("release", version, code=1).err
    assert travel.run("release", "auto", "--json").json["tag"] == "skills-v1.0.1"


@pytest.mark.parametrize("version", ["1.0.1", "auto"])
def test_a_rerun_adds_the_tag_that_a_dying_host_lost(travel, target, version):
    travel.release("1.0.0", {}, "--repo", target.address)
    travel.release("1.0.1", EDIT, "--repo", target.address)
    tip = refs(target)["refs/heads/main"]
    git(target, "tag", "-d", "v1.0.1")
    travel.commit({"public/book-hotel/more.md": "More."})
    arguments = ("release", version, "--repo", target.address)
    assert "its tag is missing" in travel.run(*arguments, "--take-over", code=1).err
    travel.run(*arguments, "--from", "HEAD~")
    assert git(target, "rev-parse", "v1.0.1^{}", "main").split() == [tip, tip]


@pytest.mark.parametrize("overtaken", [False, True])
def test_without_atomic_push_the_tag_goes_first_and_a_rerun_finishes(travel, target, overtaken):
    git(target, "config", "receive.advertiseAtomic", "false")
    git(target, "config", "receive.denyNonFastForwards", "true")
    travel.release("1.0.0", {}, "--repo", target.address)
    target.write({"hooks/update": Executable('#!/bin/sh\n[ "$1" != refs/heads/main ]\n')})
    arguments = ("release", "1.1.0", "--repo", target.address)
    refusal = travel.commit(EDIT).run(*arguments, code=1).err
    assert "has the tag v1.1.0, but did not take the branch" in refusal
    target.write({"hooks/update": None})
    if overtaken:
        travel.run("release", "1.0.1", "--repo", target.address)
        git(target, "update-ref", "refs/heads/main", "v1.0.1^{}")
    assert "Published" in travel.run(*arguments).out
    assert branch_version(target) == "1.1.0"
    assert "already published" in travel.run(*arguments).out
    travel.run("release", "1.2.0", "--repo", target.address)


@pytest.mark.parametrize("formats", [("sha256", "sha256"), ("sha256", "sha1"), ("sha1", "sha256")])
@pytest.mark.parametrize("way", ["path", "http"])
def test_sha256_repositories_work_as_source_and_target(project, user, server, formats, way):
    git(project, "init", "-q", "-b", "main", f"--object-format={formats[0]}")
    url = host_repository(server, "travel.git", f"--object-format={formats[1]}")
    address = url if way == "http" else server.folder / "travel.git"
    project.release("1.0.0", TRAVEL, "--repo", address)
    project.release("1.0.1", EDIT, "--repo", address)
    git(server.folder / "travel.git", "fsck", "--strict")
    assert "1.0.1" in user.run("install", address, "--root", "a").out
    user.run("install", f"{project}#{git(project, 'rev-parse', 'HEAD')}", "--root", "b")


def test_an_old_git_is_blamed_and_not_the_signature(travel, new_key):
    key = new_key("maintainer")
    git(travel, "config", "gpg.format", "ssh")
    git(travel, "config", "user.signingKey", key)
    source = travel.release("1.0.0", {}, "--sign")
    travel.write({"dist/signers": "me " + key.with_suffix(".pub").read_text()})
    old = f'#!/bin/sh\n[ "$1" != version ] || exec echo git version 2.31.1\nexec {shutil.which("git")} "$@"\n'
    Folder(os.environ["TMPDIR"]).write({"git": Executable(old)})
    for arguments in (
        ["release", "1.1.0", "--sign"],
        ["verify", source, "--allowed-signers", "dist/signers"],
    ):
        assert "git 2.31 is too old" in travel.run(*arguments, code=1).err
