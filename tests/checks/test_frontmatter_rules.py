"""The clients' table, and the faults that people reported when checking."""

import pytest

from skillpress.collection import frontmatter
from support.project import MANIFEST, files_in, manifest, skill

pytestmark = pytest.mark.portable
PATH = "public/a/SKILL.md"


@pytest.fixture
def one(project):
    return lambda text, path=PATH: project.write({MANIFEST: manifest(), path: text})


@pytest.mark.parametrize(
    ("key", "value", "rule"),
    [
        ("description", "Plans a trip: flights and hotels", "yaml-syntax"),
        ("description", 'Say "go": it\'s C:\\trips', "yaml-syntax"),
        ("description", "Use when:", "yaml-syntax"),
        ("description", '"Quoted" words first', "yaml-syntax"),
        ("description", "`code` first", "yaml-syntax"),
        ("description", "**Bold** first", "yaml-syntax"),
        ("description", "Closes issue #12 for you", "misread-value"),
        ("description", "[draft]", "yaml-syntax"),
        ("argument-hint", "[city] [days]", "yaml-syntax"),
        ("argument-hint", "[city]", "misread-value"),
        ("license", "2.0", "misread-value"),
    ],
)
def test_fix_quotes_a_value_and_keeps_its_text(one, key, value, rule):
    rest = "" if key == "description" else "description: Fine.\n"
    project = one(f"---\nname: a  # kept\n{key}: {value}\n{rest}---\nBody: #1\n")
    assert project.findings() == [(rule, "error", PATH, 3)]
    assert project.run("check", "--fix", "--json").json["fixed"] == [PATH]
    fixed = project.read(PATH)
    assert frontmatter.parse(fixed.encode()).fields[key] == value
    assert fixed.startswith("---\nname: a  # kept\n") and fixed.endswith("---\nBody: #1\n")
    assert project.run("check", "--fix", "--json").json["fixed"] == []


def test_fix_quotes_several_values_and_ones_that_span_lines(one):
    fields = "argument-hint: [a] [b]\nmetadata:\n  note: this: that\n"
    project = one(
        skill("a", description="First: line\n  and more", fields=fields).replace("\n", "\r\n")
    )
    assert [finding[3] for finding in project.findings()] == [3, 5, 7]
    project.run("check", "--fix")
    quoted = 'argument-hint: "[a] [b]"\nmetadata:\n  note: "this: that"\n'
    assert project.read(PATH) == skill("a", description='"First: line\n  and more"', fields=quoted)


@pytest.mark.parametrize(
    "description",
    [
        "Text\n  license: MIT",
        '"He said "go" twice"',
        '"Never closed',
        "Fine\nname: b",
        "A: b # or c",
    ],
)
def test_fix_leaves_and_reports_what_is_in_doubt(one, description):
    project = one(skill("a", description=description))
    before = files_in(project)
    assert "[yaml-syntax]" in project.run("check", "--fix", code=1).out
    assert files_in(project) == before


def test_a_numeric_name_is_quoted_and_no_is_text(project):
    project.write({"2048/SKILL.md": skill("2048"), "no/SKILL.md": skill("no")})
    assert project.findings() == [("yaml-syntax", "error", "2048/SKILL.md", 2)]
    project.run("check", "--fix")
    assert project.read("2048/SKILL.md") == skill('"2048"')


def test_a_description_is_counted_in_characters_after_folding(one):
    def folded(length):
        return skill("a", description=">\n  " + "é" * 500 + "\n  " + "é" * (length - 501))

    assert one(folded(1024)).findings() == []
    assert "1,086 characters, and the limit is 1,024" in one(folded(1086)).run("check", code=1).out


@pytest.mark.parametrize(
    ("text", "rule", "severity", "line"),
    [
        ("# Only a body\n", "no-frontmatter", "error", 1),
        ("---\nname: a\n", "no-frontmatter", "error", 1),
        (skill("a").replace("\n", "\r").encode(), "encoding", "error", 1),
        (skill("a").encode("utf-16"), "encoding", "error", 1),
        (skill("a", description="Café").encode("cp1252"), "encoding", "error", 3),
        (skill("a", fields="name: a\n"), "yaml-syntax", "error", 4),
        ("---\ndescription: x\n---\n", "invalid-name", "error", 1),
        ("---\nname: a\n---\n", "missing-description", "error", 1),
        (skill("a", description='" "'), "missing-description", "error", 3),
        (skill("b"), "name-mismatch", "error", 2),
        (skill("a", fields="activation: always\n"), "invalid-field", "error", 4),
        (skill("a", fields="user-invocable: yes\n"), "invalid-field", "error", 4),
        (skill("a", fields=f"compatibility: {'x' * 501}\n"), "invalid-field", "error", 4),
        (skill("a", fields="metadata: text\n"), "invalid-field", "error", 4),
        (
            skill("a", fields="user-invocable: false\ndisable-model-invocation: true\n"),
            "never-invoked",
            "error",
            4,
        ),
        (skill("a", fields="allowed-tools: [Read]\n"), "non-text-value", "warning", 4),
        (skill("a", fields="metadata:\n  version: 1.0\n"), "non-text-value", "warning", 5),
        (skill("a", fields="audience: all\n"), "unknown-field", "warning", 4),
        (skill("a", description="Use # for headings"), "misread-value", "warning", 3),
        (skill("a", "line\n" * 501), "long-body", "warning", 1),
        ("\n" + skill("a"), "first-line", "warning", 1),
        (skill("a").replace("---", "--- ", 1), "first-line", "warning", 1),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_each_fault_has_its_rule_and_line(one, text, rule, severity, line):
    assert one(text).findings() == [(rule, severity, PATH, line)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (PATH, "\ufeff" + skill("a")),
        (PATH, skill("a").replace("\n", "\r\n")),
        (PATH, "\n\n" + skill("a")),
        (PATH, skill("a").replace("---", "--- ")),
        ("public/a/skill.md", skill("a")),
    ],
    ids=["bom", "crlf", "blank-lines", "spaces", "lowercase-name"],
)
def test_a_file_as_people_save_it_releases_as_a_clean_one(one, project, path, text):
    clean = files_in(one(skill("a")).built())
    project.write({PATH: None})
    one(text, path).run("check")
    assert files_in(project.built()) == clean
    project.run("check", "--fix")
    assert project.read(path) == skill("a")


def test_without_a_release_to_correct_it_a_byte_order_mark_is_a_warning(project):
    project.write({"a/SKILL.md": "\ufeff" + skill("a")})
    assert project.findings() == [("first-line", "warning", "a/SKILL.md", 1)]


@pytest.mark.parametrize(
    ("fields", "limit"),
    [
        ("a: " + "[" * 5000 + "]" * 5000 + "\n", "20 levels"),
        ("a: " + "x" * 70_000 + "\n", "64 KiB"),
        ("a: &a x\nb: [" + "*a, " * 60 + "]\n", "50 aliases"),
        (
            "k0: &k0 [x, x]\n"
            + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(24)),
            "10,000 values",
        ),
    ],
    ids=["depth", "size", "aliases", "expansion"],
)
def test_frontmatter_past_a_limit_is_refused(one, fields, limit):
    assert f"the limit of {limit}" in one(skill("a", fields=fields)).run("check", code=1).out
