"""An in-place release while the maintainer keeps working. Git hooks stand in for the maintainer."""

import pytest

import skillpress
from skillpress.publish import in_place
from support.project import MANIFEST, Executable, Folder, git, manifest, refs, skill

SETTINGS = """skills = ["skills"]
version-from = "package.json"
changelog = "CHANGELOG.md"
[publish]
in-place = true
"""
PACKAGE = '{"version": "1.0.0"}\n'
CHANGELOG = "# Changes\n\n## 1.0.0\n\nThe first.\n"
COMMIT_NOTE = "echo idea >note.txt; git add note.txt; git commit -qm 'My note' note.txt"


@pytest.fixture
def upstream(tmp_path):
    git(None, "init", "-q", "--bare", "-b", "main", tmp_path / "upstream.git")
    return Folder(tmp_path / "upstream.git")


@pytest.fixture
def source(project, upstream):
    files = {"package.json": PACKAGE, "CHANGELOG.md": CHANGELOG, "skills/a/SKILL.md": skill("a")}
    project.commit({MANIFEST: manifest(SETTINGS), **files})
    git(project, "remote", "add", "origin", upstream)
    git(project, "tag", "v1.0.0")
    git(project, "push", "-q", "--tags", "--set-upstream", "origin", "main")
    return project.commit({"skills/a/more.md": "More."})


def install_hook(source, name, script, exit_code=1):
    """The hook runs once."""
    source.write(
        {f".git/hooks/{name}": Executable(f'#!/bin/sh\nrm "$0"\n{script}\nexit {exit_code}\n')}
    )


@pytest.mark.parametrize("hook", ["pre-commit", "pre-push"])
def test_a_rollback_removes_its_own_edit_from_a_file_and_keeps_a_later_one(source, hook):
    head = git(source, "rev-parse", "HEAD")
    install_hook(source, hook, "echo Typed. >>CHANGELOG.md")
    assert "CHANGELOG.md are kept" in source.run("release", "auto", code=1).err
    assert source.read("CHANGELOG.md") == f"{CHANGELOG}Typed.\n"
    assert git(source, "status", "--porcelain") == "M CHANGELOG.md"
    assert (git(source, "rev-parse", "HEAD"), git(source, "tag")) == (head, "v1.0.0")


def test_a_rollback_keeps_and_names_a_file_with_a_conflicting_edit(source):
    install_hook(source, "pre-push", """echo '{"version": "1.0.1", "a": 1}' >package.json""")
    assert "edits for v1.0.1: package.json." in source.run("release", "auto", code=1).err
    assert source.read("package.json") == '{"version": "1.0.1", "a": 1}\n'
    assert source.read("CHANGELOG.md") == CHANGELOG


def test_a_rollback_keeps_content_that_only_the_index_has(source):
    install_hook(source, "pre-push", "echo A >>CHANGELOG.md; git add -u; echo B >CHANGELOG.md")
    source.run("release", "auto", code=1)
    assert git(source, "show", ":CHANGELOG.md").endswith("A")
    assert (source.read("CHANGELOG.md"), source.read("package.json")) == ("B\n", PACKAGE)


@pytest.mark.parametrize(
    "script",
    [COMMIT_NOTE, "git commit -q --amend -m 'My note'", f"git switch -qc topic; {COMMIT_NOTE}"],
)
def test_a_rollback_keeps_a_later_commit_and_the_next_release_has_the_same_version(source, script):
    install_hook(source, "pre-push", script)
    assert "HEAD moved meanwhile" in source.run("release", "auto", code=1).err
    assert git(source, "log", "-1", "--format=%s") == "My note"
    assert (git(source, "status", "--porcelain"), git(source, "tag")) == ("", "v1.0.0")
    git(source, "switch", "-q", "main")
    assert source.run("release", "auto", "--json").json["tag"] == "v1.0.1"


def test_a_rollback_keeps_a_tag_that_someone_else_created(source):
    install_hook(source, "post-commit", "git tag -m Mine v1.0.1 HEAD~")
    source.run("release", "auto", code=1)
    assert git(source, "tag", "--list", "--format=%(subject)", "v1.0.1") == "Mine"


def test_a_commit_made_meanwhile_is_neither_tagged_nor_pushed(source, upstream):
    install_hook(source, "post-commit", COMMIT_NOTE, exit_code=0)
    source.run("release", "auto")
    release_commit = git(source, "rev-parse", "HEAD~")
    assert git(upstream, "rev-parse", "main", "v1.0.1^{}").split() == [release_commit] * 2


@pytest.mark.parametrize("commits", [False, True])
def test_work_done_during_planning_stops_the_release(source, upstream, monkeypatch, commits):
    carry_out, before = in_place.carry_out, refs(upstream)

    def edit_first(*arguments, **options):
        if commits:
            source.commit({"note.txt": "Typed."})
        else:
            source.write({"CHANGELOG.md": "Typed."})
        carry_out(*arguments, **options)

    monkeypatch.setattr(in_place, "carry_out", edit_first)
    with pytest.raises(skillpress.SkillpressError, match="HEAD moved" if commits else "CHANGELOG"):
        skillpress.publish_release("auto", project=source.path)
    assert source.read("note.txt" if commits else "CHANGELOG.md") == "Typed."
    assert (source.read("package.json"), refs(upstream)) == (PACKAGE, before)


def test_a_branch_that_tracks_another_name_is_refused_until_it_has_its_own(source, upstream):
    before = refs(upstream)
    git(source, "switch", "-qc", "topic")
    git(source, "branch", "-q", "--set-upstream-to", "origin/main")
    for options in ([], ["--dry-run"]):
        assert "topic tracks origin/main" in source.run("release", "auto", *options, code=1).err
    assert refs(upstream) == before
    git(source, "push", "-q", "--set-upstream", "origin", "topic")
    assert source.run("release", "1.1.0-beta.1", "--json").json["branch"] == "topic"
    assert refs(upstream)["refs/heads/main"] == before["refs/heads/main"]


def test_with_push_default_upstream_the_output_names_the_remote_branch(source, upstream):
    git(source, "branch", "-m", "trunk")
    git(source, "config", "push.default", "upstream")
    assert source.run("release", "auto", "--json").json["branch"] == "main"
    assert git(upstream, "rev-parse", "main") == git(source, "rev-parse", "HEAD")
