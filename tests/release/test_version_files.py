import json
import random

import pytest

from skillpress.collection.manifest import Manifest
from skillpress.errors import SkillpressError
from skillpress.release.version_file import plugin_places, version_edits
from skillpress.tree.files import REGULAR, SYMLINK, Tree

MARKETPLACE = ".claude-plugin/marketplace.json"
PLUGIN = ".claude-plugin/plugin.json"


def tree_with(files, links=()):
    texts = {path: v if isinstance(v, str) else json.dumps(v) for path, v in files.items()}
    modes = {path: SYMLINK if path in links else REGULAR for path in files}
    return Tree(modes, lambda paths: [texts[path].encode() for path in paths])


def edits(files, version="2.0.0", links=(), **settings):
    found = version_edits(tree_with(files, links), Manifest("travel", [], **settings), version)
    return {path: data.decode() for path, data in found.items()}


def random_json(chance):
    def gap():
        return chance.choice(["", " ", "\t", "\n  ", "\r\n"])

    others = [
        '"a":"1.0.0"',
        r'"b" : "é \"version\": \"1.0.0\" \\"',
        '"c":{"version":"1.0.0"}',
        '"d":[":","1.0.0",{"version":1.10e3},""]',
        r'"\u00e9:":"\/"',
    ]
    key = chance.choice(['"version"', r'"\u0076ersion"'])
    members = [*chance.sample(others, chance.randrange(6)), f'{key}{gap()}:{gap()}"@"']
    chance.shuffle(members)
    return "{" + ",".join(gap() + member + gap() for member in members) + "}" + gap()


def random_toml(chance):
    others = [
        '# it\'s version = "1.0.0"',
        'a = """\nversion = "1.0.0" é ""\\"\n[project]\n"""""',
        "b = '''\nversion = '1.0.0' # \\''''",
        'c = { version = "1.0.0", "=" = \'\\\' }',
        'd = ["1.0.0", # "\n  "", \'#\']',
    ]
    quote = chance.choice(['"', "'", '"""', "'''"])
    value = chance.choice(["", "  ", "\t"]) + quote + "@" + quote
    own = chance.choice(
        [
            f"[project]\nversion ={value} # 1.0.0",
            f"[ tool . 'poetry' ]\n\"version\"={value}",
            f"package.version ={value}",
            f'workspace = {{ package = {{ x = "1.0.0", version ={value} }} }}',
        ]
    )
    lines = [*chance.sample(others, chance.randrange(6)), own, "[other]", 'version = "1.0.0"']
    return "\n".join([*lines, *others]).replace("\n", chance.choice(["\n", "\r\n"]))


@pytest.mark.parametrize(("path", "make"), [("a.json", random_json), ("a.toml", random_toml)])
def test_an_edit_keeps_every_other_byte(path, make):
    chance = random.Random(1)
    for _ in range(300):
        text = chance.choice(["", "\ufeff"]) + make(chance).replace("@", chance.choice(["@", "v@"]))
        changed = edits({path: text.replace("@", "1.0.0")}, "10.0.0-rc.1", version_from=path)
        assert changed == {path: text.replace("@", "10.0.0-rc.1")}


def test_plain_text_escapes_and_symlinks():
    files = {"VERSION": "real", "real": "\ufeff v1.0.0\r\n", PLUGIN: r'{"version":"1\u002e0.0"}'}
    assert edits(files, links=["VERSION"], version_from="VERSION") == {
        "real": "\ufeff v2.0.0\r\n",
        PLUGIN: '{"version":"2.0.0"}',
    }


def marketplace(own, top, sub="1.0.0"):
    sources = ["./", {"source": "url", "url": "./"}, {"source": "github", "repo": "acme/travel"}]
    plugins = [{"source": source, "version": top} for source in sources]
    plugins.append({"source": {"source": "local", "path": "./plugins/a"}, "version": sub})
    plugins.append({"source": {"source": "github", "repo": "acme/far"}, "version": "1.0.0"})
    return {"metadata": {"version": own}, "plugins": plugins}


@pytest.mark.parametrize(("own", "after"), [("1.0.0", "2.0.0"), ("0.1.0",) * 2, ("7.0.0",) * 2])
def test_a_marketplace_moves_only_where_it_speaks_of_this_project(own, after):
    changed = edits({MARKETPLACE: marketplace(own, "1.0.0")}, url="git@github.com:acme/travel.git")
    assert json.loads(changed[MARKETPLACE]) == marketplace(after, "2.0.0")


def test_a_plugin_in_a_folder_has_its_own_places():
    own = "plugins/a/.codex-plugin/plugin.json"
    files = {MARKETPLACE: marketplace("1.0.0", "1.0.0", "3.0.0"), own: {"version": "3.1.0"}}
    places = plugin_places(tree_with(files), "plugins/a")
    assert [(at.path, at.text) for at in places] == [(own, "3.1.0"), (MARKETPLACE, "3.0.0")]


def test_lock_files_follow_their_package():
    files = {
        "package.json": '{"version":"@"}',
        "package-lock.json": '{"version":"@","packages":{"":{"version":"@"},"x":{"version":"1.0.0"}}}',
        "pyproject.toml": '[project]\nname="My_App"\nversion="@"',
        "uv.lock": 'version=1\npackage=[{name="x",version="1.0.0"},{name="my-app",version="@"}]',
    }
    before = {path: text.replace("@", "1.0.0") for path, text in files.items()}
    changed = edits(before, version_files=["package.json", "pyproject.toml"])
    assert changed == {path: text.replace("@", "2.0.0") for path, text in files.items()}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "a.json is missing"),
        ({"a.json": "{"}, "a.json cannot be read"),
        ({"a.json": {"version": 1}}, "correct `version-files`"),
        ({"a.json": {"version": "next"}}, 'a.json: "next" is not a version'),
        ({"a.json": {"version": "3.0.0"}}, "a.json:1: the version would go down"),
    ],
)
def test_a_file_that_cannot_take_the_version_is_refused(files, message):
    with pytest.raises(SkillpressError, match=message):
        edits(files, version_files=["a.json"])
