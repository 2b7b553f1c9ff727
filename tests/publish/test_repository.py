import getpass
import json
import os
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.clients import code_blocks, program
from support.project import (
    MANIFEST,
    PACKS,
    TRAVEL,
    Executable,
    Folder,
    clone,
    files_in,
    git,
    manifest,
    refs,
    run,
    skill,
)
from support.servers import host_repository

HOTEL = "public/book-hotel/SKILL.md"
EDIT = {HOTEL: skill("book-hotel", "Book it twice.\n")}


def tree_of(repository, ref="v1.0.0"):
    return git(repository, "rev-parse", f"{ref}^{{tree}}")


def branch_version(repository):
    return json.loads(git(repository, "show", "main:release.json"))["version"]


def test_a_release_is_the_skills_byte_for_byte_with_the_generated_files(travel, tmp_path, snapshot):
    binary = {"public/plan-trip/it's é.bin": b"\0\r\n\xff", "legacy/old/SKILL.md": skill("old")}
    travel.commit(binary).write({"notes.txt": "Untracked, and no input."})
    before = files_in(travel, skip=["dist"])
    travel.run("release", "1.0.0")
    assert files_in(travel, skip=["dist"]) == before
    out = clone(travel.target, "v1.0.0", tmp_path / "out")
    released, source = files_in(out), files_in(travel / "public")
    stamp = b'metadata:\n  travel-version: "1.0.0"\n'
    assert {path: released[path].replace(stamp, b"") for path in source} == source
    assert sorted(released.keys() - source.keys()) == snapshot
    assert out.read("README.md") + out.read("release.json") + out.read("llms.txt") == snapshot
    run(["sha256sum", "--check", "--strict", "SHA256SUMS"], out)
    assert git(travel.target, "cat-file", "-t", "v1.0.0") == "tag"
    assert git(travel.target, "log", "--all", "--format=%s") == "Release travel 1.0.0"
    assert not any(str(tmp_path).encode() in data for data in released.values())
    git(travel.target, "fsck", "--strict")


def test_the_tree_is_the_same_whatever_the_checkout_and_its_settings(travel, tmp_path, home):
    travel.run("release", "1.0.0")
    outer = Folder(tmp_path / "outer").commit({"other.txt": ""})
    outer.commit({f"sub folder/{path}": content for path, content in TRAVEL.items()})
    home.write({"attributes": "* text eol=crlf filter=shout ident\n", "ignore": "*.md\n*.json\n"})
    settings = "[core]\nautocrlf=true\nexcludesFile=~/ignore\nattributesFile=~/attributes\nquotePath=true\n"
    settings += '[filter "shout"]\nsmudge=tr a-z A-Z\nclean=cat\n[tag]\ngpgSign=true\n[user]\nuseConfigOnly=true\n'
    home.write(
        {
            ".gitconfig": settings
            + "[init]\ndefaultBranch=trunk\n[push]\ngpgSign=true\nfollowTags=true\n"
        }
    )
    git(None, "clone", "-q", "--depth=1", outer.path.as_uri(), tmp_path / "shallow")
    shallow = Folder(tmp_path / "shallow/sub folder")
    git(shallow, "checkout", "-q", "--detach")
    shallow.run("release", "1.0.0", "--from", "HEAD")
    plain = Folder(tmp_path / "plain").write(TRAVEL)
    plain.run("release", "1.0.0", env={"LC_ALL": "C"})
    assert tree_of(shallow.target) == tree_of(plain.target) == tree_of(travel.target)
    checkout = clone(travel.target, "v1.0.0", tmp_path / "users-clone")
    checkout.run("verify", ".")


def test_a_release_from_inside_a_hook_leaves_the_hooks_repository_alone(travel):
    hook = Executable(f'#!/bin/sh\n"{sys.executable}" -m skillpress release 1.0.0\n')
    travel.write({".git/hooks/post-commit": hook})
    variables = {
        "GIT_DIR": travel / ".git",
        "GIT_WORK_TREE": travel,
        "GIT_INDEX_FILE": travel / ".git/index",
    }
    git(travel, "commit", "--allow-empty", "-m", "x", env=variables)
    assert list(refs(travel.target)) == ["refs/heads/main", "refs/tags/v1.0.0"]
    assert list(refs(travel)) == ["refs/heads/main"]
    assert git(travel, "status", "--porcelain") == ""


def test_uncommitted_input_is_refused_and_untracked_files_never_ship(travel):
    travel.write({**EDIT, "public/book-hotel/private.md": "Private."})
    refusal = travel.run("release", "1.0.0", code=1).err
    assert HOTEL in refusal and "private.md (untracked)" in refusal
    travel.run("release", "1.0.0", "--from", "HEAD")
    assert "private.md is untracked" in travel.run("release", "1.0.1", "--allow-dirty").err
    assert "twice" not in git(travel.target, "show", "v1.0.0:book-hotel/SKILL.md")
    assert "twice" in git(travel.target, "show", "v1.0.1:book-hotel/SKILL.md")
    assert "private" not in git(travel.target, "ls-tree", "-r", "v1.0.1")


def test_a_dry_run_creates_nothing(travel):
    assert "Would publish travel 1.0.0" in travel.run("release", "1.0.0", "--dry-run").out
    assert not (travel / "dist").exists()


def test_a_published_version_is_never_changed(travel):
    travel.release("1.2.0")
    travel.release("1.3.0-rc.1")
    before = refs(travel.target)
    assert "already published" in travel.commit({"LICENSE": "New."}).run("release", "v1.2.0").out
    for spelling in ("1.2", "1.2.0+build", "1.3.0rc1"):
        assert "another spelling" in travel.run("release", spelling, code=1).err
    for bad in ("latest", "01.2.3", "1.2.3-", "1..2", ""):
        assert "is not a version" in travel.run("release", bad, code=1).err
    refusal = travel.commit(EDIT).run("release", "1.2.0", code=1).err
    assert "with other content" in refusal and "book-hotel: changes SKILL.md" in refusal
    assert refs(travel.target) == before


def test_tags_stay_as_first_written_and_the_branch_is_the_highest_stable(travel, tmp_path):
    written = {}
    steps = [
        ("1.0.0", "1.0.0"),
        ("2.0.0-rc.1", "1.0.0"),
        ("2.0.0", "2.0.0"),
        ("1.0.1", "2.0.0"),
        ("2.1.0a1", "2.0.0"),
        ("2.0.1", "2.0.1"),
    ]
    for version, highest in steps:
        travel.release(version, {HOTEL: skill("book-hotel", version)})
        travel.run("release", version)
        assert branch_version(travel.target) == highest
        written.setdefault(f"refs/tags/v{version}", refs(travel.target)[f"refs/tags/v{version}"])
    assert (
        "## 1.0.0" in (backport := git(travel.target, "show", "v1.0.1:CHANGELOG.md"))
        and "2.0.0" not in backport
    )

    def publish(version):
        while "lost a race" in (result := travel.run("release", version, code=None)).err:
            pass
        assert result.code == 0, result.text

    with ThreadPoolExecutor() as pool:
        list(pool.map(publish, ["2.2.0", "2.3.0", "2.3.0", "2.1.0"]))
    assert branch_version(travel.target) == "2.3.0"
    assert written.items() <= refs(travel.target).items()
    assert len(refs(travel.target)) == len(steps) + 4


def test_a_release_that_loses_a_race_publishes_nothing(travel):
    travel.release("1.0.0")
    rival = f'rm hooks/pre-receive; unset GIT_QUARANTINE_PATH; "{sys.executable}" -m skillpress -C "{travel}" release 1.2.0 >&2'
    Folder(travel.target).write({"hooks/pre-receive": Executable(f"#!/bin/sh\n{rival}\n")})
    assert "lost a race" in travel.run("release", "1.1.0", code=1).err
    assert "refs/tags/v1.1.0" not in refs(travel.target)
    travel.run("release", "1.1.0")
    assert branch_version(travel.target) == "1.2.0"


def test_branch_and_tag_move_together_or_not_at_all(travel):
    travel.release("1.0.0")
    hook = Executable('#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo protected; exit 1; }\n')
    Folder(travel.target).write({"hooks/update": hook})
    before = refs(travel.target)
    refusal = travel.run("release", "1.1.0", code=1).err
    assert "rejected the release" in refusal and "protected" in refusal
    assert refs(travel.target) == before


def test_a_foreign_or_edited_branch_needs_take_over_which_keeps_its_history(travel, tmp_path):
    theirs = Folder(tmp_path / "theirs").commit({"essay.md": "Mine."})
    git(None, "clone", "-q", "--bare", theirs, travel.target)
    for version in ("1.0.0", "1.0.0-rc.1"):
        assert "essay.md" in travel.run("release", version, code=1).err
    travel.run("release", "1.0.0", "--take-over")
    assert git(travel.target, "show", "main~1:essay.md") == "Mine."
    edited = clone(travel.target, "main", tmp_path / "edited").commit({"README.md": "Edited."})
    git(edited, "push", "-q")
    refusal = travel.run("release", "1.1.0", code=1).err
    assert "edited since v1.0.0" in refusal and "README.md" in refusal and "SKILL.md" not in refusal


def test_a_branch_with_the_source_or_another_collection_is_always_refused(travel):
    assert (
        "collection's source"
        in travel.run("release", "1.0.0", "--repo", ".", "--take-over", code=1).err
    )
    travel.release("1.0.0")
    travel.commit({MANIFEST: manifest(PACKS, name="other")})
    refusal = travel.run("release", "2.0.0", "--repo", travel.target, "--take-over", code=1).err
    assert 'another collection, "travel"' in refusal


def test_a_branch_of_the_source_repository_keeps_clear_of_its_tags(travel, user, server):
    url = host_repository(server)
    git(travel, "remote", "add", "origin", url)
    git(travel, "tag", "v1.0.0")
    git(travel, "tag", "v9.0.0")
    git(travel, "push", "-q", "--tags", "origin", "main")
    publish = '[publish]\nrepository = "origin"\nbranch = "skills"\n'
    refusal = travel.commit({MANIFEST: manifest(PACKS + publish)}).run("release", "1.0.0", code=1)
    assert "tag-prefix" in refusal.err
    travel.release("1.0.0", {MANIFEST: manifest(PACKS + publish + 'tag-prefix = "skills-v"')})
    readme = git(server.folder / "travel.git", "show", "skills:README.md")
    assert f'add "{url}#skills" --agent' in readme and f"add {url} " not in readme
    run(["sh", "-c", next(b for b in code_blocks(readme) if "skillpress install" in b)], user)
    assert "travel-version" in user.read(".claude/skills/plan-trip/SKILL.md")
    assert user.run("list", url, "--json").json["versions"] == ["1.0.0"]


def test_a_token_in_the_url_appears_nowhere(travel, user, server):
    server.token = "s3cr3t-t0ken"
    url = host_repository(server)
    good, bad = (url.replace("//", f"//me:{token}@") for token in (server.token, "s3cr3t-wrong"))
    travel.commit({MANIFEST: manifest(f'{PACKS}[publish]\nrepository = "{good}"')})
    results = [
        travel.run("release", "1.0.0", "--repo", bad, code=1),
        travel.run("release", "1.0.0", "--repo", url.replace("//", "//s3cr3t-only@"), code=1),
        travel.run(
            "release", "1.0.0", "--repo", good.replace("travel.git", "none.git"), "--json", code=1
        ),
        travel.run("release", "1.0.0", good, code=2),
        travel.run("release", good, code=1),
        travel.run("release", "1.0.0"),
        travel.run("release", "1.0.1", "--json"),
        travel.run("site", "--out", user / "site"),
        user.run("install", f"{good}#v1.0.0", "--agent", "codex", "--json"),
        user.run("install", f"{good}#v7.0.0", "--agent", "codex", code=1),
        user.run("doctor", good, "--agent", "claude-code", code=1),
    ]
    assert f'npx skills add "{url}#v1.0.0" --agent claude-code --skill' in results[5].out
    published = git(server.folder / "travel.git", "log", "-p", "--all")
    everything = "".join(result.text for result in results) + published + str(files_in(user))
    assert "s3cr3t" not in everything


def test_a_one_line_change_sends_little(travel, server):
    words = random.Random(0)
    bulk = {
        f"public/book-{n}/SKILL.md": skill(f"book-{n}", words.randbytes(10_000).hex("\n", 40))
        for n in range(20)
    }
    url = host_repository(server)
    travel.release(
        "1.0.0", {**bulk, "public/book-0/big.bin": words.randbytes(500_000)}, "--repo", url
    )
    first, server.received = server.received, 0
    travel.release("1.0.1", EDIT, "--repo", url)
    assert first > 700_000 and server.received < 15_000


@pytest.mark.parametrize(
    ("mode", "message"), [("stall", "timed out"), ("gone", "cannot read the repository")]
)
def test_an_unreachable_or_stalled_remote_is_a_clear_error(travel, server, mode, message):
    server.mode = mode
    arguments = ("release", "1.0.0", "--repo", f"{server.url}/none.git")
    assert message in travel.run(*arguments, code=1, env={"SKILLPRESS_TIMEOUT": 1}).err


def test_ssh_with_a_deploy_key_from_the_environment(travel, tmp_path, new_key):
    host_key, key, wrong_key = new_key("host"), new_key("deploy"), new_key("wrong")
    git(None, "init", "-q", "--bare", "-b", "main", tmp_path / "ssh.git")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    daemon = f"{program('sshd')} -i -f /dev/null -h {host_key} -o AuthorizedKeysFile={key}.pub -o StrictModes=no"
    # ssh reads its settings from the real home, so a wrapper leads it to a daemon of our own.
    wrapper = (
        f'#!/bin/sh\nexec {shutil.which("ssh")} -F /dev/null -o "ProxyCommand={daemon}" "$@"\n'
    )
    Folder(os.environ["TMPDIR"]).write({"ssh": Executable(wrapper)})
    hosts = "127.0.0.1 " + (tmp_path / "host.pub").read_text()
    arguments = (
        "release",
        "1.0.0",
        "--repo",
        f"ssh://{getpass.getuser()}@127.0.0.1{tmp_path}/ssh.git",
    )
    for file, code in ((wrong_key, 1), (key, 0)):
        variables = {"SKILLPRESS_SSH_KEY": file.read_text(), "SKILLPRESS_KNOWN_HOSTS": hosts}
        assert "PRIVATE KEY" not in travel.run(*arguments, env=variables, code=code).text
    assert branch_version(tmp_path / "ssh.git") == "1.0.0"
