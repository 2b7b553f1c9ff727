import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from skillpress.collection import frontmatter
from skillpress.release.stamp import fill, stamp_slot, unstamped
from support.project import MANIFEST, manifest, skill

pytestmark = pytest.mark.portable

SCALARS = [
    *("plain", "'single'", '"double"', "1.0", "no", "", "~", "x  # comment", "é😀", "[a, b]", "{}"),
    *("|\n@  kept\n@  # text\n", ">-\n@  folded\n\n@  more", "|+\n@  kept\n\n", "two\n@  lines"),
    *('"two\n@  lines"', "\n@- item\n@- other", "\n@  inner: 1", "&a anchored", "*a", "!!str 1"),
    "# only a comment",
]
FLOW_ITEMS = [
    "a: b",
    "v: 1",
    '"v": "0.1"',
    "v",
    "v: ",
    "c: [1, 2]",
    "d: {v: 2}",
    "v: &a x",
    "e: *a",
]


def entries(keys, margin):
    entry = st.tuples(
        st.sampled_from(keys), st.sampled_from(SCALARS), st.sampled_from(["", "# c\n", "\n"])
    )
    return st.lists(entry, unique_by=lambda e: e[0].strip("'\"")).map(
        lambda found: [f"{gap}{margin}{k}: {v.replace('@', margin)}\n" for k, v, gap in found]
    )


@st.composite
def documents(draw):
    margin = draw(st.sampled_from(["", "", " "]))
    inner = margin + draw(st.sampled_from([" ", "  ", "    "]))
    lines = draw(entries(["name", "description", "v", "'v'", "other"], margin))
    separator = draw(st.sampled_from([", ", ",", f",\n{inner}", f", # c\n{inner}"]))
    flow = draw(st.lists(st.sampled_from(FLOW_ITEMS), max_size=3).map(separator.join))
    block = "".join(draw(entries(["a", "v", '"v"', "z"], inner)))
    forms = [
        f"\n{block}",
        f" # c\n{block}",
        f" &m\n{block}",
        f" {{{flow}}}\n",
        f"\n{inner}{{ {flow} }}\n",
    ]
    metadata = draw(st.sampled_from([None, " null\n", " *m\n", *forms, *forms]))
    if metadata:
        lines.insert(draw(st.integers(0, len(lines))), f"{margin}metadata:{metadata}")
    if metadata == " *m\n":
        lines.insert(0, f"{margin}base: &m {{{flow}}}\n")
    elif metadata and "&m" in metadata and draw(st.booleans()):
        lines.append(f"{margin}copy: *m\n")
    whole_flow = [f"{{{flow}}}\n", f"{{metadata: {{{flow}}}}}\n", f"{{metadata, {flow}}}\n"]
    yaml = draw(st.sampled_from(["".join(lines)] * 12 + whole_flow))
    text = f"{draw(st.sampled_from(['', chr(0xFEFF)]))}---\n{yaml}---\n"
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))).encode()


def stamped(data, key, version):
    document = frontmatter.parse(data)
    return document.parts.with_yaml(fill(stamp_slot(document, key, "SKILL.md"), version))


@given(documents(), st.text(), st.sampled_from(["v", "metadata.v"]))
def test_only_the_stamp_changes_and_the_body_keeps_its_bytes(header, body, key):
    data = header + body.encode()
    before = frontmatter.parse_or_none(data)
    assume(before)
    result = stamped(data, key, "1.2.0")
    expected = dict(before.fields)
    if key == "v":
        expected["v"] = "1.2.0"
    else:
        expected["metadata"] = {**(expected.get("metadata") or {}), "v": "1.2.0"}
    assert frontmatter.parse(result).fields == expected
    assert result.endswith(header[-4:] + body.encode())
    assert result.count(b"# c") >= data.count(b"# c")
    assert stamped(result, key, "1.2.0") == result
    assert unstamped(result, key) == unstamped(data, key)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", 'metadata:\n  travel-version: "2.0.0"\n'),
        (
            "metadata:  # why\n    version: '7'\n",
            "metadata:  # why\n    travel-version: \"2.0.0\"\n    version: '7'\n",
        ),
        ("metadata: {a: b}\n", 'metadata: {travel-version: "2.0.0", a: b}\n'),
        (
            "metadata:\n  travel-version: 1.0  # ours\n",
            'metadata:\n  travel-version: "2.0.0"  # ours\n',
        ),
    ],
)
def test_stamp_writes_the_source_and_check_verifies_it(project, before, after):
    path = "public/a/SKILL.md"
    project.write({MANIFEST: manifest(), path: skill("a", fields=before)})
    assert path in project.run("stamp", "2.0.0", "--check", code=1).out
    project.run("stamp", "2.0.0")
    assert project.read(path) == skill("a", fields=after)
    project.run("stamp", "2.0.0", "--check")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pyproject.toml", '[project]\nversion = "1.4.0"\n'),
        ("Cargo.toml", '[package]\nversion = "1.4.0"\n'),
        ("package.json", '\ufeff{"version": "1.4.0"}'),
        ("VERSION", "\ufeffv1.4.0\r\n\r\n"),
    ],
)
def test_one_source_of_the_version_gives_every_stamp(project, file, text):
    skills = {f"public/{name}/SKILL.md": skill(name) for name in "abcd"}
    project.write({MANIFEST: manifest(f'version-from = "{file}"'), file: text, **skills})
    project.run("build", "--out", "out")
    assert all('travel-version: "1.4.0"' in project.read(f"out/{name}/SKILL.md") for name in "abcd")
    assert f"disagrees with 1.4.0 in {file}" in project.run("release", "1.5.0", code=1).err
