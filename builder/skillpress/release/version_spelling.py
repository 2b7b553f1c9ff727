"""How each package ecosystem spells a version."""

from collections.abc import Callable

from skillpress.collection.manifest import MANIFEST
from skillpress.errors import SkillpressError
from skillpress.release.version import Version
from skillpress.tree import paths


def _spell_semver(version: Version) -> str | None:
    import semver

    return version.text if semver.Version.is_valid(version.text) else version.as_semver()


def _spell_pep440(version: Version) -> str | None:
    from packaging import version as pep440

    try:
        parsed = pep440.Version(version.text)
    except pep440.InvalidVersion:
        return None
    if parsed.is_prerelease == version.stable:  # PEP 440 reads 1.2.0-1 as a post-release.
        return None
    # The normal form of 1.2.0-preview.1 is another version to us, so that spelling stays.
    return version.as_pep440() or version.text


_SEMVER_FILES = (
    "package.json",
    "package-lock.json",
    "deno.json",
    "jsr.json",
    "Cargo.toml",
    "Cargo.lock",
)
# Clients accept both standards in plugin and marketplace files.
_STANDARDS: dict[str, tuple[str, Callable[[Version], str | None]]] = {
    **dict.fromkeys(_SEMVER_FILES, ("SemVer", _spell_semver)),
    **dict.fromkeys(("pyproject.toml", "uv.lock"), ("PEP 440", _spell_pep440)),
}


def spell_version(version: Version, path: str) -> str:
    """The text of `version` that the tools which read the file `path` accept."""
    if paths.basename(path) not in _STANDARDS:
        return version.text
    standard, spell = _STANDARDS[paths.basename(path)]
    text = spell(version)
    if text is None:
        raise SkillpressError(
            f"{path} needs a {standard} version, and {version} has no such spelling",
            f"Choose a version such as 1.2.0 or 1.2.0-rc.1, or remove that file from {MANIFEST}.",
        )
    return text
