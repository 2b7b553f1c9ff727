"""Plugins in `init`, `new`, `retire` and the rules."""

import json
import tomllib

import pytest

from support.project import Symlink, git, manifest, skill

MANIFEST = "release/manifest.toml"
MARKETPLACE = ".claude-plugin/marketplace.json"
PLUGIN = "garden/.claude-plugin/plugin.json"
HOOKS = "garden/hooks/hooks.json"
SOW = "garden/skills/sow/SKILL.md"
GARDEN = {"name": "garden", "source": "./garden"}
PACK = 'skills = ["garden/skills"]\n[packs.garden]\n'


def marketplace(*entries):
    return json.dumps({"name": "acme", "owner": {"name": "Acme"}, "plugins": entries})


def hooks(command):
    return json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}})


def written(project):
    return tomllib.loads(project.read(MANIFEST))


def rules(project):
    return [finding[:3] for finding in project.findings()]


@pytest.fixture
def source(project):
    files = {
        MARKETPLACE: marketplace(GARDEN),
        PLUGIN: '{"name": "garden", "version": "1.12.0"}',
        HOOKS: hooks("${CLAUDE_PLUGIN_ROOT}/hooks/greet.sh"),
        "garden/hooks/greet.sh": "#!/bin/sh\n",
        "garden/agents/scout.md": "Look.\n",
        SOW: skill("sow", fields="agent: scout\n"),
    }
    return project.write(files)


@pytest.fixture
def garden(source):
    return source.write({MANIFEST: manifest(PACK + 'plugin = "garden"')})


@pytest.mark.parametrize("mode", [[], ["--in-place"]])
def test_init_makes_a_pack_of_each_plugin_and_none_of_an_alias(source, mode):
    entries = [
        {"name": "old", "source": "./garden"},
        GARDEN,
        {"name": "next", "source": "./next", "description": "Experimental.", "version": "0.1.0"},
        {"name": "far", "source": {"source": "github", "repo": "acme/far"}},
    ]
    files = {"next/commands/go.md": "Go.", "package.json": '{"version": "0.0.1"}'}
    result = (
        source.commit({MARKETPLACE: marketplace(*entries), **files})
        .run("init", "--json", *mode)
        .json
    )
    assert (result["aliases"], result["plugins_elsewhere"]) == ({"old": "garden"}, ["far"])
    assert result["parts"]["commands"] == ["next/commands/go.md"]
    assert written(source)["packs"] == {
        "garden": {"plugin": "garden"},
        "next": {"description": "Experimental.", "plugin": "next", "own-version": True},
    }
    collection = written(source)["collection"]
    assert (collection["version-from"], collection["default-packs"]) == (PLUGIN, ["garden"])
    assert rules(source) == []


def test_init_knows_its_own_repository_and_entries_that_share_a_folder(project):
    here = {"source": "github", "repo": "acme/tools"}
    entries = [{"name": name, "source": here, "skills": [f"./skills/{name}"]} for name in "ab"]
    files = {f"skills/{name}/SKILL.md": skill(name) for name in "ab"}
    project.commit({MARKETPLACE: marketplace(*entries), **files})
    git(project, "remote", "add", "origin", "https://github.com/acme/tools.git")
    project.run("init")
    assert written(project)["packs"] == {name: {"plugin": ".", "skills": [name]} for name in "ab"}


@pytest.mark.parametrize(
    ("path", "text", "rule", "severity"),
    [
        (PLUGIN, "{", "invalid-plugin-file", "error"),
        (PLUGIN, '{"name": "garden", "author": "Me"}', "invalid-plugin-file", "error"),
        (PLUGIN, '{"name": "garden", "commands": "./gone"}', "missing-part", "error"),
        (
            "garden/.cursor-plugin/plugin.json",
            '{"name": "a", "x": 1}',
            "invalid-plugin-file",
            "warning",
        ),
        ("garden/gemini-extension.json", '{"name": "garden"}', "invalid-plugin-file", "error"),
        ("garden/.mcp.json", "[]", "invalid-plugin-file", "error"),
        (HOOKS, '{"Stop": []}', "invalid-plugin-file", "error"),
        (HOOKS, '{"hooks": {"Stop": [{"command": "x"}]}}', "invalid-plugin-file", "error"),
        (HOOKS, hooks("${CLAUDE_PLUGIN_ROOT}/gone.sh"), "missing-part", "error"),
        (MARKETPLACE, marketplace(GARDEN, GARDEN), "duplicate-plugin", "error"),
        ("garden/commands/go.md", "Read ${CLAUDE_PLUGIN_ROOT}/a.md.", "missing-part", "warning"),
        ("garden/commands/go.md", "Read [it](gone.md).", "dead-link", "warning"),
        ("garden/commands/aux.md", "Go.", "illegal-path", "error"),
        ("garden/hooks/.env", "A=1", "env-file", "error"),
        ("garden/hooks/out", Symlink("../../release/manifest.toml"), "bad-symlink", "error"),
    ],
)
def test_a_fault_in_a_plugin_is_found(garden, path, text, rule, severity):
    assert rules(garden.write({path: text})) == [(rule, severity, path)]


def test_a_reserved_name_and_a_missing_folder_are_errors(garden):
    garden.write({MANIFEST: garden.read(MANIFEST) + '[packs.claude-x]\nplugin = "gone"\n'})
    assert {rule for rule, _, _ in rules(garden)} == {"missing-plugin", "reserved-plugin-name"}


def test_a_pack_with_only_the_name_of_a_plugin_is_an_error_that_fix_repairs(source):
    source.write({MANIFEST: manifest(PACK + 'skills = ["sow"]')})
    assert rules(source) == [("missing-agent", "error", SOW), ("lost-parts", "error", MANIFEST)]
    source.run("check", "--fix", "--strict")
    assert written(source)["packs"]["garden"] == {"skills": ["sow"], "plugin": "garden"}


def test_a_release_below_the_version_of_a_plugin_is_refused(garden):
    garden.commit()
    for command in (["release", "1.0.0"], ["build", "1.0.0", "--out", "dist/out"]):
        assert "down from 1.12.0 to 1.0.0" in garden.run(*command, code=1).err
    garden.write({MANIFEST: garden.read(MANIFEST) + "own-version = true\n"}).built("1.0.0")


def test_a_plugin_outlives_its_last_skill_and_takes_a_new_one(garden):
    garden.commit().run("retire", "sow")
    assert written(garden)["packs"] == {"garden": {"plugin": "garden"}}
    assert rules(garden) == []
    assert garden.run("new", "reap", "--json").json["path"] == "garden/skills/reap/SKILL.md"
    assert rules(garden) == []
