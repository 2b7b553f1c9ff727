import os

import pytest

from support.project import Executable, Folder, files_in, git, skill

ENTRY = "plan-trip/SKILL.md"
NOTES = "plan-trip/notes.md"
CODEX = ("--agent", "codex")


def text(first="first", last="last"):
    return f"{first}\n\nb\n\nc\n\nd\n\n{last}\n"


def entry(first="first", last="last", **options):
    return skill("plan-trip", text(first, last), **options)


def edit(root, path, old, new):
    root.write({path: root.read(path).replace(old, new)})


def public(files):
    return {f"public/{path}": content for path, content in files.items()}


def change_of(result):
    (change,) = result.json["roots"]
    return change


@pytest.fixture
def installed(travel, user, root):
    travel.release("1.0.0", public({ENTRY: entry(), NOTES: text(), "plan-trip/a.bin": b"\0a"}))
    user.run("install", travel.target, *CODEX)
    return Folder(root)


@pytest.fixture
def food(tmp_path):
    folder = Folder(tmp_path / "food").commit({"skills/cook/SKILL.md": skill("cook", text())})
    git(None, "clone", "-q", "--bare", folder, f"{folder}.git")
    return folder


def move_on(food):
    food.commit({"skills/cook/SKILL.md": skill("cook", text(last="theirs"))})
    git(food, "push", "-q", f"{food}.git", "main")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_is_merged_there_and_back_and_stays_protected(installed, travel, user, newline):
    edit(installed, ENTRY, "first", "mine")
    edit(installed, ENTRY, "\n", newline)
    installed.write({NOTES: "Only mine."})
    mine = installed.read(ENTRY).encode()
    travel.release("1.0.1", public({ENTRY: entry(last="theirs")}))
    change = change_of(user.run("upgrade", "--json"))
    assert (change["merged"], change["replaced"]) == (["plan-trip"], [])
    assert installed.read(ENTRY).endswith(text("mine", "theirs"))
    assert '"1.0.1"' in installed.read(ENTRY) and installed.read(NOTES) == "Only mine."
    assert list(files_in(change["backup"]).values()) == [mine]
    assert ENTRY in user.run("uninstall", "travel", code=1).err
    user.run("upgrade", "--to", "1.0.0")
    assert installed.read(ENTRY).encode() == mine.replace(b"\r\n", b"\n")


def test_an_edit_beside_the_stamp_does_not_conflict(installed, travel, user):
    edit(installed, ENTRY, '"1.0.0"', '"0.1.0"\n  owner: me')
    travel.release("1.0.1", public({ENTRY: entry(last="theirs")}))
    user.run("upgrade")
    assert '"1.0.1"\n  owner: me' in installed.read(ENTRY) and "theirs" in installed.read(ENTRY)


def test_an_edit_follows_a_change_of_mode(installed, travel, user):
    installed.write({NOTES: "Mine."})
    travel.release("1.0.1", public({NOTES: Executable(text())}))
    user.run("upgrade")
    assert installed.read(NOTES) == "Mine." and os.access(installed / NOTES, os.X_OK)


@pytest.mark.parametrize(
    ("path", "mine", "theirs", "words"),
    [
        (NOTES, text("mine"), text("theirs"), ["yours:    mine", "upstream: theirs"]),
        (NOTES, text("mine"), None, ["upstream deleted it"]),
        ("plan-trip/a.bin", b"\0mine", b"\0theirs", ["binary"]),
    ],
)
def test_a_conflict_changes_nothing(installed, travel, user, path, mine, theirs, words):
    before = files_in(installed.write({path: mine}))
    travel.release("1.0.1", public({path: theirs}))
    error = user.run("upgrade", code=1).err
    assert all(word in error for word in [path, *words]), error
    assert files_in(installed) == before


def test_without_the_original_only_a_change_of_stamp_merges(travel, user, root):
    travel.write(public({ENTRY: entry()}))
    user.run("install", travel.built("1.0.0"), *CODEX)
    edit(Folder(root), ENTRY, "first", "mine")
    user.run("install", travel.built("1.0.1"), *CODEX)
    assert "mine" in Folder(root).read(ENTRY) and "1.0.1" in Folder(root).read(ENTRY)
    travel.write(public({ENTRY: entry(last="theirs")}))
    assert "original" in user.run("install", travel.built("1.0.2"), *CODEX, code=1).err


def test_a_conflict_in_one_root_holds_that_collection_in_all_and_others_move(
    installed, travel, user, food
):
    user.run("install", travel.target, "--agent", "claude-code")
    user.run("install", f"{food}.git", *CODEX)
    edit(installed, NOTES, "first", "mine")
    edit(installed, "cook/SKILL.md", "first", "mine")
    travel.release("1.0.1", public({NOTES: text("theirs")}))
    move_on(food)
    assert "upstream: theirs" in user.run("upgrade", "--dry-run", code=1).out
    roots = user.run("upgrade", "--json", code=1).json["roots"]
    assert [(r["collections"]["travel"], *r["failures"]) for r in roots] == [
        ("1.0.0", "travel")
    ] * 2
    assert installed.read("cook/SKILL.md").endswith(text("mine", "theirs"))
    assert user.read(f".claude/skills/{NOTES}") == text()


def test_a_dry_run_reviews_the_installed_skills_only(installed, travel, user):
    news = {
        ENTRY: entry(last="theirs", fields="allowed-tools: WebFetch\n"),
        "plan-trip/phone.sh": Executable("#!/bin/sh\n"),
        "sell-trips/SKILL.md": skill("sell-trips", "Unseen.\n"),
    }
    travel.release("1.0.1", public(news))
    before = files_in(installed)
    out = user.run("upgrade", "--dry-run").out
    assert all(word in out for word in ("1.0.0 to 1.0.1", "WebFetch", "new executable phone.sh"))
    assert "sell-trips" not in out and "book-hotel" not in out and "theirs" not in out
    (move,) = change_of(user.run("upgrade", "--dry-run", "--diff", "--json"))["moves"]
    changed = [
        line for line in move["diff"].splitlines() if line[0] in "+-" and line[1] not in "+-"
    ]
    assert changed == ["+allowed-tools: WebFetch", "-last", "+theirs", "+#!/bin/sh"]
    assert files_in(installed) == before


def test_the_plan_shows_a_rename_as_one_and_names_what_upstream_removed(installed, travel, user):
    user.run("install", travel.target, *CODEX, "--pack", "agency")
    travel.run("new", "market-trips", "--pack", "agency")
    travel.run("retire", "sell-trips", "--replaced-by", "market-trips")
    travel.run("retire", "plan-trip")
    travel.release("2.0.0")
    out = user.run("upgrade", "--dry-run").out
    assert "to be renamed: sell-trips to market-trips" in out and "to be added" not in out
    assert "to be removed: plan-trip (gone upstream)" in out


def test_a_plain_source_moves_from_commit_to_commit(user, food):
    user.run("install", f"{food}.git", *CODEX)
    old = git(food, "rev-parse", "HEAD")
    move_on(food)
    out = user.run("upgrade", "--dry-run", "--diff").out
    assert f"{old[:7]} to {git(food, 'rev-parse', 'HEAD')[:7]}" in out and "\n+theirs\n" in out
