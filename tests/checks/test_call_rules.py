import tomllib

import pytest

from support.project import MANIFEST, Folder, manifest, skill, skills_in

CALLS = {
    "Run `/plan-beds`, and stop.": "requires",
    "/plan-beds": "requires",
    "**REQUIRED:** You must understand travel:plan-beds first.": "requires",
    "Hand the work to $plan-beds.": "requires",
    "Use `/travel:plan-beds` now.": "requires",
    "Beds are tested elsewhere (travel:plan-beds).": "suggests",
    "DO NOT invoke or delegate to `$plan-beds`.": "suggests",
    "You may also use /plan-beds.": "suggests",
    "See https://example.com/plan-beds, a/plan-beds and other:plan-beds.": None,
}


def test_the_fix_puts_each_call_in_its_list_and_completes_the_packs(project):
    callers = {f"public/s{n}/SKILL.md": skill(f"s{n}", f"{text}\n") for n, text in enumerate(CALLS)}
    packs = '[packs.a]\nskills = ["s*"]\n[packs.b]\nskills = ["plan-beds"]'
    project.write({MANIFEST: manifest(packs), "public/plan-beds/SKILL.md": skill("plan-beds")})
    project.write(callers)
    assert project.findings() == [("undeclared-call", "warning", p, 5) for p in list(callers)[:-1]]
    assert project.findings("--fix") == []
    fixed = tomllib.loads(project.read(MANIFEST))
    lists = {f"s{n}": {key: ["plan-beds"]} for n, key in enumerate(CALLS.values()) if key}
    assert fixed["skills"] == lists
    assert fixed["packs"]["a"]["skills"] == ["s*", "plan-beds"]


def test_a_plain_source_installs_what_is_called_and_not_what_is_mentioned(project, tmp_path):
    project.write({f"skills/{name}/SKILL.md": skill(name) for name in ("dig-up", "rake-in")})
    project.write({"skills/sow/SKILL.md": skill("sow", "Run /dig-up. It is like /rake-in.\n")})
    root = tmp_path / "root"
    Folder(tmp_path / "user").run("install", project, "--root", root, "--skill", "sow")
    assert skills_in(root) == ["dig-up", "sow"]


def test_a_suggestion_must_exist_and_follows_a_rename(project):
    files = {"public/a/SKILL.md": skill("a"), "public/b/SKILL.md": skill("b", "Dig deep.\n" * 9)}
    project.commit({MANIFEST: manifest('[skills.a]\nsuggests = ["b"]'), **files})
    project.write({"public/b/SKILL.md": None, "public/c/SKILL.md": skill("c", "Dig deep.\n" * 9)})
    assert project.findings() == [("unknown-skill", "error", MANIFEST, 5)]
    assert project.findings("--fix") == []
    assert 'suggests = ["c"]' in project.read(MANIFEST)


@pytest.mark.parametrize("folder", ["old", "old[1]"])
def test_the_fix_lets_a_skill_ship_under_a_name_that_is_not_its_folders(project, folder):
    project.write({MANIFEST: manifest(), f"public/{folder}/SKILL.md": skill("sow")})
    assert "check --fix" in project.run("check", code=1).text
    assert project.findings("--fix") == []
    assert project.read(f"public/{folder}/SKILL.md") == skill("sow")
    assert skills_in(project.commit().built()) == ["sow"]
