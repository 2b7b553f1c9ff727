"""A released plugin loads in the real clients, with the parts that each supports."""

import json
import re
import tarfile

import pytest

from support.clients import code_blocks, program, skills_add
from support.project import MANIFEST, Executable, Folder, files_in, manifest, run, skill, skills_in

HOOK = '"${CLAUDE_PLUGIN_ROOT}/scripts/greet.sh"'
SERVERS = {"rates": {"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/scripts/serve.sh"]}}
PACKS = """skills = ["plugins/trips/skills", "public"]
default-packs = ["trips"]
author = "Acme"
[packs.trips]
plugin = "plugins/trips"
[packs.agency]
skills = ["sell-trips"]
"""
ELSEWHERE = {"source": "url", "url": "https://me:hunter2@example.invalid/maps.git"}
SOURCE = {
    MANIFEST: manifest(PACKS),
    ".claude-plugin/marketplace.json": json.dumps(
        {
            "name": "travel",
            "owner": {"name": "Ada"},
            "plugins": [
                {"name": "trips", "source": "./plugins/trips", "category": "travel"},
                {"name": "journeys", "source": "./plugins/trips"},
                {"name": "unannounced", "source": "./plugins/unannounced"},
                {"name": "maps", "source": ELSEWHERE},
            ],
        }
    ),
    "plugins/unannounced/.claude-plugin/plugin.json": '{"name": "unannounced"}',
    "public/sell-trips/SKILL.md": skill("sell-trips"),
    **{
        f"plugins/trips/{path}": content
        for path, content in {
            ".claude-plugin/plugin.json": '{"name":  "trips", "version": "0.1.0"}',
            "skills/plan-trip/SKILL.md": skill("plan-trip"),
            "skills/plan-trip/run.sh": Executable("#!/bin/sh\necho ran\n"),
            "agents/guide.md": "---\nname: guide\ndescription: Guides.\n---\nGuide.\n",
            "commands/pack-bags.md": "---\ndescription: Packs.\n---\nPack.\n",
            "hooks/hooks.json": json.dumps(
                {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": HOOK}]}]}}
            ),
            ".mcp.json": json.dumps({"mcpServers": SERVERS}),
            ".lsp.json": '{"go": {"command": "gopls", "extensionToLanguage": {".go": "go"}}}',
            "output-styles/brief.md": "---\nname: brief\ndescription: Brief.\n---\nBe brief.\n",
            "rules/tone.mdc": "---\ndescription: Tone.\n---\nBe kind.\n",
            "bin/fare": Executable("#!/bin/sh\necho 1\n"),
            "scripts/greet.sh": Executable('#!/bin/sh\necho "hello from $0"\n'),
            "scripts/serve.sh": "exit 0\n",
        }.items()
    },
}


@pytest.fixture
def source(tmp_path):
    return Folder(tmp_path / "source").write(SOURCE)


def run_readme(built, words):
    (commands,) = [block for block in code_blocks(built.read("README.md")) if words in block]
    run(["sh", "-ec", commands], built)


def entries(folder):
    listed = json.loads(folder.read(".claude-plugin/marketplace.json"))["plugins"]
    return {entry["name"]: entry for entry in listed}


def test_the_marketplace_has_aliases_and_plugins_from_elsewhere_but_nothing_private(source):
    built = source.built()
    found = entries(built)
    assert list(found) == ["trips", "journeys", "maps", "agency"]
    assert found["trips"]["category"] == "travel"
    for name in ("trips", "journeys"):
        assert (found[name]["source"], found[name]["version"]) == ("./.plugins/trips", "1.0.0")
    assert found["maps"]["source"]["url"] == "https://example.invalid/maps.git"
    assert json.loads(built.read(".claude-plugin/marketplace.json"))["owner"] == {"name": "Ada"}
    kept = built.read(".plugins/trips/.claude-plugin/plugin.json")
    assert kept == '{"name":  "trips", "version": "1.0.0"}'
    assert not (built / ".plugins/trips/plugin.json").exists()


def test_a_packs_archive_holds_its_own_plugin_only(source, tmp_path):
    source.run("archives", source.built(), "--out", tmp_path / "out")
    for pack, names in (("trips", ["trips", "journeys"]), ("agency", ["agency"])):
        with tarfile.open(tmp_path / f"out/travel-{pack}-1.0.0.tar.gz") as archive:
            archive.extractall(tmp_path, filter="data")
        unpacked = Folder(tmp_path / f"travel-{pack}-1.0.0")
        unpacked.run("verify", ".")
        assert list(entries(unpacked)) == names
        assert (unpacked / ".plugins").exists() == (pack == "trips")
    assert "hello" in run([tmp_path / "travel-trips-1.0.0/.plugins/trips/scripts/greet.sh"]).out
    assert (
        "ran" in run([tmp_path / "travel-trips-1.0.0/.plugins/trips/skills/plan-trip/run.sh"]).out
    )


def test_in_place_the_named_clients_get_their_files_once(source):
    publish = '[publish]\nin-place = true\nclients = ["codex", "cursor", "gemini-cli"]\n'
    listed = '{\n\t"name": "t",\n\t"plugins": []\n}\n'
    source.commit({MANIFEST: manifest(PACKS + publish), ".cursor-plugin/marketplace.json": listed})
    source.run("stamp", "1.0.0")
    for path in (
        ".codex-plugin/plugin.json",
        ".cursor-plugin/plugin.json",
        "gemini-extension.json",
    ):
        assert json.loads(source.read(f"plugins/trips/{path}"))["version"] == "1.0.0"
    assert '\t\t\t"source": "./plugins/trips"' in source.read(".cursor-plugin/marketplace.json")
    (entry,) = json.loads(source.read(".agents/plugins/marketplace.json"))["plugins"]
    assert entry["source"] == {"source": "local", "path": "./plugins/trips"}
    before = files_in(source)
    source.commit().run("stamp", "1.0.0")
    assert files_in(source) == before


def test_claude_code_loads_every_part_and_the_hook_runs_where_it_is_installed(source, home):
    claude, built = program("claude"), source.built()
    run([claude, "plugin", "validate", built])
    run_readme(built, "claude plugin install trips@")
    details = run([claude, "plugin", "details", "trips@travel"]).out
    for line in (
        r"Skills \(2\) +pack-bags, plan-trip",
        r"Agents \(1\) +guide",
        r"Hooks \(1\) +SessionStart",
        r"MCP servers \(1\) +rates",
        r"LSP servers \(1\) +go",
    ):
        assert re.search(line, details), details
    installed = json.loads(home.read(".claude/plugins/installed_plugins.json"))
    root = installed["plugins"]["trips@travel"][0]["installPath"]
    hooks = json.loads(Folder(root).read("hooks/hooks.json"))["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    said = run(["sh", "-c", command], env={"CLAUDE_PLUGIN_ROOT": root}).out
    assert said == f"hello from {root}/scripts/greet.sh\n"


@pytest.mark.parametrize("publish", ["", "[publish]\nplugins = true\n"])
def test_codex_loads_the_skills_and_commands(source, home, user, publish):
    codex = program("codex")
    Folder(home / ".codex")
    run_readme(source.write({MANIFEST: manifest(PACKS + publish)}).built(), "plugin add trips@")
    prompt = run([codex, "debug", "prompt-input", "hi"], user).out
    assert "trips:plan-trip" in prompt
    assert "pack-bags" in prompt


def test_copilot_loads_the_skills(source, user):
    copilot = program("copilot")
    run_readme(source.built(), "copilot plugin install trips@")
    assert "plan-trip" in run([copilot, "skill", "list"], user).out


def test_gemini_installs_the_plugin_with_its_skills_and_mcp_server(source, user, home):
    gemini, plugin = program("gemini"), source.built() / ".plugins/trips"
    trust = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
    run([gemini, "extensions", "validate", plugin], user, env=trust)
    said = run([gemini, "extensions", "install", plugin, "--consent"], user, env=trust).text
    assert "installed successfully" in said
    installed = Folder(home / ".gemini/extensions/trips")
    assert skills_in(installed / "skills") == ["plan-trip"]
    server = json.loads(installed.read("gemini-extension.json"))["mcpServers"]["rates"]
    assert server["args"] == ["${extensionPath}/scripts/serve.sh"]


def test_the_installers_of_skills_get_each_skill_once(source, user):
    gh = program("gh")
    built = source.write({MANIFEST: manifest(PACKS + "[publish]\nplugins = true\n")}).built()
    run([gh, "skill", "install", built, "--from-local", "--all", "--dir", user / "gh"], user)
    said = skills_add(f"npx skills add {built} --skill '*'", user).out
    assert "Found 2 skills" in re.sub(r"\x1b\[[\d;]*m", "", said)
    for root in ("gh", ".agents/skills"):
        assert skills_in(user / root) == ["plan-trip", "sell-trips"]


def test_a_skill_named_like_a_part_is_no_part_of_another_pack(tmp_path):
    claude = program("claude")
    packs = '[packs.one]\nskills = ["plan"]\n[packs.two]\nskills = ["agents", "commands", "hooks"]'
    skills = {f"public/{n}/SKILL.md": skill(n) for n in ("plan", "agents", "commands", "hooks")}
    built = Folder(tmp_path / "source").write({MANIFEST: manifest(packs), **skills}).built()
    run_readme(built, "claude plugin install one@")
    details = run([claude, "plugin", "details", "one@travel"]).out
    assert re.search(r"Skills \(1\) +plan\n +Agents \(0\)", details), details


@pytest.mark.parametrize(("name", "plugin"), [("travel", "travel"), ("claude-x", "all-claude-x")])
def test_the_default_packs_plugin_is_named_after_the_collection(tmp_path, name, plugin):
    files = {MANIFEST: manifest(name=name), "public/plan/SKILL.md": skill("plan")}
    built = Folder(tmp_path / "source").write(files).built()
    assert list(entries(built)) == [plugin]
    run([program("claude"), "plugin", "validate", built])
    run_readme(built, f"claude plugin install {plugin}@")
