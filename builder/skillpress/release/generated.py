"""The files that a release has beside its skills."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from skillpress import agents, schemas
from skillpress.bundle.contents import Bundle
from skillpress.collection.exclusion import Exclusions
from skillpress.collection.manifest import TEMPLATES, find_manifest
from skillpress.credentials import find_secrets
from skillpress.errors import SkillpressError, suggestion
from skillpress.release import digests
from skillpress.release.clients.facts import Json
from skillpress.release.commands import Commands
from skillpress.release.index import INDEX, SUMS, Index
from skillpress.release.licenses import LICENSE as LICENSE
from skillpress.release.licenses import is_legal, license_and_notices
from skillpress.release.marketplaces import marketplaces, source_marketplaces
from skillpress.release.notes import CHANGELOG
from skillpress.release.own_address import how_to_get_skillpress
from skillpress.release.release import Release
from skillpress.release.version import parse_version
from skillpress.templates import render, render_override
from skillpress.tree import paths, symlinks
from skillpress.tree.files import File, Tree, tree_of

_TEMPLATED = ("README.md", "llms.txt", "install.sh", "install.ps1")
# "-text" alone would leave a user's global filters and keyword expansion in force.
_ATTRIBUTES = b"* -text -filter -ident -working-tree-encoding\n"


@dataclass(frozen=True)
class Extras:
    """What the generated files take from outside the skills."""

    changelog: bytes
    license: bytes | None = None
    templates: Mapping[str, str] = field(default_factory=dict)
    marketplaces: Mapping[str, Json] = field(default_factory=dict)
    notices: Mapping[str, bytes] = field(default_factory=dict)
    """Third-party notices and further licences, by their paths."""


def is_extra(path: str) -> bool:
    return paths.is_within(path, TEMPLATES) or is_legal(path)


def read_extras(tree: Tree, changelog: bytes, *, bundle: Bundle | None = None) -> Extras:
    manifest = find_manifest(tree)
    exclusions = Exclusions(tree, manifest.exclude if manifest else ())
    listed = sorted(filter(is_extra, tree.modes))
    extras = [path for path in listed if not exclusions.covers_route(path)]
    sources = {path: real for path in extras if (real := symlinks.follow_to_file(tree, path))}
    tree.load(sources.values())
    legal = {path: tree.read(real) for path, real in sources.items() if is_legal(path)}
    license, notices = license_and_notices(legal)
    templates = {}
    for path in (path for path in sources if path not in legal):
        name = paths.inside(path, TEMPLATES)
        if name.removesuffix(".j2") not in _TEMPLATED and not name.startswith(("_", ".")):
            known = [f"{name}.j2" for name in _TEMPLATED]
            raise SkillpressError(
                f"{path} overrides no template",
                f"{suggestion(name, known)}Name it {', '.join(known)}, or start its name with _.",
            )
        templates[name] = tree.read(sources[path]).decode("utf-8-sig", errors="replace")
    listings = source_marketplaces(bundle) if bundle else {}
    return Extras(changelog, license, templates, listings, notices)


def complete(skills: Release, extras: Extras) -> Release:
    """Add the generated files to a release's skills."""
    index = skills.index
    sums = dict(skills.sums)
    index_json = index.to_json()
    values = {
        "index": index,
        "commands": Commands(index, index.url),
        "stable": parse_version(str(index.version)).stable,
        "folder": "",
        "get_skillpress": how_to_get_skillpress(),
        "root_in_home": agents.root_in_home,
        "agents": _agents_by_roots(),
        "index_checksum": digests.checksum(index_json),
        "skills_checksum": digests.checksum(digests.listing(sums)),
    }
    generated = {name: _render(name, extras.templates, values).encode() for name in _TEMPLATED}
    generated[INDEX] = index_json
    for path, document in marketplaces(index, extras.marketplaces).items():
        generated[path] = schemas.write_json(document)
    generated[CHANGELOG] = extras.changelog
    generated[".gitattributes"] = _ATTRIBUTES
    if extras.license is not None:
        generated[LICENSE] = extras.license
    generated.update(extras.notices)
    _require_own_names(index, extras)
    _require_no_secrets(index, extras)
    sums.update((path, digests.checksum(data)) for path, data in generated.items())
    generated[SUMS] = digests.listing(sums)
    files = skills.tree.files(skills.sums)
    files.update((path, File(data, path == "install.sh")) for path, data in generated.items())
    return Release(index, tree_of(files), sums)


def _render(name: str, overrides: Mapping[str, str], values: Mapping[str, object]) -> str:
    for override in (f"{name}.j2", name):
        if override in overrides:
            return render_override(override, overrides, TEMPLATES, **values)
    return render(name, **values)


def _require_own_names(index: Index, extras: Extras) -> None:
    for path in extras.notices:
        top = path.partition("/")[0]
        if top.lower() in index.skills:
            raise SkillpressError(
                f"{top} and the skill {top.lower()} would be one name on macOS and Windows",
                f"Rename one of them, or add /{top} to `exclude` in the manifest.",
            )


def _require_no_secrets(index: Index, extras: Extras) -> None:
    # Skills answer to the `secret` rule, which can be ignored; this is the text that it cannot see.
    described = [index.description, *(pack.description for pack in index.packs.values())]
    texts = {
        "a description in the manifest": "\n".join(described).encode(),
        TEMPLATES: "\n".join(extras.templates.values()).encode(),
        LICENSE: extras.license or b"",
        **extras.notices,
    }
    texts.update((path, schemas.write_json(found)) for path, found in extras.marketplaces.items())
    for place, data in texts.items():
        require_no_secret(data, place)


def require_no_secret(data: bytes, place: str) -> None:
    for _, _, kind in find_secrets(data):
        raise SkillpressError(f"{place} holds what looks like {kind}", "Remove it and revoke it.")


def _agents_by_roots() -> dict[tuple[str, str, str], list[str]]:
    groups = defaultdict(list)
    for name, project_root, user_root, variable in agents.table().values():
        groups[project_root, user_root.removeprefix("~/"), variable].append(name)
    return groups
