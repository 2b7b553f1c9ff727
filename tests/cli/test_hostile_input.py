"""Whatever we parse ends in a value or a clear refusal, and soon."""

import json
import re
import resource
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillpress import SkillpressError
from skillpress.address import parse_address
from skillpress.collection import quoting
from skillpress.collection.manifest import read_manifest
from skillpress.errors import redact
from skillpress.install.record import RECORD, read_record
from skillpress.release.index import read_index
from support.project import MANIFEST, REPOSITORY, Folder, Symlink, manifest, skill

STORED = REPOSITORY / "tests/stored/format-1"
JUNK = st.sampled_from(
    [
        None,
        True,
        -1,
        2,
        1.5,
        "",
        "..",
        "a/../b",
        "a\n",
        "plan-trip",
        "\ud800",
        [],
        [[]],
        ["x"],
        {},
        {"x": 1},
    ]
)


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=9).map("".join)


def damaged(data, document):
    """The document with one value replaced or removed."""
    if not isinstance(document, dict | list) or not document or data.draw(st.integers(0, 7)) == 0:
        return data.draw(JUNK)
    copy = document.copy()
    key = data.draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    if data.draw(st.integers(0, 7)) == 0:
        del copy[key]
    else:
        copy[key] = damaged(data, copy[key])
    return copy


@given(
    joined(
        *"/:@#.~-?[ \\\0é",
        "https://",
        "ssh://",
        "file://",
        "ext::",
        "git@",
        "a",
        "b.git",
        "x.zip",
        "a" * 300,
    )
)
def test_a_source_string_never_becomes_an_option_or_a_remote_helper(text):
    with suppress(SkillpressError):
        location = parse_address(text, STORED).location
        if isinstance(location, Path):
            assert location.is_absolute()
        else:
            assert location[0] != "-" and not re.match(r"[\w+.-]*::", location)


@given(
    st.sampled_from(
        ["https://{}@h/r", "http://u:{}@h:8/r", "ssh://u:{}@h/r", "https://h/r.zip?t={}"]
    ),
    joined(*"a%+=@:_"),
)
def test_no_credential_survives_redaction(url, noise):
    assert "s3cr3t" not in redact(f"fatal: '{url.format(f's3cr3t{noise}s3cr3t')}' failed")


@given(st.data())
def test_a_damaged_index_is_refused_or_usable(data):
    document = damaged(data, json.loads((STORED / "published/release.json").read_bytes()))
    with suppress(SkillpressError):
        index = read_index(json.dumps(document).encode(), "release.json")
        assert set(index.select(index.packs, index.skills)) == set(index.skills)
        assert index.content_digest().startswith("sha256:")


@given(data=st.data())
def test_a_damaged_record_is_refused_or_usable(tmp_path, data):
    document = damaged(data, json.loads((STORED / "root" / RECORD).read_bytes()))
    Folder(tmp_path).write({RECORD: json.dumps(document)})
    with suppress(SkillpressError):
        for installed in read_record(tmp_path).values():
            assert set(installed.needed()) <= set(installed.skills) and installed.address(tmp_path)


@given(
    joined(
        "[collection]\n",
        "[packs.a]\n",
        "[skills.a]\n",
        "[[legacy]]\n",
        "[legacy.b]\n",
        "name = ",
        "skills = ",
        "requires = ",
        "x = ",
        '"a"\n',
        "1\n",
        '["a", 1]\n',
        "{a = 1}\n",
    )
)
def test_any_manifest_gives_a_value_with_its_problems(text):
    file = read_manifest(text.encode()).file
    assert file.problems and all(
        1 <= problem.line <= text.count("\n") + 1 for problem in file.problems
    )


@given(joined(*"a \"'\\:#[]{}&*\n", ": ", " #", "\n  ", "\r\n", "\nlicense: "))
def test_quoting_keeps_the_text_and_the_lines_and_is_done_in_one_run(value):
    def bare(text):
        return text.translate(dict.fromkeys(map(ord, "'\" \r")))

    yaml = f"description: {value}\n"
    once = quoting.quote_values(yaml)[0]
    assert bare(once) == bare(yaml)
    assert quoting.quote_values(once) == (once, [])


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (400 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def test_a_zip_bomb_is_refused_under_a_cap(user):
    with zipfile.ZipFile(user / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(6):
            archive.writestr(f"a/{number}", bytes(90 << 20))
    assert "limit of 512 MiB" in user.run("list", "bomb.zip", code=1, preexec_fn=capped).err


@pytest.mark.parametrize(
    ("leaf", "limit"),
    [("", "200,000 files"), (Symlink("gone"), "200,000 files"), (bytes(1 << 20), "512 MiB")],
    ids=["files", "broken", "bytes"],
)
def test_symlinks_that_multiply_files_are_refused_under_a_cap(project, leaf, limit):
    depth = 3 if leaf and isinstance(leaf, bytes) else 7
    links = {
        f"public/a/{level}/{n}": Symlink(f"../{level + 1}")
        for level in range(depth)
        for n in range(10)
    }
    project.write(
        {
            MANIFEST: manifest(),
            "public/a/SKILL.md": skill("a"),
            f"public/a/{depth}/leaf": leaf,
            **links,
        }
    )
    assert limit in project.run("check", code=1, preexec_fn=capped).err
