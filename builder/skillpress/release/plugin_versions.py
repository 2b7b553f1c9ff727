"""The version of a plugin that has its own."""

from dataclasses import replace

from skillpress.collection.plugins import Plugin
from skillpress.release.index import Index
from skillpress.release.release import Release
from skillpress.release.version import Bump, Version, parse_version, try_version


def stated_version(plugin: Plugin) -> str | None:
    """The highest in its plugin files and marketplace entries."""
    documents = [*plugin.files.values()]
    for entries in plugin.entries.values():
        documents += entries
    texts = [str(document.get("version")).strip().lstrip("vV") for document in documents]
    versions = [version for text in texts if (version := try_version(text))]
    return max(versions).text if versions else None


def with_own_versions(new: Release, previous: Release | None) -> Release:
    """`new`, with each such plugin moved on from `previous` if it changed."""
    index = new.index
    plugins = dict(index.plugins)
    for pack, entry in index.plugins.items():
        if entry.own_version:
            plugins[pack] = entry._replace(version=_own_version(pack, index, previous))
    if plugins == index.plugins:
        return new
    index = replace(index, plugins=plugins)
    return replace(new, index=replace(index, digest=index.content_digest()))


def _own_version(pack: str, index: Index, previous: Release | None) -> str | None:
    entry = index.plugins[pack]
    released = _released_version(pack, previous) if previous else None
    if previous is None or released is None:
        return entry.version or index.version
    if entry.version and parse_version(entry.version) > released:
        return entry.version  # The maintainer chose it.
    before = previous.index.plugins.get(pack)
    if before and before.fingerprint == entry.fingerprint:
        return released.text
    had, has = set(previous.index.packs[pack].skills), set(index.packs[pack].skills)
    step: Bump = "patch"
    if had - has:
        step = released.breaking_step
    elif has - had:
        step = "minor"
    return released.bumped(step).text


def _released_version(pack: str, previous: Release) -> Version | None:
    index = previous.index
    if pack in index.plugins:
        return try_version(index.plugins[pack].version or "")
    # A separate release's marketplace offers every other pack at the collection's version.
    if pack in index.packs and not previous.in_place:
        return try_version(index.version or "")
    return None
