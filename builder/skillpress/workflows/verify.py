"""skillpress verify"""

import os
from dataclasses import dataclass
from pathlib import Path

from skillpress.collection.collection import Collection
from skillpress.errors import SkillpressError
from skillpress.release.index import GET_IT_AGAIN
from skillpress.release.version import parse_version
from skillpress.release.version_file import version_in
from skillpress.sources.resolve import Sources
from skillpress.sources.signers import read_signers, signer_of
from skillpress.sources.source import Source


@dataclass(frozen=True)
class Verified:
    name: str
    version: str
    files: int
    signer: str | None


def verify_source(
    source: str, *, allowed_signers: str | Path | None = None, project: str | Path = "."
) -> Verified:
    """Check a release's checksums, index, modes and stamps, and its tag's signature if asked."""
    folder = Path(project).resolve()
    signers = read_signers(folder, allowed_signers)
    with Sources(folder) as sources:
        opened = sources.open(source)
        release = opened.versioned()
        release.load_all()
        has_modes = opened.address.kind != "folder" or os.name != "nt"
        if faults := list(release.other_faults(has_modes=has_modes)):
            raise SkillpressError(f"the release at {opened} is altered", GET_IT_AGAIN, faults)
        if release.in_place:
            _require_stated_version(opened, release.in_place.collection)
        signer = signer_of(opened, signers) if signers else None
    return Verified(release.index.name, str(release.index.version), len(release.sums), signer)


def _require_stated_version(source: Source, collection: Collection) -> None:
    """An in-place release has no checksums of its own, but its version file must agree."""
    path, version = collection.manifest.version_from, parse_version(str(source.index.version))
    if (
        path
        and path in collection.tree
        and (stated := version_in(collection.tree, path)) != version
    ):
        raise SkillpressError(
            f"the tag {source.index.tag} of {source.address.label} holds {stated} in {path}",
            "Do not use this tag until its maintainer explains it.",
        )
