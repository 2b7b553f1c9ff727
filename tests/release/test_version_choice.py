"""A tag is permanent, so no guess may choose its version."""

import json
import tomllib

import pytest

import skillpress
from support.clients import program
from support.project import MANIFEST, Folder, files_in, git, manifest, run, skill

MARKETPLACE = ".claude-plugin/marketplace.json"
PLUGIN = ".claude-plugin/plugin.json"
EDIT = {"skills/a/more.md": "More."}


def format_marketplace(version):
    entries = [{"name": "travel", "source": "./"}]
    owner, metadata = {"name": "Acme"}, {"version": version}
    return json.dumps({"name": "acme", "owner": owner, "metadata": metadata, "plugins": entries})


def format_package(version):
    return json.dumps({"name": "travel", "version": version})


def format_manifest(version_file="package.json", settings=""):
    version_from = f'version-from = "{version_file}"' if version_file else ""
    return manifest(f'skills = ["skills"]\n{version_from}\n{settings}\n[publish]\nin-place = true')


def commit_tag(project, tag, files):
    git(project.commit({"skills/a/SKILL.md": skill("a"), **files}), "tag", tag)
    return project


def init_settings(project, in_place=True):
    text = skillpress.init_collection(project.path, name="travel", in_place=in_place).manifest
    document = tomllib.loads(text)
    return document["collection"].get("version-from"), document.get("publish", {}).get("tag-prefix")


def release_auto(project):
    return skillpress.publish_release("auto", project=project.commit(EDIT).path).tag


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize("current", ["0.1.9", "0.2.0"])
def test_init_takes_the_file_that_agrees_with_the_latest_tag(project, in_place, current):
    commit_tag(project, "a-v1.1.0", {MARKETPLACE: format_marketplace("1.1.0")})
    commit_tag(project, "v0.1.9", {"package.json": format_package("0.1.9")})
    project.commit({"package.json": format_package(current)})
    assert init_settings(project, in_place) == ("package.json", None)


@pytest.mark.parametrize("prefix", ["v", "skills-v", "travel-"])
def test_with_no_agreeing_file_the_tags_decide_and_no_file_changes(project, prefix):
    files = {MARKETPLACE: format_marketplace("1.1.0"), "package.json": format_package("0.0.0")}
    assert init_settings(commit_tag(project, f"{prefix}0.1.9", files))[0] is None
    assert release_auto(project) == f"{prefix}0.1.10"
    assert {path: project.read(path) for path in files} == files


def test_init_follows_a_changed_prefix_and_ignores_another_packages(project):
    commit_tag(project, "v2.0.0", {PLUGIN: format_package("2.0.0")})
    commit_tag(project, "travel-v3.0.0", {PLUGIN: format_package("3.0.0")})
    commit_tag(project, "site-v7.0.0", {PLUGIN: format_package("3.1.0")})
    assert init_settings(project) == (PLUGIN, "travel-v")


@pytest.mark.parametrize("command", ["release", "stamp"])
@pytest.mark.parametrize("stale", ["1.1.0", "0.0.1"])
def test_auto_refuses_a_version_file_that_disagreed_with_the_latest_tag(project, command, stale):
    files = {MANIFEST: format_manifest(), "package.json": format_package(stale)}
    before = files_in(commit_tag(project, "v0.1.9", files).commit(EDIT))
    error = project.run(command, "auto", code=1).err
    assert "v0.1.9" in error and f"held {stale}" in error
    assert (files_in(project), git(project, "tag")) == (before, "v0.1.9")
    assert release_auto(project.write({"package.json": format_package("0.1.9")})) == "v0.1.10"


@pytest.mark.parametrize(
    ("own", "settings", "expected"),
    [
        ("1.0.3", "", "1.0.3"),
        ("9.0.0", "", "9.0.0"),
        ("3.0.0", "", "3.0.1"),
        ("1.0.3", f'version-files = ["{MARKETPLACE}"]', "3.0.1"),
    ],
)
@pytest.mark.parametrize("version_file", [PLUGIN, None])
def test_a_marketplace_version_moves_only_if_listed_or_in_agreement(
    project, version_file, own, settings, expected
):
    files = {
        MANIFEST: format_manifest(version_file, settings),
        MARKETPLACE: format_marketplace(own),
    }
    if version_file:
        files[PLUGIN] = format_package("3.0.0")
    assert release_auto(commit_tag(project, "v3.0.0", files)) == "v3.0.1"
    assert project.read(MARKETPLACE) == format_marketplace(expected)


@pytest.fixture
def package(project):
    files = {MANIFEST: format_manifest(), "package.json": format_package("1.3.2")}
    return commit_tag(project, "v1.3.2", files).commit(EDIT)


@pytest.mark.parametrize("arguments", [["release"], ["stamp"], ["release", "--repo", "dist/a.git"]])
@pytest.mark.parametrize(
    "text", ['---\n"travel": minor\n---\n', "\ufeff---\r\ntravel: 'minor'\r\n---"]
)
def test_auto_stops_at_a_pending_changeset_and_names_it(package, arguments, text):
    package.commit({".changeset/new-maps.md": text})
    assert ".changeset/new-maps.md: minor" in package.run(*arguments, "auto", code=1).err
    assert git(package, "tag") == "v1.3.2"
    assert package.run("release", "minor", "--json").json["tag"] == "v1.4.0"


def test_changesets_that_ask_nothing_of_this_package_do_not_stop_auto(package):
    changesets = {
        "README.md": "# Changesets\n",
        "empty.md": "---\n---\n",
        "site.md": '---\n"website": major\n---\n',
        "used.md": '---\n"travel": minor\n---\n',
        "pre.json": '{"changesets": ["used"]}',
        "pre/moved.md": '---\n"travel": minor\n---\n',
    }
    package.write({f".changeset/{name}": text for name, text in changesets.items()})
    assert release_auto(package) == "v1.3.3"


def test_a_changeset_above_the_collection_counts(project):
    files = {f"packages/travel/{MANIFEST}": format_manifest(None)}
    files["packages/travel/skills/a/SKILL.md"] = skill("a")
    project.commit({**files, ".changeset/maps.md": '---\n"@acme/skills": minor\n---\n'})
    assert "maps.md" in Folder(project / "packages/travel").run("release", "auto", code=1).err


@pytest.fixture
def polyglot(project):
    files = {
        MANIFEST: format_manifest(settings='version-files = ["pyproject.toml", "Cargo.toml"]'),
        "package.json": format_package("1.0.0"),
        "pyproject.toml": '[project]\nname = "travel"\nversion = "1.0.0"\n',
        "uv.lock": '[[package]]\nname = "travel"\nversion = "1.0.0"\n',
        "Cargo.toml": '[package]\nversion = "1.0.0"\n',
    }
    return commit_tag(project, "v1.0.0", files).commit(EDIT)


@pytest.mark.parametrize(
    ("version", "semver", "pep440"),
    [
        ("1.1.0rc1", "1.1.0-rc.1", "1.1.0rc1"),
        ("1.1.0-beta.2", "1.1.0-beta.2", "1.1.0b2"),
        ("1.1.0-rc1", "1.1.0-rc1", "1.1.0-rc1"),
        ("1.1", "1.1.0", "1.1"),
    ],
)
def test_each_file_gets_the_spelling_of_its_ecosystem(polyglot, version, semver, pep440):
    skillpress.publish_release(version, project=polyglot.path)
    expected = {
        "package.json": semver,
        "Cargo.toml": semver,
        "pyproject.toml": pep440,
        "uv.lock": pep440,
    }
    assert [path for path, text in expected.items() if f'"{text}"' not in polyglot.read(path)] == []
    assert skillpress.check_collection(polyglot.path).findings == []
    packed = run([program("npm"), "pack", "--dry-run", "--offline"], polyglot).out
    assert packed.strip() == f"travel-{semver}.tgz"
    skillpress.publish_release("1.2.0", project=polyglot.path)
    assert all('"1.2.0"' in polyglot.read(path) for path in expected)


@pytest.mark.parametrize(
    ("version", "path"),
    [
        ("1.1.0.post1", "package.json"),
        ("1.1.0-nightly", "pyproject.toml"),
        ("1.1.0-1", "pyproject.toml"),
    ],
)
def test_a_version_that_a_file_cannot_spell_is_refused_before_any_write(polyglot, version, path):
    before = files_in(polyglot)
    with pytest.raises(skillpress.SkillpressError, match=f"{path} needs a"):
        skillpress.publish_release(version, project=polyglot.path)
    assert (files_in(polyglot), git(polyglot, "tag")) == (before, "v1.0.0")
