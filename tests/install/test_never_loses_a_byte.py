import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

import skillpress
from support.faults import each_fault
from support.project import Folder, Symlink, files_in, git, skill, skills_in

SKILLS = st.sampled_from(["plan-trip", "book-hotel", "sell-trips", "market-trips"])
PLACES = st.sampled_from(
    ["SKILL.md", "resources/rates.md", "resources", "new/file.md", "new", "mine/x.md"]
)
PACKS = st.lists(st.sampled_from(["traveller", "agency"]), max_size=2)


@pytest.fixture
def versions(travel):
    return release_two(travel, {})


def release_two(travel, changes):
    first = travel.release("1.0.0")
    travel.run("new", "market-trips", "--pack", "agency")
    travel.run("retire", "sell-trips", "--replaced-by", "market-trips")
    files = {
        "plan-trip/resources/rates.md": None,
        "plan-trip/new/file.md": "New.",
        "plan-trip/SKILL.md": skill("plan-trip"),
    }
    files = {f"public/{path}": text for path, text in files.items()}
    return first, travel.release("2.0.0", files | changes)


NOTES = "resources/notes.md"
PLAIN_SKILLS = ["cook", "bake"]


def notes(last):
    return f"First.\n\nb\n\nc\n\nd\n\n{last}\n"


def test_no_sequence_of_commands_and_edits_loses_a_users_byte_or_skill(travel, tmp_path):
    travel.write({f"public/plan-trip/{NOTES}": notes("One.")})
    pins = [*release_two(travel, {f"public/plan-trip/{NOTES}": notes("Two.")}), str(travel.target)]
    source_files = files_in(travel / "public")
    template = Folder(tmp_path / "food").write(
        {f"skills/{name}/SKILL.md": skill(name) for name in PLAIN_SKILLS}
    )
    template.commit({f"skills/cook/{NOTES}": notes("Zero.")})
    merges = []

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            folder = Folder(tempfile.mkdtemp(dir=tmp_path))
            self.root = Folder(folder / "root")
            self.plain = Folder(shutil.copytree(template, folder / "food"))
            git(None, "clone", "-q", "--bare", self.plain, f"{self.plain}.git")
            self.roots = skillpress.Roots(folders=[self.root.path])
            self.mine, self.edits = set(), 0
            self.requested = {"travel": set(), "food": set()}

        def attempt(self, command, *arguments, **options):
            """Whether the command succeeded."""
            before = files_in(self.root)
            try:
                (change,) = command(*arguments, self.roots, project=self.root.path, **options)
            except skillpress.SkillpressError as error:
                assert files_in(self.root) == before and "cannot change" not in error.message
                return False
            merges.extend(change.merged)
            return True

        @initialize(source=st.sampled_from(pins))
        def start(self, source):
            self.install(source, ["traveller"], force=False)
            self.install_plain("cook", is_pinned=False)

        @rule(source=st.sampled_from(pins), packs=PACKS, force=st.booleans())
        def install(self, source, packs, force):
            self.attempt(skillpress.install_skills, source, packs=packs, force=force)

        @rule(name=st.sampled_from(["plan-trip", "book-hotel", "sell-trips"]))
        def ask_for(self, name):
            if self.attempt(skillpress.install_skills, pins[-1], skills=[name]):
                self.requested["travel"].add(name)

        @rule(name=st.sampled_from(PLAIN_SKILLS), is_pinned=st.booleans())
        def install_plain(self, name, is_pinned):
            ref = f"#{git(self.plain, 'rev-parse', 'HEAD')}" if is_pinned else ""
            source = f"{self.plain}.git{ref}"
            if self.attempt(skillpress.install_skills, source, skills=[name]):
                self.requested["food"].add(name)

        @rule(force=st.booleans())
        def link(self, force):
            if self.attempt(skillpress.install_skills, str(travel), symlink=True, force=force):
                self.requested["travel"].clear()  # Another source displaces the collection.

        @rule(force=st.booleans())
        def upgrade(self, force):
            self.attempt(skillpress.upgrade_skills, None, force=force)

        @rule(to=st.sampled_from(["1.0.0", "2.0.0"]), force=st.booleans())
        def move_to(self, to, force):
            self.attempt(skillpress.upgrade_skills, "travel", to=to, force=force)

        @rule()
        def move_the_plain_source(self):
            self.edits += 1
            self.plain.commit({f"skills/cook/{NOTES}": notes(f"Upstream {self.edits}.")})
            git(self.plain, "push", "-q", f"{self.plain}.git", "main")
            self.attempt(skillpress.upgrade_skills, "food")

        @rule(name=st.sampled_from(["travel", "food"]), packs=PACKS, force=st.booleans())
        def uninstall(self, name, packs, force):
            is_done = self.attempt(skillpress.uninstall_skills, name, packs=packs, force=force)
            if is_done and not packs:
                self.requested[name].clear()

        def write(self, name, place, content):
            """The user's own changes are the only ones that may drop what they wrote."""
            path = self.root / name / place
            if (self.root / name).is_symlink() or path.is_dir():
                return
            with suppress(FileExistsError, NotADirectoryError):
                self.mine -= marks_in(path.read_bytes() if path.exists() else b"")
                self.root.write({f"{name}/{place}": content})
                self.mine |= marks_in(content or b"")

        def mark(self):
            self.edits += 1
            return f"Edit {self.edits}.".encode()

        @rule(name=SKILLS, place=PLACES, is_removal=st.booleans())
        def edit(self, name, place, is_removal):
            self.write(name, place, None if is_removal else self.mark())

        @rule(at_top=st.sampled_from([True, True, False]))
        def add_a_line(self, at_top):
            """Upstream changes the last line, so one at the top merges and one below conflicts."""
            for name in ("plan-trip", "cook"):
                path = self.root / name / NOTES
                if path.is_file():
                    text, line = path.read_bytes(), self.mark() + b"\n"
                    self.write(name, NOTES, line + text if at_top else text + line)

        @invariant()
        def everything_of_the_users_is_somewhere(self):
            contents = [data for data in files_in(self.root).values() if isinstance(data, bytes)]
            assert self.mine <= marks_in(b"".join(contents))
            assert not any(b"<<<<<<<" in data for data in contents)
            assert not list((self.root / ".skillpress").rglob("SKILL.md"))

        @invariant()
        def every_requested_skill_is_held(self):
            (status,) = skillpress.root_status(self.roots)
            held = {name for collection in status.collections for name in collection.skills}
            if "market-trips" in held:
                held.add("sell-trips")
            assert set().union(*self.requested.values()) <= held

    run_state_machine_as_test(
        Machine,
        settings=settings(
            max_examples=min(settings().max_examples // 4, 500), stateful_step_count=20
        ),
    )
    assert {"plan-trip", "cook"} <= set(merges)
    assert files_in(travel / "public") == source_files


def marks_in(data):
    return set(re.findall(rb"Edit \d+\.", data))


def outcome(root):
    """A root's files, with backups under one name whatever their time."""
    return {
        "/".join(p for p in path.split("/") if not p[0].isdigit()): d
        for path, d in files_in(root).items()
    }


@pytest.mark.parametrize("fault", ["kill", "interrupt", "full"])
@pytest.mark.parametrize("command", ["install", "upgrade", "uninstall"])
def test_a_fault_at_any_step_ends_in_the_old_state_or_the_new(
    versions, travel, user, tmp_path, command, fault
):
    built, template = travel.built("2.0.0"), Folder(tmp_path / "template")
    if command != "install":
        template.run("install", versions[0], "--root", ".", "--pack", "traveller,agency")
    template.write(
        {
            "plan-trip/mine/x.md": "Mine.",
            "plan-trip/link": Symlink("mine"),
            "book-hotel/SKILL.md": "Edited.",
        }
    )
    arguments = {"install": [built], "upgrade": [], "uninstall": ["travel"]}[command]
    arguments = [command, *arguments, "--root", "root", "--force"]

    def reset():
        shutil.rmtree(user / "root", ignore_errors=True)
        shutil.copytree(template, user / "root", symlinks=True)

    reset()
    user.run(*arguments)
    states, seen = [outcome(template), outcome(user / "root")], set()
    for _ in each_fault(fault, user, arguments, reset):
        skillpress.root_status(skillpress.Roots(folders=[user / "root"]))
        assert outcome(user / "root") in states
        seen.add(states.index(outcome(user / "root")))
    assert seen == {0, 1}


def test_an_edit_made_after_a_kill_is_not_lost_by_the_recovery(versions, user, tmp_path):
    def reset():
        shutil.rmtree(user / "root", ignore_errors=True)
        skillpress.install_skills(versions[0], skillpress.Roots(folders=[user / "root"]))

    for _ in each_fault("kill", user, ["upgrade", "--root", "root"], reset):
        user.write({"root/plan-trip/SKILL.md": "Late."})
        skillpress.root_status(skillpress.Roots(folders=[user / "root"]))
        assert b"Late." in files_in(user / "root").values()


def test_commands_that_run_at_once_take_turns(versions, user, root):
    choices = [("--pack", "traveller"), ("--pack", "agency"), ("--skill", "book-hotel")] * 2
    with ThreadPoolExecutor(6) as pool:
        list(
            pool.map(
                lambda choice: user.run("install", versions[1], "--agent", "codex", *choice),
                choices,
            )
        )
    assert skills_in(root) == ["book-hotel", "market-trips", "plan-trip"]
    assert user.run("status", "--json").json["roots"][0]["collections"][0]["packs"] == [
        "agency",
        "traveller",
    ]
    user.run("doctor")
