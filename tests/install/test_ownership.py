"""Every state of a folder: doctor names it, and the command that it prints repairs it."""

import json
import shutil
import subprocess

import pytest

import skillpress
from support.project import MANIFEST, Folder, Symlink, git, manifest, run, skill, skills_in

RATES = "plan-trip/resources/rates.md"
CODEX = ("--agent", "codex")


def replace_folder(root, name, files):
    shutil.rmtree(root / name)
    root.write(files)


STATES = {
    "edited": lambda root, old: root.write({RATES: "Mine."}),
    "a file": lambda root, old: replace_folder(root, "plan-trip", {"plan-trip": "A file."}),
    "broken link": lambda root, old: replace_folder(root, "plan-trip", {"plan-trip": Symlink("x")}),
    "foreign": lambda root, old: replace_folder(
        root, "plan-trip", {"plan-trip/SKILL.md": skill("plan-trip", "Another's.")}
    ),
    "older": lambda root, old: shutil.copytree(
        old / "plan-trip", root / "plan-trip", dirs_exist_ok=True
    ),
    "older and edited": lambda root, old: (
        shutil.copytree(old / "plan-trip", root / "plan-trip", dirs_exist_ok=True),
        root.write({RATES: "Mine."}),
    ),
    "dropped": lambda root, old: shutil.copytree(old / "book-bus", root / "book-bus"),
    "dropped and edited": lambda root, old: (
        shutil.copytree(old / "book-bus", root / "book-bus"),
        root.write({"book-bus/SKILL.md": old.read("book-bus/SKILL.md") + "Mine."}),
    ),
}


@pytest.mark.parametrize("judge", ["record", "source", "source and record"])
def test_every_repair_that_doctor_prints_works(travel, user, tmp_path, judge):
    travel.release("1.0.0", {"public/book-bus/SKILL.md": skill("book-bus")})
    old = travel.built()
    source = travel.release("2.0.0", {"public/book-bus/SKILL.md": None})
    against = None if judge == "record" else source
    for state, damage in STATES.items():
        root = Folder(tmp_path / state / "skills")
        roots = skillpress.Roots(folders=[root.path])
        skillpress.install_skills(source, roots, project=user)
        if judge == "source":
            shutil.rmtree(root / ".skillpress")
        damage(root, old)
        repairs = {verdict.repair for verdict in skillpress.diagnose(against, roots).skills}
        assert repairs - {None}, state
        for repair in repairs - {None}:
            run(["sh", "-c", repair], user)
        assert skillpress.diagnose(against, roots).healthy, state


def test_stamps_alone_give_a_repair_for_a_retired_skill(travel, user, root):
    travel.release("1.0.0")
    shutil.copytree(travel.built() / "sell-trips", root / "sell-trips")
    travel.run("retire", "sell-trips")
    travel.release("2.0.0")
    shutil.copytree(travel.built("2.0.0") / "book-hotel", root / "book-hotel")
    (repair,) = filter(
        None, (s["repair"] for s in user.run("doctor", "--json", code=1).json["skills"])
    )
    run(["sh", "-c", repair.replace("SOURCE", str(travel.target))], user)
    assert skills_in(root) == ["book-hotel"]


def test_a_missing_stamp_is_a_conflict_where_the_lock_names_the_same_source(travel, user, root):
    shutil.copytree(travel.built() / "book-hotel", root / "book-hotel")
    lock = {"skills": {name: {"source": "acme/travel"} for name in ("book-hotel", "plan-trip")}}
    Folder(root).write({"plan-trip/SKILL.md": skill("plan-trip")})
    user.run("doctor")
    user.write({"skills-lock.json": json.dumps(lock)})
    assert "plan-trip: conflicting: it has no stamp" in user.run("doctor", code=1).out


def test_the_version_of_a_technology_is_no_stamp(user, root):
    for name, version in (("old", "18.0.0"), ("new", "19.0.0")):
        fields = f'metadata:\n  react-version: "{version}"\n  acme-sdk-version: "{version}"\n'
        Folder(root).write({f"{name}/SKILL.md": skill(name, fields=fields)})
    user.run("doctor")


def test_a_file_that_already_is_the_new_one_is_no_edit(travel, user, root):
    user.run("install", travel.release("1.0.0"), *CODEX)
    added = {RATES: "New rates.", "plan-trip/new.md": "New."}
    upstream = {**added, "plan-trip/more.md": "More."}
    travel.release("1.1.0", {f"public/{path}": text for path, text in upstream.items()})
    Folder(root).write(added)
    (change,) = user.run("upgrade", "--json").json["roots"]
    assert (change["replaced"], change["backup"]) == (["plan-trip"], None)


def test_a_change_of_line_ends_alone_arrives(project, user, root):
    project.commit({"skills/a/SKILL.md": skill("a"), "skills/a/data.csv": "1\r\n"})
    user.run("install", f"{project}#main", *CODEX)
    project.commit({"skills/a/data.csv": "1\n"})
    user.run("upgrade")
    assert (root / "a/data.csv").read_bytes() == b"1\n"


def test_a_plain_source_is_known_by_its_place_and_commit(user, root, tmp_path):
    ann, bob = (
        Folder(tmp_path / owner / "tools").commit({f"skills/{owner}/SKILL.md": skill(owner)})
        for owner in ("ann", "bob")
    )
    for source in (ann, bob, bob):
        user.run("install", f"{source}#main", *CODEX)
    renamed = {".claude-plugin/plugin.json": '{"name": "kit"}', "skills/ann/new.md": "New."}
    ann.commit(renamed)
    user.run("upgrade")
    record = json.loads((root / ".skillpress/record.json").read_text())["collections"]
    assert {name: entry["commit"] for name, entry in record.items()} == {
        "tools": git(ann, "rev-parse", "HEAD"),
        "bob-tools": git(bob, "rev-parse", "HEAD"),
    }
    assert (root / "ann/new.md").exists()


def test_the_default_branch_chooses_among_collections(travel, user, tmp_path):
    travel.release("1.0.0")
    publish = '[publish]\nbranch = "writing"\ntag-prefix = "writing-v"'
    files = {MANIFEST: manifest(publish, "writing"), "public/draft/SKILL.md": skill("draft")}
    writing = Folder(tmp_path / "writing")
    for version in ("1.0.0", "2.0.0"):
        writing.release(version, files, "--repo", travel.target)
    for ref in ("", "#1.0.0"):
        assert user.run("list", f"{travel.target}{ref}", "--json").json["name"] == "travel"


def test_an_index_whose_digest_is_not_that_of_its_packs_is_refused(travel, user):
    built = travel.built()
    index = json.loads(built.read("release.json"))
    index["default_packs"] = ["agency"]
    built.write({"release.json": json.dumps(index)})
    names = [row[66:] for row in built.read("SHA256SUMS").splitlines()]
    built.write({"SHA256SUMS": subprocess.check_output(["sha256sum", *names], cwd=built)})
    assert "its digest is not that of" in user.run("install", built, *CODEX, code=1).err


def test_check_and_stamp_see_what_git_would_commit(travel, tmp_path):
    git(None, "clone", "-q", "-c", "core.autocrlf=true", travel, tmp_path / "clone")
    clone = Folder(tmp_path / "clone")
    script = "public/plan-trip/scripts/run.sh"
    assert clone.findings() == []
    assert clone.write({script: "#!/bin/sh\r\necho edited\r\n"}).findings() == []
    clone.run("stamp", "1.0.0")
    assert "\n" not in clone.read("public/book-hotel/SKILL.md").replace("\r\n", "")
