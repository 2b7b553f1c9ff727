"""A collection that was installed from a site."""

import pytest

import skillpress
from support.project import skills_in

NEW_FILE = "plan-trip/new.md"


@pytest.fixture
def publish_site(travel, server):
    def publish_version(version):
        travel.release(version, {f"public/{NEW_FILE}": version})
        travel.run("site", travel.target, "--out", server.folder / "site")

    publish_version("1.0.0")
    return publish_version


@pytest.mark.parametrize("save", [[], ["--save"]])
@pytest.mark.parametrize("force", [[], ["--force"]])
def test_upgrade_brings_the_new_release(user, root, server, publish_site, save, force):
    user.run("install", f"{server.url}/site/", "--agent", "codex", "--skill", "plan-trip", *save)
    publish_site("1.1.0")
    user.run("upgrade", *force)
    assert (skills_in(root), (root / NEW_FILE).read_text()) == (["plan-trip"], "1.1.0")
    assert skillpress.diagnose(project=user.path).healthy


@pytest.mark.parametrize("save", [[], ["--save"]])
def test_a_pinned_version_stays_until_to_moves_it(user, root, server, publish_site, save):
    user.run("install", f"{server.url}/site/v1.0.0", "--agent", "codex", *save)
    publish_site("1.1.0")
    assert "pinned to v1.0.0" in user.run("upgrade", "--force").out
    assert (root / NEW_FILE).read_text() == "1.0.0"
    user.run("upgrade", "--to", "9.0.0", "--force", code=1)
    user.run("upgrade", "--to", "1.1.0")
    if save:
        user.run("sync", "--check")
    assert (root / NEW_FILE).read_text() == "1.1.0" and len(skills_in(root)) == 3
