"""A release takes the names of the source's plugins, so it must not lower their versions."""

from skillpress.bundle.contents import Bundle
from skillpress.collection.layout import source_plugins
from skillpress.collection.manifest import MANIFEST
from skillpress.collection.plugins import plugin_name
from skillpress.errors import SkillpressError
from skillpress.release.plugin_versions import stated_version
from skillpress.release.version import parse_version, try_version


def require_no_downgrade(bundle: Bundle, version: str) -> None:
    stated = []
    for pack, text in _source_versions(bundle):
        if found := try_version(text.removeprefix("v")):
            stated.append((found, pack))
    if not stated:
        return
    highest, pack = max(stated)
    if highest > parse_version(version):
        has_folder = pack in bundle.collection.manifest.plugins
        keys = "`own-version = true`" if has_folder else "`plugin` and `own-version = true`"
        raise SkillpressError(
            f'the plugin of the pack "{pack}" would go down from {highest} to {version}',
            f"Choose {highest} or a later version, or give that pack {keys} in {MANIFEST}.",
        )


def _source_versions(bundle: Bundle) -> list[tuple[str, str]]:
    """What the source states for each pack that is released at the collection's version."""
    collection = bundle.collection
    manifest = collection.manifest
    listed = source_plugins(collection.tree, manifest.url)
    versions = []
    for pack in collection.packs:
        if pack in manifest.plugins:
            plugin = bundle.plugins[pack].plugin
            if not plugin.settings.own_version:
                versions.append((pack, stated_version(plugin) or ""))
        elif namesake := listed.get(plugin_name(manifest, pack)):
            versions.append((pack, namesake.version))
    return versions
