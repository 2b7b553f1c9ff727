"""A project's plugins, as settings for a new manifest."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from skillpress.bundle.contents import Bundle
from skillpress.collection.layout import SourcePlugin
from skillpress.collection.manifest import Manifest, PluginSettings
from skillpress.collection.plugin_files import plugin_files
from skillpress.errors import SkillpressError
from skillpress.release.version import Version, parse_version
from skillpress.release.version_file import USUAL_FILES, versions_in
from skillpress.tree.files import Tree
from skillpress.workflows.init_versions import usual_version_file

_OPTIONAL_NAME = re.compile(r"(^|-)(experiment(al|s)?|deprecated)(-|$)|-(alpha|beta|labs)$")
_OPTIONAL_DESCRIPTION = re.compile(r"(?i)\W*(experimental|deprecated)\b")


def version_file(tree: Tree, plugins: Mapping[str, SourcePlugin]) -> str | None:
    """The file with the version that users of the main plugins see, if they have just one."""
    versions = _plugin_versions(tree, plugins)
    at_top = [name for name in versions if plugins[name].folder == ""]
    main = at_top or _main_plugins({name: plugins[name] for name in versions})
    if len({versions[name] for name in main}) != 1:
        return usual_version_file(tree)
    candidates = [*USUAL_FILES, *plugin_files(tree, plugins[main[0]].folder)]
    stated = versions_in(tree, candidates)
    return next((path for path in stated if stated[path] == versions[main[0]]), None)


def with_plugins(
    manifest: Manifest, tree: Tree, plugins: Mapping[str, SourcePlugin], current: Version | None
) -> Manifest:
    """`current` is the collection's version."""
    versions = _plugin_versions(tree, plugins)
    main = _main_plugins(plugins)
    move_together = len({versions[name] for name in main if name in versions}) <= 1

    def has_own_version(name: str) -> bool:
        if name not in versions:
            return False
        # Among plugins that each go their own way, one has the collection's version by chance.
        return versions[name] != current or not (move_together or plugins[name].folder == "")

    settings = {
        name: PluginSettings(p.folder, has_own_version(name)) for name, p in plugins.items()
    }
    optional = plugins.keys() - main
    defaults = [name for name in manifest.packs if name not in optional] if optional else []
    return replace(manifest, plugins=settings, default_packs=defaults)


def published_parts(bundle: Bundle) -> dict[str, list[str]]:
    """The project's files of each kind of part."""
    files: dict[str, set[str]] = defaultdict(set)
    for contents in bundle.plugins.values():
        for kind, places in contents.parts.items():
            files[kind].update(contents.sources[place] for place in places)
    return {kind: sorted(files[kind]) for kind in sorted(files)}


def _main_plugins(plugins: Mapping[str, SourcePlugin]) -> list[str]:
    """Those that are neither experimental nor deprecated, unless all are."""
    main = [
        name
        for name, plugin in plugins.items()
        if not _OPTIONAL_NAME.search(name) and not _OPTIONAL_DESCRIPTION.match(plugin.description)
    ]
    return main or list(plugins)


def _plugin_versions(tree: Tree, plugins: Mapping[str, SourcePlugin]) -> dict[str, Version]:
    """The highest that each plugin's files and entry state."""
    versions = {}
    for name, plugin in plugins.items():
        stated = list(versions_in(tree, plugin_files(tree, plugin.folder)).values())
        with suppress(SkillpressError):
            stated.append(parse_version(plugin.version))
        if stated:
            versions[name] = max(stated)
    return versions
