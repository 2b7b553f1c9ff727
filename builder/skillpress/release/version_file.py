"""The places where a project states its version, and the smallest edits that change it."""

import codecs
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from skillpress.collection.manifest import MANIFEST, Manifest
from skillpress.collection.plugin_files import (
    is_plugin_file,
    marketplace_files,
    plugin_files,
    source_folder,
)
from skillpress.errors import SkillpressError
from skillpress.release.data_file import DataFile, Keys
from skillpress.release.version import Version, parse_version, try_version
from skillpress.release.version_spelling import spell_version
from skillpress.tree import paths, symlinks
from skillpress.tree.files import Tree

PACKAGE_FILES = ("package.json", "pyproject.toml", "Cargo.toml", "VERSION", "version.txt")
USUAL_FILES = (".claude-plugin/plugin.json", ".claude-plugin/marketplace.json", *PACKAGE_FILES)
_VERSION_KEYS: tuple[Keys, ...] = (
    ("version",),
    ("project", "version"),
    ("tool", "poetry", "version"),
    ("package", "version"),
    ("workspace", "package", "version"),
    ("metadata", "version"),
)
_LOCK_FILES = {
    "package.json": "package-lock.json",
    "pyproject.toml": "uv.lock",
    "Cargo.toml": "Cargo.lock",
}


@dataclass(frozen=True)
class VersionPlace:
    path: str
    """The real file, behind any symlink."""
    line: int
    text: str
    span: tuple[int, int]
    """The bytes to replace. A leading v is outside them."""

    @property
    def version(self) -> Version:
        return parse_version(self.text[:120], self.path)


def version_in(tree: Tree, path: str) -> Version:
    return named_place(tree, path, "version-from").version


def versions_in(tree: Tree, candidates: Iterable[str]) -> dict[str, Version]:
    """The version of each of `candidates` that exists and states one."""
    versions = {}
    for path in candidates:
        with suppress(SkillpressError):
            versions[path] = version_in(tree, path)
    return versions


def version_places(
    tree: Tree, manifest: Manifest, previous_version: str | None = None
) -> list[VersionPlace]:
    """Every place that states the collection's version, starting with `version-from`."""
    marketplaces = marketplace_files(tree)
    named = [(manifest.version_from, "version-from")] if manifest.version_from else []
    named += [(path, "version-files") for path in manifest.version_files]
    places: list[VersionPlace] = []
    for path, setting in named:
        if setting == "version-files" and path in marketplaces:
            places += _own_places(tree, path)  # It may have versions in its entries only.
        else:
            place = named_place(tree, path, setting)
            places += [place, *_locked_places(tree, path, place)]
    own = set()
    for pack, found in places_by_plugin(tree, manifest).items():
        if has_own_version(manifest, pack):
            own.update(found)
        else:
            places += found
    places += plugin_places(tree, "", manifest.url)
    places = [place for place in places if place not in own]

    # A marketplace's own version is independent, unless it agrees with the collection's.
    stated = {previous_version, *(place.text for place in places)}
    places += [at for path in marketplaces for at in _own_places(tree, path) if at.text in stated]
    return list(dict.fromkeys(places))


def has_own_version(manifest: Manifest, pack: str) -> bool:
    """A plugin whose file gives the collection its version cannot have another."""
    settings = manifest.plugins.get(pack)
    if settings is None or not settings.own_version:
        return False
    if manifest.version_from is None or settings.folder is None:
        return True
    return not is_plugin_file(manifest.version_from, settings.folder)


def places_by_plugin(tree: Tree, manifest: Manifest) -> dict[str, list[VersionPlace]]:
    """For each pack with a plugin in the source: its files, its entries and its aliases."""
    places: dict[str, list[VersionPlace]] = {}
    packs_in: dict[str | None, list[str]] = defaultdict(list)
    for pack, settings in manifest.plugins.items():
        if settings.folder is not None:
            packs_in[settings.folder].append(pack)
            files = plugin_files(tree, settings.folder)
            places[pack] = [place for path in files for place in _own_places(tree, path)]
    if not places:
        return {}
    for path in marketplace_files(tree):
        file = _read(tree, path)
        for index, folder in enumerate(_entry_folders(file, manifest.url)):
            if folder not in packs_in:
                continue
            name, packs = file.get("plugins", index, "name"), packs_in[folder]
            for pack in [name] if name in packs else packs:
                places[pack] += _places_at(tree, path, file, [("plugins", index, "version")])
    return places


def plugin_places(tree: Tree, folder: str, own_url: str | None = None) -> list[VersionPlace]:
    """The version of the plugin in a folder: in its own files, and in every marketplace."""
    places = [place for path in plugin_files(tree, folder) for place in _own_places(tree, path)]
    for path in marketplace_files(tree):
        file = _read(tree, path)
        entries = [
            ("plugins", index, "version")
            for index, source in enumerate(_entry_folders(file, own_url))
            if source == folder
        ]
        places += _places_at(tree, path, file, entries)
    return list(dict.fromkeys(places))


def version_edits(
    tree: Tree,
    manifest: Manifest,
    version: str,
    own_versions: Mapping[str, str] | None = None,
    previous_version: str | None = None,
) -> dict[str, bytes]:
    """New bytes for each file that lacks this version, or its plugin's own, which is by pack."""
    wanted = dict.fromkeys(version_places(tree, manifest, previous_version), parse_version(version))
    if own_versions:
        places = places_by_plugin(tree, manifest)
        # Packs can share a plugin file, which then gets the highest.
        for own, pack in sorted((parse_version(text), p) for p, text in own_versions.items()):
            wanted |= dict.fromkeys(places.get(pack, []), own)
    return edits_at(tree, wanted)


def edits_at(tree: Tree, wanted: Mapping[VersionPlace, Version]) -> dict[str, bytes]:
    behind: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    for place, version in wanted.items():
        if place.version < version:
            behind[place.path][place.span] = spell_version(version, place.path)
        elif place.version > version:
            raise SkillpressError(
                f"{place.path}:{place.line}: the version would go down from {place.text} "
                f"to {version}",
                f"Choose {place.text} or a later version, or correct that file and commit it.",
            )
    edits = {}
    for path, spans in behind.items():
        data, pieces, done = tree.read(path), [], 0
        for (start, end), text in sorted(spans.items()):
            pieces += [data[done:start], text.encode()]
            done = end
        edits[path] = b"".join([*pieces, data[done:]])
    return edits


def named_place(tree: Tree, path: str, setting: str) -> VersionPlace:
    """The version in a file that a setting of the manifest names."""
    remedy = f"Put the version there, or correct `{setting}` in {MANIFEST}."
    real = symlinks.follow_to_file(tree, path)
    if real is None:
        raise SkillpressError(f"{path} is missing, or is not committed", remedy)
    if path.endswith((".json", ".toml")):
        place = next(_places_at(tree, path, _read(tree, path, remedy), _VERSION_KEYS), None)
    else:
        data = tree.read(real)
        try:
            text = data.decode("utf-8-sig").strip()
        except ValueError as error:
            raise SkillpressError(f"{path} cannot be read: {error}", remedy) from None
        start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
        place = _place(real, data, text, (start, len(data)))
    if place is None or not place.text or "\n" in place.text:
        raise SkillpressError(f"{path} holds no single, fixed version", remedy)
    return place


def _entry_folders(marketplace: DataFile, own_url: str | None) -> list[str | None]:
    root = str(marketplace.get("metadata", "pluginRoot") or "")
    return [
        source_folder(marketplace.get("plugins", index, "source"), root, own_url)
        for index in _indexes(marketplace, "plugins")
    ]


def _own_places(tree: Tree, path: str) -> Iterator[VersionPlace]:
    keys: list[Keys] = [("version",)]
    if paths.basename(path) == "marketplace.json":
        keys.append(("metadata", "version"))
    return _places_at(tree, path, _read(tree, path), keys)


def _locked_places(tree: Tree, path: str, package: VersionPlace) -> list[VersionPlace]:
    """Where the lock file beside a package file repeats its version."""
    name = _LOCK_FILES.get(paths.basename(path))
    if name is None:
        return []
    lock_path = paths.join(paths.parent(path), name)
    try:
        lock = _read(tree, lock_path)
    except SkillpressError:
        return []  # Missing, too large or broken: its package manager's to write.
    keys: list[Keys] = [("version",), ("packages", "", "version")]
    if not name.endswith(".json"):
        file = _read(tree, path)
        own = _package_name(file.get("project", "name") or file.get("package", "name"))
        keys = [
            ("package", index, "version")
            for index in _indexes(lock, "package")
            if _package_name(lock.get("package", index, "name")) == own
        ]
    # A package manager normalizes the spelling.
    found = _places_at(tree, lock_path, lock, keys)
    return [at for at in found if try_version(at.text) == try_version(package.text)]


def _package_name(name: object) -> str:
    return str(name).lower().replace("_", "-").replace(".", "-")


def _indexes(file: DataFile, key: str) -> range:
    items = file.get(key)
    return range(len(items) if isinstance(items, list) else 0)


def _read(tree: Tree, path: str, remedy: str = "Correct it.") -> DataFile:
    real = symlinks.follow_to_file(tree, path)
    if real is None:
        raise SkillpressError(f"{path} is missing, or is not committed", remedy)
    try:
        return DataFile(tree.read(real), is_json=path.endswith(".json"))
    except (ValueError, RecursionError) as error:
        raise SkillpressError(f"{path} cannot be read: {error}", remedy) from None


def _places_at(
    tree: Tree, path: str, file: DataFile, candidates: Iterable[Keys]
) -> Iterator[VersionPlace]:
    real = symlinks.follow_to_file(tree, path) or path
    for keys in candidates:
        if isinstance(text := file.get(*keys), str):
            yield _place(real, tree.read(real), text, file.span(keys))


def _place(path: str, data: bytes, value: str, span: tuple[int, int]) -> VersionPlace:
    text = value.strip()
    if text[1:2].isdecimal():
        text = text.lstrip("vV")
    written = text.encode(errors="replace")
    start = data.find(written, *span)
    # A value that is spelled with escapes is replaced whole.
    if start >= 0 and b"\\" not in data[span[0] : span[1]]:
        span = (start, start + len(written))
    return VersionPlace(path, data.count(b"\n", 0, span[0]) + 1, text, span)
