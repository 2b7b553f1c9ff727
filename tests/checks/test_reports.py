import json

import yaml

from support.project import MANIFEST, REPOSITORY, Folder, manifest, run, skill


def test_strict_fails_on_warnings(project):
    project.write({"a/SKILL.md": skill("a", fields="audience: all\n")})
    assert "0 errors, 1 warning" in project.run("check").out
    project.run("check", "--strict", code=1)


def test_a_single_skill_is_checked_against_its_folders_name(project):
    project.write({"a/SKILL.md": skill("b"), "a/deep/SKILL.md": skill("c")})
    assert Folder(project / "a").run("check", "--json", code=1).json["skills"] == 1
    assert "a/SKILL.md:2: error: the name is" in project.run("check", "a/SKILL.md", code=1).out


def test_a_skill_at_the_top_hides_the_others(project):
    project.write({"SKILL.md": skill("top"), "skills/a/SKILL.md": skill("a")})
    assert project.findings() == [("hiding-skill", "warning", "SKILL.md", 1)]


def test_sarif_and_annotations_have_paths_from_the_top_of_the_repository(project):
    files = {
        MANIFEST: manifest(),
        "public/a/SKILL.md": skill("a", "\n[x](a,b%25.md)\n[y](gone.md)"),
    }
    project.commit({f"my skills/{path}": text for path, text in files.items()})
    arguments = ("-C", "my skills", "check", "--sarif", project / "out.sarif")
    result = project.run(*arguments, code=1, env={"GITHUB_ACTIONS": "true"})
    assert "::error file=my skills/public/a/SKILL.md,line=7,title=dead-link::" in result.out
    (sarif_run,) = json.loads(project.read("out.sarif"))["runs"]
    found = sarif_run["results"][-1]
    assert found["ruleId"] in {rule["id"] for rule in sarif_run["tool"]["driver"]["rules"]}
    assert found["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20skills/public/a/SKILL.md"},
        "region": {"startLine": 7},
    }
    assert project.run(*arguments, "--json", code=1, env={"GITHUB_ACTIONS": "true"}).json[
        "findings"
    ]


def test_the_pre_commit_hooks_entry_blocks_a_commit(project):
    hook = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())[0]
    project.commit({"a/SKILL.md": skill("a")})
    project.write({".git/hooks/pre-commit": f"#!/bin/sh\nexec {hook['entry']}\n"})
    (project / ".git/hooks/pre-commit").chmod(0o755)
    project.write({"a/SKILL.md": skill("a", description="Bad: value")})
    commit = [
        "git",
        "-c",
        "user.name=T",
        "-c",
        "user.email=t@example.invalid",
        "commit",
        "-am",
        "x",
    ]
    assert "[yaml-syntax]" in run(commit, project, code=1).text
