"""release/manifest.toml as a value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skillpress.collection.toml_file import TomlFile
from skillpress.tree import paths, symlinks
from skillpress.tree.files import Tree

MANIFEST = "release/manifest.toml"
TEMPLATES = "release/templates"
LEGACY = "legacy"

_ABOUT = ("author", "homepage", "license", "keywords")


class Pack(NamedTuple):
    description: str
    skills: Sequence[str]


class PluginSettings(NamedTuple):
    """What the manifest says of the plugin that a pack is."""

    folder: str | None = None
    """None for a pack that has no plugin in the source. "" is the project."""
    own_version: bool = False
    include: Sequence[str] = ()


class Declaration(NamedTuple):
    """What the manifest says of one skill."""

    requires: Sequence[str] = ()
    activation: str | None = None
    children: Sequence[str] | None = None
    suggests: Sequence[str] = ()
    """Skills that it mentions, and does not need."""
    include: Sequence[tuple[str, str]] = ()
    """Each path of the project that is copied into the skill, and its path there."""


class Legacy(NamedTuple):
    replaced_by: str | None
    digests: Sequence[str]


@dataclass(frozen=True)
class Manifest:
    name: str
    skill_folders: Sequence[str]
    description: str = ""
    shared: Sequence[str] = ()
    exclude: Sequence[str] = ()
    version_from: str | None = None
    version_files: Sequence[str] = ()
    changelog: str | None = None
    default_packs: Sequence[str] = ()
    custom_stamp: str | None = None
    stamp_source: bool | None = None
    """Whether `stamp` writes SKILL.md files. None leaves it to the mode."""
    in_place: bool = False
    repository: str | None = None
    url: str | None = None
    branch: str = "main"
    tag_prefix: str = "v"
    extra_fields: Sequence[str] = ()
    ignore: Sequence[str] = ()
    packs: Mapping[str, Pack] = field(default_factory=dict)
    plugins: Mapping[str, PluginSettings] = field(default_factory=dict)
    """By pack."""
    every_pack_is_plugin: bool = False
    clients: Sequence[str] = ()
    """In place, the clients whose plugin files Skillpress adds."""
    about: Mapping[str, Any] = field(default_factory=dict)
    """The author, homepage, license and keywords, for plugin files that Skillpress writes."""
    skills: Mapping[str, Declaration] = field(default_factory=dict)
    legacy: Mapping[str, Legacy] = field(default_factory=dict)
    top_name: str = ""
    """The name that a skill at the very top must have, if any."""
    file: TomlFile | None = None
    """None when the manifest was inferred from the layout."""

    @property
    def stamp_key(self) -> str:
        return self.custom_stamp or f"metadata.{self.name}-version"

    def line(self, *path: str, item: str | None = None) -> int:
        return self.file.line(*path, item=item) if self.file else 1


def find_manifest(tree: Tree) -> Manifest | None:
    real = symlinks.follow_to_file(tree, MANIFEST)
    return read_manifest(tree.read(real)) if real else None


def read_manifest(data: bytes) -> Manifest:
    """The valid parts of a manifest. The rest is in `file.problems`, for the checks to report."""
    file = TomlFile(data, "manifest", MANIFEST)

    def table(name: str) -> dict[str, Any]:
        found: dict[str, Any] = file.document.get(name, {})
        return found

    collection, publish, check = table("collection"), table("publish"), table("check")
    version_from, changelog = collection.get("version-from"), collection.get("changelog")
    return Manifest(
        name=collection.get("name", "unnamed"),
        description=collection.get("description", "").strip(),
        skill_folders=[paths.resolve("", path) for path in collection.get("skills", ["public"])],
        shared=[paths.resolve("", path) for path in collection.get("shared", ())],
        exclude=collection.get("exclude", ()),
        version_from=version_from and paths.resolve("", version_from),
        version_files=[paths.resolve("", path) for path in collection.get("version-files", ())],
        changelog=changelog and paths.resolve("", changelog),
        default_packs=collection.get("default-packs", ()),
        custom_stamp=table("stamp").get("key"),
        stamp_source=table("stamp").get("source"),
        in_place=publish.get("in-place", False),
        repository=publish.get("repository"),
        url=publish.get("url"),
        branch=publish.get("branch", Manifest.branch),
        tag_prefix=publish.get("tag-prefix", Manifest.tag_prefix),
        extra_fields=check.get("extra-fields", ()),
        ignore=check.get("ignore", ()),
        packs={
            name: Pack(pack.get("description", "").strip(), pack.get("skills", ()))
            for name, pack in table("packs").items()
        },
        plugins={
            name: PluginSettings(
                paths.resolve("", pack["plugin"]),
                pack.get("own-version", False),
                [paths.resolve("", path) for path in pack.get("include", ())],
            )
            for name, pack in table("packs").items()
            if "plugin" in pack
        },
        every_pack_is_plugin=publish.get("plugins", False),
        clients=publish.get("clients", ()),
        about={key: collection[key] for key in _ABOUT if key in collection},
        skills={name: _declaration(skill) for name, skill in table("skills").items()},
        legacy={
            name: Legacy(entry.get("replaced-by"), entry.get("digests", []))
            for name, entry in table("legacy").items()
        },
        file=file,
    )


def _declaration(table: dict[str, Any]) -> Declaration:
    include = []
    for item in table.get("include", ()):
        places = item.items() if isinstance(item, dict) else [(item, None)]
        for written, place in places:
            path = paths.resolve("", written)
            include.append((path, paths.resolve("", place or paths.basename(path))))
    return Declaration(**{**table, "include": include})
