"""What we publish installs whole in the real clients, by the commands that we print."""

import asyncio
import hashlib
import re
import sys
from urllib.parse import unquote

import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.extensions.skills.client import SkillsClient

from support.clients import code_blocks, codex_skills, program, skills_add
from support.project import (
    MANIFEST,
    PACKS,
    Folder,
    clone,
    files_in,
    manifest,
    run,
    skill,
    skills_in,
)
from support.servers import host_repository

LONG = f"public/plan-trip/{'deep-' * 25}/{'er-' * 20}é 旅.md"


def released(checkout, *names):
    return {path: data for path, data in files_in(checkout).items() if path.split("/")[0] in names}


@pytest.mark.parametrize("name", ["travel.git", "no-suffix"])
def test_the_skills_cli_installs_two_tags_by_the_readmes_commands(
    travel, server, tmp_path, home, name
):
    url = host_repository(server, name)
    travel.release("1.0.0", {}, "--repo", url)
    travel.release("1.1.0", {"public/plan-trip/resources/rates.md": "New\nrates.\n"}, "--repo", url)
    home.write({".gitconfig": "[core]\nautocrlf = true\n"})
    for tag in ("v1.0.0", "v1.1.0"):
        checkout = clone(url, tag, tmp_path / tag)
        checkout.run("verify", ".")
        latest, exact = [b for b in code_blocks(checkout.read("README.md")) if "skills add" in b]
        user = Folder(tmp_path / f"user-{tag}")
        skills_add(exact.replace("claude-code", "codex"), user)
        assert files_in(user / ".agents/skills") == released(checkout, *skills_in(checkout))
        assert codex_skills(user) == (["book-hotel", "plan-trip", "sell-trips"], [])
    skills_add(latest, Folder(tmp_path / "latest"))
    assert files_in(tmp_path / "latest/.claude/skills") == released(checkout, *skills_in(checkout))


def test_the_commands_printed_for_a_local_target_work(tmp_path, travel, user):
    printed = travel.run("release", "1.0.0", "--repo", tmp_path / "it's é/t.git", "--json").json
    npx, ours = printed["commands"]["agency"]
    other = Folder(tmp_path / "other")
    skills_add(npx, other)
    run(["sh", "-c", ours], user)
    for project in (user, other):
        assert skills_in(project / ".claude/skills") == ["book-hotel", "sell-trips"]


def test_doctor_judges_the_skills_clis_install_through_its_links_and_install_adopts_it(
    travel, user, server
):
    url = host_repository(server)
    travel.release("1.0.0", {"public/plan-trip/metadata.json": "{}"}, "--repo", url)
    skills_add(f"npx skills add {url}#v1.0.0 --skill '*'", user, "codex claude-code")
    assert (user / ".claude/skills/plan-trip").is_symlink()
    assert len(user.run("doctor", "--json").json["skills"]) == 6
    user.run("doctor", url)
    travel.release("1.1.0", {"public/plan-trip/resources/rates.md": "New."}, "--repo", url)
    behind_the_links = files_in(user / ".agents")
    user.run("install", url, "--agent", "claude-code")
    assert files_in(user / ".agents") == behind_the_links
    user.run("install", url, "--agent", "codex")
    assert {(s["state"], s["version"]) for s in user.run("doctor", "--json").json["skills"]} == {
        ("complete", "1.1.0")
    }


def test_no_client_finds_a_skill_among_the_backups(travel, user):
    user.write(
        {
            ".agents/skills/plan-trip/SKILL.md": skill("mine"),
            ".agents/skills/plan-trip/x/SKILL.md": skill("x"),
        }
    )
    user.run("install", travel.built(), "--agent", "codex", "--force")
    assert codex_skills(user) == (["book-hotel", "plan-trip"], [])
    assert not list((user / ".agents/skills/.skillpress").rglob("SKILL.md"))


def test_the_skills_cli_installs_the_latest_and_a_pinned_version_from_the_site(
    travel, server, tmp_path
):
    for version in ("1.0.0", "1.1.0", "2.0.0-rc.1"):
        travel.release(
            version,
            {
                LONG: version,
                "public/sell-trips/SKILL.md": skill("sell-trips", description="😀" * 600),
            },
        )
    travel.run("site", "--out", server.folder / "sub/path")
    for suffix, tag in (("", "v1.1.0"), ("/v1.0.0", "v1.0.0")):
        user, checkout = Folder(tmp_path / f"user{tag}"), clone(travel.target, tag, tmp_path / tag)
        skills_add(f"npx skills add {server.url}/sub/path{suffix} --skill '*'", user)
        assert files_in(user / ".agents/skills") == released(checkout, *skills_in(checkout))


@pytest.mark.parametrize("way", ["checkout", "travel.git", "no-suffix"])
def test_claude_code_installs_exactly_one_of_two_overlapping_packs(travel, server, tmp_path, way):
    claude = program("claude")
    name = {"checkout": "claude-code-plugins", "no-suffix": "agent-skills"}.get(way, "travel")
    if way == "travel.git":  # Enough skills for the marketplace's other form.
        travel.write({f"public/book-{n}/SKILL.md": skill(f"book-{n}") for n in range(50)})
    url = travel.target if way == "checkout" else host_repository(server, way)
    travel.release("1.0.0", {MANIFEST: manifest(PACKS, name)}, "--repo", url)
    checkout = clone(url, "v1.0.0", tmp_path / "checkout")
    assert ('"source": "."' in checkout.read(".claude-plugin/marketplace.json")) == (
        way == "travel.git"
    )
    run([claude, "plugin", "validate", checkout])
    blocks = [b for b in code_blocks(checkout.read("README.md")) if "install traveller@" in b]
    commands = blocks[-1].replace("traveller@", "agency@")
    run(["sh", "-ec", commands], checkout)
    details = run([claude, "plugin", "details", commands.split()[-1]]).out
    assert re.search(r"Skills \(2\) +book-hotel, sell-trips\n", details), details


def test_the_mcp_sdks_client_reads_every_file_and_the_digests_match(travel):
    files = {
        LONG: "\ufeffText\r\n",
        "public/plan-trip/a #1 {x}%.bin": b"\0\xff",
        "public/plan-trip/empty": "",
        "public/plan-trip/inner/SKILL.md": skill("inner"),
    }
    built = travel.write(files).built()
    arguments = ["-m", "skillpress", "serve", str(built), "--pack", "traveller"]

    async def read_everything():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            skills, found = SkillsClient(client), {}
            for entry in (await skills.list_skills()).skills:
                assert (await skills.get_skill(entry.uri)).skill == entry
                for resource in entry.resources:
                    place = unquote(resource.uri.split("/", 3)[3])
                    data = (await skills.read_file(entry, place)).content
                    assert resource.digest == f"sha256:{hashlib.sha256(data).hexdigest()}"
                    found[f"{entry.name}/{place}"] = data
            with pytest.raises(MCPError):
                await skills.get_skill("skill://sell-trips/SKILL.md")
            assert len((await client.list_resources()).resources) == len(found)
            return found

    expected = {
        path: (built / path).read_bytes() for path in released(built, "plan-trip", "book-hotel")
    }
    assert asyncio.run(read_everything()) == expected
