import json
import re
import shutil
import site
import sys

import pytest

import skillpress
from support.project import (
    REPOSITORY,
    TRAVEL,
    Folder,
    files_in,
    git,
    run,
    skill,
    skills_in,
)


@pytest.mark.portable
def test_from_release_to_uninstall(travel, user, root):
    source = travel.release("1.0.0", {"public/plan-trip/é 旅.md": "One\ntwo\n"})
    user.run("verify", source)
    user.run("install", source, "--agent", "codex")
    Folder(root).write({"plan-trip/mine.md": "Mine."})
    travel.release("1.1.0", {"public/book-car/SKILL.md": skill("book-car")})
    user.run("upgrade")
    user.run("doctor")
    assert (root / "plan-trip/é 旅.md").read_bytes() == b"One\ntwo\n"
    user.run("site", travel.target, "--out", "site")
    user.run("uninstall", "travel")
    assert files_in(root) == {"plan-trip/mine.md": b"Mine."}


@pytest.mark.portable
def test_the_systems_own_shell_runs_the_installer(travel, user):
    windows = ["powershell", "-ExecutionPolicy", "Bypass", "-File", travel.built() / "install.ps1"]
    command = windows if sys.platform == "win32" else ["sh", travel.built() / "install.sh"]
    run([*command, "--root", "my root é"], user)
    assert skills_in(user / "my root é") == ["book-hotel", "plan-trip"]


def test_a_locale_that_is_not_utf_8_gives_the_same_release(travel, user):
    expected = files_in(travel.commit({"public/plan-trip/é.md": "[é](ü.md)"}).built())
    variables = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    assert "ü.md" in travel.run("check", env=variables).out
    travel.run("build", "1.0.0", "--out", user / "out", env=variables)
    assert files_in(user / "out") == expected


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_it_releases_when_installed_outside_the_checkout(tmp_path, travel, way):
    source = Folder(tmp_path / "source")
    shutil.copytree(
        REPOSITORY / "builder", source / "builder", ignore=shutil.ignore_patterns("__pycache__")
    )
    source.commit(
        {name: (REPOSITORY / name).read_bytes() for name in ("pyproject.toml", "README.md")}
    )
    package = f"git+{source.path.as_uri()}"
    if way == "wheel":
        run([sys.executable, "-m", "hatchling", "build", "--target", "wheel"], source)
        (package,) = (source / "dist").glob("*.whl")
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--target", tmp_path / "lib"]
    run([sys.executable, "-m", "pip", "install", *options, package])
    # -S leaves out the checkout, which only a .pth file puts on the path.
    variables = {"PYTHONPATH": f"{tmp_path / 'lib'}:{site.getsitepackages()[0]}"}
    for arguments in (["release", "1.0.0"], ["site", "--out", "site"]):
        run(
            [sys.executable, "-S", tmp_path / "lib/bin/skillpress", *arguments],
            travel,
            env=variables,
        )
    assert "plan-trip/SKILL.md" in git(travel.target, "ls-tree", "-r", "v1.0.0")


def test_our_own_collection_is_clean_and_releases(project):
    for folder in ("public", "release"):
        shutil.copytree(REPOSITORY / folder, project / folder)
    shutil.copy(REPOSITORY / "pyproject.toml", project)
    project.run("check", "--strict")
    project.run("release")
    assert "must be on the PATH" in git(project / "dist/skillpress.git", "show", "main:README.md")


@pytest.mark.parametrize(
    ("arguments", "variables"),
    [
        (["--help"], {}),
        (["install", "--help"], {}),
        (
            [],
            {
                "_SKILLPRESS_COMPLETE": "bash_complete",
                "COMP_WORDS": "skillpress install --agent cl",
                "COMP_CWORD": 3,
            },
        ),
    ],
)
def test_help_and_completion_load_nothing_heavy(arguments, variables):
    result = run(
        [sys.executable, "-X", "importtime", "-m", "skillpress", *arguments], env=variables
    )
    loaded = set(re.findall(r"\| +([\w.]+)$", result.err, re.MULTILINE))
    assert "click" in loaded and ("claude-code" in result.out or "Usage" in result.out)
    assert not loaded & {
        "yaml",
        "jinja2",
        "jsonschema",
        "fastjsonschema",
        "git",
        "pyromark",
        "skillpress.tree",
    }


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["release"], 1),
        (["install"], 2),
        (["chek"], 2),
        (["-C", "nowhere", "check"], 2),
        (["verify", "./x"], 1),
    ],
)
def test_json_is_one_document_on_failure_too(travel, arguments, code):
    assert travel.run(*arguments, "--json", code=code).json["error"]["message"]


def test_text_from_a_release_cannot_steer_the_terminal(travel):
    travel.write(
        {"public/book-hotel/SKILL.md": skill("book-hotel", description='"\\e[2J\\e]0;x\\a"')}
    )
    assert "\\x1b[2J" in (shown := travel.run("list", travel.built()).out) and "\x1b" not in shown


def test_the_api_raises_with_findings_and_exports_what_it_lists(project):
    project.write({**TRAVEL, "public/book-hotel/SKILL.md": "Nothing."})
    with pytest.raises(skillpress.ChecksFailed) as refusal:
        skillpress.publish_release("1.0.0", project=project.path)
    assert [finding.rule for finding in refusal.value.findings] == ["no-frontmatter"]
    reference = (REPOSITORY / "docs/reference/python.md").read_text(encoding="utf-8")
    assert all(f"`{name}" in reference and getattr(skillpress, name) for name in skillpress.__all__)


def test_what_format_1_stored_still_opens(user):
    """These files are never regenerated: they stand for what users have on their disks."""
    shutil.copytree(REPOSITORY / "tests/stored/format-1", user, dirs_exist_ok=True)
    stored = json.loads(user.read("published/release.json"))
    assert json.loads(user.built().read("release.json"))["skills"] == stored["skills"]
    assert user.run("diff", "published", ".", "--json").json["bump"] == "none"
    user.run("verify", "published")
    user.run("doctor", "--root", "root")
    assert user.run("upgrade", "--root", "root", "--json").json["changed"] is False
    user.run("uninstall", "travel", "--root", "root")
    assert files_in(user / "root") == {}


def test_what_format_2_stored_still_opens(user):
    """A release with a plugin, a record of format 2, and a lock of format 1."""
    shutil.copytree(REPOSITORY / "tests/stored/format-2", user, dirs_exist_ok=True)
    before = files_in(user)
    user.run("verify", "published")
    user.run("sync", "--check")
    shutil.rmtree(user / ".agents")
    user.run("sync")
    assert files_in(user, [".skillpress"]).items() <= before.items()
    assert (user / ".agents/skills/plan-trip/SKILL.md").exists()
