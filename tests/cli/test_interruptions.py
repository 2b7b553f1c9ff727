"""A kill, an interrupt or a full disk at every write of the maintainers' commands."""

import shutil
from contextlib import chdir

import pytest

from skillpress.cli.main import cli
from support.faults import each_fault
from support.project import files_in, git, refs, skill

pytestmark = pytest.mark.parametrize("fault", ["kill", "interrupt", "full"])


def restorer(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "saved")

    def reset():
        shutil.rmtree(folder)
        shutil.copytree(tmp_path / "saved", folder)

    return reset


def rerun(folder, arguments):
    with chdir(folder):
        assert not cli.main(arguments, standalone_mode=False)


@pytest.mark.parametrize(
    "command",
    [
        "check --fix",
        "stamp 2.0.0",
        "retire sell-trips --replaced-by plan-trip",
        "build 2.0.0 --out out",
        "site first --out site",
    ],
)
def test_no_file_is_left_half_written_and_a_rerun_succeeds(travel, tmp_path, command, fault):
    travel.run("build", "1.0.0", "--out", "out", "--archives", "archives")
    travel.run("build", "0.9.0", "--out", "first")
    travel.run("site", "out", "--out", "site")
    if "--fix" in command:
        travel.write(
            {f"public/book-{n}/SKILL.md": skill(f"book-{n}", description="A: b") for n in "ab"}
        )
    reset, old = restorer(travel, tmp_path), files_in(travel)
    travel.run(*command.split())
    new = files_in(travel)
    for _ in each_fault(fault, travel, command.split(), reset):
        now = {
            path: data
            for path, data in files_in(travel).items()
            if ".skillpress-" not in path or path in new
        }
        assert all(data in (old.get(path), new.get(path)) for path, data in now.items())
        for output in ("out/", "site/"):
            whole = [
                {p: d for p, d in state.items() if p.startswith(output)}
                for state in (now, old, new, {})
            ]
            assert whole[0] in whole[1:]
        rerun(travel, command.split())
        assert files_in(travel) == new


@pytest.mark.parametrize("is_first", [True, False])
def test_no_target_is_left_half_published_and_a_rerun_succeeds(travel, tmp_path, fault, is_first):
    if not is_first:
        travel.release("0.9.0")
    reset = restorer(travel, tmp_path)
    for _ in each_fault(fault, travel, ["release", "1.0.0"], reset):
        if travel.target.exists() and "refs/tags/v1.0.0" not in refs(travel.target):
            assert git(travel.target, "log", "--all", "--format=%s") in ("", "Release travel 0.9.0")
        rerun(travel, ["release", "1.0.0"])
        assert len(set(git(travel.target, "rev-parse", "main", "v1.0.0^{}").split())) == 1
