import shutil

import pytest

from support.project import Folder, files_in, git, run, skill, skills_in

DAMAGE = [
    ({"book-hotel/SKILL.md": None}, "book-hotel", "absent"),
    ({"plan-trip/resources/rates.md": None}, "plan-trip", "incomplete"),
    ({"plan-trip/scripts/run.sh": "#!/bin/sh\necho ran\n"}, "plan-trip", "incomplete"),
    ({"plan-trip/resources/rates.md": "Mine."}, "plan-trip", "drifted"),
    ({"book-hotel/SKILL.md": skill("book-hotel", "Another's.")}, "book-hotel", "conflicting"),
]


def faults(user, *arguments):
    report = user.run("doctor", *arguments, "--json", code=1).json
    assert report["healthy"] is False
    return [verdict for verdict in report["skills"] if verdict["state"] != "complete"]


@pytest.mark.parametrize("by_record", [True, False])
@pytest.mark.parametrize(("damage", "name", "state"), DAMAGE)
def test_each_finding_has_a_command_that_repairs_it(
    travel, user, root, damage, name, state, by_record
):
    source = travel.release("1.0.0")
    user.run("install", source, "--agent", "codex")
    arguments = [] if by_record else [source]
    if not by_record:
        shutil.rmtree(root / ".skillpress")
    Folder(root).write(damage)
    (fault,) = faults(user, *arguments)
    assert (fault["name"], fault["state"], fault["root"]) == (name, state, str(root))
    run(["sh", "-c", fault["repair"]], user)
    user.run("doctor", *arguments)


def test_stamps_alone_show_mixed_versions_and_a_pack_shows_what_is_absent(travel, user, root):
    old, new = travel.built("1.0.0"), travel.built("1.1.0")
    shutil.copytree(old / "book-hotel", root / "book-hotel")
    shutil.copytree(new / "plan-trip", root / "plan-trip")
    assert [(f["name"], f["state"], f["version"]) for f in faults(user)] == [
        ("book-hotel", "drifted", "1.0.0")
    ]
    assert {f["name"]: f["state"] for f in faults(user, new, "--pack", "agency")} == {
        "book-hotel": "drifted",
        "sell-trips": "absent",
    }
    assert "book-hotel (travel 1.0.0)" in user.run("status").out


def test_a_shadowed_name_is_reported(travel, user):
    for scope in ([], ["--global"]):
        user.run("install", travel.built(), "--agent", "claude-code", *scope)
    assert "plan-trip: note: it shadows" in user.run("doctor").out


def policy(source, rest="", agents='"codex"'):
    return {
        "skillpress.toml": f'format = 1\nagents = [{agents}]\n[collections.travel]\nsource = "{source}"\n{rest}'
    }


@pytest.mark.parametrize(
    ("rest", "profile", "expected"),
    [
        ("", "", "book-hotel plan-trip"),
        ('mode = "extend"\npacks = ["agency"]', "", "book-hotel plan-trip sell-trips"),
        ('mode = "replace"\npacks = ["agency"]', "", "book-hotel sell-trips"),
        ('mode = "none"', "", ""),
        ('mode = "none"', 'mode = "extend"\npacks = ["agency"]', "book-hotel sell-trips"),
        ('packs = ["agency"]', 'mode = "replace"\npacks = ["traveller"]', "book-hotel plan-trip"),
        ('packs = ["agency"]', 'mode = "inherit"', "book-hotel plan-trip sell-trips"),
        ("", 'mode = "none"', ""),
    ],
)
def test_sync_is_exact_for_what_it_owns(travel, user, root, rest, profile, expected):
    source = travel.release("1.0.0")
    user.write(
        {**policy(source, 'packs = ["agency"]'), ".agents/skills/mine/SKILL.md": skill("mine")}
    ).run("sync")
    user.write(policy(source, f"{rest}\n[profiles.ci.travel]\n{profile}")).run(
        "sync", "--profile", "ci"
    )
    assert skills_in(root) == sorted([*expected.split(), "mine"])
    user.run("sync", "--profile", "ci", "--check")


def test_check_fails_on_any_difference_and_a_dropped_agent_is_cleared(travel, user, root):
    source = travel.release("1.0.0")
    user.write(policy(source, agents='"codex", "claude-code"')).run("sync", "--check", code=1)
    assert not root.exists()
    user.run("sync")
    for damage, _, _ in DAMAGE:
        before = files_in(Folder(root).write(damage))
        user.run("sync", "--check", code=1)
        assert files_in(root) == before
        user.run("sync", "--force")
    user.write(policy(source)).run("sync")
    assert skills_in(user / ".claude/skills") == []


def test_without_a_ref_sync_stays_at_the_recorded_release(travel, user):
    travel.release("1.0.0")
    user.write(policy(travel.target)).run("sync")
    travel.release("1.1.0")
    user.run("sync", "--check")
    user.run("upgrade")
    assert "1.1.0" in user.run("sync", "--check").out


def test_a_tag_whose_content_changed_is_refused(travel, user):
    user.write(policy(travel.release("1.0.0"))).run("sync")
    git(travel.target, "tag", "-d", "v1.0.0")
    git(travel.target, "update-ref", "-d", "refs/heads/main")
    travel.release("1.0.0", {"public/plan-trip/resources/rates.md": "Other."})
    (user / ".agents/skills/book-hotel/SKILL.md").unlink()
    assert "is not what skillpress.lock has" in user.run("sync", "--force", code=1).err
    assert "changed since it was installed" in user.run("upgrade", "--force", code=1).err


def test_a_bad_policy_names_each_line(user):
    user.write(policy("a/b", 'mode = "replace"\npack = []\n[profiles.ci.travl]\n'))
    refusal = user.run("sync", code=1).err
    assert all(
        part in refusal
        for part in (":5: the mode", ":6: `collections.travel.pack`", 'mean "travel"')
    )
