"""A guess never publishes a file, and a release lists what it takes from outside the skills."""

import json
import re

import pytest

import skillpress
from support.project import MANIFEST, files_in, git, manifest, skill

ENTRY = "skills/a/SKILL.md"
PLUGIN = ".claude-plugin/plugin.json"
PLUGIN_PACK = '[packs.travel]\nplugin = "."\n'
PRIVATE = {"docs/salaries.md": "PRIVATE\n"}
SERVER = {"mcpServers": {"files": {"command": "npx", "args": ["server", "./docs"]}}}
UNANCHORED = {
    "argument": {".mcp.json": json.dumps(SERVER)},
    "inline argument": {PLUGIN: json.dumps({"name": "travel", **SERVER})},
    "description": {PLUGIN: '{"name": "travel", "description": "Saves in ./docs for you"}'},
    "link": {"commands/go.md": "See [pay](../docs/salaries.md).\n"},
    "link in an anchored file": {
        "commands/go.md": "Read ${CLAUDE_PLUGIN_ROOT}/guide.md\n",
        "guide.md": "See [pay](docs/salaries.md).\n",
    },
}


def write_plugin(project, files, settings=""):
    text = manifest(f'skills = ["skills"]\n{settings}{PLUGIN_PACK}')
    base = {MANIFEST: text, PLUGIN: '{"name": "travel"}', ENTRY: skill("a"), **PRIVATE}
    return project.write({**base, **files})


def build_files(project):
    skillpress.build_release("1.0.0", out=project / "../out", project=project.path)
    return files_in(project / "../out")


def is_private_published(project):
    return any(b"PRIVATE" in data for data in build_files(project).values())


def get_include_hint(project, rule):
    findings = skillpress.check_collection(project.path).findings
    (finding,) = [finding for finding in findings if finding.rule == rule]
    return re.search(r"`(include = .*)` to (\[\S+\])", finding.remedy).groups()


@pytest.mark.parametrize("kind", UNANCHORED)
def test_an_unanchored_path_in_a_plugin_ships_only_with_the_hinted_include(project, kind):
    skillpress.check_collection(write_plugin(project, UNANCHORED[kind]).path, fix=True)
    assert not is_private_published(project)
    line, table = get_include_hint(project, "unanchored-path")
    assert table == "[packs.travel]"
    project.write({MANIFEST: f"{project.read(MANIFEST)}{line}\n"})
    assert is_private_published(project) and project.findings() == []


def test_declared_assets_and_anchored_paths_ship(project):
    interface = {"composerIcon": "./assets/icon.svg", "screenshots": ["./assets/shot.png"]}
    files = {
        ".codex-plugin/plugin.json": json.dumps({"name": "travel", "interface": interface}),
        ".mcp.json": json.dumps(SERVER).replace("./docs", "${CLAUDE_PLUGIN_ROOT}/data"),
        **dict.fromkeys(("assets/icon.svg", "assets/shot.png", "assets/draft.svg", "data/a"), ""),
    }
    released = build_files(write_plugin(project, files))
    shipped = [path for path in files if f".plugins/travel/{path}" not in released]
    assert shipped == ["assets/draft.svg"]


def test_in_place_an_unanchored_file_is_a_change_but_stays_out_of_a_target(project, tmp_path):
    settings = f'[publish]\nin-place = true\nrepository = "{tmp_path / "target.git"}"\n'
    write_plugin(project, UNANCHORED["argument"], settings).commit().run("release", "1.0.0")
    project.commit({"docs/salaries.md": "PRIVATE, revised\n"})
    assert project.run("release", "auto", "--json").json["version"] == "1.0.1"
    released = git(tmp_path / "target.git", "log", "--patch", "main")
    assert ".mcp.json" in released and "PRIVATE" not in released and "salaries" not in released


@pytest.mark.parametrize("path", ["evals/answers.json", "references/style.md", "scripts/grade.py"])
def test_a_bare_path_in_a_skill_ships_only_with_the_hinted_include(project, path):
    files = {"plugins/p/skills/a/SKILL.md": skill("a", f"It is graded by `{path}`.\n")}
    project.write({**files, f"plugins/p/{path}": "PRIVATE"}).run("init", "--name", "travel")
    project.run("check", "--fix")
    assert not is_private_published(project)
    line, table = get_include_hint(project, "missing-path")
    project.write({MANIFEST: f"{project.read(MANIFEST)}{table}\n{line}\n"})
    assert build_files(project)[f"a/{path}"] == b"PRIVATE" and project.findings() == []


def test_in_place_nothing_is_included_or_copied_unasked(project):
    project.write({ENTRY: skill("a", "Read {baseDir}/docs/salaries.md\n"), **PRIVATE})
    assert project.run("init", "--in-place", "--json").json["included"] == []
    assert project.run("check", "--fix", "--json").json["fixed"] == []
    line, table = get_include_hint(project, "missing-path")
    project.write({MANIFEST: f"{project.read(MANIFEST)}{table}\n{line}\n"}).run("check", "--fix")
    assert project.read("skills/a/docs/salaries.md") == "PRIVATE\n"


@pytest.mark.parametrize(
    ("script", "text", "expected"),
    [
        ("run.py", "from soil import kind\n", ["run.py", "sand.py", "soil.py"]),
        ("run.py", "from . import (\n    sand,\n)\n", ["run.py", "sand.py"]),
        ("run.py", 'import_module("sand")\n', []),
        ("run.js", 'const a = require("./water.js");\n', ["run.js", "water.js"]),
        ("run.sh", '. "$(dirname "$0")/light.sh"\n', ["light.sh", "run.sh"]),
        ("run.py", 'open(HERE / "notes.txt")\n', []),
    ],
)
def test_an_anchored_script_brings_only_what_it_imports(project, script, text, expected):
    siblings = {"soil.py": "import sand\n", "sand.py": "", "water.js": "", "light.sh": ""}
    siblings |= {"notes.txt": "PRIVATE", "evals/grade.py": "PRIVATE", script: text}
    project.write({f"tools/{path}": content for path, content in siblings.items()})
    project.write({ENTRY: skill("a", f"Use {{baseDir}}/tools/{script}\n")})
    included = skillpress.init_collection(project.path, name="travel").included
    assert included == [f"tools/{path}" for path in expected]
    assert not is_private_published(project)
    if not expected:
        assert get_include_hint(project, "missing-path")[0] == 'include = ["tools"]'


@pytest.mark.parametrize(("guide", "shared"), [("tools/guide.md", "tools"), ("docs/guide.md",) * 2])
def test_init_shares_a_linked_file_but_not_what_that_links_to(project, guide, shared):
    files = {ENTRY: skill("a", f"See [it](../../{guide}).\n"), **PRIVATE}
    project.write({**files, guide: "See [pay](../docs/salaries.md).\n"})
    assert skillpress.init_collection(project.path, name="travel").shared == [shared]
    assert f"a/bundled/{guide}" in build_files(project) and not is_private_published(project)
    line, table = get_include_hint(project, "outside-link")
    project.write({MANIFEST: f"{project.read(MANIFEST)}{table}\n{line}\n"})
    assert is_private_published(project) and project.findings() == []


def test_a_release_and_its_dry_run_list_each_new_external_file(project):
    def release_and_list(version):
        dry_run = project.commit().run("release", version, "--dry-run").out
        files = skillpress.publish_release(version, project=project.path).new_external_files
        assert "".join(f"    {file}\n" for file in files) in dry_run
        return files

    settings = 'shared = ["tools"]\n[skills.a]\ninclude = ["data"]\n'
    files = {ENTRY: skill("a", "See [it](../../tools/a.md).\n"), "skills/a/own.md": ""}
    files |= dict.fromkeys(("LICENSE", "commands/go.md", "data/a", "tools/a.md", "tools/b.md"), "")
    write_plugin(project, files, settings)
    assert release_and_list("1.0.0") == [
        PLUGIN,
        "LICENSE",
        "commands/go.md",
        "data/a",
        "tools/a.md",
    ]
    project.write({"tools/a.md": "See [b](b.md).\n", "data/b": ""})
    assert release_and_list("1.1.0") == ["data/b", "tools/b.md"]
    project.write({"skills/b/SKILL.md": skill("b", "See [it](../../tools/b.md).\n")})
    assert release_and_list("1.2.0") == []
