import shutil

import pytest

import skillpress
from support.clients import skills_add
from support.faults import each_fault
from support.project import MANIFEST, Folder, files_in, git, manifest, skill, skills_in
from support.servers import host_repository

AGENTS = ("--agent", "claude-code,codex,windsurf")
ROOTS = (".claude/skills", ".agents/skills", ".windsurf/skills")
POLICY, LOCK = "skillpress.toml", "skillpress.lock"


def method(name, word=None, last=""):
    steps = "".join(f"Step {n} of {word or name} is {word or name} {n * 7}.\n" for n in range(30))
    return {f"skills/{name}/SKILL.md": skill(name, steps + last)}


class Upstream(Folder):
    """A plain repository on the server."""

    def __init__(self, path, server, *names):
        super().__init__(path)
        self.url = host_repository(server, f"{self.path.name}.git")
        self.push({path: text for name in names for path, text in method(name).items()})

    def push(self, files):
        git(self.commit(files), "push", "-qf", self.url, "main")


@pytest.fixture
def garden(tmp_path, server):
    return Upstream(tmp_path / "garden", server, "sow", "reap", "weed")


@pytest.fixture
def team(user, garden):
    user.commit({".gitignore": ".*/\n"})
    user.run("install", garden.url, "--agent", "codex", "--skill", "sow,reap", "--save")
    return user


def installed(project, root=".agents/skills"):
    return files_in(project / root, [".skillpress"])


def test_a_fresh_clone_gets_the_same_bytes_after_every_upstream_has_moved(
    user, garden, travel, server, tmp_path
):
    office = Upstream(tmp_path / "office", server, "pdf", "docx")
    food = Folder(tmp_path / "food")
    food.release("1.0.0", {MANIFEST: manifest('skills = ["skills"]', "food"), **method("cook")})
    travel.release("1.0.0")
    user.commit({".gitignore": ".*/\n"})
    user.run("install", travel.target, *AGENTS, "--pack", "agency", "--save")
    user.run("install", food / "dist/food.git", "--save")
    user.run("install", garden.url, "--skill", "sow", "--save")
    user.run("install", f"{office.url}#main", "--skill", "pdf", "--save")
    assert git(user.commit(), "ls-files").split() == [".gitignore", LOCK, POLICY]
    travel.release("1.1.0", {"public/sell-trips/new.md": "New."})
    food.release("1.1.0", method("cook", last="New."))
    garden.push(method("sow", last="New."))
    office.push({"skills/pdf/SKILL.md": None})
    git(None, "clone", "-q", user, tmp_path / "mate")
    mate = Folder(tmp_path / "mate")
    mate.run("sync")
    assert skills_in(mate / ROOTS[0]) == ["book-hotel", "cook", "pdf", "sell-trips", "sow"]
    assert all(installed(mate, root) == installed(user, root) for root in ROOTS)
    assert git(mate, "status", "--porcelain") == ""
    server.authorizations.clear()
    mate.run("sync", "--check")
    assert server.authorizations == []


def test_adding_a_skill_moves_nothing_with_or_without_a_policy(team, garden):
    team.run("install", garden.url, "--root", "own", "--skill", "sow")
    garden.push({**method("sow", last="New."), "skills/reap/SKILL.md": None})
    team.run("install", garden.url, "--skill", "weed", "--save")
    team.run("install", garden.url, "--root", "own", "--skill", "reap")
    assert skills_in(team / ".agents/skills") == ["reap", "sow", "weed"]
    assert "New." not in team.read(".agents/skills/sow/SKILL.md") + team.read("own/sow/SKILL.md")
    team.run("sync", "--check")


def test_an_upgrade_follows_a_rename_and_a_rollback_brings_back_what_was_asked_for(team, garden):
    first, policy = git(garden, "rev-parse", "HEAD"), team.read(POLICY)
    team.run("install", garden.url, "--root", "own", "--skill", "sow,reap")
    gone = dict.fromkeys(("skills/sow/SKILL.md", "skills/reap/SKILL.md"))
    garden.push({**gone, **method("plant", "sow")})
    for root in ([], ["--root", "own"]):
        assert "reap" in team.run("upgrade", *root, "--dry-run").out
        team.run("upgrade", *root)
    assert skills_in(team / ".agents/skills") == skills_in(team / "own") == ["plant"]
    assert team.read(POLICY) == policy
    shutil.rmtree(team / ".agents")
    team.run("sync")
    assert skills_in(team / ".agents/skills") == ["plant"]
    for root in ([], ["--root", "own"]):
        team.run("upgrade", *root, "--to", first)
    assert skills_in(team / ".agents/skills") == skills_in(team / "own") == ["reap", "sow"]
    assert first in team.read(POLICY)
    assert "--to main" in team.run("upgrade").out
    team.run("sync", "--check")


def test_a_pin_holds_until_to_or_an_edit_moves_it(user, travel):
    user.run("install", travel.release("1.0.0"), "--agent", "codex", "--save")
    travel.release("1.1.0")
    assert "--to 1.1.0" in user.run("upgrade").out and '"1.0.0"' in user.read(LOCK)
    user.run("upgrade", "--to", "1.1.0")
    assert "#v1.1.0" in user.read(POLICY) and '"1.1.0"' in user.read(LOCK)
    user.write({POLICY: user.read(POLICY).replace("v1.1.0", "v1.0.0")})
    assert "does not match" in user.run("sync", "--check", code=1).err
    assert "1.0.0" in user.run("sync").out


def test_uninstall_finds_a_skills_collection_and_keeps_the_files_in_step(team):
    team.write({POLICY: f"# Ours.\n{team.read(POLICY)}"}).run("uninstall", "reap")
    assert "reap" not in team.read(POLICY) + team.read(LOCK) and "# Ours." in team.read(POLICY)
    team.run("sync", "--check")
    team.run("uninstall", "garden")
    assert "garden" not in team.read(POLICY) + team.read(LOCK)


def test_strict_also_fails_on_other_skills_and_added_files(team):
    team.write({".agents/skills/mine/SKILL.md": skill("mine"), ".agents/skills/sow/x.md": "X."})
    team.run("sync", "--check")
    report = team.write({POLICY: f"strict = true\n{team.read(POLICY)}"}).run(
        "sync", "--check", code=1
    )
    assert "mine" in report.out and "sow/x.md" in report.out


def test_one_collection_that_cannot_move_does_not_stop_the_others(team, garden, server, tmp_path):
    office = Upstream(tmp_path / "office", server, "pdf")
    team.run("install", office.url, "--save")
    garden.push(method("sow", last="New."))
    shutil.rmtree(server.folder / "office.git")
    assert "office" in team.run("upgrade", code=1).text
    assert "New." in team.read(".agents/skills/sow/SKILL.md")
    team.run("sync", "--check")


def test_upgrades_of_two_collections_on_two_branches_merge(team, garden, server, tmp_path):
    office = Upstream(tmp_path / "office", server, "pdf")
    team.run("install", office.url, "--save")
    git(team.commit(), "branch", "other")
    garden.push(method("sow", last="New."))
    office.push(method("pdf", last="New."))
    team.run("upgrade", "garden")
    git(team.commit(), "switch", "-q", "other")
    team.run("upgrade", "office")
    git(team.commit(), "merge", "-q", "--no-edit", "main")
    team.run("sync")
    assert all("New." in team.read(f".agents/skills/{name}/SKILL.md") for name in ("sow", "pdf"))


def rewrite_history(team, garden, server):
    shutil.rmtree(garden / ".git")
    shutil.rmtree(server.folder / "garden.git")
    host_repository(server, "garden.git")
    garden.push({"other.txt": ""})


def switch_to_a_fork(team, garden, server):
    shutil.copytree(server.folder / "garden.git", server.folder / "fork.git")
    team.write({POLICY: team.read(POLICY).replace("garden.git", "fork.git")})


BAD_INPUT = {
    "merge conflict": lambda team, *_: team.write({LOCK: f"<<<<<<< HEAD\n{team.read(LOCK)}"}),
    "to move to the new source": switch_to_a_fork,
    "cannot get the commit": rewrite_history,
    "is not what skillpress.lock has": lambda team, *_: team.write(
        {LOCK: team.read(LOCK).replace('reap = "', f'weed = "sha256:{"0" * 64}"\nreap = "')}
    ),
}


@pytest.mark.parametrize("message", BAD_INPUT)
def test_bad_input_changes_nothing(team, garden, server, message):
    shutil.rmtree(team / ".agents")
    BAD_INPUT[message](team, garden, server)
    before = files_in(team)
    assert message in team.run("sync", code=1).err
    assert files_in(team) == before


def test_after_a_kill_the_next_command_leaves_policy_lock_and_roots_in_step(project, tmp_path):
    project.commit(method("sow"))
    template, work = Folder(tmp_path / "template"), tmp_path / "work"
    template.run("install", f"{project}#main", "--agent", "codex", "--save")
    project.commit(method("sow", last="New."))
    git(project, "tag", "next")

    def reset():
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(template, work)

    seen = set()
    for _ in each_fault("kill", work, ["upgrade", "--to", "next"], reset):
        skillpress.sync_project(work)
        has_moved = {
            "#next" in (work / POLICY).read_text(),
            '"next"' in (work / LOCK).read_text(),
            "New." in (work / ".agents/skills/sow/SKILL.md").read_text(),
        }
        assert len(has_moved) == 1
        seen |= has_moved
    assert seen == {True, False}


def test_import_starts_a_policy_from_the_skills_clis_lock(user, garden):
    skills_add(f"npx skills add {garden.url} --skill sow", user)
    garden.push(method("sow", last="New."))
    assert "would undo this change" in user.run("sync", "--import").out
    assert 'skills = ["sow"]' in user.read(POLICY)
    user.run("sync", "--check")
