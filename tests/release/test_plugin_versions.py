import json
import shutil

import pytest

from support.project import MANIFEST, Executable, Folder, git, manifest, run, skill, skills_in

MARKETPLACE = ".claude-plugin/marketplace.json"
AGENT = "---\nname: scout\ndescription: Scouts.\n---\nScout.\n"
PACKS = """
[packs.trips]
plugin = "plugins/trips"
own-version = true
[packs.guards]
plugin = "plugins/guards"
own-version = true
[packs.maps]
plugin = "plugins/maps"
"""
STATED = {"trips": "2.3.0", "guards": "0.4.0", "maps": "1.0.0"}


def plugin_file(name, version):
    return json.dumps({"name": name, "version": version, "description": "A plugin."})


def hooks(*events, command="echo hello"):
    steps = [{"hooks": [{"type": "command", "command": command}]}]
    return json.dumps({"hooks": dict.fromkeys(events, steps)})


def source(folder, publish):
    entries = [{"name": n, "source": f"./plugins/{n}", "version": v} for n, v in STATED.items()]
    entries.append({**entries[0], "name": "journeys"})
    files = {
        f"plugins/{n}/.claude-plugin/plugin.json": plugin_file(n, v) for n, v in STATED.items()
    }
    files |= {
        MANIFEST: manifest(f'skills = ["plugins/*/skills/*"]\n[publish]\n{publish}\n{PACKS}'),
        MARKETPLACE: json.dumps({"name": "travel", "owner": {"name": "A"}, "plugins": entries}),
        ".gitignore": "dist\n",
        "plugins/trips/.codex-plugin/plugin.json": plugin_file("trips", "2.3.0"),
        "plugins/trips/skills/plan/SKILL.md": skill("plan"),
        "plugins/trips/agents/scout.md": AGENT,
        "plugins/guards/hooks/hooks.json": hooks("Stop"),
        "plugins/guards/hooks/run.sh": Executable("#!/bin/sh\n"),
        "plugins/maps/skills/draw/SKILL.md": skill("draw"),
    }
    return Folder(folder).commit(files)


@pytest.fixture
def separate(tmp_path):
    project = source(tmp_path / "source", 'repository = "dist/travel.git"')
    project.run("release", "1.0.0")
    return project


@pytest.fixture
def in_place(tmp_path):
    project = source(tmp_path / "source", "in-place = true")
    project.run("release", "1.0.0")
    return project


def released_versions(project, tag):
    index = json.loads(git(project.target, "show", f"{tag}:release.json"))
    assert index["format"] == 2
    versions = {}
    for name in index["plugins"]:
        path = f"{tag}:.plugins/{name}/.claude-plugin/plugin.json"
        versions[name] = json.loads(git(project.target, "show", path))["version"]
    return versions


def test_a_plugin_with_its_own_version_moves_only_when_it_changed(separate):
    assert released_versions(separate, "v1.0.0") == STATED
    assert "No changes" in separate.run("diff").out
    separate.release("auto", {"plugins/trips/agents/scout.md": AGENT + "More.\n"})
    assert released_versions(separate, "v1.0.1") == {**STATED, "trips": "2.3.1", "maps": "1.0.1"}
    notes = git(separate.target, "show", "v1.0.1:CHANGELOG.md")
    assert "`trips`: 2.3.0 to 2.3.1; changes agents/scout.md" in notes

    raised = {"plugins/guards/.claude-plugin/plugin.json": plugin_file("guards", "0.9.0")}
    separate.release("auto", raised)
    expected = {"trips": "2.3.1", "guards": "0.9.0", "maps": "1.0.2"}
    assert released_versions(separate, "v1.0.2") == expected
    separate.run("release", "1.0.2")


def edited_by_release(project, *arguments):
    project.run("release", *arguments)
    return git(project, "show", "--name-only", "--format=", "HEAD").split()


def test_in_place_a_changed_plugin_gets_its_version_in_all_its_places(in_place):
    in_place.commit({"plugins/trips/agents/scout.md": AGENT + "More.\n"})
    assert edited_by_release(in_place, "auto") == [
        MARKETPLACE,
        "plugins/maps/.claude-plugin/plugin.json",
        "plugins/trips/.claude-plugin/plugin.json",
        "plugins/trips/.codex-plugin/plugin.json",
    ]
    entries = json.loads(in_place.read(MARKETPLACE))["plugins"]
    assert [entry["version"] for entry in entries] == ["2.3.1", "0.4.0", "1.0.1", "2.3.1"]
    assert "No changes" in in_place.run("diff").out


def test_a_plugin_moves_though_the_collection_has_its_version_already(in_place):
    text = in_place.read(MANIFEST).replace("[publish]", 'version-from = "VERSION"\n[publish]')
    in_place.write({MANIFEST: text, "VERSION": "1.0.0\n"}).run("stamp", "1.0.1")
    in_place.commit({"plugins/guards/hooks/hooks.json": hooks("Stop", command="echo bye")})
    assert edited_by_release(in_place) == [MARKETPLACE, "plugins/guards/.claude-plugin/plugin.json"]


def test_stamping_twice_moves_a_plugin_once(in_place):
    in_place.write({"plugins/trips/skills/book/SKILL.md": skill("book")})
    for _ in range(2):
        in_place.run("stamp", "1.1.0")
        assert '"2.4.0"' in in_place.read("plugins/trips/.codex-plugin/plugin.json")


def test_drift_is_judged_for_each_plugin(in_place):
    codex, maps = (
        "plugins/trips/.codex-plugin/plugin.json",
        "plugins/maps/.claude-plugin/plugin.json",
    )
    in_place.write({codex: plugin_file("trips", "2.0.0"), maps: plugin_file("maps", "0.9.0")})
    assert {path for rule, _, path, _ in in_place.findings() if rule == "version-drift"} == {
        codex,
        maps,
    }
    in_place.run("check", "--fix")
    assert git(in_place, "status", "--porcelain") == ""


def test_new_hooks_and_servers_are_new_powers_and_a_lost_plugin_breaks(separate):
    separate.write(
        {
            "plugins/guards/hooks/hooks.json": hooks("Stop", "SessionStart"),
            "plugins/guards/.mcp.json": json.dumps({"mcpServers": {"rates": {"command": "rates"}}}),
        }
    )
    out = separate.run("diff").out
    assert "guards: the plugin adds hooks on SessionStart\n" in out
    assert "guards: the plugin adds MCP server rates\n" in out
    assert "guards: 0.4.0 to 0.4.1" in out
    assert separate.run("diff", "--json").json["bump"] == "patch"
    unplugged = separate.read(MANIFEST).replace('plugin = "plugins/maps"', 'skills = ["draw"]')
    separate.write({MANIFEST: unplugged})
    assert separate.run("diff", "--json").json["breaks"] == ["the plugin maps is gone"]


@pytest.mark.parametrize("path", ["plugins/trips/agents/scout.md", "plugins/trips/agents/new.md"])
def test_an_uncommitted_part_is_dirty_input(separate, path):
    separate.write({path: AGENT + "More.\n", "plugins/trips/todo.txt": "Does not ship."})
    error = separate.run("release", "1.0.1", code=1).err
    assert path in error
    assert "todo.txt" not in error


def test_an_added_part_is_damage(separate):
    built = separate.built().write({".plugins/trips/hooks/hooks.json": hooks("Stop")})
    assert "not listed in SHA256SUMS" in separate.run("list", built, code=1).err


@pytest.mark.parametrize("installer", ["skillpress", "sh", "pwsh"])
@pytest.mark.parametrize(
    ("pack", "skills", "note"),
    [("trips", ["plan"], "also has 1 agent"), ("guards", [], "has no skills. It has 1 hook")],
)
def test_installers_point_to_the_plugin(separate, tmp_path, installer, pack, skills, note):
    built, choice = separate.built(), ["--root", tmp_path / "root", "--pack", pack]
    if installer == "skillpress":
        out = separate.run("install", built, *choice).text
    elif shutil.which(installer):
        script = "install.sh" if installer == "sh" else "install.ps1"
        out = run([installer, built / script, *choice]).out
    else:
        pytest.skip(f"{installer} is not installed")
    assert f"the pack {pack} {note}" in out
    assert f"claude plugin install {pack}@travel" in out
    assert skills_in(tmp_path / "root") == skills


def test_list_shows_parts(separate):
    assert "trips (1 skill, 1 agent, version 2.3.0" in separate.run("list", separate.target).out
