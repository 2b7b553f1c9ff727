"""The README's generated blocks, and the commands in them."""

import json
import random

import pytest

from support.clients import code_blocks, program, skills_add
from support.project import MANIFEST, git, manifest, run, skill, skills_in
from support.servers import host_repository

SKILLS = "<!-- skillpress:skills -->\n<!-- /skillpress:skills -->\n"
INSTALL = SKILLS.replace(":skills", ":install")
PROSE = [
    b"# Title\n",
    b"Trailing space  \n",
    b"\xff\xfe not UTF-8, \xc3\xa9\n",
    b"\n\n\n",
    b"Write `<!-- skillpress:skills -->` there.\n",
    f"```md\n{SKILLS}```\n".encode(),
    b"~~~\n<!-- skillpress:install -->\n~~~\n",
]


def test_a_fix_keeps_every_byte_outside_the_blocks(travel):
    chance = random.Random(7)
    for number in range(6):
        before, after = (b"".join(chance.choices(PROSE, k=chance.randrange(6))) for _ in "ab")
        ending = b"\r\n" if number % 2 else b"\n"
        before = chance.choice([b"", b"\xef\xbb\xbf"]) + before + b"<!-- skillpress:skills -->"
        before = before.replace(b"\n", ending)
        after = (b"<!-- /skillpress:skills -->\n" + after + b"End").replace(b"\n", ending)
        travel.write({"README.md": before + ending + b"Old" + ending + after})
        travel.run("check", "--fix", "--strict")
        fixed = (travel / "README.md").read_bytes()
        assert fixed.startswith(before) and fixed.endswith(after)
        assert b"| [book-hotel](public/book-hotel/SKILL.md) | Books a room. |" + ending in fixed
        assert b"Old" not in fixed


def test_a_description_stays_text_and_makes_the_table_stale(travel):
    travel.write({"README.md": SKILLS}).run("check", "--fix")
    text = "a | b <!-- /skillpress:skills -->"
    travel.write({"public/sell-trips/SKILL.md": skill("sell-trips", description=text)})
    assert ("stale-readme", "warning", "README.md", 1) in travel.findings()
    assert "stale-readme" not in str(travel.findings("--fix"))
    assert r"a \| b \<!-- /skillpress:skills --\>" in travel.read("README.md")


def test_an_unclosed_marker_is_reported_and_nothing_is_rewritten(travel):
    readme = f"Hello\n<!-- skillpress:skills -->\nMine\n{INSTALL}"
    result = travel.write({"README.md": readme}).run("check", "--fix")
    assert "README.md:2" in result.text and "never closed" in result.text
    assert travel.read("README.md") == readme


@pytest.fixture
def printed(project, server):
    """The install block's commands, for a tagged source with an awkward layout."""
    url = host_repository(server)
    settings = 'skills = ["our skills"]\nversion-from = "VERSION"\n[publish]\nin-place = true\n'
    plugin = {"name": "trips", "source": "./", "strict": False, "skills": ["./our skills"]}
    marketplace = {"name": "acme", "owner": {"name": "Acme"}, "plugins": [plugin]}
    project.commit(
        {
            MANIFEST: manifest(f'{settings}url = "{url}"\n'),
            "VERSION": "1.2.0\n",
            "README.md": INSTALL,
            ".claude-plugin/marketplace.json": json.dumps(marketplace),
            "template/SKILL.md": skill("template"),
            **{f"our skills/{name}/SKILL.md": skill(name) for name in "abcd"},
        }
    )
    project.run("check", "--fix")
    git(project.commit(), "tag", "v1.2.0")
    git(project, "push", "-q", url, "main", "v1.2.0")
    return code_blocks(project.read("README.md"))


def test_the_skills_cli_and_the_copy_install_only_the_collection(printed, user):
    latest, _, _, npx, _, _, copy = printed
    assert "#" not in latest
    assert "#v1.2.0" in npx
    skills_add(npx, user)
    assert skills_in(user / ".claude/skills") == list("abcd")
    for _ in range(2):
        run(["sh", "-ec", copy], user, env={"HOME": user / "home"})
    assert skills_in(user / "home/.claude/skills") == list("abcd")


def test_claude_code_installs_by_the_sources_own_names(printed, user):
    program("claude")
    assert printed[2].endswith("claude plugin install trips@acme")
    run(["sh", "-ec", printed[2]], user)
    assert "trips@acme" in run(["claude", "plugin", "list"], user).out
