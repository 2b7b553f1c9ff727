import pytest

from support.project import MANIFEST, manifest, skill

IN_PLACE = "[publish]\nin-place = true"
PLUGIN = ".codex-plugin/plugin.json"


def collection(settings):
    return {MANIFEST: manifest(settings), "public/a/SKILL.md": skill("a"), "LICENSE": "Free.\n"}


@pytest.mark.parametrize(
    ("settings", "severity"), [(IN_PLACE, "error"), ('version-files = ["VERSION"]', "warning")]
)
def test_drift_is_fixed_upwards_only(project, settings, severity):
    project.write(collection(f'version-from = "VERSION"\n{settings}'))
    ahead = {"gemini-extension.json": '{"version": "3.0.0"}'}
    project.write({"VERSION": "2.0.0\n", PLUGIN: '{\r\n"version" : "1.0.0"}', **ahead})
    left = [("version-drift", severity, "gemini-extension.json", 1)]
    assert project.findings() == [("version-drift", severity, PLUGIN, 2), *left]
    assert project.findings("--fix") == left
    assert project.read(PLUGIN) == '{\r\n"version" : "2.0.0"}'


def test_plugin_files_are_no_concern_of_a_separate_release(project):
    project.write(collection('version-from = "VERSION"'))
    assert project.write({"VERSION": "2.0.0", PLUGIN: '{"version": "1.0.0"}'}).findings() == []


def test_an_unreadable_version_file_is_a_finding(project):
    project.write({**collection(IN_PLACE), PLUGIN: "{"})
    assert f"{PLUGIN} cannot be read" in project.run("check", "--fix", code=1).text


def test_what_a_separate_release_corrects_is_an_error_in_place(project):
    files = {"public/a/SKILL.md": "\ufeff" + skill("a"), "public/b/skill.md": skill("b")}
    assert project.write({**collection(IN_PLACE), **files}).findings() == [
        ("first-line", "error", "public/a/SKILL.md", 1),
        ("file-name", "error", "public/b/skill.md", 1),
    ]


def test_links_to_shared_files_are_one_warning_in_place(project):
    body = "See [rates](../../docs/rates.md) and [a](../a/SKILL.md).\n"
    files = {f"public/{name}/SKILL.md": skill(name, body) for name in "bc"}
    project.write({**collection('shared = ["docs"]'), **files, "docs/rates.md": "Rates.\n"})
    assert project.findings() == []
    project.write(collection(f'shared = ["docs"]\n{IN_PLACE}'))
    assert project.findings() == [("shared-link", "warning", "public/b/SKILL.md", 5)]
    assert "2 links to shared files, in 2 skills: b, c" in project.run("check").text
