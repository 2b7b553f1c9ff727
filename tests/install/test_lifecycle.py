"""Includes each fault that people reported when installing."""

import json
import os
import resource
import shutil

import pytest

from support.clients import code_blocks
from support.faults import without_root_powers
from support.project import (
    MANIFEST,
    PACKS,
    TRAVEL,
    Folder,
    Symlink,
    files_in,
    git,
    manifest,
    run,
    skill,
    skills_in,
)
from support.servers import host_repository

RATES = "plan-trip/resources/rates.md"
RECORD = ".skillpress/record.json"
CODEX = ("--agent", "codex")


@pytest.fixture
def installed(travel, user, root):
    user.run("install", travel.release("1.0.0"), *CODEX)
    return Folder(root)


def backed_up(root):
    return {p.split("/", 1)[1]: data for p, data in files_in(root / ".skillpress/backups").items()}


def test_a_skill_stays_until_the_last_pack_or_skill_that_needs_it_goes(installed, travel, user):
    assert skills_in(installed) == ["book-hotel", "plan-trip"]
    assert run([installed / "plan-trip/scripts/run.sh"]).out == "ran\n"
    user.run("install", travel.target, *CODEX, "--pack", "agency")
    user.run("uninstall", "travel", "--pack", "traveller")
    assert skills_in(installed) == ["book-hotel", "sell-trips"]
    assert (
        "needed by the pack agency"
        in user.run("uninstall", "travel", "--skill", "book-hotel", code=1).err
    )
    user.run("install", travel.target, *CODEX, "--skill", "plan-trip")
    user.run("uninstall", "travel", "--pack", "agency")
    assert skills_in(installed) == ["book-hotel", "plan-trip"]
    user.run("uninstall", "travel", "--skill", "plan-trip")
    assert os.listdir(installed) == []


def test_a_pack_is_uninstalled_from_the_roots_that_have_it(installed, travel, user):
    user.run("install", travel.target, "--agent", "claude-code", "--pack", "agency")
    assert 'mean "agency"' in user.run("uninstall", "travel", "--pack", "agncy", code=1).err
    user.run("uninstall", "travel", "--pack", "agency")
    assert (skills_in(user / ".claude/skills"), len(skills_in(installed))) == ([], 2)


def test_the_same_install_twice_changes_nothing_and_restores_what_is_missing(
    installed, travel, user
):
    def state():
        return {path: path.stat().st_mtime_ns for path in installed.path.rglob("*")}

    before, contents = state(), files_in(installed)
    assert user.run("install", travel.target, *CODEX, "--json").json["changed"] is False
    assert state() == before
    installed.write({RATES: None, "book-hotel/SKILL.md": None})
    (installed / "plan-trip/scripts/run.sh").chmod(0o644)
    user.run("install", travel.target, *CODEX)
    assert files_in(installed) == contents


def test_an_edit_does_not_block_adding_a_pack_and_is_kept(installed, travel, user):
    installed.write({RATES: "Mine.", "plan-trip/scripts/run.sh": None})
    assert "keeps your edits" in user.run("install", travel.target, *CODEX, "--pack", "agency").out
    assert installed.read(RATES) == "Mine." and (installed / "plan-trip/scripts/run.sh").exists()


def test_an_edited_copy_that_came_another_way_is_not_adopted(travel, user, root):
    shutil.copytree(travel.built() / "plan-trip", root / "plan-trip")
    Folder(root).write({RATES: "Mine."})
    assert RATES in user.run("install", travel.built(), *CODEX, code=1).err


def test_an_upgrade_follows_a_change_of_mode_alone(travel, user, root):
    user.run("install", travel, *CODEX)
    (travel / "public/plan-trip/scripts/run.sh").chmod(0o644)
    user.run("upgrade")
    assert not os.access(root / "plan-trip/scripts/run.sh", os.X_OK)


def test_added_files_survive_upgrade_and_uninstall_and_do_not_block_an_install(
    installed, travel, user
):
    mine = {"plan-trip/templates/mine.md": "Mine.", "plan-trip/link": Symlink("templates")}
    installed.write(mine)
    moved = {f"public/{RATES}": None, "public/plan-trip/references/rates.md": "Rates.\n"}
    travel.release("1.1.0", {**moved, "public/plan-trip/SKILL.md": skill("plan-trip")})
    user.run("upgrade")
    assert not (installed / "plan-trip/resources").exists()
    assert installed.read("plan-trip/references/rates.md") == "Rates.\n"
    user.run("uninstall", "travel")
    assert files_in(installed) == {**mine, "plan-trip/templates/mine.md": b"Mine."}
    user.run("install", travel.target, *CODEX)
    assert installed.read("plan-trip/templates/mine.md") == "Mine."
    user.run("doctor")


@pytest.mark.parametrize(
    "path",
    ["plan-trip/SKILL.md", "plan-trip/new/file.md", "plan-trip/new", "plan-trip/new/file.md/x"],
)
def test_an_edit_or_a_file_in_the_way_stops_an_upgrade_until_force_backs_it_up(
    installed, travel, user, path
):
    installed.write({path: "Mine.", "plan-trip/kept.md": "Kept."})
    news = {"new/file.md": "New.", "SKILL.md": skill("plan-trip", "Theirs.\n")}
    travel.release("1.1.0", {f"public/plan-trip/{place}": text for place, text in news.items()})
    before = files_in(installed)
    assert path in user.run("upgrade", code=1).err
    user.run("upgrade", "--force", "--dry-run")
    assert files_in(installed) == before
    assert "backed up" in user.run("upgrade", "--force").out
    assert backed_up(installed) == {path.replace("SKILL.md", "SKILL.md.bak"): b"Mine."}
    assert installed.read("plan-trip/kept.md") == "Kept."
    assert "backups" not in git(user.commit(), "ls-files") and RECORD in git(user, "ls-files")


def test_an_edit_stops_an_uninstall(installed, user):
    installed.write({RATES: "Mine."})
    assert RATES in user.run("uninstall", "travel", code=1).err
    user.run("uninstall", "travel", "--force")
    assert backed_up(installed) == {RATES: b"Mine."} and skills_in(installed) == []


def test_upgrade_follows_renames_and_drops_and_can_go_back(installed, travel, user):
    user.run("install", travel.target, *CODEX, "--skill", "sell-trips")
    travel.run("new", "market-trips", "--pack", "agency")
    travel.run("retire", "sell-trips", "--replaced-by", "market-trips")
    travel.run("retire", "plan-trip")
    travel.release("2.0.0")
    travel.release("3.0.0-rc.1")
    user.run("upgrade")
    assert (
        skills_in(installed) == ["book-hotel", "market-trips"]
        and not (installed / "plan-trip").exists()
    )
    user.run("upgrade", "--to", "3.0.0-rc.1")
    assert "is newer than" in user.run("upgrade").out
    user.run("upgrade", "travel", "--to", "v1.0.0")
    assert skills_in(installed) == ["book-hotel", "plan-trip", "sell-trips"]


def test_an_install_moves_a_collection_only_to_a_ref_that_is_stated(installed, travel, user):
    newer = travel.release("1.1.0", {f"public/{RATES}": "New."})
    user.run("install", travel.target, *CODEX, "--pack", "agency")
    assert installed.read(RATES) == "Rates.\n" and "1.0.0" in installed.read("sell-trips/SKILL.md")
    user.run("install", newer, *CODEX)
    assert installed.read(RATES) == "New." and "sell-trips" in skills_in(installed)


def test_converted_line_ends_are_no_edit(installed, travel, user, tmp_path):
    git(None, "clone", "-q", "-c", "core.autocrlf=true", user.commit(), tmp_path / "mate")
    mate = Folder(tmp_path / "mate")
    assert "\r\n" in mate.read(f".agents/skills/{RATES}")
    verdicts = mate.run("doctor", "--json", code=1).json["skills"]
    (problem,) = [verdict["problem"] for verdict in verdicts if verdict["problem"]]
    assert problem.endswith("writes: scripts/run.sh")
    travel.release("1.1.0")
    assert "backed up" not in mate.run("upgrade").out


def test_the_readmes_cp_lines_twice_give_unnested_copies_that_an_install_adopts(travel, user, home):
    old = travel.built()
    travel.release("1.0.0")
    (lines,) = [block for block in code_blocks(old.read("README.md")) if "cp -R" in block]
    for _ in range(2):
        run(["sh", "-ec", lines.replace(".claude", ".agents")], old)
        assert files_in(home / ".agents/skills/plan-trip") == files_in(old / "plan-trip")
    travel.release("1.1.0", {f"public/{RATES}": "New."})
    user.run("install", travel.target, *CODEX, "--global", "--pack", "agency")
    assert home.read(f".agents/skills/{RATES}") == "New."


def test_a_root_from_before_skillpress_moves_on_without_force(travel, user, root, tmp_path):
    early = {
        f"skills/{name}/SKILL.md": skill(name, "Early.")
        for name in ("plan-trip", "visas", "gone", "edited")
    }
    old = Folder(tmp_path / "old").write(early)
    shutil.copytree(old / "skills", root)
    Folder(root).write(
        {"edited/SKILL.md": skill("edited", "Mine."), "mine/SKILL.md": skill("mine")}
    )
    travel.write({"public/sell-trips/subskills/visas/SKILL-MAIN.md": "Visas."}).run(
        "retire", "--from", old
    )
    source = travel.release("2.0.0")
    states = {
        s["name"]: s["state"] for s in user.run("doctor", source, "--json", code=1).json["skills"]
    }
    assert states["gone"] == states["edited"] == "legacy"
    assert "edited is retired" in user.run("install", source, *CODEX).out
    assert skills_in(root) == ["book-hotel", "edited", "mine", "plan-trip", "sell-trips"]
    assert (root / "edited/SKILL.md").read_text().endswith("Mine.")


def test_a_foreign_folder_or_another_source_needs_force(installed, travel, user, tmp_path):
    fork = Folder(tmp_path / "fork").write({**TRAVEL, f"public/{RATES}": "Forked."}).built()
    assert "another source" in user.run("install", fork, *CODEX, code=1).err
    installed.write({"sell-trips/SKILL.md": skill("sell-trips", "Mine.")})
    assert (
        "sell-trips" in user.run("install", travel.target, *CODEX, "--pack", "agency", code=1).err
    )
    user.run("install", fork, *CODEX, "--pack", "agency,traveller", "--force")
    assert backed_up(installed)[RATES] == b"Rates.\n"
    assert backed_up(installed)["sell-trips/SKILL.md.bak"].endswith(b"Mine.")


def test_collections_share_a_root_and_a_clash_names_both(installed, user, tmp_path):
    files = {f"public/{name}/SKILL.md": skill(name) for name in ("cook", "book-hotel")}
    food = Folder(tmp_path / "food").write({MANIFEST: manifest(name="food"), **files}).built()
    assert "travel and food" in user.run("install", food, *CODEX, "--force", code=1).err
    user.run("install", food, *CODEX, "--skill", "cook")
    user.run("uninstall", "travel")
    (status,) = user.run("status", "--json").json["roots"]
    assert [(c["name"], c["skills"]) for c in status["collections"]] == [("food", ["cook"])]


def test_symlinks_show_edits_at_once_and_are_never_written_through(travel, user, root):
    user.run("install", travel, *CODEX, "--symlink")
    source = files_in(travel.write({f"public/{RATES}": "Fresh."}))
    assert (root / RATES).read_text() == "Fresh."
    user.run("doctor")
    user.run("upgrade")
    user.run("install", travel, *CODEX)
    assert not (root / "plan-trip").is_symlink()
    user.run("install", travel, *CODEX, "--symlink")
    user.run("uninstall", "travel")
    assert os.listdir(root) == [] and files_in(travel) == source


def test_a_collections_own_source_is_never_a_root(travel, tmp_path):
    built = travel.built()
    plain = Folder(tmp_path / "plain").write({"skills/a/SKILL.md": skill("a")})
    assert "own source" in travel.run("install", built, "--root", "public", "--force", code=1).err
    assert "own source" in plain.run("install", ".", "--agent", "openclaw", "--symlink", code=1).err
    assert "own source" in built.run("install", ".", "--root", ".", code=1).err


def test_a_plain_repository_installs_without_its_broken_skill_and_follows_its_ref(
    project, user, root, server
):
    url = host_repository(server, "plain.git")
    project.commit({"skills/good/SKILL.md": skill("good"), "skills/bad/SKILL.md": "Nothing."})
    git(project, "tag", "v1.0.0")
    git(project, "push", "-q", "--tags", url, "main")
    assert "skills/bad/SKILL.md" in user.run("install", url, *CODEX).out
    git(project.commit({"skills/good/SKILL.md": skill("good", "New.")}), "push", "-q", url, "main")
    user.run("upgrade")
    assert files_in(root, [".skillpress"]) == {"good/SKILL.md": skill("good", "New.").encode()}


def test_owner_slash_repo_means_github(travel, user, home):
    travel.release("1.0.0")
    home.write(
        {
            ".gitconfig": f'[url "{travel.target.parent.as_uri()}/"]\ninsteadOf = https://github.com/acme/\n'
        }
    )
    listing = user.run("list", "acme/travel#v1.0.0", "room", "--json").json
    assert [entry["name"] for entry in listing["skills"]] == ["book-hotel"]


def test_several_agents_and_their_home_variables(travel, user, home):
    variables = {"CLAUDE_CONFIG_DIR": home / "elsewhere"}
    user.run(
        "install",
        travel.built(),
        "--agent",
        "claude-code,codex",
        "--agent",
        "cursor",
        "--global",
        env=variables,
    )
    assert (
        skills_in(home / "elsewhere/skills")
        == skills_in(home / ".agents/skills")
        == ["book-hotel", "plan-trip"]
    )


@pytest.mark.parametrize(
    ("suffix", "arguments", "nearest"),
    [
        ("", ["--agent", "claude"], "claude-code"),
        ("", [*CODEX, "--pack", "agncy"], "agency"),
        ("", [*CODEX, "--skill", "plan-trp"], "plan-trip"),
        ("#v1.0.1", CODEX, "v1.0.0"),
    ],
)
def test_an_unknown_name_suggests_the_nearest(travel, user, suffix, arguments, nearest):
    travel.release("1.0.0")
    assert (
        f'Did you mean "{nearest}"'
        in user.run("install", f"{travel.target}{suffix}", *arguments, code=1).err
    )
    assert os.listdir(user) == []


def test_a_download_that_breaks_halfway_leaves_the_install_untouched(travel, user, server):
    url = host_repository(server)
    travel.release("1.0.0", {}, "--repo", url)
    user.run("install", url, *CODEX)
    travel.release("1.1.0", {}, "--repo", url)
    travel.run("build", "1.1.0", "--archives", server.folder / "files")
    before, server.mode = files_in(user), "cut"
    user.run("upgrade", code=1)
    refusal = user.run("install", f"{server.url}/files/travel-1.1.0.zip", *CODEX, "--force", code=1)
    assert "closed before the end" in refusal.err
    assert files_in(user) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{", "<<<<<<< HEAD\n{", "damaged"),
        ('"format": 2', '"format": 3', "Upgrade"),
        ('"plan-trip"', '"../x"', "damaged"),
    ],
)
def test_a_damaged_or_newer_record_is_refused(installed, travel, user, old, new, message):
    before = files_in(installed.write({RECORD: installed.read(RECORD).replace(old, new)}))
    for command in (["install", travel.target, *CODEX], ["uninstall", "travel"], ["doctor"]):
        assert message in user.run(*command, code=1).err
    assert files_in(installed) == before


def test_a_full_disk_or_a_read_only_root_changes_no_root(installed, travel, user, home):
    new = travel.write({"public/plan-trip/big.bin": bytes(200_000)}).built("1.1.0")
    command = ("install", new, "--agent", "claude-code,codex", "--force")
    before = files_in(user)
    full = user.run(
        *command,
        code=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2),
    )
    installed.path.chmod(0o555)
    home.path.chmod(0o555)
    read_only = user.run(*command, code=1, preexec_fn=without_root_powers)
    assert "Nothing was changed" in full.err and "Permission denied" in read_only.err
    assert files_in(user) == before and not (user / ".claude").exists()
    user.run("doctor", preexec_fn=without_root_powers)
    travel.commit().run("release", "1.1.0", preexec_fn=without_root_powers)


def test_a_root_that_cannot_be_made_is_refused_at_once(travel, user):
    user.write({"dangling": Symlink("nowhere")})
    for root in ("dangling/skills", "/proc/skills"):
        assert "cannot change" in user.run("install", travel.built(), "--root", root, code=1).err


def test_a_pack_that_is_gone_leaves_its_remaining_skills(installed, travel, user):
    travel.release("2.0.0", {MANIFEST: manifest(PACKS.replace("traveller", "tourist"))})
    assert "pack traveller is gone" in user.run("upgrade").out
    assert json.loads(installed.read(RECORD))["collections"]["travel"]["requested"] == [
        "book-hotel",
        "plan-trip",
    ]
