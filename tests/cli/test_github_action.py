"""Runs the action's own step, with the variables that a runner would set."""

import json
import os
import re
import shutil

import pytest
import yaml

from support.clients import code_blocks, program
from support.project import (
    MANIFEST,
    PACKS,
    REPOSITORY,
    Executable,
    Folder,
    git,
    manifest,
    refs,
    run,
    skill,
)
from support.servers import host_repository

ACTION = yaml.safe_load((REPOSITORY / ".github/action.yml").read_text())
FIND_PYTHON_STEP, *_, STEP, GH_STEP = ACTION["runs"]["steps"]
FAKE_GH = Executable("""#!/bin/sh
echo "$*" >>"$STATE/calls"
case $2 in
view) exec cat "$STATE/assets" ;;
create) cat >"$STATE/notes" ;;
esac
for word; do [ ! -f "$word" ] || basename "$word" >>"$STATE/assets"; done
""")


@pytest.fixture
def job(travel, tmp_path):
    runner = Folder(tmp_path / "runner")
    Folder(runner / "skillpress/bin").path.joinpath("skillpress").symlink_to(
        shutil.which("skillpress")
    )

    def start(event, code=0, payload=None, **variables):
        runner.write({"output": "", "summary": "", "event": json.dumps(payload)})
        variables = {
            **dict.fromkeys(STEP["env"], ""),
            "DIRECTORY": ".",
            "RUNNER_TEMP": runner,
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": runner / "event",
            "GITHUB_OUTPUT": runner / "output",
            "GITHUB_STEP_SUMMARY": runner / "summary",
            **variables,
        }
        log = run(["bash", "-ec", STEP["run"]], travel, code, variables).out
        outputs = dict(line.split("=", 1) for line in runner.read("output").splitlines())
        return log, outputs, runner.read("summary")

    return start


def test_a_pull_request_gets_annotations_and_the_diff_and_never_releases(travel, job):
    travel.release("1.0.0")
    travel.commit({"public/book-car/SKILL.md": skill("book-car", fields="who: me\n")})
    log, outputs, summary = job("pull_request", 1, VERSION="auto", STRICT="--strict")
    assert "::warning file=public/book-car/SKILL.md,line=4" in log
    assert "minor" in summary and "`book-car`" in summary
    assert outputs == {} and len(refs(travel.target)) == 2


def test_a_tag_and_a_published_release_are_released_with_a_token(travel, job, server):
    server.token = "s3cr3t"
    access = {"REPOSITORY": host_repository(server), "SKILLPRESS_TOKEN": server.token}
    git(
        travel, "config", f"http.{server.url}/.extraheader", "Authorization: Basic b3RoZXI6b3RoZXI="
    )
    assert job("push", 1, VERSION="1.0.0")[1] == {}
    for released in ("true", "false"):
        log, outputs, _ = job("push", GITHUB_REF_TYPE="tag", GITHUB_REF_NAME="v1.0.0", **access)
        assert [outputs[key] for key in ("version", "tag", "released")] == [
            "1.0.0",
            "v1.0.0",
            released,
        ]
    payload = {"action": "published", "release": {"tag_name": "v1.1.0", "body": "Our words."}}
    job("release", payload=payload, **access)
    assert "Our words." in git(server.folder / "travel.git", "show", "v1.1.0:CHANGELOG.md")
    assert job("push", GITHUB_REF_TYPE="branch", VERSION="auto", **access)[1]["released"] == "false"
    assert "s3cr3t" not in log


def github_release(folder, outputs):
    """Run the step that calls gh, and return the calls that write."""
    folder.write({"gh": FAKE_GH, "calls": ""})
    variables = {"STATE": folder, "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    for name, expression in GH_STEP["env"].items():
        output = re.search(r"steps\.run\.outputs\.(\S+)", expression)
        variables[name] = outputs[output[1]] if output else "token"
    run(["bash", "-eo", "pipefail", "-c", GH_STEP["run"]], folder, 0, variables)
    return [call for call in folder.read("calls").splitlines() if " view " not in call]


def test_the_github_release_is_made_once_where_the_tag_is(job, server, tmp_path):
    gh = Folder(tmp_path / "gh")
    inputs = {"REPOSITORY": host_repository(server), "ARCHIVES": "--github-release"}
    outputs = job("push", VERSION="1.0.0-rc.1", **inputs)[1]
    (call,) = github_release(gh, outputs)
    assert re.search(r"create v1.0.0-rc.1 .* --repo 127.0.0.1\S*/travel .*--prerelease=true", call)
    assert {"travel-1.0.0-rc.1.zip", "plan-trip.zip"} < set(gh.read("assets").split())
    assert gh.read("notes") == gh.read(outputs["notes-file"]) != ""
    again = job("push", VERSION="1.0.0-rc.1", **inputs)[1]
    assert github_release(gh, again) == []
    gh.write({"assets": gh.read("assets").replace("plan-trip.zip\n", "")})
    (call,) = github_release(gh, again)
    assert call.startswith("release upload v1.0.0-rc.1 skills/plan-trip.zip")


def test_a_merge_is_released_in_place_and_its_tag_is_not_released_again(
    travel, job, server, tmp_path
):
    travel.commit({MANIFEST: manifest(f"{PACKS}[publish]\nin-place = true\n")})
    git(travel, "remote", "add", "origin", host_repository(server))
    git(travel, "push", "-qu", "origin", "main")
    server.token = "s3cr3t"
    inputs = {"SKILLPRESS_TOKEN": server.token, "ARCHIVES": "--github-release"}
    outputs = job("push", VERSION="1.0.0", **inputs)[1]
    assert outputs["released"] == "true"
    assert "refs/tags/v1.0.0" in refs(server.folder / "travel.git")
    git(travel, "checkout", "-q", "--detach", "v1.0.0")
    outputs = job("push", GITHUB_REF_TYPE="tag", GITHUB_REF_NAME="v1.0.0", **inputs)[1]
    assert outputs["released"] == "false"
    (call,) = github_release(Folder(tmp_path / "gh"), outputs)
    assert "travel-1.0.0.tar.gz" in call and "--prerelease=false" in call


def test_our_workflows_and_those_in_the_docs_pass_the_linters(project):
    shutil.copytree(REPOSITORY / ".github", project / ".github")
    documented = [
        b for b in code_blocks((REPOSITORY / "docs/ci.md").read_text(), "yaml") if "jobs:" in b
    ]
    assert len(documented) == 2
    for number, workflow in enumerate(documented):
        local = workflow.replace("OWNER/skillpress/.github@COMMIT", "./.github")
        project.commit({f".github/workflows/documented-{number}.yml": local + "\n"})
    run([program("actionlint")], project)
    run([program("zizmor"), "--offline", ".github"], project)


def test_a_rerun_in_place_still_has_the_notes_for_the_github_release(travel, job, server, user):
    travel.commit({MANIFEST: manifest(f"{PACKS}[publish]\nin-place = true\n")})
    git(travel, "remote", "add", "origin", host_repository(server))
    git(travel, "push", "-qu", "origin", "main")
    inputs = {"VERSION": "auto", "ARCHIVES": "--github-release"}
    job("push", **inputs)
    travel.commit({"public/book-car/SKILL.md": skill("book-car")})
    first, again = (job("push", **inputs)[1] for _ in range(2))
    assert (again["tag"], again["released"]) == (first["tag"], "false")
    github_release(user, again)
    assert "book-car" in user.read("notes")


@pytest.mark.parametrize(
    ("publish", "tag", "version", "expected"),
    [
        ("", "website@7.0.0", "", None),
        ("", "website-v7.0.0", "auto", None),
        ("", "v7", "", None),
        ("", "nightly", "", None),
        ('tag-prefix = "skills-v"', "v7.0.0", "", None),
        ("in-place = true", "travel-v7.0.0", "", None),
        ("", "7.0.0", "", "v7.0.0"),
        ("", "travel@7.0.0", "", "v7.0.0"),
        ('tag-prefix = "skills-v"', "skills-v7.0.0", "", "skills-v7.0.0"),
        ('tag-prefix = "skills-v"', "v7.0.0", "v7.0.0", "skills-v7.0.0"),
    ],
)
def test_only_the_collections_own_tag_is_released(travel, job, publish, tag, version, expected):
    travel.commit({MANIFEST: manifest(f"{PACKS}[publish]\n{publish}")})
    payload = {"action": "published", "release": {"tag_name": tag, "body": "Words."}}
    inputs = {"REPOSITORY": travel.target, "VERSION": version}
    assert job("release", payload=payload, **inputs)[1].get("tag") == expected
    assert travel.target.exists() == bool(expected)


@pytest.mark.parametrize("is_usable", [True, False])
def test_the_action_installs_python_only_if_the_runner_has_none_that_works(user, is_usable):
    user.write({"output": "", "python3.15": Executable(f"#!/bin/sh\nexit {int(not is_usable)}\n")})
    variables = {
        "GITHUB_OUTPUT": user / "output",
        "PATH": f"{user}{os.pathsep}{os.environ['PATH']}",
    }
    run(["bash", "-ec", FIND_PYTHON_STEP["run"]], user, 0, variables)
    assert user.read("output") == (f"python-path={user}/python3.15\n" if is_usable else "")


def test_every_file_names_the_python_of_the_python_version_file():
    files = [*(REPOSITORY / ".github").rglob("*.yml"), *(REPOSITORY / "docs").rglob("*.md")]
    files += [
        REPOSITORY / name for name in ("README.md", "pyproject.toml", ".pre-commit-hooks.yaml")
    ]
    files.append(REPOSITORY / "builder/skillpress/release/own_address.py")
    texts = (file.read_text(encoding="utf-8") for file in files)
    named = {
        v for text in texts for v in re.findall(r"(?i)\bpython[-a-z :=>\"]{0,16}(3\.\d+)", text)
    }
    assert named == {(REPOSITORY / ".python-version").read_text().strip()}
