"""The commands that the manual and our own skills show."""

import re
import shlex
import sys

import click
import pytest

from skillpress.cli.main import cli
from skillpress.collection.manifest import read_manifest
from support.clients import code_blocks
from support.project import REPOSITORY, Folder, git, refs, run, skill, skills_in

PAGES = [
    REPOSITORY / "README.md",
    *(REPOSITORY / "docs").rglob("*.md"),
    *(REPOSITORY / "public").rglob("*.md"),
]


def page(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


@pytest.fixture
def hosted(home, tmp_path):
    """Stands in for github.com/acme/travel-skills."""
    git(None, "init", "-q", "--bare", "-b", "main", tmp_path / "travel-skills.git")
    mapping = "insteadOf = git@github.com:acme/\ninsteadOf = https://github.com/acme/\n"
    identity = "[user]\nname = Test\nemail = test@example.invalid\n"
    home.write({".gitconfig": f'[url "{tmp_path.as_uri()}/"]\n{mapping}{identity}'})
    return tmp_path / "travel-skills.git"


def follow(name, folder, until=None):
    for block in code_blocks(page(name))[:until]:
        run(["sh", "-ec", block], folder)


def test_the_readmes_transcript_is_real(hosted, project):
    plan = skill("plan-trip", description="Plans a trip: flights and hotels")
    project.commit(
        {"skills/plan-trip/SKILL.md": plan, "skills/book-hotel/SKILL.md": skill("book-hotel")}
    )
    (transcript,) = code_blocks(page("README.md"), "console")
    for step in f"\n{transcript}".split("\n$ ")[1:]:
        command, _, shown = step.partition("\n")
        assert run(["sh", "-c", command], project, code=None).text.strip() == shown


def test_the_guides_work_from_an_empty_folder(hosted, project, user, tmp_path):
    follow("docs/maintainers.md", project)
    assert [ref.rpartition("/")[2] for ref in refs(hosted)] == [
        "main",
        "v1.0.0",
        "v1.1.0",
        "v2.0.0",
    ]
    follow("docs/ci.md", project)
    follow("docs/users.md", user, until=3)
    assert skills_in(user / ".claude/skills") == ["book-hotel", "book-train", "plan-trip"]
    follow("docs/users.md", Folder(tmp_path / "second"))
    follow("public/install-skill-packs/SKILL.md", Folder(tmp_path / "third"))
    (example,) = code_blocks(page("docs/reference/python.md"), "python")
    assert "plan-trip" in run([sys.executable, "-c", example], project).out
    (template,) = code_blocks(page("docs/reference/manifest.md"), "jinja")
    assert "our forum" in project.write({"release/templates/README.md.j2": template}).built().read(
        "README.md"
    )


def test_every_command_shown_has_only_options_that_exist():
    lines = [
        line for file in PAGES for block in code_blocks(page(file)) for line in block.splitlines()
    ]
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("skillpress ")]
    assert len(commands) > 30
    for name, *arguments in commands:
        cli.get_command(click.Context(cli), name).make_context(name, arguments)


def test_the_manifest_example_is_valid():
    (example,) = code_blocks(page("docs/reference/manifest.md"), "toml")
    assert read_manifest(example.encode()).file.problems == []


def test_generated_references_are_current(project):
    assert project.run("rules").out == page("docs/reference/rules.md")
    assert run([sys.executable, REPOSITORY / "docs/commands.py"]).out == page(
        "docs/reference/commands.md"
    )


def test_no_link_in_the_manual_is_dead():
    links = [(file, link) for file in PAGES for link in re.findall(r"\]\(([^):#]+)\)", page(file))]
    assert (
        links and [(file, link) for file, link in links if not (file.parent / link).exists()] == []
    )
