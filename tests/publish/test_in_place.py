import json
import shutil

import pytest

import skillpress
from support.clients import program, skills_add
from support.faults import each_fault
from support.project import (
    MANIFEST,
    Executable,
    Folder,
    files_in,
    git,
    manifest,
    refs,
    run,
    skill,
    skills_in,
)
from support.servers import host_repository

SETTINGS = """skills = ["skills"]
version-from = "package.json"
changelog = "CHANGELOG.md"
[skills.plan]
requires = ["book"]
[publish]
in-place = true
"""
PLUGIN = ".claude-plugin/plugin.json"


def method(name, word=None):
    steps = "".join(f"Step {n} of {word or name} is {word or name} {n * 7}.\n" for n in range(30))
    return {f"skills/{name}/SKILL.md": skill(name, steps)}


SOURCE = {
    MANIFEST: manifest(SETTINGS),
    "package.json": '{ "version":  "1.0.0" }\n',
    PLUGIN: '{"name": "travel", "version": "1.0.0"}',
    ".claude-plugin/marketplace.json": json.dumps(
        {"name": "acme", "owner": {"name": "Acme"}, "plugins": [{"name": "travel", "source": "./"}]}
    ),
    "CHANGELOG.md": "# Changes\n\n## 1.0.0\n\nThe first.\n",
    **method("plan"),
    **method("book"),
}
EDIT = {"skills/book/more.md": "More."}


@pytest.fixture
def upstream(server):
    repository = Folder(server.folder / "travel.git")
    repository.url = host_repository(server)
    return repository


@pytest.fixture
def source(project, upstream):
    project.commit(SOURCE)
    git(project, "remote", "add", "origin", upstream.url)
    git(project, "tag", "v1.0.0")
    git(project, "push", "-q", "--tags", "--set-upstream", "origin", "main")
    return project


def state(source, upstream):
    return files_in(source), git(source, "status", "--porcelain"), refs(source), refs(upstream)


def test_a_release_writes_the_version_and_pushes_only_its_branch_and_tag(source, upstream, user):
    git(source, "tag", "private")
    git(source, "branch", "draft")
    git(source, "config", "push.followTags", "true")
    before = state(source.commit(EDIT), upstream)
    assert "A private commit message" in source.run("release", "auto", "--dry-run").out
    assert state(source, upstream) == before
    source.run("release", "auto")
    changed = git(source, "show", "--name-only", "--format=").split()
    assert changed == [PLUGIN, "CHANGELOG.md", "package.json"]
    assert source.read("package.json") == '{ "version":  "1.0.1" }\n'
    assert sorted(refs(upstream)) == ["refs/heads/main", "refs/tags/v1.0.0", "refs/tags/v1.0.1"]
    assert git(upstream, "rev-parse", "main") == git(source, "rev-parse", "v1.0.1^{}")
    assert "Nothing changed" in source.run("release", "auto").out
    assert "already published" in source.run("release", "1.0.1").out
    skills_add(f"npx skills add {upstream.url}#v1.0.1 --skill '*'", user)
    assert files_in(user / ".agents/skills") == files_in(source / "skills")


def test_claude_code_updates_to_a_release(source, home):
    claude = program("claude")
    run([claude, "plugin", "marketplace", "add", source], home)
    run([claude, "plugin", "install", "travel@acme"], home)
    source.commit(EDIT).run("release", "minor")
    assert "1.1.0" in run([claude, "plugin", "update", "travel@acme"], home).out


def test_every_users_command_takes_the_repository(source, upstream, user, new_key):
    key = new_key("maintainer")
    git(source, "config", "gpg.format", "ssh")
    git(source, "config", "user.signingKey", key)
    source.commit(EDIT).run("release", "auto", "--sign")
    user.write({"signers": "me " + key.with_suffix(".pub").read_text()})
    assert user.run("list", upstream.url, "--json").json["versions"] == ["1.0.1", "1.0.0"]
    assert "signed by me" in user.run("verify", upstream.url, "--allowed-signers", "signers").out
    user.run("install", f"{upstream.url}#1.0.0", "--root", "r", "--skill", "plan")
    user.run("upgrade", "--root", "r")
    assert 'travel-version: "1.0.1"' in user.read("r/book/SKILL.md")
    diff = user.run("diff", f"{upstream.url}#v1.0.0", upstream.url, "--json").json
    assert (diff["bump"], diff["changed"]) == ("patch", ["book"])


def test_tags_from_before_the_manifest_are_releases(project, user):
    project.commit({path: text for path, text in SOURCE.items() if path != MANIFEST})
    git(project, "tag", "v1.0.0")
    project.commit({MANIFEST: SOURCE[MANIFEST], **EDIT})
    assert "no remote" in project.run("release", "auto").err
    assert user.run("list", f"{project}#v1.0.0", "--json").json["versions"] == ["1.0.1", "1.0.0"]


def test_ten_releases_need_no_hand_edit_and_an_upgrade_equals_a_fresh_install(source, user):
    def rename(old, new, word):
        return {f"skills/{old}/SKILL.md": None, **method(new, word)}

    upgraded, fresh = (skillpress.Roots(folders=[user / name]) for name in ("old", "new"))
    skillpress.install_skills(f"{source}#v1.0.0", upgraded, skills=["plan"])
    steps = [
        method("sell"),
        rename("book", "reserve", "book"),
        {"skills/sell/notes.md": "Notes."},
        rename("plan", "sketch", "plan"),
        method("tour"),
        {"skills/sell/SKILL.md": None, "skills/sell/notes.md": None},
        rename("reserve", "hold", "book"),
        method("sell", "again"),
        {"skills/tour/SKILL.md": None},
        {"skills/hold/more.md": "More."},
    ]
    for files in steps:
        result = skillpress.publish_release("auto", project=source.commit(files).path)
        assert result.outcome == "published"
    skillpress.upgrade_skills(roots=upgraded)
    skillpress.install_skills(f"{source}#{result.tag}", fresh, skills=["sketch"])
    assert skills_in(user / "old") == ["hold", "sketch"]
    assert files_in(user / "old", [".skillpress"]) == files_in(user / "new", [".skillpress"])


def test_a_protected_branch_takes_the_version_through_a_pull_request(source, upstream, tmp_path):
    source.commit(EDIT).run("stamp", "auto")
    git(source.commit(), "push", "-q")
    upstream.write({"hooks/update": Executable('#!/bin/sh\n[ "$1" != refs/heads/main ]\n')})
    git(None, "clone", "-q", "--depth=1", upstream.url, tmp_path / "ci")
    result = Folder(tmp_path / "ci").run("release", "auto", "--json").json
    assert (result["version"], result["edited"], result["branch"]) == ("1.0.1", [], None)
    assert result["notes"].count("`book`") == 1
    assert git(upstream, "rev-parse", "v1.0.1^{}") == git(source, "rev-parse", "HEAD")


def test_both_modes_together_and_repo_alone(source, tmp_path):
    target = tmp_path / "target.git"
    source.commit({MANIFEST: manifest(f'{SETTINGS}repository = "{target}"'), **EDIT})
    assert source.run("release", "auto", "--json").json["target"]["outcome"] == "published"
    assert "A private commit message" in git(source, "cat-file", "tag", "v1.0.1")
    assert "private commit" not in git(target, "show", "v1.0.1")
    shutil.rmtree(target)
    assert source.run("release", "auto", "--json").json["target"]["outcome"] == "published"
    before = refs(source)
    source.run("release", "--repo", tmp_path / "other.git")
    assert refs(source) == before


def test_a_separate_target_gives_a_remedy_for_an_unchanged_version_file(project):
    project.release("auto", {**SOURCE, MANIFEST: manifest(SETTINGS.replace("true", "false"))})
    assert "`skillpress stamp 1.0.1`" in project.commit(EDIT).run("release", "auto", code=1).err
    project.run("stamp", "1.0.1")
    assert project.commit().run("release", "auto", "--json").json["version"] == "1.0.1"


def fall_behind(source, upstream):
    git(source.commit(), "push", "-q")
    git(source, "reset", "-q", "--hard", "HEAD~")


REFUSE = Executable("#!/bin/sh\necho Not today >&2\nexit 1\n")
BAD_INPUT = {
    "Commit or stash": lambda source, _: source.write({"package.json": '{"version": "1.0.0"}'}),
    "detached": lambda source, _: git(source, "checkout", "-q", "--detach"),
    "git pull": fall_behind,
    "--set-upstream": lambda source, _: git(source, "switch", "-qc", "topic"),
    "rejected the release": lambda _, upstream: upstream.write({"hooks/pre-receive": REFUSE}),
    "Not today": lambda source, _: source.write({".git/hooks/pre-commit": REFUSE}),
    "exists with other content": lambda source, _: git(source, "tag", "v1.1.0", "HEAD~"),
    "package.json": lambda source, _: source.commit({"package.json": "{"}),
    "2.0.0": lambda source, _: source.commit({PLUGIN: '{"name": "travel", "version": "2.0.0"}'}),
}


@pytest.mark.parametrize("message", BAD_INPUT)
def test_bad_input_leaves_both_repositories_as_they_were(source, upstream, message):
    BAD_INPUT[message](source.commit(EDIT), upstream)
    before = state(source, upstream)
    assert message in source.run("release", "1.1.0", code=1).err
    assert state(source, upstream) == before


@pytest.mark.parametrize("fault", ["kill", "interrupt", "full"])
def test_a_rerun_finishes_a_release_after_a_fault_at_any_step(tmp_path, fault):
    template, work = tmp_path / "template", tmp_path / "work"
    first = Folder(template / "source").commit(SOURCE)
    git(None, "init", "-q", "--bare", "-b", "main", template / "up.git")
    git(first, "remote", "add", "origin", "../up.git")
    git(first, "tag", "v1.0.0")
    git(first, "push", "-q", "--tags", "--set-upstream", "origin", "main")
    before = state(first.commit(EDIT), template / "up.git")

    def reset():
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(template, work)

    for _ in each_fault(fault, work / "source", ["release", "minor"], reset):
        if "refs/tags/v1.1.0" not in refs(work / "up.git"):
            assert fault == "kill" or state(work / "source", work / "up.git") == before
            assert skillpress.publish_release("minor", project=work / "source").version == "1.1.0"
        assert git(work / "source", "status", "--porcelain") == ""
        assert len(set(git(work / "up.git", "rev-parse", "main", "v1.1.0^{}").split())) == 1


def test_a_command_that_names_hundreds_of_skills_is_left_to_json(project):
    skills = {f"skills/skill-{n}/SKILL.md": skill(f"skill-{n}") for n in range(200)}
    project.commit({**skills, ".claude/skills/own/SKILL.md": skill("own")})
    project.run("init", "--in-place")
    shown = project.commit().run("release", "1.0.0").out
    assert "skillpress install" in shown and "--json" in shown and len(shown) < 1000
    assert "--skill skill-199" in project.run("release", "1.0.0", "--json").out
