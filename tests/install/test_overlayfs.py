"""On overlayfs, a folder of a lower layer cannot be renamed."""

import errno
import os
import shutil
import stat

import pytest

import skillpress
from support.faults import each_fault
from support.project import Folder, Symlink, files_in


@pytest.fixture
def lay_down(monkeypatch):
    """Copies a folder as a lower layer, whose folders carry the sticky bit as their mark."""
    rename = os.rename

    def refusing(source, destination):
        if os.lstat(source).st_mode & stat.S_ISVTX:
            raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))
        rename(source, destination)

    def copy(template, folder):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(template, folder, symlinks=True)
        for parent, _, _ in os.walk(folder):
            os.chmod(parent, 0o755 | stat.S_ISVTX)

    monkeypatch.setattr(os, "rename", refusing)
    return copy


@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_change_ends_in_the_old_state_or_the_new(
    travel, user, tmp_path, lay_down, command, fault
):
    template, root = Folder(tmp_path / "template"), user / "root"
    template.run("install", travel.built("1.0.0"), "--root", ".")
    template.write({"plan-trip/mine/x.md": "Mine.", "plan-trip/link": Symlink("mine")})
    subject = travel.built("2.0.0") if command == "install" else "travel"
    arguments = [command, subject, "--root", "root", "--force"]
    shutil.copytree(template, root, symlinks=True)
    user.run(*arguments)

    def outcome(folder):
        return sorted(files_in(folder).values(), key=repr), sorted(
            files_in(folder, [".skillpress"])
        )

    states, seen = [outcome(template), outcome(root)], set()
    for _ in each_fault(fault, user, arguments, lambda: lay_down(template, root)):
        skillpress.root_status(skillpress.Roots(folders=[root]))
        seen.add(states.index(outcome(root)))
    assert seen == {0, 1} and outcome(root) == states[1]


def test_output_is_replaced_and_a_rerun_finishes_a_killed_build(travel, user, lay_down):
    old, new, out = travel.built("1.0.0"), travel.built("2.0.0"), user / "out"
    arguments = ["build", "2.0.0", "--out", out]
    for _ in each_fault("kill", travel, arguments, lambda: lay_down(old, out)):
        if (user / ".out.skillpress-old").exists():
            travel.run(*arguments)
            assert files_in(out) == files_in(new) and os.listdir(user) == ["out"]
        shutil.rmtree(user / ".out.skillpress-new", ignore_errors=True)
    assert files_in(out) == files_in(new)
