"""Addresses as people paste them, and plain sources whole."""

import hashlib
import json

import pytest

from support.project import TRAVEL, Folder, git, skill, skills_in
from support.servers import serving

GARDEN = {
    ".claude-plugin/plugin.json": '{"name": "garden", "skills": ["./skills/sow"]}',
    "skills/sow/SKILL.md": skill("sow"),
    "skills/extra/hone/SKILL.md": skill("hone"),
    "skills/extra/broken/SKILL.md": "No frontmatter.\n",
    "drafts/sow/SKILL.md": skill("sow", "A draft.\n"),
    ".claude/skills/weed/SKILL.md": skill("weed"),
}
ALL = ["hone", "sow", "weed"]
HUB = "https://github.com/acme/garden"
INDEX = ".well-known/agent-skills/index.json"


@pytest.fixture
def app(tmp_path):
    return Folder(tmp_path / "app")


@pytest.fixture
def server(tmp_path):
    with serving(Folder(tmp_path / "served").path) as server:
        yield server


@pytest.fixture
def garden(server, monkeypatch):
    garden = Folder(server.folder / "acme/garden.git").commit(GARDEN)
    git(garden, "branch", "feature/x")
    git(garden, "tag", "old/v1")
    garden.commit({"README.md": "Hello.\n"})
    hosts = ["https://github.com/acme/", "https://gitlab.com/group/sub/"]
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(hosts)))
    for number, host in enumerate(hosts):
        monkeypatch.setenv(
            f"GIT_CONFIG_KEY_{number}", f"url.file://{server.folder}/acme/.insteadOf"
        )
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", host)
    return garden


def listed(app, address, **options):
    listing = app.run("list", address, "--json", **options).json
    return [entry["name"] for entry in listing["skills"]], listing["commit"]


@pytest.mark.parametrize(
    ("address", "skills", "ref"),
    [
        ("github.com/acme/garden/", ALL, "main"),
        (f"{HUB}?tab=readme-ov-file#usage", ALL, "main"),
        ("github:acme/garden#feature/x", ALL, "feature/x"),
        ("acme/garden/skills/extra", ["hone"], "main"),
        ("acme/garden@weed", ["weed"], "main"),
        (f"{HUB}/tree/feature/x/.claude/skills/", ["weed"], "feature/x"),
        (f"{HUB}/blob/main/skills/sow/SKILL.md?plain=1#L3", ["sow"], "main"),
        (f"{HUB}/releases/tag/old%2Fv1", ALL, "old/v1"),
        (
            "https://raw.githubusercontent.com/acme/garden/refs/heads/main/skills/sow/SKILL.md",
            ["sow"],
            "main",
        ),
        (
            "https://gitlab.com/group/sub/garden/-/tree/old/v1/skills/sow?ref_type=tags",
            ["sow"],
            "old/v1",
        ),
    ],
)
def test_a_pasted_address_selects_skills_at_a_ref(app, garden, address, skills, ref):
    assert listed(app, address) == (skills, git(garden, "rev-parse", ref))


@pytest.mark.parametrize("can_filter", ["true", "false"])
def test_a_short_commit_is_found_over_http(app, garden, server, can_filter):
    git(garden, "config", "uploadpack.allowFilter", can_filter)
    commit = git(garden, "rev-parse", "HEAD")
    garden.commit({"skills/extra/hone/SKILL.md": None})
    assert listed(app, f"{server.url}/acme/garden/commit/{commit[:8]}") == (ALL, commit)


def test_wrong_addresses_are_told_apart(app, garden, server):
    causes = {
        f"{server.url}/nothing": "was not found",
        "acme/nothing": "not a git repository",
        "acme/garden/nothing": "no folder or file nothing",
        "acme/garden/drafts/sow": "drafts/sow differs",
        f"acme/garden#{'1' * 40}": "has no commit",
        f"{HUB}/pull/1": "names no files",
    }
    for address, cause in causes.items():
        error = app.run("list", address, code=1).err
        assert cause in error and "credentials" not in error
    server.token = "a-secret"
    assert "access was refused" in app.run("list", f"{server.url}/acme/garden.git", code=1).err
    server.shutdown()
    server.server_close()
    assert "cannot be reached" in app.run("list", f"{server.url}/acme/garden.git", code=1).err


def test_unlisted_skills_come_only_by_name(app, garden):
    app.run("install", "acme/garden", "--agent", "codex")
    assert skills_in(app / ".agents/skills") == ["sow"]
    assert app.read(".agents/skills/sow/SKILL.md") == skill("sow")
    app.run("install", "acme/garden", "--agent", "codex", "--skill", "weed")
    assert "weed" in skills_in(app / ".agents/skills")


def test_the_tags_of_a_plain_repository_are_not_all_fetched(app, garden, tmp_path):
    for number in range(12):
        git(garden, "tag", "-a", "-m", "A version", f"v1.{number}.0", "HEAD~")
    git(garden, "branch", "-D", "feature/x")
    tags = git(garden, "rev-parse", "--tags=v1.*").split()
    trace = tmp_path / "trace"
    listed(app, "acme/garden", env={"GIT_TRACE_PACKET": trace})
    assert sum(f"want {tag}" in trace.read_text() for tag in tags) == 1


def test_our_own_site_is_a_source(app, server, tmp_path):
    travel = Folder(tmp_path / "travel")
    travel.release("1.0.0", TRAVEL)
    travel.release("1.1.0", {"public/book-bags/SKILL.md": skill("book-bags")})
    travel.run("site", travel.target, "--out", server.folder / "travel")
    assert "book-bags" in listed(app, f"{server.url}/travel/")[0]
    assert listed(app, f"{server.url}/travel/v1.0.0")[0] == [
        "book-hotel",
        "plan-trip",
        "sell-trips",
    ]
    app.run("install", f"{server.url}/travel", "--agent", "codex", "--skill", "plan-trip")
    assert app.read(".agents/skills/plan-trip/resources/rates.md") == "Rates.\n"
    app.run("upgrade")


def test_a_site_s_digests_are_checked_and_its_credentials_stay_with_it(app, server, tmp_path):
    files = Folder(tmp_path / "files").write({"sow.md": skill("sow")})
    digest = f"sha256:{hashlib.sha256(skill('sow').encode()).hexdigest()}"
    server.token = "a-secret"
    address = server.url.replace("://", "://user:a-secret@")
    with serving(files.path) as other:
        entry = {"name": "sow", "type": "skill-md", "url": f"{other.url}/sow.md", "digest": digest}
        Folder(server.folder).write({INDEX: json.dumps({"skills": [entry]})})
        assert listed(app, address)[0] == ["sow"]
        assert other.authorizations == [None]
        files.write({"sow.md": skill("sow", "Altered.\n")})
        error = app.run("list", f"{address}/{INDEX}", code=1).err
    assert "does not have the digest" in error and "a-secret" not in error
