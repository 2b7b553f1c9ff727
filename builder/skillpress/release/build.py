"""From a checked bundle to a release's skills and index."""

from dataclasses import replace
from typing import NamedTuple

from skillpress import progress
from skillpress.bundle.contents import Bundle, Contents
from skillpress.collection import frontmatter
from skillpress.collection.discovery import ENTRY
from skillpress.collection.packs import with_requirements
from skillpress.release import digests
from skillpress.release.index import Entry, Index
from skillpress.release.plugins import plugin_entry
from skillpress.release.release import Release
from skillpress.release.stamp import fill, stamp_slot
from skillpress.tree.files import File, tree_of


class Home(NamedTuple):
    """Where users get a release, as its index states it."""

    url: str | None = None
    latest_ref: str | None = None
    in_place: bool = False
    """Users get it from the source repository, in that repository's own layout."""


def build_skills(bundle: Bundle, version: str | None, home: Home) -> Release:
    """A release without plugin folders and generated files. With no version, nothing is stamped."""
    collection = bundle.collection
    manifest = collection.manifest
    files, sums, entries = {}, {}, {}
    for name, contents in progress.counting(bundle.contents.items(), "Stamping skills"):
        own = {place: bundle.file(contents, place) for place in contents.sources}
        own[ENTRY], blank = _stamped(contents, own[ENTRY], manifest.stamp_key, version)
        own_sums = {place: digests.checksum(file.data) for place, file in own.items()}
        text_sums = {
            place: digests.text_checksum(f.data, own_sums[place]) for place, f in own.items()
        }
        tools = contents.skill.field("allowed-tools") or ""
        entries[name] = Entry(
            description=contents.skill.description,
            digest=digests.digest(own_sums),
            fingerprint=digests.digest({**text_sums, ENTRY: digests.checksum(blank)}),
            requires=bundle.requires(name),
            children=contents.children,
            executables=sorted(place for place, file in own.items() if file.executable),
            activation=bundle.activation(name),
            allowed_tools=" ".join(map(str, tools)) if isinstance(tools, list) else str(tools),
            internal=contents.skill.internal,
        )
        for place, file in own.items():
            files[f"{name}/{place}"], sums[f"{name}/{place}"] = file, own_sums[place]
    index = Index(
        name=manifest.name,
        description=manifest.description,
        version=version,
        tag=version and manifest.tag_prefix + version,
        stamp=manifest.stamp_key,
        url=home.url,
        latest_ref=home.latest_ref,
        digest="",
        only_pack=None,
        default_packs=list(collection.default_packs),
        # A pack can lack a requirement where that rule is ignored.
        packs={
            name: pack._replace(
                skills=with_requirements(pack.skills, lambda n: entries[n].requires)
            )
            for name, pack in collection.packs.items()
        },
        skills=entries,
        legacy=dict(sorted(manifest.legacy.items())),
        plugins={pack: plugin_entry(bundle, pack, entries, version) for pack in bundle.plugins},
    )
    index = replace(index, digest=index.content_digest())
    return Release(index, tree_of(files), sums, bundle if home.in_place else None)


def _stamped(contents: Contents, file: File, key: str, version: str | None) -> tuple[File, bytes]:
    """The SKILL.md that ships, and the same with an empty stamp."""
    document = contents.skill.frontmatter
    if document is None or contents.skill.misquoted or ENTRY in contents.rewrites:
        document = frontmatter.parse(file.data)
    parts = document.parts
    if version is None and not isinstance(document.fields.get(key.split(".")[0]), dict | None):
        slot = parts.yaml  # Nothing is stamped, so it does not matter that nothing could be.
    else:
        slot = stamp_slot(document, key, contents.skill.entry)
    data = parts.clean(fill(slot, version) if version else parts.yaml)
    return File(data, file.executable), parts.clean(fill(slot, ""))
