import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillpress.bundle import markdown
from support.project import MANIFEST, Executable, Symlink, files_in, manifest, skill

SHARING = manifest('shared = ["tools", "public/_shared"]')
ENTRY = "public/a/SKILL.md"


def body_of(built, name="a"):
    return built.read(f"{name}/SKILL.md").split("---\n", 2)[2]


@pytest.mark.parametrize(
    ("link", "folder"), [("../../tools", "tools"), ("../_shared", "public/_shared")]
)
def test_a_shared_file_is_bundled_and_without_sharing_the_error_names_the_remedy(
    project, user, link, folder
):
    project.write(
        {ENTRY: skill("a", f"[list]({link}/list.md)\n"), f"{folder}/list.md": "The list."}
    )
    project.write({MANIFEST: manifest(), f"{folder}/unlinked.md": "Private."})
    assert f'Add "{folder}" to `shared`' in project.run("check", code=1).out
    project.write({MANIFEST: manifest(f'shared = ["{folder}"]')})
    user.run("install", project.built(), "--root", ".", "--skill", "a")
    assert body_of(user) == f"[list](bundled/{folder}/list.md)\n"
    assert files_in(user / "a/bundled") == {f"{folder}/list.md": b"The list."}


def test_every_kind_of_link_is_rewritten_and_nothing_else_is(project):
    template = """é [in]({0}/a.md#part "Title") ![pic]({0}/img/p%20q.png) [![both]({0}/img/p%20q.png)](<{0}/a.md>)
[ref][R] [r] [dir]({0}/img/) <img src="{0}/img/p%20q.png"> [paren]({0}/{1}.md?raw=1)
> [quoted](
> {0}/a.md)

| [cell]({0}/a.md) |
|---|

`[code](../../tools/a.md)`

[r]: {0}/a.md 'Title'
"""
    shared = {
        "tools/a.md": "[b](b.md) [back](../public/a/SKILL.md)",
        "tools/b.md": "[cycle](a.md) [run](run.sh)",
        "tools/run.sh": Executable("#!/bin/sh\n"),
        "tools/img/p q.png": b"\x89PNG",
        "tools/img/other.png": b"\x89PNG",
        "tools/x(1).md": "",
        "public/_shared/unused.md": "",
    }
    project.write(
        {MANIFEST: SHARING, ENTRY: skill("a", template.format("../../tools", "x(1)")), **shared}
    )
    built = project.built()
    assert body_of(built) == template.format("bundled/tools", "x%281%29")
    bundled = files_in(built / "a/bundled/tools")
    assert sorted(bundled) == ["a.md", "b.md", "img/other.png", "img/p q.png", "run.sh", "x(1).md"]
    assert bundled["a.md"] == b"[b](b.md) [back](../../SKILL.md)"
    assert bundled["run.sh"].startswith(b"(executable)")
    assert built.findings() == []


def test_a_link_into_another_skill_is_flattened_and_is_a_requirement(project):
    files = {
        "public/x/a/SKILL.md": skill(
            "a", "[b](../../y/b/SKILL.md#top) [self](../a/n.md) [flat](../c/SKILL.md)\n"
        ),
        "public/x/a/n.md": "[from the skill's folder](SKILL.md)",
        "public/y/b/SKILL.md": skill("b"),
        "public/y/c/SKILL.md": skill("c"),
    }
    built = project.write({MANIFEST: manifest(), **files}).built()
    assert body_of(built) == "[b](../b/SKILL.md#top) [self](../a/n.md) [flat](../c/SKILL.md)\n"
    assert json.loads(built.read("release.json"))["skills"]["a"]["requires"] == ["b", "c"]
    project.write({MANIFEST: manifest('[packs.p]\nskills = ["a", "c"]\n[packs.q]\nskills = ["b"]')})
    assert 'lacks "b", which public/x/a/SKILL.md links to' in project.run("check", code=1).out


def test_symlinks_ship_as_their_content(project):
    files = {
        ENTRY: skill("a", "[f](file.md) [d](docs/guide.md)\n"),
        "public/a/file.md": Symlink("../b/own.md"),
        "public/a/docs": Symlink("../../tools/docs"),
        "public/a/.gitignore": "*.log",
        "public/b/SKILL.md": skill("b"),
        "public/b/own.md": "Own.",
        "public/linked": Symlink("../elsewhere/linked"),
        "public/_shared/x": "",
        "elsewhere/linked/SKILL.md": skill("linked"),
        "tools/docs/guide.md": "[up](../up.md)",
        "tools/up.md": "Up.",
    }
    project.commit({MANIFEST: SHARING, **files})
    built = project.built()
    assert {
        place: data for place, data in files_in(built / "a").items() if place != "SKILL.md"
    } == {
        "file.md": b"Own.",
        "docs/guide.md": b"[up](../bundled/tools/up.md)",
        "bundled/tools/up.md": b"Up.",
    }
    assert (built / "linked/SKILL.md").is_file()


def test_a_linked_skill_md_in_a_shared_folder_is_bundled_with_a_warning(project):
    files = {"tools/sample/SKILL.md": "A sample.", "public/_shared/x": ""}
    project.write(
        {MANIFEST: SHARING, ENTRY: skill("a", "[s](../../tools/sample/SKILL.md)"), **files}
    )
    assert project.findings() == [("nested-skill", "warning", "tools/sample/SKILL.md", 1)]
    assert project.built().read("a/bundled/tools/sample/SKILL.md") == "A sample."


def test_excluded_files_and_internal_skills_never_ship_through_a_link(project):
    hidden = skill("hidden", fields="metadata:\n  internal: true\n")
    body = "[t](../../tools/)\n[p](../../tools/private.md)\n[h](../hidden/SKILL.md)\n"
    settings = (
        'shared = ["."]\nexclude = ["private.md"]\n[check]\nignore = ["dead-link", "outside-link"]'
    )
    files = {"tools/open.md": "", "tools/private.md": "", "public/hidden/SKILL.md": hidden}
    built = project.write({MANIFEST: manifest(settings), ENTRY: skill("a", body), **files}).built()
    assert sorted(files_in(built / "a")) == ["SKILL.md", "bundled/tools/open.md"]


def test_dead_and_miscased_links_are_errors_in_skill_md_and_warnings_elsewhere(project):
    links = "[a](gone.md)\n[b](Notes.md)\n[c](../../../out.md)\n"
    project.write({MANIFEST: manifest(), ENTRY: skill("a", links), "public/a/notes.md": links})
    assert project.findings() == [
        ("dead-link", "error", ENTRY, 5),
        ("link-case", "error", ENTRY, 6),
        ("outside-link", "error", ENTRY, 7),
        ("dead-link", "warning", "public/a/notes.md", 1),
        ("link-case", "warning", "public/a/notes.md", 2),
        ("outside-link", "warning", "public/a/notes.md", 3),
    ]


def test_mentioned_paths_that_the_installed_skill_will_lack_are_warnings(project, snapshot):
    body = "See `references/rates.md`, `tools/x.py` and `own/file.md`.\n```\n${CLAUDE_PLUGIN_ROOT}/tools/x.py\n```\n"
    others = {"public/b/SKILL.md": skill("b"), "public/b/references/rates.md": "", "tools/x.py": ""}
    project.write(
        {MANIFEST: manifest(), ENTRY: skill("a", body), "public/a/own/file.md": "", **others}
    )
    assert project.run("check").out == snapshot


PIECES = [
    *"[]()<>!`\\\n \t\"'*:#|é",
    "](",
    "]: ",
    "a.md",
    "b c",
    "%20",
    "&amp;",
    "> ",
    "- ",
    "```",
    "[r]",
    "\r\n",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.binary(max_size=2))
def test_a_links_span_is_exactly_its_destination(text, junk):
    data = junk + f"\n\n{text} [x](a.md) {text}\n\n[r]: b.md\n".encode()
    links = markdown.parse(data).links
    for number, link in enumerate(links):
        new = quote("new é.md")
        again = markdown.parse(data[: link.start] + new.encode() + data[link.end :]).links
        assert again[number].path == "new é.md"
