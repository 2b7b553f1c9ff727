"""Rules on the files that state the collection's version."""

from collections.abc import Iterator
from contextlib import suppress

from skillpress.bundle.contents import Bundle
from skillpress.checks.rule import Fault, rule
from skillpress.collection.manifest import MANIFEST
from skillpress.errors import SkillpressError
from skillpress.release.version_file import (
    VersionPlace,
    edits_at,
    has_own_version,
    places_by_plugin,
    version_places,
)


def _drift(bundle: Bundle) -> dict[VersionPlace, VersionPlace]:
    """Maps each place that disagrees to the one that decides its version."""
    tree, manifest = bundle.collection.tree, bundle.collection.manifest
    if not manifest.in_place and not manifest.version_files:
        return {}
    leaders = {}
    if places := version_places(tree, manifest):
        leaders = dict.fromkeys(places, places[0] if manifest.version_from else _highest(places))
    for pack, places in places_by_plugin(tree, manifest).items():
        if places and has_own_version(manifest, pack):
            leaders |= dict.fromkeys(places, _highest(places))
    return {place: leader for place, leader in leaders.items() if place.version != leader.version}


def _highest(places: list[VersionPlace]) -> VersionPlace:
    return max(places, key=lambda place: place.version)


def _catch_up(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    with suppress(SkillpressError):  # The rule reports it.
        drift = _drift(bundle).items()
        behind = {place: to.version for place, to in drift if place.version < to.version}
        yield from edits_at(bundle.collection.tree, behind).items()


@rule(
    "error",
    "Each client reads the version from a file of its own, and may miss an update if that is "
    "stale. An error in place; otherwise a warning, where `version-files` is set. The fix raises "
    "each file to the version of `version-from`, or without it to the highest, and lowers none. "
    "The files and entries of a plugin with `own-version` agree among themselves.",
    fix=_catch_up,
)
def version_drift(bundle: Bundle) -> Iterator[Fault]:
    manifest = bundle.collection.manifest
    minor = not manifest.in_place
    try:
        drift = _drift(bundle)
    except SkillpressError as error:
        line = manifest.line("collection", "version-files")
        yield Fault(MANIFEST, line, error.message, error.remedy, minor)
        return
    for place, leader in drift.items():
        remedy = "Run `skillpress check --fix`."
        if place.version > leader.version:
            remedy = f"Write {place.text} in {leader.path}, then run `skillpress check --fix`."
        message = f"the version is {place.text} here, and {leader.text} in {leader.path}"
        yield Fault(place.path, place.line, message, remedy, minor)
