"""Each reader gets long, repetitive input, and must be done with it within a cap on CPU time."""

import io
import json
import random
import resource
import struct
import tarfile
import tracemalloc
import zipfile

import pytest

from skillpress import SkillpressError
from skillpress.address import Address
from skillpress.install.record import RECORD
from skillpress.tree.archive import archive_tree
from support.project import MANIFEST, REPOSITORY, Folder, files_in, manifest, skill

STORED = REPOSITORY / "tests/stored/format-1"
# Work that is quadratic in this many characters passes the cap.
LENGTH = 120_000
CPU_SECONDS = 10
WORDS = ["a", "1", " ", "@", "a/", "a.", "-1.", "a-", "/", "../", "http://", "http://a:", "\\"]
MARKUP = ["[", "](", "](<h1>", "](<b>", "> ", "*a ", "`", "<", "<!--", "|", "[a]: ", ' src="']
YAML = ["a: ", " #", "[", "- ", "&a ", "*a ", '"', "\n", "\n# c", "\n  a", "] ", "|"]


def repeated(unit, length=LENGTH):
    return unit * (length // len(unit))


def runs(units, length=LENGTH):
    """A long run of each unit, then of some pairs of them."""
    chance = random.Random(0)
    pairs = ["".join(chance.sample(units, 2)) for _ in range(3)]
    return [repeated(unit, length) for unit in (*units, *pairs)]


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (800 << 20,) * 2)


def ends_soon(folder, *arguments, codes=(0, 1, 2)):
    """`run` itself refuses a traceback, and a process that hits the cap dies of a signal."""
    result = folder.run(*arguments, code=None, preexec_fn=cap)
    assert result.code in codes, (result.code, result.text[:500])
    return result


def test_frontmatter(project):
    for number, text in enumerate(runs(WORDS + YAML, 60_000)):
        project.write({f"s{number}/SKILL.md": skill(f"s{number}", description=f"x{text}")})
        project.write({f"t{number}/SKILL.md": skill(f"t{number}", fields=f"{text}\n")})
    for command in (["check"], ["list", "."], ["init"]):
        ends_soon(project, *command)


def test_aliases_cannot_multiply_long_text(project):
    fields = (
        f"a: &a {'x' * 50_000}\nb: &b [{'*a, ' * 15}]\nc: &c [{'*b, ' * 15}]\nd: [{'*c, ' * 15}]\n"
    )
    project.write({"a/SKILL.md": skill("a", fields=fields)})
    assert "limit of 10,000 values" in ends_soon(project, "check", codes=[1]).text


def test_links_and_mentions(project):
    for number, text in enumerate(runs(WORDS)):
        body = f"[x](a/{text}b)\n\n`references/{text}.md`\n\n${{CLAUDE_PLUGIN_ROOT}}/{text}\n"
        project.write({f"s{number}/SKILL.md": skill(f"s{number}", body)})
    project.write({"b/SKILL.md": skill("b", "```\n$CLAUDE_PLUGIN_ROOT/x\n```\n" * 20_000)})
    assert max(map(len, ends_soon(project, "check").text.splitlines())) < 5000
    ends_soon(project, "list", ".")


def test_markdown_on_a_site(project):
    pages = {f"public/a/{n}.md": f"# {text}\n\n{text}\n" for n, text in enumerate(runs(MARKUP))}
    project.commit({MANIFEST: manifest(), "public/a/SKILL.md": skill("a"), **pages})
    ends_soon(project, "release", "1.0.0", "--notes", "".join(runs(MARKUP, 6000)), codes=[0])
    ends_soon(project, "site", "--out", project / "site", codes=[0])


TOML = {
    "spaces": f"x = 1\n{repeated(' ')}\n",
    "brackets": f'x = """\n{repeated("[")}\n"""\n',
    "dotted-key": f"{repeated('a.')}a = 1\n",
    "quoted-key": "[" + repeated("'a' . ") + "a]\n",
    "long-key": f"{repeated('a')} = 1\n",
    "nesting": f"x = {repeated('[')}\n",
    "number": f"x = {repeated('1')}\n",
    "items": "[packs.p]\nskills = [\n" + "".join(f'"x{n}",\n' for n in range(15_000)) + "]\n",
    "size": repeated("#\n", 2 << 20),
}


@pytest.mark.parametrize("kind", TOML)
def test_manifest_and_policy(project, kind):
    project.write({MANIFEST: manifest(TOML[kind]), "public/a/SKILL.md": skill("a")})
    project.write({"skillpress.toml": f"format = 1\n{TOML[kind]}"})
    ends_soon(project, "check", codes=[1])
    ends_soon(project, "sync", codes=[1])


@pytest.mark.parametrize("value", ["a\\u0000b", repeated("a/") + "a"], ids=["nul", "long"])
def test_manifest_values_that_reach_git_or_the_disk(project, value):
    paths = f'skills = ["{value}"]\nshared = ["{value}"]\nversion-from = "{value}"\n'
    publish = "".join(f'{key} = "{value}"\n' for key in ("repository", "branch", "tag-prefix"))
    rest = f'{paths}[publish]\n{publish}url = "file{value}"\n[stamp]\nkey = "{value}"'
    project.commit({MANIFEST: manifest(rest), "public/a/SKILL.md": skill("a")})
    found = ends_soon(project, "check", codes=[1]).text
    for key in ("skills", "shared", "version-from", "repository", "branch", "tag-prefix", "key"):
        assert f".{key}`" in found
    ends_soon(project, "release", "1.0.0", codes=[1])


def test_plugin_and_package_files(project):
    texts = runs(["a/", "../", "-1.", "\0", "\ud800"])
    plugins = [{"name": text, "source": f"./{text}", "skills": [f"./{text}"]} for text in texts]
    project.write(
        {
            "skills/a/SKILL.md": skill("a"),
            ".claude-plugin/marketplace.json": json.dumps({"name": texts[2], "plugins": plugins}),
            ".claude-plugin/plugin.json": json.dumps({"description": "".join(texts)}),
            "package.json": repeated("["),
            "pyproject.toml": TOML["dotted-key"],
        }
    )
    for command in (["check"], ["list", "."], ["init"]):
        ends_soon(project, *command)


def with_long_strings(value, text):
    if isinstance(value, dict):
        return {key: with_long_strings(item, text) for key, item in value.items()} | {text: text}
    return text if isinstance(value, str) else value


@pytest.mark.parametrize("unit", ["a-", "http://a:", "["])
def test_index_and_record(user, root, unit):
    def spoiled(path):
        document = with_long_strings(json.loads(path.read_bytes()), repeated(unit) + "!")
        return repeated(unit) if unit == "[" else json.dumps(document)

    release = Folder(user / "release").write(files_in(STORED / "published"))
    release.write({"release.json": spoiled(STORED / "published/release.json")})
    assert len(ends_soon(user, "install", release, "--root", root, codes=[1]).text) < 50_000
    Folder(root).write({RECORD: spoiled(STORED / "root" / RECORD)})
    assert len(ends_soon(user, "status", "--root", root, codes=[1]).text) < 50_000


@pytest.mark.parametrize("unit", ["a", "a/", "-1.", "http://a:"])
def test_sources_and_refs(travel, user, unit):
    text = repeated(unit, 100_000)
    ends_soon(user, "list", f"./{text}", codes=[1])
    ends_soon(user, "list", f"{travel}#{text}", codes=[1])


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_member_is_inflated_only_to_its_stated_size(user, method):
    with zipfile.ZipFile(user / "a.zip", "w", method) as archive:
        archive.writestr("alpha/empty", "")
        archive.writestr("alpha/SKILL.md", skill("alpha", "Go.\n" * 1000))
    assert "alpha" in user.run("list", "a.zip").out
    with zipfile.ZipFile(user / "a.zip", "w", method) as archive:
        archive.writestr("alpha/SKILL.md", bytes(24 << 20))
    data = bytearray((user / "a.zip").read_bytes())
    struct.pack_into("<I", data, data.rfind(b"PK\1\2") + 24, 100)
    user.write({"a.zip": bytes(data)})
    tracemalloc.start()
    try:
        with pytest.raises(SkillpressError, match="not a whole zip"):
            archive_tree(Address(user / "a.zip"))
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()


def test_a_zip_is_counted_before_it_is_listed(user):
    listing = (b"PK\1\2" + bytes(42)) * 2_000_000
    end = struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 1, 1, len(listing), 0, 0)
    user.write({"a.zip": listing + end})
    assert "200,000 files" in ends_soon(user, "list", "a.zip", codes=[1]).err


@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        ({"path": "a" * 300}, "too long"),
        ({"path": "a/" * 5000 + "a"}, "too long"),
        ({"path": "a\0b"}, "unsafe"),
        ({"path": "a\udcff"}, "unsafe"),
        ({"comment": "a" * (2 << 20)}, "larger than its limit"),
        ({f"key{n}": "a" for n in range(1000)}, "not valid"),
    ],
)
def test_absurd_tar_headers(user, headers, cause):
    with tarfile.open(user / "a.tgz", "w:gz") as archive:
        entry = tarfile.TarInfo("a")
        entry.pax_headers = headers
        archive.addfile(entry, io.BytesIO())
    assert cause in ends_soon(user, "list", "a.tgz", codes=[1]).err
