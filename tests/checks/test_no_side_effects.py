"""What a program that imports Skillpress can rely on."""

import copy
import dataclasses
import gc
import pickle
import sys

import pytest

import skillpress
from skillpress.bundle.contents import Bundle
from support.project import MANIFEST, files_in, run, skill

COUNT_FORKS = "import os; os.register_at_fork(before=lambda: os.write(2, b'forked'))\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_only_the_command_line_forks(travel):
    travel.write({f"public/sell-trips/data/{number}.txt": "x" for number in range(1000)})
    library = "import pathlib, skillpress; skillpress.check_collection(pathlib.Path())"
    assert "forked" not in run([sys.executable, "-c", COUNT_FORKS + library], travel).err
    command = "from skillpress.cli.main import main; main()"
    assert "forked" in run([sys.executable, "-c", COUNT_FORKS + command, "check"], travel).err


def test_two_processes_find_and_build_what_one_does(project):
    shared = 'format = 1\n[collection]\nname = "farm"\nskills = ["public"]\nshared = ["tools"]\n'
    files = {MANIFEST: shared, "tools/list.md": "[More](more.md)\n", "tools/more.md": "Rake.\n"}
    for number in range(100, 400):
        folder, before, after = f"public/s{number}", f"s{number - 1}", f"s{number + 1}"
        body = "See [tools](../../tools/list.md) and references/gone.md. Run `/s100`.\n"
        files[f"{folder}/SKILL.md"] = skill(f"s{number}", body, fields="colour: red\n")
        files[f"{folder}/notes.md"] = (
            f"[a](../{before}/bundled/tools/list.md) [b](../{after}/bundled/tools/list.md)\n"
            if number % 3 == 0
            else f"[c](../{before}/SKILL.md) [d](gone.md)\n"
        )
    project.commit(files)
    alone = skillpress.check_collection(project.path).findings
    assert {"dead-link", "missing-path", "unknown-field"} <= {finding.rule for finding in alone}
    findings = project.run("check", "--json").json["findings"]
    assert findings == [dataclasses.asdict(finding) for finding in alone]
    out = project.path.with_name("built-alone")
    skillpress.build_release("1.0.0", project=project.path, out=out)
    assert files_in(project.built().path) == files_in(out)


def test_a_check_keeps_none_of_the_collection_in_memory(travel):
    def live_bundles():
        gc.collect()
        return {id(value) for value in gc.get_objects() if type(value) is Bundle}

    before = live_bundles()
    skillpress.check_collection(travel.path)
    assert live_bundles() <= before


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda error: pickle.loads(pickle.dumps(error))]
)
@pytest.mark.parametrize(
    ("version", "kind"), [("one", skillpress.SkillpressError), ("1.0.0", skillpress.ChecksFailed)]
)
def test_errors_can_be_copied_and_pickled(travel, monkeypatch, duplicate, version, kind):
    if kind is skillpress.ChecksFailed:
        travel.write({"public/sell-trips/SKILL.md": skill("sell-trips", "[x](gone.md)")})
    monkeypatch.chdir(travel)
    with pytest.raises(kind) as raised:
        skillpress.build_release(version=version)
    twin = duplicate(raised.value)
    assert type(twin) is kind
    assert (str(twin), vars(twin)) == (str(raised.value), vars(raised.value))
