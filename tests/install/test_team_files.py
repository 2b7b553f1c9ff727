"""The policy and the lock under concurrent commands, recovery and profiles."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import skillpress
from skillpress.install import transaction
from skillpress.workflows import root_changes
from support.project import MANIFEST, REPOSITORY, Folder, manifest, skill, skills_in

POLICY, LOCK, PENDING = "skillpress.toml", "skillpress.lock", ".skillpress.pending"
NAMES = ("north", "south", "west")
PACKS = """default-packs = ["core"]
[packs.core]
skills = ["plan"]
[packs.tools]
skills = ["lint"]
[packs.extra]
skills = ["sell"]
"""


@pytest.fixture
def sources(tmp_path):
    return {n: Folder(tmp_path / n).commit({f"{n}/SKILL.md": skill(n)}) for n in NAMES}


@pytest.fixture
def team(user, sources):
    for source in sources.values():
        roots = skillpress.Roots(["codex"])
        skillpress.install_skills(f"{source}#main", roots, save=True, project=user.path)
    for name, source in sources.items():
        source.commit({f"{name}/SKILL.md": skill(name, "Revised.\n")})
    return user


def run_concurrently(project, commands):
    with ThreadPoolExecutor(len(commands)) as pool:
        list(pool.map(lambda command: project.run(*command), commands))


def find_revised(root):
    return [name for name in skills_in(root) if "Revised" in (root / name / "SKILL.md").read_text()]


def test_concurrent_saves_all_reach_the_policy_the_lock_and_the_root(user, root, sources):
    commands = [["install", source, "--agent", "codex", "--save"] for source in sources.values()]
    run_concurrently(user, commands)
    assert all(f"[collections.{n}]" in user.read(file) for n in NAMES for file in (POLICY, LOCK))
    assert skills_in(root) == list(NAMES)


def test_concurrent_upgrades_and_an_uninstall_all_reach_the_lock(team, root):
    run_concurrently(team, [["upgrade", "north"], ["upgrade", "south"], ["uninstall", "west"]])
    shutil.rmtree(root)
    team.run("sync")
    assert find_revised(root) == skills_in(root) == ["north", "south"]


def test_the_project_itself_can_be_a_root(team, sources):
    team.run("install", sources["north"], "--root", ".", env={"SKILLPRESS_TIMEOUT": 1})
    assert skills_in(team) == ["north"]


@pytest.mark.parametrize("file", [POLICY, LOCK])
@pytest.mark.parametrize(
    ("module", "function"), [(root_changes, "make_plan"), (transaction, "apply")]
)
def test_a_file_edited_during_a_command_is_not_replaced(team, monkeypatch, file, module, function):
    original, edited = getattr(module, function), f"{team.read(file)}# Mine.\n"

    def edit_first(*arguments, **options):
        team.write({file: edited})
        return original(*arguments, **options)

    monkeypatch.setattr(module, function, edit_first)
    with pytest.raises(skillpress.SkillpressError, match=f"{file} was modified"):
        skillpress.uninstall_skills("north", project=team.path)
    assert team.read(file) == edited


def interrupt_after_roots(monkeypatch, command):
    """Leaves what a kill does: changed roots, the old policy and lock, and the pending file."""
    apply = transaction.apply

    def apply_and_interrupt(plans):
        apply(plans)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(transaction, "apply", apply_and_interrupt)
        command()


def test_recovery_keeps_a_pulled_lock_and_syncs_the_roots_to_it(team, root, tmp_path, monkeypatch):
    colleague = Folder(shutil.copytree(team, tmp_path / "colleague"))
    colleague.run("upgrade", "south")
    interrupt_after_roots(
        monkeypatch, lambda: skillpress.upgrade_skills("north", project=team.path)
    )
    assert (team / PENDING).exists() and find_revised(root) == ["north"]
    team.write({LOCK: colleague.read(LOCK)})
    os.utime(team / LOCK, (0, 0))
    team.run("install", team / "../west", "--root", "other")
    assert team.read(LOCK) == colleague.read(LOCK)
    assert find_revised(root) == ["south"] and not (team / PENDING).exists()


@pytest.mark.parametrize("is_pulled", [False, True])
@pytest.mark.parametrize("format_number", [1, 2])
def test_a_stored_pending_uninstall_is_finished_unless_the_lock_changed(
    user, root, format_number, is_pulled
):
    for directory in ("format-2", f"pending-{format_number}"):
        shutil.copytree(REPOSITORY / "tests/stored" / directory, user, dirs_exist_ok=True)
    os.utime(user / LOCK, (1, 1))
    os.utime(user / PENDING, (2, 2))
    if is_pulled:
        user.write({LOCK: f"{user.read(LOCK)}# Pulled.\n"})
    user.run("sync")
    assert ("# Pulled." in user.read(LOCK), "travel" in user.read(POLICY)) == (is_pulled,) * 2
    assert skills_in(root) == (["plan-trip"] if is_pulled else [])


@pytest.fixture
def sync_profile(project, user):
    """Syncs the profile `ci` at 1.0.0, and then publishes 1.1.0."""

    def publish_version(version, body):
        files = {f"public/{name}/SKILL.md": skill(name, body) for name in ("plan", "lint", "sell")}
        project.commit({MANIFEST: manifest(PACKS), **files})
        skillpress.publish_release(version, project=project.path)

    def write_and_sync(base, profile):
        publish_version("1.0.0", "Original.\n")
        text = (
            f'format = 1\nagents = ["codex"]\n[collections.travel]\nsource = "{project.target}"\n'
        )
        user.write({POLICY: f"{text}{base}\n[profiles.ci.travel]\n{profile}\n"})
        skillpress.sync_project(user.path, profile="ci")
        publish_version("1.1.0", "Revised.\n")

    return write_and_sync


@pytest.mark.parametrize("to", [None, "1.1.0"])
@pytest.mark.parametrize(
    ("base", "profile", "expected"),
    [
        ("", 'mode = "replace"\npacks = ["tools"]', ["lint"]),
        ("", 'skills = ["lint"]', ["lint", "plan"]),
        ('mode = "none"', 'packs = ["tools"]', ["lint"]),
    ],
)
def test_upgrade_keeps_the_profile_and_moves_the_lock(
    user, root, sync_profile, base, profile, expected, to
):
    sync_profile(base, profile)
    skillpress.upgrade_skills(to=to, project=user.path)
    assert find_revised(root) == skills_in(root) == expected
    assert not any(c.changed for c in skillpress.sync_project(user.path, profile="ci", check=True))


def test_upgrade_moves_the_lock_for_a_profile_that_the_root_does_not_use(user, root, sync_profile):
    sync_profile('mode = "none"', 'packs = ["tools"]')
    user.run("sync")
    assert f"travel moves in {LOCK}" in user.run("upgrade").out
    assert skills_in(root) == [] and '"1.1.0"' in user.read(LOCK)


def test_upgrade_after_an_edit_of_the_profile_removes_none_of_its_skills(user, root, sync_profile):
    sync_profile("", 'packs = ["tools"]')
    user.write({POLICY: user.read(POLICY).replace('"tools"', '"tools", "extra"')}).run("upgrade")
    assert find_revised(root) == ["lint", "plan"]


def test_save_and_a_partial_uninstall_keep_the_profile(user, root, project, sync_profile):
    sync_profile("", 'packs = ["tools"]')
    user.run("install", project.target, "--pack", "extra", "--save")
    assert skills_in(root) == ["lint", "plan", "sell"]
    user.run("uninstall", "travel", "--pack", "core,extra")
    user.run("sync", "--profile", "ci")
    assert skills_in(root) == ["lint"]


def test_recovery_keeps_the_profile(user, root, sync_profile, monkeypatch):
    sync_profile("", 'mode = "replace"\npacks = ["tools"]')
    interrupt_after_roots(monkeypatch, lambda: skillpress.upgrade_skills(project=user.path))
    user.run("upgrade")
    assert find_revised(root) == skills_in(root) == ["lint"]
