import pytest

from support.project import MANIFEST, TRAVEL, Symlink, manifest, skill

BROKEN = """format = 1
[collection]
name = "travel"
descripton = "A typo."
default-packs = ["travler"]
shared = ["tols"]
[check]
ignore = ["long-bdy", "yaml-syntax"]
[packs.traveller]
skills = [
  "plan-trip",
  "bok-hotel",
]
[skills.plan-trip]
requires = ["book-hotel"]
activation = "explicit"
children = ["visas"]
[legacy.old]
replaced-by = "nothing"
"""


def test_one_run_reports_everything_with_file_and_line(project, snapshot):
    more = {
        "public/more/plan-trip/SKILL.md": skill("plan-trip"),
        "public/more/plan-trip/subskills/money/SKILL-MAIN.md": "Money.",
        "public/Bad_Name/SKILL.md": skill("Bad_Name", description="Plans: a lot"),
    }
    project.write({**TRAVEL, **more, MANIFEST: BROKEN})
    assert project.run("check", code=1).out == snapshot


def test_a_manifest_that_is_not_toml_does_not_hide_the_skills_faults(project):
    project.write({MANIFEST: "format = 1\nname = travel\n", "public/a/SKILL.md": "Nothing."})
    assert project.findings() == [
        ("no-frontmatter", "error", "public/a/SKILL.md", 1),
        ("invalid-manifest", "error", MANIFEST, 2),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "format = 1\ncollection = 3\n",
        manifest('skills = "public"'),
        manifest('skills = ["../outside", 4]'),
        manifest(name="Not A Name"),
        manifest("[packs]\na = 1"),
        manifest('[packs."A B"]\nskills = []'),
        manifest('[stamp]\nkey = "name"'),
        manifest('[publish]\nbranch = "a..b"\nrepository = "--upload-pack=x"'),
        manifest('[[skills]]\nname = "a"'),
    ],
)
def test_a_misshapen_manifest_stops_every_command(travel, text):
    travel.commit({MANIFEST: text})
    for command in (["check"], ["release", "1.0.0"], ["new", "x"], ["diff"]):
        assert "[invalid-manifest]" in travel.run(*command, code=1).text
    assert not travel.target.exists()


def test_a_manifest_with_a_byte_order_mark_and_crlf_reads_the_same(travel):
    before = travel.built().read("release.json")
    travel.write({MANIFEST: "\ufeff\r\n" + TRAVEL[MANIFEST].replace("\n", "\r\n")})
    assert travel.built().read("release.json") == before


def test_ignoring_the_pack_rules_still_gives_a_release_that_installs(project, user):
    ignore = '[check]\nignore = ["unknown-pack", "unknown-skill", "incomplete-pack", "no-pack"]\n'
    packs = (
        '[packs.p]\nskills = ["plan-trip", "x"]\n[skills.plan-trip]\nrequires = ["book-hotel", "y"]'
    )
    built = project.write(
        {**TRAVEL, MANIFEST: manifest(f'default-packs = ["z"]\n{ignore}{packs}')}
    ).built()
    assert user.run("install", built, "--root", "r", "--json").json["roots"][0]["added"] == [
        "book-hotel",
        "plan-trip",
    ]
    assert "cp -R book-hotel plan-trip " in built.read("README.md")
    assert "./book-hotel" in built.read(".claude-plugin/marketplace.json")
    assert "--skill book-hotel --skill plan-trip" in project.run("release", "1.0.0").out


def test_a_symlinked_manifest_is_read_by_diff_too(travel):
    travel.release("1.0.0", {"real.toml": TRAVEL[MANIFEST], MANIFEST: Symlink("../real.toml")})
    assert travel.run("diff", "--json").json["bump"] == "none"


def test_a_newer_format_asks_for_an_upgrade(travel):
    travel.write({MANIFEST: "format = 2\n"})
    assert "Upgrade Skillpress" in travel.run("check", code=1).err


@pytest.mark.parametrize(
    "files",
    [
        {"public/a/SKILL.md": skill("a", fields="disable-model-invocation: true\n")},
        {"public/a/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"},
    ],
)
def test_either_clients_setting_makes_a_skill_explicit(project, files):
    declared = manifest('[skills.a]\nactivation = "explicit"')
    project.write({MANIFEST: declared, "public/a/SKILL.md": skill("a"), **files})
    assert [finding[0] for finding in project.findings()] == ["half-explicit"]
    project.write({MANIFEST: declared.replace("explicit", "implicit")})
    assert ("activation-mismatch", "error", MANIFEST, 5) in project.findings()


def test_an_internal_skill_ships_only_if_a_pack_names_it_exactly(project):
    hidden = skill("a-hidden", fields="metadata:\n  internal: true\n")
    project.write({"public/a/SKILL.md": skill("a"), "public/a-hidden/SKILL.md": hidden})
    project.write({MANIFEST: manifest('[packs.p]\nskills = ["a*"]')})
    assert not (project.built() / "a-hidden").exists()
    project.write({MANIFEST: manifest('[packs.p]\nskills = ["a", "a-hidden"]')})
    assert "--skill a --skill a-hidden" in project.built().read("README.md")


def test_rules_are_ignored_for_some_paths_and_a_misnamed_folder_ships_under_its_name(project):
    ignore = '[check]\nignore = ["dead-link:public/a/**", "name-mismatch"]\nextra-fields = ["who"]'
    dead = "[x](gone.md)\n"
    files = {
        "public/a/SKILL.md": skill("b", dead, "who: me\n"),
        "public/c/SKILL.md": skill("c", dead),
    }
    project.write({MANIFEST: manifest(ignore), **files})
    assert project.findings() == [("dead-link", "error", "public/c/SKILL.md", 5)]
    assert (project.write({"public/c/SKILL.md": None}).built() / "b/SKILL.md").exists()
