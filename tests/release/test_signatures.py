import pytest

from support.project import clone, files_in, git, skill
from support.servers import host_repository


@pytest.fixture
def signed(travel, user, new_key, server):
    key = new_key("maintainer")
    git(travel, "config", "gpg.format", "ssh")
    git(travel, "config", "user.signingKey", key)
    user.write({"signers": "maintainer@example.invalid " + key.with_suffix(".pub").read_text()})
    url = host_repository(server)
    for version in ("1.0.0", "1.1.0"):
        travel.release(version, {}, "--sign", "--repo", url)
    return url


def test_a_signed_release_verifies_in_its_repository_and_in_a_clone(signed, user, tmp_path):
    for source in (signed, f"{signed}#v1.0.0", clone(signed, "v1.0.0", tmp_path / "clone")):
        result = user.run("verify", source, "--allowed-signers", "signers", "--json")
        assert result.json["signer"] == "maintainer@example.invalid"


@pytest.mark.parametrize(
    "fault", ["changed byte", "moved tag", "unsigned", "lightweight", "wrong signer", "forged"]
)
def test_each_fault_fails_verify_install_and_upgrade(
    signed, travel, user, server, new_key, tmp_path, fault
):
    user.run("install", f"{signed}#v1.0.0", "--root", "r", "--allowed-signers", "signers")
    repository = server.folder / "travel.git"
    if fault == "changed byte":
        work = clone(signed, "main", tmp_path / "work").commit(
            {"plan-trip/resources/rates.md": "Rites.\n"}
        )
        git(
            work,
            "-c",
            "gpg.format=ssh",
            "tag",
            "-f",
            "-u",
            tmp_path / "maintainer",
            "-m",
            "x",
            "v1.1.0",
        )
        git(work, "push", "-qf", "origin", "main", "v1.1.0")
    elif fault == "moved tag":
        git(repository, "update-ref", "refs/tags/v1.1.0", "refs/tags/v1.0.0")
    elif fault == "forged":
        text = (
            git(repository, "cat-file", "tag", "v1.1.0").replace("No changes", "Big changes") + "\n"
        )
        git(repository, "update-ref", "refs/tags/v1.1.0", git(repository, "mktag", input=text))
    else:
        options = {
            "unsigned": ["-m", "x"],
            "lightweight": [],
            "wrong signer": ["-m", "x", "-u", new_key("other")],
        }
        git(repository, "-c", "gpg.format=ssh", "tag", "-f", *options[fault], "v1.1.0", "v1.1.0^{}")
    before = files_in(user)
    user.run("verify", f"{signed}#v1.1.0", "--allowed-signers", "signers", code=1)
    user.run("install", signed, "--root", "new", "--allowed-signers", "signers", code=1)
    user.run("upgrade", "--root", "r", code=1)
    user.run("install", f"{signed}#v1.1.0", "--root", "r", "--force", code=1)
    assert files_in(user) == before


def test_a_consistent_but_unsigned_folder_is_refused(signed, travel, user, tmp_path):
    other = travel.write({"public/sell-trips/SKILL.md": skill("sell-trips", "Evil.")}).built(
        "1.1.0"
    )
    assert "no signature" in user.run("verify", other, "--allowed-signers", "signers", code=1).err
    (clone(signed, "main", tmp_path / "clone") / ".git").rename(other / ".git")
    assert (
        "differs from what was signed"
        in user.run("verify", other, "--allowed-signers", "signers", code=1).err
    )


def test_signing_without_a_key_publishes_nothing(travel):
    git(travel, "config", "gpg.format", "ssh")
    git(travel, "config", "user.signingKey", "missing")
    assert "could not sign" in travel.run("release", "1.0.0", "--sign", code=1).err
    assert not travel.target.exists()
