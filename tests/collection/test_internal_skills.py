import pytest
from tests.support.project import MANIFEST, Folder, files_in, manifest, skill, skills_in


def project_with(tmp_path, mark="true", settings="", home="public"):
    hidden = skill("takeover", fields=f"metadata:\n  internal: {mark}\n")
    files = {
        MANIFEST: manifest(settings),
        "public/a/SKILL.md": skill("a"),
        f"{home}/takeover/SKILL.md": hidden,
    }
    return Folder(tmp_path / "project").commit(files)


def mentions(project):
    return [path for path, data in files_in(project.built().path).items() if b"takeover" in data]


@pytest.mark.parametrize("mark", ["true", '"true"', "'True'", '"TRUE"'])
def test_the_mark_holds_a_skill_back_however_it_is_written(tmp_path, mark):
    assert mentions(project_with(tmp_path, mark)) == []


def test_false_as_text_ships(tmp_path):
    assert skills_in(project_with(tmp_path, '"false"').built()) == ["a", "takeover"]


def test_retiring_an_earlier_time_passes_over_internal_skills(tmp_path):
    project = project_with(tmp_path).write({"public/takeover/SKILL.md": None})
    project.run("retire", "--from", ".#main")
    assert "takeover" not in project.read(MANIFEST)


def test_an_internal_skill_is_not_retired_by_name(tmp_path):
    result = project_with(tmp_path).run("retire", "takeover", "--replaced-by", "a", code=1)
    assert "would publish its name" in result.text


def test_an_internal_skill_that_was_moved_by_hand_is_not_noted(tmp_path):
    project = project_with(tmp_path, home="legacy")
    project.run("retire", "takeover")
    assert mentions(project) == []


def test_the_legacy_table_does_not_publish_an_internal_name(tmp_path):
    assert mentions(project_with(tmp_path, settings='[legacy.takeover]\nreplaced-by = "a"')) == []
