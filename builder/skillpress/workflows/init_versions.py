"""How a project already keeps its version, as settings for a new manifest."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from skillpress.address import stored_address
from skillpress.collection.manifest import Manifest
from skillpress.collection.plugin_files import marketplace_files, plugin_files
from skillpress.git import worktree
from skillpress.release.version import Version, try_version
from skillpress.release.version_file import PACKAGE_FILES, USUAL_FILES, plugin_places, versions_in
from skillpress.tree import paths
from skillpress.tree.files import Tree
from skillpress.workflows.init_tags import (
    LatestTag,
    find_latest_tag,
    is_valid_setting,
    list_version_tags,
)

_CHANGELOG = re.compile(r"(?i)(docs/)?(change[-_]?log|changes|release[-_]?notes|history|news)\.md")


def usual_version_file(tree: Tree) -> str | None:
    return next(iter(versions_in(tree, list(USUAL_FILES))), None)


def suits_in_place(folder: Path, tree: Tree) -> bool:
    """Whether users seem to install from this repository already."""
    return bool(plugin_files(tree, "") or marketplace_files(tree) or list_version_tags(folder))


def origin_url(folder: Path) -> str | None:
    origin = worktree.remote_url(folder, "origin")
    url = stored_address(origin, folder).public_url if origin else None
    return url if url and is_valid_setting("url", url) else None


def with_version_settings(
    manifest: Manifest, folder: Path, tree: Tree
) -> tuple[Manifest, Version | None]:
    """Choose `version-from`, of which `manifest` has a guess. Also returns the current version."""
    guess = manifest.version_from
    # Package files come first, since tools such as changesets write the version there.
    candidates = [*PACKAGE_FILES, *plugin_files(tree, ""), *marketplace_files(tree)]
    versions = versions_in(tree, filter(None, [*candidates, guess]))
    tag = find_latest_tag(folder, manifest.name, versions)
    if manifest.in_place:
        return _with_in_place_settings(manifest, origin_url(folder), tree, versions, tag)
    # A separate target has tags of its own, and must not lower a plugin's version.
    fallback = guess if paths.basename(guess or "") == "plugin.json" else None
    if tag and guess not in tag.agreeing_files:
        guess = next(iter(tag.agreeing_files), fallback)
    return replace(manifest, version_from=guess), versions.get(guess or "")


def _with_in_place_settings(
    manifest: Manifest,
    url: str | None,
    tree: Tree,
    versions: Mapping[str, Version],
    tag: LatestTag | None,
) -> tuple[Manifest, Version | None]:
    # What clients see decides which of the files hold the collection's version.
    of_plugin = filter(None, (try_version(at.text) for at in plugin_places(tree, "", url)))
    current = max(of_plugin, default=versions.get(manifest.version_from or ""))
    if tag:
        versions = tag.agreeing_files
        if current not in versions.values():
            current = next(iter(versions.values()), tag.version)
    files = [path for path, version in versions.items() if version == current]
    changelogs = [path for path in tree.paths if _CHANGELOG.fullmatch(path)]
    manifest = replace(
        manifest,
        url=url,
        version_from=next(iter(files), None),
        version_files=[path for path in files[1:] if path in PACKAGE_FILES],
        changelog=min(changelogs, key=lambda path: ("/" in path, path.lower()), default=None),
        tag_prefix=tag.prefix if tag else Manifest.tag_prefix,
    )
    return manifest, current
