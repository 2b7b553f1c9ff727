import pytest

from support.clients import program
from support.project import MANIFEST, Folder, manifest, run, skill

ENTRY = "public/sow/SKILL.md"
CODEX = "public/sow/agents/openai.yaml"
EXPLICIT = "disable-model-invocation: true\n"
POLICY = "policy:\n  allow_implicit_invocation: false\n"


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


def flag(code):
    return f"\U0001f3f4{tags(code)}\U000e007f"


@pytest.fixture
def garden(tmp_path):
    return Folder(tmp_path / "garden").write({MANIFEST: manifest(), ENTRY: skill("sow")})


def places(project, rule):
    return [(path, line) for name, _, path, line in project.findings() if name == rule]


def reported(project, rule, bodies, fields=""):
    """The names of the skills, one for each body, that get a finding of the rule."""
    project.write({f"public/{n}/SKILL.md": skill(n, body, fields) for n, body in bodies.items()})
    return {path.split("/")[1] for path, _ in places(project, rule)}


def test_hidden_text_is_told_from_emoji_flags_and_right_to_left_prose(garden):
    bad = {"tag": f"Sow.{tags('hi')}", "override": "a\u202eb", "in-flag": flag("deleteall")}
    good = {"flag": flag("gbsct"), "family": "👩\u200d👧", "hebrew": "\u2067שלם\u2069\u200f"}
    garden.write({"public/sow/a.png": b"\x89PNG\0" + "\u202e".encode()})
    assert reported(garden, "hidden-text", bad | good) == set(bad)


def test_a_stray_byte_does_not_hide_hidden_text(garden):
    garden.write({"public/sow/notes.md": b"\xff\0\n" + tags("hi").encode()})
    assert ("hidden-text", "error", "public/sow/notes.md", 2) in garden.findings()


def test_install_warns_of_hidden_text_in_the_skills_that_it_brings(tmp_path):
    source = Folder(tmp_path / "source").write(
        {"sow/SKILL.md": skill("sow", tags("hi")), "reap/SKILL.md": skill("reap")}
    )
    user = Folder(tmp_path / "user")
    install = ("install", source, "--agent", "codex", "--skill")
    assert "hidden" not in user.run(*install, "reap").text.replace(str(tmp_path), "")
    assert "sow/SKILL.md:5 has an invisible tag character" in user.run(*install, "sow").text
    assert "invisible" not in user.run(*install, "sow").text


def test_a_command_in_an_example_is_reported_and_a_meant_one_is_not(garden):
    bad = {"fenced": "```markdown\nBeds: !`ls`\n```\n", "quoted": "Write `` !`ls` `` there.\n"}
    good = {"meant": "Beds: !`ls`\n", "output": "```\n!`ls`\n```\n", "bang": "`a !` or `b`\n"}
    assert reported(garden, "example-runs", bad | good) == set(bad)


def test_a_dollar_digit_is_reported_in_prose_only(garden):
    bad = {"price": "It costs $1.\n", "free": "$0/month\n"}
    good = {"left": "$1.50 $1,000 $10 $1M US$1 \\$1\n", "code": "`$1`\n\n```\necho $1\n```\n"}
    assert reported(garden, "dollar-argument", bad | good) == set(bad)
    assert not reported(garden, "dollar-argument", bad, "argument-hint: BED\n")


def test_a_built_in_name_is_reported(garden):
    assert reported(garden, "built-in-name", {"debug": "", "debug-beds": ""}) == {"debug"}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_fix_keeps_both_spellings_of_when_to_use(garden, end):
    old = "when-to-use: >-\n  In spring:\n  early\n"
    garden.write({ENTRY: skill("sow", fields=old).replace("\n", end)})
    assert places(garden, "when-to-use") == [(ENTRY, 4)]
    garden.run("check", "--fix")
    fixed = skill("sow", fields=f'{old}when_to_use: "In spring: early"\n')
    assert garden.read(ENTRY) == fixed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, POLICY),
        ("interface:\n  display_name: Sow", f"interface:\n  display_name: Sow\n{POLICY}"),
        (POLICY.replace("false", "true"), POLICY.replace("false", "true")),
    ],
)
def test_the_fix_adds_the_codex_setting_and_overrules_none(garden, before, after):
    garden.write({ENTRY: skill("sow", fields=EXPLICIT), CODEX: before})
    assert places(garden, "half-explicit") == [(ENTRY, 4)]
    garden.run("check", "--fix")
    assert garden.read(CODEX) == after


def test_codex_stops_listing_a_skill_once_it_is_fixed(garden, tmp_path):
    def prompt(version):
        user = Folder(tmp_path / version)
        user.run("install", garden.built(version), "--agent", "codex")
        command = [program("codex"), "-c", "features.plugins=false", "debug", "prompt-input", "hi"]
        return run(command, user).out

    garden.write({ENTRY: skill("sow", fields=EXPLICIT)})
    assert "/sow/SKILL.md" in prompt("1.0.0")
    garden.run("check", "--fix")
    assert "/sow/SKILL.md" not in prompt("1.0.1")


def test_the_fix_adds_the_claude_code_setting(garden):
    garden.write({CODEX: POLICY}).run("check", "--fix", "--strict")
    assert garden.read(ENTRY) == skill("sow", fields=EXPLICIT)


def test_a_skill_that_another_requires_stays_open_in_claude_code(garden):
    requires = manifest('[skills.reap]\nrequires = ["sow"]')
    garden.write({CODEX: POLICY, MANIFEST: requires, "public/reap/SKILL.md": skill("reap")})
    assert not places(garden, "half-explicit")


@pytest.mark.parametrize(("fields", "expected"), [("", 1), (EXPLICIT, 0)])
def test_a_crowded_pack_is_one_finding(garden, fields, expected):
    for name in (f"bed-{number}" for number in range(14)):
        garden.write({f"public/{name}/SKILL.md": skill(name, "", fields, "Soil. " * 150)})
    assert len(places(garden, "crowded-listing")) == expected


def test_long_paths_are_one_finding_for_the_skill(garden):
    folder = "public/sow/" + "d" * 170
    garden.write({f"{folder}/12345": ""})
    assert not places(garden, "long-path")
    garden.write({f"{folder}/123456": "", f"{folder}/1234567": ""})
    assert places(garden, "long-path") == [(f"{folder}/1234567", 1)]


def test_list_and_the_site_show_the_same_cost(garden):
    built = garden.write({ENTRY: skill("sow", description="x" * 396)}).built()
    assert garden.run("list", built, "--json").json["packs"][0]["context_tokens"] == 100
    assert "about 100 tokens" in garden.run("list", built).out
    garden.run("site", built, "--out", "dist/site")
    assert "about 100 tokens" in garden.read("dist/site/index.html")


def test_archives_name_what_claude_ai_would_refuse_by_cause(garden):
    for name in ("tray", "claude-tray"):
        garden.write({f"public/{name}/SKILL.md": skill(name, description="Draws <seed-tray>.")})
    garden.write({"public/reap/SKILL.md": skill("reap", fields="model: opus\n")})
    notices = garden.run("archives", garden.built(), "--out", "dist/zips", "--json").json["notices"]
    assert [notice.removeprefix("claude.ai would refuse ") for notice in notices] == [
        "2 skills with an angle bracket in the description: claude-tray, tray",
        '1 skill with "claude" in the name: claude-tray',
        "1 skill with fields outside the specification: reap (model)",
    ]
