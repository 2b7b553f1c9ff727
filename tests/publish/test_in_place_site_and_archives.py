"""`site` and `archives` on a repository whose own tags are its releases."""

import pytest

from support.project import MANIFEST, PACKS, git, manifest, run, skill, skills_in


@pytest.fixture
def tagged(travel):
    settings = manifest(f"{PACKS}[publish]\nin-place = true\n")
    override = "release/templates/install.sh.j2"
    git(travel.commit({MANIFEST: settings, override: "echo theirs\n"}), "tag", "v1.0.0")
    travel.commit({"public/book-car/SKILL.md": skill("book-car")})
    git(travel, "tag", "v1.1.0")
    return travel


def test_the_site_has_every_version_and_no_scripts(tagged, user):
    tagged.run("site", "--out", user / "site")
    assert "book-car" not in user.read("site/v1.0.0/index.html")
    front = user.read("site/index.html")
    assert "npx skills add SITE_ADDRESS" in front and "cp -RL" not in front
    assert "install.sh" not in front and "claude plugin" not in front


def test_an_archive_is_a_complete_release_with_our_own_scripts(tagged, user):
    user.run("archives", f"{tagged}#v1.0.0", "--out", "out")
    user.run("verify", "out/travel-1.0.0.zip")
    run(["tar", "-xzf", "out/travel-1.0.0.tar.gz"], user)
    assert user.read("travel-1.0.0/LICENSE") == "The licence.\n"
    run(["sh", "travel-1.0.0/install.sh", "--agent", "codex", "--pack", "agency"], user)
    assert skills_in(user / ".agents/skills") == ["book-hotel", "sell-trips"]
