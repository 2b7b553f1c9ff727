"""What people bring from other installers: their copies, their lock and their words."""

import json
import tomllib

import pytest

from skillpress.errors import SkillpressError
from skillpress.install.roots import Roots, agents_of
from skillpress.install.skills_cli import imported_policy, undo_notices
from support.clients import skills_add
from support.project import TRAVEL, Folder, files_in, git, skill

# The names sort differently by bytes and by JavaScript's localeCompare.
PLAIN = {
    "skills/pdf/SKILL.md": "\ufeff" + skill("pdf"),
    "skills/pdf/metadata.json": "{}\n",
    **{
        f"skills/pdf/{path}": f"{path}\r\n"
        for path in ("a_b.md", "a-b.md", "a/b.md", "a.md", "B.md", "a1.md", "é.md", "z.md")
    },
}
SHARED, CLAUDE = ".agents/skills/pdf", ".claude/skills/pdf"


@pytest.fixture
def upstream(tmp_path):
    return Folder(tmp_path / "upstream").commit(PLAIN)


@pytest.fixture
def app(tmp_path):
    return Folder(tmp_path / "app").commit()


@pytest.fixture
def url(upstream):
    return upstream.path.as_uri()


@pytest.fixture
def added(app, url):
    skills_add(f"npx skills add {url} --skill pdf", app, "codex claude-code")
    assert (app / CLAUDE).is_symlink()
    return app


def move(upstream):
    upstream.commit({"skills/pdf/SKILL.md": skill("pdf", "New.\n"), "skills/pdf/z.md": None})


@pytest.mark.parametrize(
    "steps", [["codex,claude-code"], ["claude-code,codex"], ["codex", "claude-code"]]
)
def test_an_untouched_copy_of_an_older_commit_is_adopted(added, upstream, url, steps):
    move(upstream)
    for agents in steps:
        added.run("install", url, "-a", agents)
    for copy in (SHARED, CLAUDE):
        assert files_in(added / copy) == files_in(upstream / "skills/pdf")
    assert not (added / CLAUDE).is_symlink()
    assert not list(added.path.glob(".*/skills/.skillpress/backups/*"))


def test_a_current_copy_is_adopted_without_the_lock(added, url):
    added.write({"skills-lock.json": None}).run("install", url, "-a", "codex")
    assert added.read(f"{SHARED}/metadata.json") == "{}\n"


def test_an_unbundled_copy_is_adopted(app, tmp_path):
    source = Folder(tmp_path / "source").commit(TRAVEL)
    skills_add(f"npx skills add {source} --full-depth --skill plan-trip", app)
    app.run("install", source, "-a", "codex", "--skill", "plan-trip")
    app.run("doctor")


def test_replacing_a_link_leaves_what_it_led_to(added, upstream, url):
    before = files_in(added / SHARED)
    move(upstream)
    added.run("install", url, "-a", "claude-code")
    assert files_in(added / SHARED) == before
    assert "New." in added.read(f"{CLAUDE}/SKILL.md")


def test_a_link_that_an_uninstall_broke_is_replaced(added, url):
    added.run("install", url, "-a", "codex")
    added.run("uninstall", "upstream", "-a", "codex")
    added.run("install", url, "-a", "claude-code")
    assert (added / CLAUDE / "SKILL.md").is_file()


@pytest.mark.parametrize("agent", ["codex", "claude-code"])
def test_an_edited_copy_is_refused(added, upstream, url, agent):
    added.write({f"{SHARED}/a.md": "Mine.\n"})
    move(upstream)
    assert "--force" in added.run("install", url, "-a", agent, code=1).err
    assert added.read(f"{CLAUDE}/a.md") == "Mine.\n"


def test_a_namesake_from_another_source_is_refused(added, tmp_path):
    other = Folder(tmp_path / "other").commit({"pdf/SKILL.md": skill("pdf", "Other.\n")})
    assert "--force" in added.run("install", other, "-a", "codex", code=1).err


def test_the_lock_becomes_a_policy(added, url):
    assert tomllib.loads(imported_policy(added.path, lambda source: "docs")) == {
        "format": 1,
        "agents": ["claude-code", "codex"],
        "collections": {"docs": {"source": url, "skills": ["pdf"]}},
    }
    assert "still lists pdf," in undo_notices(added.path, ["pdf", "other"])[0]
    assert undo_notices(added.path, ["other"]) == []


def test_an_import_keeps_refs_and_namesakes_but_no_credentials(app):
    skills = {
        "a": {"source": "https://me:secret@example.invalid/skills.git", "ref": "v1"},
        "b": {"source": "acme/skills"},
    }
    app.write({"skills-lock.json": json.dumps({"version": 1, "skills": skills})})
    assert tomllib.loads(imported_policy(app.path, lambda source: "skills"))["collections"] == {
        "skills": {"source": "https://example.invalid/skills.git#v1", "skills": ["a"]},
        "skills-2": {"source": "acme/skills", "skills": ["b"]},
    }


@pytest.mark.parametrize("text", [None, "<<<<<<<", "[]", '{"skills": {}}', '{"skills": {"a": 1}}'])
def test_an_unusable_lock_is_named(app, text):
    app.write({"skills-lock.json": text})
    with pytest.raises(SkillpressError, match=r"skills-lock\.json"):
        imported_policy(app.path, str)


def test_the_usual_roots(app, home):
    home.write({".claude/settings.json": "{}"})
    app.write({"skills/own/SKILL.md": skill("own")})
    with pytest.raises(SkillpressError) as refusal:
        Roots().named_or_usual(app.path)
    assert "This machine has claude-code:" in refusal.value.remedy
    app.write({f"{SHARED}/SKILL.md": skill("pdf")})
    assert agents_of(Roots().named_or_usual(app / "skills"), app.path) == ["codex"]
    app.write({"skillpress.toml": 'format = 1\nagents = ["claude-code"]\n'})
    assert Roots().named_or_usual(app / "skills") == [app / ".claude/skills"]


def test_a_subfolder_means_the_project_but_root_stays_relative(app, url):
    below = Folder(app / "pkg/web")
    below.run("install", url, "-a", "codex", "--root", "here")
    assert (app / SHARED).is_dir()
    assert (below / "here/pdf").is_dir()
    assert "pdf" in below.run("status").out
    assert "Healthy: 1 skill" in below.run("doctor").out


def test_the_words_of_other_installers(app, upstream, url):
    assert "`skillpress install`" in app.run("add", url, "-a", "codex").err
    move(upstream)
    app.run("outdated", "--json")
    assert "New." not in app.read(f"{SHARED}/SKILL.md")
    app.run("update")
    assert "New." in app.read(f"{SHARED}/SKILL.md")
    app.run("remove", "upstream")
    assert not (app / SHARED).exists()
    assert "outdated" not in app.run("--help").out


def test_status_shows_the_commit_and_mentions_global_skills(app, upstream, url):
    commit = git(upstream, "rev-parse", "HEAD")
    assert "--global" not in app.run("status").out
    app.run("install", f"{url}#main", "-g", "-a", "claude-code")
    assert "status --global" in app.run("status").out
    assert commit[:12] in app.run("status", "-g").out
    assert app.run("status", "-g", "--json").json["roots"][0]["collections"][0]["commit"] == commit


@pytest.mark.parametrize("against_source", [False, True])
def test_a_repair_names_no_ref(app, tmp_path, against_source):
    source = Folder(tmp_path / "source")
    source.release("1.0.0", TRAVEL)
    app.run("install", source.target, "-a", "codex")
    source.release("1.1.0", {"public/book-hotel/more.md": "More.\n"})
    app.write({".agents/skills/plan-trip/resources/rates.md": None})
    arguments = [source.target] if against_source else []
    verdicts = app.run("doctor", *arguments, "--json", code=1).json["skills"]
    (repair,) = [verdict["repair"] for verdict in verdicts if verdict["repair"]]
    assert repair.startswith(f"skillpress install {source.target} --root")


def test_a_policy_repairs_with_sync(app, url):
    policy = f'format = 1\nagents = ["codex"]\n[collections.upstream]\nsource = "{url}"\n'
    app.write({"skillpress.toml": policy}).run("sync")
    app.write({f"{SHARED}/a.md": None})
    assert app.run("doctor", "--json", code=1).json["skills"][0]["repair"] == "skillpress sync"
