"""The Skills CLI links agents' roots with junctions on Windows. Elsewhere they are emulated."""

import os
import stat
from types import SimpleNamespace

import pytest

import skillpress
from support.project import Folder, files_in

pytestmark = pytest.mark.portable


@pytest.fixture
def junction(monkeypatch):
    if os.name == "nt":
        import _winapi

        return lambda link, target: _winapi.CreateJunction(str(target), str(link))

    real_stat, real_scandir = os.stat, os.scandir

    def as_on_windows(path, *, follow_symlinks=True, **options):
        status = real_stat(path, follow_symlinks=follow_symlinks, **options)
        if not stat.S_ISLNK(status.st_mode):
            return status
        return SimpleNamespace(st_mode=stat.S_IFDIR | 0o777, st_reparse_tag=0xA0000003)

    class Entry:
        def __init__(self, entry):
            self.entry = entry

        def __getattr__(self, name):
            return getattr(self.entry, name)

        def __fspath__(self):
            return self.entry.path

        def is_dir(self, follow_symlinks=True):
            return self.entry.is_dir()

    class Listing(list):
        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

    def make(link, target):
        link.symlink_to(target)
        monkeypatch.setattr(os, "stat", as_on_windows)
        monkeypatch.setattr(
            os, "lstat", lambda p, **o: as_on_windows(p, follow_symlinks=False, **o)
        )
        monkeypatch.setattr(os, "scandir", lambda p=".": Listing(map(Entry, real_scandir(p))))
        assert not link.is_symlink()

    return make


@pytest.mark.parametrize("place", ["plan-trip", "plan-trip/resources"])
def test_nothing_is_deleted_through_a_junction(travel, user, junction, monkeypatch, place):
    old, new = travel.built(), travel.built("2.0.0")
    shared, linked = Folder(user / "shared"), user / "linked"
    user.run("install", old, "--root", shared)
    (linked / place).parent.mkdir(parents=True)
    before = files_in(shared)
    junction(linked / place, shared / place)
    skillpress.install_skills(str(new), skillpress.Roots(folders=[linked]), force=True)
    monkeypatch.undo()
    assert files_in(shared) == before
    assert files_in(linked / "plan-trip") == files_in(new / "plan-trip")


def test_a_junction_as_the_state_folder_is_refused(travel, user, junction):
    built, outside = travel.built(), Folder(user / "outside")
    junction(Folder(user / "root") / ".skillpress", outside.path)
    with pytest.raises(skillpress.SkillpressError, match="junction"):
        skillpress.install_skills(str(built), skillpress.Roots(folders=[user / "root"]))
    assert os.listdir(outside) == []
