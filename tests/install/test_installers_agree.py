"""One table of what a root may hold, run against the command and both scripts."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from support.clients import program
from support.project import (
    MANIFEST,
    Folder,
    Symlink,
    clone,
    files_in,
    manifest,
    run,
    skill,
    skills_in,
)

OWN_KEY, COMMON_KEY = "metadata.travel-version", "metadata.version"
MINE = "My own words.\n"
PACKS = """default-packs = ["main"]
[packs.main]
skills = ["alpha"]
[packs.other]
skills = ["b*"]
"""
BETA_NEEDS_BASE = '[skills.beta]\nrequires = ["base"]\n'


@dataclass
class Releases:
    repository: str
    old: Folder
    new: Folder


def publish(folder, key):
    """In 2.0.0, bygone is dropped, before is retired for better, and beta requires base."""
    project = Folder(folder / "project")
    settings = f'{PACKS}[stamp]\nkey = "{key}"\n'
    names = ("alpha", "beta", "before", "bygone")
    files = {f"public/{name}/SKILL.md": skill(name) for name in names}
    files |= {MANIFEST: manifest(settings), "public/alpha/notes.md": "Notes.\n"}
    project.release("1.0.0", files)
    project.write({f"public/{name}/SKILL.md": skill(name) for name in ("base", "better")})
    project.write({"public/bygone/SKILL.md": None, MANIFEST: manifest(settings + BETA_NEEDS_BASE)})
    project.commit().run("retire", "before", "--replaced-by", "better")
    project.release("2.0.0")
    old, new = (clone(project.target, tag, folder / tag) for tag in ("v1.0.0", "v2.0.0"))
    return Releases(str(project.target), old, new)


@pytest.fixture(scope="module")
def published():
    """Filled by the first test that needs a key, since only tests have a scratch environment."""
    return {}


@pytest.fixture
def releases(published, key, tmp_path_factory):
    if key not in published:
        published[key] = publish(tmp_path_factory.mktemp("releases"), key)
    return published[key]


def empty(root, releases):
    pass


def current(root, releases):
    shutil.copytree(releases.new / "alpha", root / "alpha")


def older(*others, files=None):
    def prepare(root, releases):
        names = ",".join(["alpha", *others])
        run(["sh", releases.old / "install.sh", "--root", root, "--skill", names])
        root.write(files or {})

    return prepare


def holding(files):
    return lambda root, releases: root.write(files)


def foreign(fields=""):
    return holding({"alpha/SKILL.md": skill("alpha", MINE, fields)})


def converted_to_crlf(root, releases):
    older()(root, releases)
    root.write({path: data.replace(b"\n", b"\r\n") for path, data in files_in(root).items()})


def linked_to_older(root, releases):
    shutil.copytree(releases.old / "alpha", root / "../elsewhere")
    root.write({"alpha": Symlink("../elsewhere")})


def linked_to_foreign(root, releases):
    root.write({"../elsewhere/SKILL.md": skill("alpha", MINE), "alpha": Symlink("../elsewhere")})


def forked(root, releases):
    root.write({"fork/SKILL.md": releases.new.read("alpha/SKILL.md").replace("alpha", "fork")})


def swapped_for_foreign(root, releases):
    older()(root, releases)
    foreign('metadata:\n  version: "3.1.0"\n')(root, releases)


@dataclass
class Scenario:
    """A root before the default pack of 2.0.0 is installed, and what must come of it."""

    name: str
    prepare: Callable
    installed: tuple[str, ...] = ("alpha",)
    untouched: tuple[str, ...] = ()
    refused_by: tuple[str, ...] = ()
    key: str = OWN_KEY


ALL = ("command", "sh", "ps1")
EDIT = {"alpha/notes.md": MINE}
WITH_BETA = ("alpha", "base", "beta")
NEIGHBOUR = {"beta/SKILL.md": skill("beta", MINE, 'metadata:\n  version: "1.0.0"\n')}
SCENARIOS = [
    Scenario("empty", empty),
    Scenario("current", current),
    Scenario("older", older()),
    Scenario("older-with-another-pack", older("beta"), WITH_BETA),
    Scenario("dropped", older("bygone")),
    Scenario("retired-with-replacement", older("before"), ("alpha", "better")),
    Scenario("crlf", converted_to_crlf),
    # A script cannot tell an edit from an older release, so it backs up every old copy.
    Scenario("edited", older(files=EDIT), refused_by=("command",)),
    Scenario("added-file", older(files={"alpha/mine.md": MINE})),
    Scenario("leftover", holding({"alpha/mine.md": MINE})),
    Scenario("foreign", foreign(), refused_by=ALL),
    Scenario("look-alike-key", foreign('travel-version: "1.0.0"\n'), refused_by=ALL),
    Scenario("foreign-neighbour", holding(NEIGHBOUR), untouched=("beta",)),
    Scenario("fork", forked, untouched=("fork",)),
    Scenario("file", holding({"alpha": MINE}), refused_by=ALL),
    Scenario("link-to-older", linked_to_older),
    Scenario("link-to-foreign", linked_to_foreign, refused_by=ALL),
    Scenario("dangling-link", holding({"alpha": Symlink("absent")}), refused_by=ALL),
    Scenario("common-key-current", current, key=COMMON_KEY),
    Scenario("common-key-older", older("beta"), WITH_BETA, key=COMMON_KEY),
    Scenario("common-key-dropped", older("bygone"), key=COMMON_KEY),
    Scenario(
        "common-key-look-alike", foreign('version: "3.1.0"\n'), refused_by=ALL, key=COMMON_KEY
    ),
    Scenario("common-key-swapped", swapped_for_foreign, refused_by=ALL, key=COMMON_KEY),
    Scenario("common-key-neighbour", holding(NEIGHBOUR), untouched=("beta",), key=COMMON_KEY),
]


def run_script(installer, release, root, *arguments, code=0):
    shell = program("pwsh") if installer == "ps1" else "sh"
    return run([shell, release / f"install.{installer}", "--root", root, *arguments], code=code)


def users_files(folder):
    return [data for data in files_in(folder).values() if MINE.encode() in data]


@pytest.mark.parametrize("installer", ALL)
@pytest.mark.parametrize(
    ("scenario", "key"), [pytest.param(row, row.key, id=row.name) for row in SCENARIOS]
)
def test_every_installer_treats_a_root_alike(scenario, installer, releases, user):
    root = Folder(user / "root")
    scenario.prepare(root, releases)
    before, mine = files_in(user), users_files(user)
    code = 1 if installer in scenario.refused_by else 0

    if installer == "command":
        source = f"{releases.repository}#v2.0.0"
        result = user.run("install", source, "--root", root, code=code)
    else:
        result = run_script(installer, releases.new, root, code=code)

    if code:
        assert "alpha" in result.err
        assert files_in(user) == before
        return
    assert skills_in(root) == sorted(scenario.installed + scenario.untouched)
    for name in scenario.installed:
        assert files_in(releases.new / name).items() <= files_in(root / name).items()
    kept = ("elsewhere/", *(f"root/{name}/" for name in scenario.untouched))
    after = files_in(user)
    assert all(after[path] == before[path] for path in before if path.startswith(kept))
    assert users_files(user) == mine


@pytest.mark.parametrize(("first", "second"), [("sh", "ps1"), ("ps1", "sh")])
@pytest.mark.parametrize("key", [COMMON_KEY])
def test_one_script_knows_what_the_other_installed(first, second, releases, root):
    run_script(first, releases.old, root, "--skill", "alpha,bygone")
    run_script(second, releases.new, root)
    assert skills_in(root) == ["alpha"]
    assert (root / ".skillpress/travel.installed").read_text() == "alpha 2.0.0\n"


@pytest.mark.parametrize("installer", ["sh", "ps1"])
@pytest.mark.parametrize("key", [OWN_KEY, COMMON_KEY])
def test_a_packs_archive_drops_no_skill_of_another_pack(installer, releases, root, tmp_path):
    project = Folder(releases.old.path.with_name("project"))
    project.run("build", "2.0.0", "--out", tmp_path / "built", "--archives", tmp_path / "archives")
    (archive,) = (tmp_path / "archives").glob("travel-main-*.tar.gz")
    run(["tar", "-xzf", archive], Folder(tmp_path / "pack"))
    (script,) = (tmp_path / "pack").rglob("install.sh")
    older("beta")(Folder(root), releases)
    run_script(installer, script.parent, root)
    assert files_in(root / "beta") == files_in(releases.old / "beta")
    run_script(installer, releases.new, root)
    assert skills_in(root) == list(WITH_BETA)
