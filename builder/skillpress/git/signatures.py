"""Signing tags and checking their SSH signatures."""

import git as gitpython

from skillpress.errors import SkillpressError
from skillpress.git.commits import DRAFT_REF
from skillpress.git.remote import Remote


def sign_tag(remote: Remote, tag: str, notes: str) -> None:
    """Replace the draft's tag with one signed as the user's git settings say."""
    require_signing_support(remote)
    message = remote.scratch / "notes"
    message.write_bytes(notes.encode())
    options = ("--sign", "--force", "--cleanup=verbatim", "--file", str(message))
    try:
        # GitPython rejects --sign and --file by default. No option here comes from a source.
        _command(remote).tag(*options, "--", tag, DRAFT_REF, allow_unsafe_options=True)
        # Some versions of git exit 0 after the signing program has failed.
        signed = " SIGNATURE-----" in _command(remote).cat_file("tag", f"refs/tags/{tag}")
        log = ""
    except gitpython.GitCommandError as error:
        signed, log = False, error.stderr
    if not signed:
        raise SkillpressError(
            f"git could not sign the tag {tag}",
            "Set gpg.format and user.signingKey so that `git tag -s` works.",
            log.strip().splitlines(),
        )


def verify_tag(remote: Remote, tag: str, allowed_signers: str) -> str:
    """Who signed the tag. Refuses one that no allowed key signed under this very name."""
    _require_ssh_signatures(remote)
    git = _command(remote)
    tag_id = remote.refs[f"refs/tags/{tag}"]
    remedy = "Do not use this release until its maintainer explains it."
    text = git.cat_file("-p", tag_id) if tag_id != remote.commits[f"refs/tags/{tag}"] else ""
    # Git takes the last signature, and would check one of another kind against the user's keyring.
    if not text.rpartition("\n-----BEGIN ")[2].startswith("SSH SIGNATURE-----"):
        raise SkillpressError(f"the tag {tag} of {remote.label} has no SSH signature", remedy)
    signed_name = text.split("\n")[2].removeprefix("tag ")
    if signed_name != tag:
        raise SkillpressError(
            f"the tag {tag} of {remote.label} was moved: its signature is for {signed_name}", remedy
        )
    signers = remote.scratch / "allowed-signers"
    signers.write_bytes(allowed_signers.encode())
    settings = [f"gpg.ssh.allowedSignersFile={signers}", "gpg.minTrustLevel=fully"]
    # A signing program, such as a password manager's, need not be able to verify.
    settings.append("gpg.ssh.program=ssh-keygen")
    status, _, log = git(c=settings).verify_tag(
        tag_id, with_extended_output=True, with_exceptions=False
    )
    if status:
        raise SkillpressError(
            f"the tag {tag} of {remote.label} is not signed by an allowed signer",
            f"Check the allowed-signers file against the maintainer's key. {remedy}",
            log.splitlines(),
        )
    return str(log).partition(" signature for ")[2].partition(" with ")[0]


def require_signing_support(remote: Remote) -> None:
    if remote.git.ask("config", "gpg.format").strip() == "ssh":
        _require_ssh_signatures(remote)


def _require_ssh_signatures(remote: Remote) -> None:
    """To an older git, a good SSH signature looks like a bad one."""
    version = _command(remote).version_info[:2]
    if version < (2, 34):
        raise SkillpressError(
            f"git {'.'.join(map(str, version))} is too old for SSH signatures",
            "Install git 2.34 or later.",
        )


def _command(remote: Remote) -> gitpython.Git:
    git = gitpython.Git(remote.git.folder)
    # GitPython can override a hook's variables but not unset them.
    pinned = {
        "GIT_COMMON_DIR": str(remote.scratch),
        "GIT_OBJECT_DIRECTORY": str(remote.scratch / "objects"),
    }
    git.update_environment(**remote.git.environment(), **pinned)
    return git
