"""Whose signatures a user trusts, and whether a source has one of them."""

import os
from pathlib import Path

from skillpress import limits
from skillpress.disk import read_file
from skillpress.errors import SkillpressError
from skillpress.links import leaves
from skillpress.release.index import SUMS
from skillpress.sources.source import Source

_MAX_BYTES = 5 * limits.MIB


def read_signers(project: Path, file: str | Path | None, *, by_policy: bool = False) -> str | None:
    """The text goes into the record, so only the user can choose a file outside the project."""
    if file is None:
        return None
    if not str(file).isprintable():
        raise SkillpressError(
            f"the allowed-signers path {str(file)!r} has an unprintable character", "Correct it."
        )
    path = project / file
    if not by_policy and not Path(os.path.abspath(path)).is_relative_to(project):
        with path.open("rb") as stream:  # It may be a pipe.
            data = stream.read(_MAX_BYTES + 1)
    elif leaves(path, project):
        raise SkillpressError(
            f"the allowed-signers file {file} leads out of the project",
            "Keep a copy in the project, or give the real path to --allowed-signers.",
        )
    else:
        data = read_file(path, _MAX_BYTES)
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    # A private key given by mistake must not pass.
    if "PRIVATE KEY" in text or "\0" in text or not text.strip() or len(data) > _MAX_BYTES:
        raise SkillpressError(
            f"{file} is not an allowed-signers file",
            "Write one line for each signer: an e-mail address, then their public key.",
        )
    return text


def signer_of(source: Source, allowed_signers: str) -> str:
    """Who signed the release's tag; refuses unless it is one of the allowed signers."""
    from skillpress.git.signatures import verify_tag

    history, tag = source.history(), source.index.tag
    if not history or not tag or f"refs/tags/{tag}" not in history.remote.refs:
        raise SkillpressError(
            f"{source} has no release tag, so it has no signature",
            "Use the git repository that the release was published to.",
        )
    signed = history.tree(history.remote.refs[f"refs/tags/{tag}"])
    signer = verify_tag(history.remote, tag, allowed_signers)
    if source.kind == "in-place":
        is_signed = source.commit == history.remote.commits[f"refs/tags/{tag}"]
    else:
        is_signed = SUMS in signed and signed.read(SUMS) == source.release.tree.read(SUMS)
    if not is_signed:
        raise SkillpressError(
            f"{source} differs from what was signed as {tag}", f"Use {source.address.label}#{tag}."
        )
    return signer
