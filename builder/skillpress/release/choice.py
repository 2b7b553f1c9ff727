"""Which version a release gets, and whether it is large enough for its changes."""

from collections.abc import Callable
from typing import NamedTuple

from skillpress.collection.manifest import MANIFEST, Manifest
from skillpress.errors import SkillpressError
from skillpress.release.diff import Diff
from skillpress.release.version import BUMPS, Bump, Version, parse_version
from skillpress.release.version_file import version_in
from skillpress.tree.files import Tree


class Choice(NamedTuple):
    version: Version
    is_new: bool = True
    """False where `auto` found nothing to release since this version."""


def written_version(tree: Tree, manifest: Manifest) -> Version | None:
    return version_in(tree, manifest.version_from) if manifest.version_from else None


def is_step(asked: str | None) -> bool:
    return asked == "auto" or asked in BUMPS[1:]


def choose_version(
    asked: str | None,
    manifest: Manifest,
    written: Version | None,
    latest: Version | None = None,
    step_needed: Callable[[], Bump] = lambda: "minor",
) -> Choice:
    """The version that an argument means. `step_needed` is that of the changes since `latest`."""
    if asked is None:
        if written is None:
            remedy = f"Give one, such as 1.0.0, or set `version-from` in {MANIFEST}."
            raise SkillpressError("no version was given", remedy)
        return Choice(written)
    if not is_step(asked):
        return Choice(parse_version(asked.removeprefix(manifest.tag_prefix)))
    step = next((bump for bump in BUMPS if bump == asked), None)
    if step:
        return Choice((latest or parse_version("0.0.0")).bumped(step))
    if written and (latest is None or written > latest):
        return Choice(written)  # Someone chose it, and it is not released yet.
    if latest is None:
        return Choice(parse_version("0.1.0"))
    step = step_needed()
    return Choice(latest, is_new=False) if step == "none" else Choice(latest.bumped(step))


def require_written(version: Version, written: Version | None, manifest: Manifest) -> None:
    """For a release that does not change its source."""
    if written is not None and version != written:
        path = manifest.version_from
        remedy = (
            f"Run `skillpress stamp {version}`, or write it in {path} yourself, and commit that."
        )
        if version < written:
            remedy = f"Leave the version out to release {written}, or change {path} and commit it."
        raise SkillpressError(f"the version {version} disagrees with {written} in {path}", remedy)


def shortfall(version: Version, diff: Diff) -> str | None:
    """The version that the diff's breaking changes call for, if this one is too small."""
    if not diff.breaks or diff.old_version is None:
        return None
    previous = parse_version(diff.old_version)
    if BUMPS.index(version.step_from(previous)) >= BUMPS.index(diff.bump):
        return None
    return str(previous.bumped(diff.bump))
