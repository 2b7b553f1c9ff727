import json
import tomllib

import pytest

from skillpress.release.diff import compare
from skillpress.release.notes import as_markdown, without_commits
from skillpress.sources.plain import read_plain
from skillpress.tree.files import File, tree_of
from support.project import MANIFEST, Executable, Folder, git, manifest, skill, skills_in


def method(word, steps=30):
    return "".join(f"{word} step {number} of {word}{number}.\n" for number in range(steps))


def entry(name, body="Do it.\n", **more):
    return {f"public/{name}/SKILL.md": skill(name, body, **more)}


def gone(name):
    return {f"public/{name}/SKILL.md": None}


def replacements(project):
    legacy = json.loads(git(project.target, "show", "main:release.json"))["legacy"]
    assert all(item["digests"] for item in legacy.values())
    return {name: item["replaced_by"] for name, item in legacy.items()}


@pytest.fixture
def project(tmp_path):
    files = {MANIFEST: manifest(), **entry("old", method("a")), **entry("other", method("b"))}
    return Folder(tmp_path / "project").commit(files | entry("base"))


def test_releases_remember_renames_and_removals_until_a_name_returns(project, tmp_path):
    project.release("1.0.0")
    root = tmp_path / "root"
    project.run("install", project.target, "--root", root, "--skill", "old")
    project.release("2.0.0", gone("old") | gone("other") | entry("new", method("a")))
    assert project.run("release", "auto", "--json").json["outcome"] == "unchanged"
    assert project.run("diff", "--json").json["bump"] == "none"
    project.release("3.0.0", gone("new") | entry("newer", method("a")))
    assert replacements(project) == {"old": "new", "new": "newer", "other": None}
    project.run("upgrade", "--root", root)
    assert skills_in(root) == ["newer"]
    project.release("3.1.0", entry("other"))
    assert replacements(project) == {"old": "new", "new": "newer"}


@pytest.mark.parametrize(
    ("change", "heir"),
    [
        (entry("new", method("a", 60)), "new"),
        (entry("new", method("a", 5)), None),
        (entry("new", method("a") + method("c", 300)), None),
        (entry("new", method("a")) | entry("twin", method("a")), None),
        (entry("new", method("a")) | {MANIFEST: manifest("[legacy.old]")}, None),
    ],
)
def test_only_a_clear_rename_is_recorded_and_diff_agrees(project, change, heir):
    project.release("1.0.0")
    assert (
        project.write(gone("old") | change).run("diff", "--json").json["renamed"].get("old") == heir
    )
    project.release("2.0.0")
    assert replacements(project) == {"old": heir}


NAMING = """skills = ["public/old", "public/other", "public/base"]
[packs.main]
skills = ["old", "other", "base"]  # Kept.
[skills.old]
requires = ["base"]
[skills.other]
requires = ["old"]
"""


@pytest.mark.parametrize("how", ["uncommitted", "committed", "retire"])
def test_a_rename_keeps_all_that_the_manifest_said(project, how):
    text = NAMING.partition("\n")[2] if how == "retire" else NAMING
    project.commit({MANIFEST: manifest(text)}).write(gone("old") | entry("new", method("a")))
    if how == "committed":
        project.commit().commit()
    if how == "retire":
        project.run("retire", "old", "--replaced-by", "new")
    else:
        project.run("check", "--fix")
    assert project.findings() == []
    assert 'skills = ["new", "other", "base"]  # Kept.' in project.read(MANIFEST)
    document = tomllib.loads(project.read(MANIFEST))
    assert document["skills"] == {"new": {"requires": ["base"]}, "other": {"requires": ["new"]}}
    project.commit().write(gone("new") | entry("old", method("a"))).run("check", "--fix")
    assert tomllib.loads(project.read(MANIFEST))["skills"]["old"] == {"requires": ["base"]}


def test_fix_drops_a_deleted_skill_and_leaves_a_typo(project):
    project.commit({MANIFEST: manifest(NAMING.replace('"base"]  #', '"base", "typo"]  #'))})
    findings = project.commit(gone("old")).run("check", "--fix", "--json", code=1).json["findings"]
    assert ["typo" in finding["message"] for finding in findings] == [True]
    assert "old" not in project.read(MANIFEST)


def test_notes_tell_a_shared_file_once_and_only_powers_that_are_new(project):
    link = "[Guide](../../lib/guide.md)\n"
    script = Executable("#!/bin/sh\n")
    files = {MANIFEST: manifest('shared = ["lib"]\n[skills.old]\nrequires = ["base"]')}
    files |= entry("base", link) | entry("other", link)
    project.release("1.0.0", files | {"lib/guide.md": "One.\n", "public/old/run.sh": script})
    project.write(gone("old") | entry("new", method("a"), fields="hooks:\n  Stop: []\n"))
    project.write({"public/old/run.sh": None, "public/new/run.sh": script})
    project.write({"lib/guide.md": "Two.\n", MANIFEST: manifest('shared = ["lib"]')})
    text = project.run("diff").out
    assert text.count("guide.md") == 1 and "run.sh" not in text
    assert "new: new hooks on Stop" in text and "new: no longer requires base" in text
    assert project.run("diff", "--files").out.count("guide.md") == 2


def test_commits_stay_text_are_not_repeated_and_can_be_dropped():
    tree = tree_of({"a/SKILL.md": File(skill("a").encode(), False)})
    diff = compare(None, read_plain(tree, ["travel"], "here").release)
    commits = [f"Fix <b>{number}</b>" for number in range(25)]
    notes = as_markdown(diff, "Ours.\n\n- `a`", commits)
    assert "- Fix \\<b\\>24\\</b\\>\n- and 5 earlier commits\n\n### Added\n\n- `a`" in notes
    assert as_markdown(diff, notes, commits) == notes
    assert without_commits(notes) == as_markdown(diff, "Ours.\n\n- `a`")
    assert "Fix" not in without_commits(notes.replace("\n", "\r\n"))
