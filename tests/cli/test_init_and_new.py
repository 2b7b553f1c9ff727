import json
import tomllib

import pytest

from support.project import MANIFEST, Folder, files_in, git, skill, skills_in


def skills_at(*folders):
    return {f"{folder}/SKILL.md": skill(folder.rpartition("/")[2]) for folder in folders}


def written(project):
    return tomllib.loads(project.read(MANIFEST))


@pytest.mark.parametrize(
    ("folders", "patterns", "packs"),
    [
        (["skills/a", "skills/b"], ["skills"], []),
        (["skills/x/a", "skills/y/b"], ["skills"], ["x", "y"]),
        (["plugins/x/skills/a", "plugins/y/skills/b"], ["plugins/*/skills"], ["x", "y"]),
        (["a", "b"], ["."], []),
        (["skills/.curated/a", "skills/.experimental/b"], ["skills"], ["curated", "experimental"]),
    ],
)
def test_init_takes_each_layout_to_a_release(project, folders, patterns, packs):
    project.write(skills_at(*folders, ".claude/skills/installed", "legacy/old")).run("init")
    assert written(project)["collection"]["skills"] == patterns
    assert list(written(project).get("packs", [])) == packs
    assert skills_in(project.built()) == ["a", "b"]


def test_a_repository_that_is_one_skill_ships_only_the_skill(project):
    files = {"SKILL.md": skill("atlas"), "maps/a.md": "", ".github/ci.yml": "", "LICENSE": ""}
    project.write(files).run("init")
    project.commit().run("release", "1.0.0")
    assert sorted(files_in(project.built() / "atlas")) == ["LICENSE", "SKILL.md", "maps/a.md"]


def test_init_takes_what_a_marketplace_lists_and_says_what_it_left_out(project, snapshot):
    plugins = [
        {
            "name": "Trips",
            "description": 'The "best"\nplans',
            "source": "./",
            "skills": ["./skills/plan-trip"],
        },
        {"name": "money", "source": "./plugins/money"},
        {"name": "far", "source": {"source": "github", "repo": "acme/far"}},
    ]
    body = "Run /pay, then $tip-well or acme:book. See /pricing/x and [t](../../tools/t.md).\n"
    folders = [
        "skills/draft",
        ".agents/skills/copy",
        *(f"plugins/money/skills/{n}" for n in ("pay", "tip-well", "book", "pricing")),
    ]
    files = {
        ".claude-plugin/marketplace.json": json.dumps(
            {"name": "acme", "owner": {"name": "Acme"}, "plugins": plugins}
        ),
        "package.json": '{"version": "3.1.0"}',
        "skills/plan-trip/SKILL.md": skill("plan-trip", body),
        "plugins/money/hooks/hooks.json": '{"hooks": {}}',
        "plugins/money/commands/go.md": "",
        "tools/t.md": "",
    }
    project.write({**skills_at(*folders), **files})
    assert project.run("init").out + project.read(MANIFEST) == snapshot
    project.run("check", "--strict")


def test_skills_that_were_only_installed_are_left_out(project, travel, tmp_path):
    own = Folder(tmp_path / "own").write(skills_at("skills/mine"))
    own.run("install", travel.built(), "--agent", "openclaw,codex")
    assert own.run("init", "--json").json["skills"] == ["mine"]


def test_the_name_is_never_just_skills(tmp_path):
    project = Folder(tmp_path / "skills").commit(skills_at("a"))
    git(project, "remote", "add", "origin", "https://token123@example.invalid/Acme/skills.git")
    assert "cannot name" in project.run("init", "--name", "skills", code=1).err
    project.run("init")
    assert written(project)["collection"]["name"] == "acme-skills"
    assert "token123" not in project.read(MANIFEST)


def test_init_never_overwrites_a_manifest(travel):
    before = files_in(travel)
    assert "already exists" in travel.run("init", code=1).err
    assert files_in(travel) == before


def test_from_nothing_new_adds_valid_skills(project):
    project.run("init", "--name", "fresh")
    project.run("new", "2048")
    project.run("new", "plan", "--pack", "trips", "--description", 'Plans: "trips" #1')
    packs = json.loads(project.built().read("release.json"))["packs"]
    assert {name: pack["skills"] for name, pack in packs.items()} == {
        "all": ["2048", "plan"],
        "trips": ["plan"],
    }


def test_new_keeps_the_manifests_comments_and_refuses_bad_names(travel):
    text = "# Top\r\n" + travel.read(MANIFEST).replace(
        '"book-hotel"]', '"book-hotel"]  # why'
    ).replace("\n", "\r\n")
    travel.write({MANIFEST: text}).run("new", "book-car")
    assert travel.read(MANIFEST) == text
    travel.run("new", "refund", "--pack", "agency")
    assert travel.read(MANIFEST) == text.replace(
        '"sell-trips", "book-hotel"', '"sell-trips", "book-hotel", "refund"'
    )
    travel.run("check", "--strict")
    assert "is taken" in travel.run("new", "refund", code=1).err
    assert "lowercase" in travel.run("new", "../x", code=1).err
    assert 'Did you mean "agency"' in travel.run("new", "x", "--pack", "agncy", code=1).err


@pytest.mark.parametrize("prefix", ["v", "", "travel-v"])
def test_init_in_place_takes_over_how_the_repository_is_released(project, prefix):
    files = {
        ".claude-plugin/plugin.json": '{"name": "travel", "version": "1.2.0"}',
        "package.json": '{"version": "0.0.0"}',
        "pyproject.toml": '[project]\nversion = "1.2.0"\n',
        "VERSION": "1.2.0\n",
        "RELEASE-NOTES.md": "",
        "hooks/hooks.json": '{"hooks": {}}',
    }
    project.commit({**skills_at("skills/a"), **files})
    git(project, "remote", "add", "origin", "https://me:secret@git.example.invalid/acme/travel.git")
    for tag in (f"{prefix}1.2.0", "app-3.0.0", "app-3.1.0"):
        git(project, "tag", tag)
    assert "Left out" not in project.run("init", "--in-place").text
    collection, publish = written(project)["collection"], written(project)["publish"]
    assert collection["version-from"] == "pyproject.toml"
    assert collection["version-files"] == ["VERSION"]
    assert collection["changelog"] == "RELEASE-NOTES.md"
    assert publish.pop("tag-prefix", "v") == prefix
    assert publish == {"in-place": True, "url": "https://git.example.invalid/acme/travel.git"}
    project.run("check")


def test_a_plain_init_only_suggests_releasing_in_place(project):
    project.commit(skills_at("skills/a"))
    assert "--in-place" not in project.run("init", "--dry-run").text
    git(project, "tag", "v1.0.0")
    assert "init --in-place" in project.run("init").text
    assert "publish" not in written(project)
