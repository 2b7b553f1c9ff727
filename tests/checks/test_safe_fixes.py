"""`check --fix` and `stamp` lose no content and no skill, and add no error."""

import dataclasses
import json

import pytest

import skillpress
from skillpress.checks.rule import RULES
from skillpress.checks.run import all_rules
from support.project import MANIFEST, Symlink, files_in, git, manifest, skill

IN_PLACE = "[publish]\nin-place = true\n"
INCLUDE = {
    MANIFEST: manifest(f'{IN_PLACE}[skills.a]\ninclude = [{{ "tools" = "scripts" }}]'),
    "public/a/SKILL.md": skill("a"),
    "tools/util.py": "shared = 1\n",
}
COPY = "public/a/scripts/util.py"
README = "<!-- skillpress:skills -->\n{}<!-- /skillpress:skills -->\n"
VERSIONED = {
    MANIFEST: manifest('version-from = "VERSION"\nchangelog = "CHANGELOG.md"'),
    "public/a/SKILL.md": skill("a"),
    "VERSION": "1.0.0\n",
}


@pytest.mark.parametrize("state", ["untracked", "modified", "outside git"])
def test_a_copy_that_git_cannot_restore_is_backed_up(project, state):
    project.write({**INCLUDE, **({COPY: "old = 1\n"} if state == "modified" else {})})
    if state != "outside git":
        project.commit()
    result = skillpress.check_collection(project.write({COPY: "mine = 1\n"}).path, fix=True)
    assert files_in(result.backup) == {COPY: b"mine = 1\n"}
    assert project.read(COPY) == "shared = 1\n"
    if state != "outside git":
        assert "backup" not in git(project, "status", "--porcelain")


def test_committed_content_and_an_empty_block_need_no_backup(project):
    project.commit({**INCLUDE, COPY: "old = 1\n"}).write({"README.md": README.format("")})
    result = skillpress.check_collection(project.path, fix=True)
    assert (result.fixed, result.backup) == (["README.md", COPY], None)


@pytest.mark.parametrize("command", [["check", "--fix"], ["stamp", "1.1.0"]])
def test_uncommitted_text_in_a_readme_block_is_backed_up(travel, command):
    text = README.format("My own table.\n")
    output = travel.write({"README.md": text}).run(*command).out
    directory = output.partition("backed up in ")[2].split()[0]
    assert travel.read(f"{directory}/README.md") == text != travel.read("README.md")


def test_a_backup_never_follows_a_symlink(project, user):
    project.commit({**INCLUDE, ".skillpress-backups": Symlink(str(user))}).write({COPY: "mine\n"})
    assert "symlink" in project.run("check", "--fix", code=1).err
    assert (project.read(COPY), files_in(user)) == ("mine\n", {})


@pytest.mark.parametrize("bit", ["--assume-unchanged", "--skip-worktree"])
@pytest.mark.parametrize("command", [["check", "--fix"], ["stamp", "1.1.0"], ["new", "b"]])
def test_an_edit_that_git_status_hides_is_not_overwritten(project, bit, command):
    project.commit({**VERSIONED, "public/a/SKILL.md": skill("a", description="Plans: trips")})
    if command[0] != "check":
        project.commit(VERSIONED)
    path = MANIFEST if command[0] == "new" else "public/a/SKILL.md"
    git(project, "update-index", bit, path)
    before = files_in(project.write({path: project.read(path) + "# Mine.\n"}))
    assert path in project.run(*command, code=1).err
    assert files_in(project) == before


@pytest.mark.parametrize("changelog", ["Mine.\n", Symlink("private.md")])
def test_stamp_writes_nothing_if_it_would_overwrite_an_ignored_file(project, changelog):
    ignored = "private.md" if isinstance(changelog, Symlink) else "CHANGELOG.md"
    files = {".gitignore": ignored, "private.md": "Mine.\n", "CHANGELOG.md": changelog}
    before = files_in(project.commit({**VERSIONED, **files}))
    assert "CHANGELOG.md" in project.run("stamp", "1.1.0", code=1).err
    assert files_in(project) == before


def test_a_file_that_git_expands_on_checkout_is_still_stamped(project):
    project.commit({**VERSIONED, ".gitattributes": "*.md ident", "CHANGELOG.md": "# Log $Id$\n"})
    git(project.write({"CHANGELOG.md": None}), "checkout", "CHANGELOG.md")
    assert "$Id: " in project.read("CHANGELOG.md")
    assert "CHANGELOG.md" in skillpress.stamp_sources("1.1.0", project=project.path).files


def test_a_glob_in_skills_is_no_deleted_skill(project):
    text = manifest(f'skills = ["plugins/*/skills"]\n{IN_PLACE}')
    project.commit({MANIFEST: text, "plugins/p/skills/SKILL.md": skill("a")})
    project.commit({"plugins/p/skills/SKILL.md": None, "plugins/p/skills/a/SKILL.md": skill("a")})
    result = skillpress.check_collection(project.path, fix=True)
    assert (result.skills, result.fixed, result.notices) == (1, [], [])


def test_a_fix_that_would_add_an_error_is_skipped_and_the_others_are_saved(project):
    body = "Read {baseDir}/data/settings.env.\n"
    files = {"public/a/SKILL.md": skill("a", body), "data/settings.env": "A=1\n"}
    files["public/b/SKILL.md"] = skill("b", description="Plans: trips")
    result = project.write({MANIFEST: manifest(), **files}).run("check", "--fix", "--json")
    assert result.json["fixed"] == ["public/b/SKILL.md"]
    (notice,) = result.json["notices"]
    assert MANIFEST in notice and "[env-file]" in notice and notice in result.err
    assert project.read(MANIFEST) == manifest()


def test_a_fix_that_would_lose_a_skill_is_skipped(project, monkeypatch):
    def exclude_skill(bundle):
        yield MANIFEST, manifest('exclude = ["public/b"]').encode()

    rule = all_rules()[0]
    monkeypatch.setitem(RULES, rule.name, dataclasses.replace(rule, fix=exclude_skill))
    project.write({MANIFEST: manifest(), **{f"public/{n}/SKILL.md": skill(n) for n in "ab"}})
    result = skillpress.check_collection(project.path, fix=True)
    assert (result.skills, result.fixed) == (2, [])
    assert result.notices == [f"skipped a fix of {MANIFEST}: it would lose the skill b"]


def test_an_error_that_a_file_had_before_does_not_block_its_fix(project):
    text = skill("a", "[gone](gone.md)\n", description="Plans: " + "x" * 1100)
    result = project.write({"a/SKILL.md": text}).run("check", "--fix", "--json", code=1).json
    assert result["fixed"] == ["a/SKILL.md"]
    assert json.dumps("Plans: " + "x" * 1100) in project.read("a/SKILL.md")
