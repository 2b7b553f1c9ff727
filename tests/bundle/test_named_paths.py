import pytest

from support.project import MANIFEST, Executable, files_in, manifest, skill

ENTRY = "public/a/SKILL.md"
TOOLS = {"tools/run.py": Executable("import soil\n"), "tools/soil.py": "KIND = 1\n"}
IN_PLACE = "[publish]\nin-place = true\n"


def rules(project):
    return [rule for rule, *_ in project.findings() if rule.endswith(("path", "include", "link"))]


def shipped(project):
    return {
        path.partition("a/")[2]: data
        for path, data in files_in(project.built()).items()
        if f"/{path}".count("/a/")
    }


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ("Run {baseDir}/tools/run.py.\n", ""),
        ('```sh\npython "${CLAUDE_SKILL_DIR}"/tools/run.py\n```\n', ""),
        ("Go.\n", "hooks:\n  Stop:\n  - hooks:\n    - command: $CLAUDE_SKILL_DIR/tools/run.py\n"),
    ],
)
def test_fix_includes_a_named_script_with_its_siblings(project, body, fields):
    project.write({MANIFEST: manifest(), ENTRY: skill("a", body, fields), **TOOLS})
    assert rules(project) == ["missing-path"]
    project.run("check", "--fix")
    assert 'include = ["tools"]' in project.read(MANIFEST)
    assert rules(project) == []
    assert {"tools/run.py", "tools/soil.py"} <= shipped(project).keys()


def test_init_proposes_no_readme_dotfile_or_file_of_the_users_project(project):
    body = "Run `{baseDir}/tools/run.py`, `scripts/build.sh` and `{baseDir}/README.md`.\n"
    others = {"tools/.token": "", "tools/README.md": "", "README.md": "", "scripts/build.sh": ""}
    project.write({ENTRY: skill("a", body), **TOOLS, **others})
    assert "will be published: tools/run.py, tools/soil.py\n" in project.run("init").out
    assert shipped(project).keys() == {"SKILL.md", "tools/run.py", "tools/soil.py"}


def test_fix_publishes_nothing_for_an_ignored_finding(project):
    text = manifest('[check]\nignore = ["missing-path:public/a"]')
    project.write({MANIFEST: text, ENTRY: skill("a", "Run {baseDir}/tools/run.py\n"), **TOOLS})
    project.run("check", "--fix")
    assert project.read(MANIFEST) == text


def test_paths_of_the_users_project_and_examples_are_no_fault(project):
    body = "Edit `src/app.py`, ./README.md and `lib/new.py`.\nCreate `references/api.md`.\n"
    project.write(
        {MANIFEST: manifest(), ENTRY: skill("a", body), "src/app.py": "", "README.md": ""}
    )
    assert rules(project) == []


def test_a_named_shared_script_is_bundled_with_its_siblings(project):
    body = "Run `{baseDir}/../../tools/run.py`, see [it](../../tools/soil.py), tools/soil.py\n"
    project.write({MANIFEST: manifest('shared = ["tools"]'), ENTRY: skill("a", body), **TOOLS})
    assert rules(project) == []
    files = shipped(project)
    assert files.keys() == {"SKILL.md", "bundled/tools/run.py", "bundled/tools/soil.py"}
    assert files["SKILL.md"].endswith(
        b"`{baseDir}/bundled/tools/run.py`, see [it](bundled/tools/soil.py), bundled/tools/soil.py\n"
    )


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('"gone"', "is not in the project"),
        ('"public"', "holds the skill itself"),
        ('"secret"', "holds no file that may ship"),
        ('{ "tools/run.py" = "skill.md" }', "would replace the skill's skill.md"),
    ],
)
def test_an_include_that_cannot_be_copied_is_an_error(project, entry, cause):
    text = manifest(f'exclude = ["secret"]\n[skills.a]\ninclude = [{entry}]')
    project.write({MANIFEST: text, ENTRY: skill("a"), "secret/plan.md": "", **TOOLS})
    assert cause in project.run("check", code=1).out


def test_an_included_file_is_checked_and_is_release_input(project):
    project.commit(
        {MANIFEST: manifest('[skills.a]\ninclude = ["tools"]'), ENTRY: skill("a"), **TOOLS}
    )
    project.write({"tools/soil.py": "KIND = 2\n"})
    assert "tools/soil.py" in project.run("release", "1.0.0", code=1).err
    assert ("env-file", "error", "tools/.env", 1) in project.write({"tools/.env": "A=1"}).findings()


def test_in_place_fix_keeps_the_copy_current(project):
    text = manifest(f'{IN_PLACE}[skills.a]\ninclude = [{{ "tools" = "scripts" }}]')
    project.write({MANIFEST: text, ENTRY: skill("a"), **TOOLS})
    for change in ({}, {"tools/soil.py": "KIND = 2\n"}):
        assert "stale-include" in rules(project.write(change))
        project.run("check", "--fix", code=None)
        assert rules(project) == []
        assert files_in(project / "public/a/scripts") == files_in(project / "tools")


def test_fix_corrects_a_dead_link_only_if_one_file_is_meant(project):
    body = "[a](reference/api.md#top) [b](notes.md)\n"
    files = {f"public/a/{path}": "" for path in ("references/api.md", "x/notes.md", "y/notes.md")}
    project.write({MANIFEST: manifest(), ENTRY: skill("a", body), **files})
    assert "Write references/api.md" in project.run("check", code=1).out
    project.run("check", "--fix", code=1)
    assert project.read(ENTRY).endswith("[a](references/api.md#top) [b](notes.md)\n")
