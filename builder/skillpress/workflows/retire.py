"""skillpress retire"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpress.address import parse_address
from skillpress.bundle.assemble import bundle_of
from skillpress.collection import manifest_edits
from skillpress.collection.collection import load_collection
from skillpress.collection.discovery import ENTRY, Found
from skillpress.collection.layout import inferred_manifest
from skillpress.collection.manifest import LEGACY, MANIFEST, Legacy, Manifest, find_manifest
from skillpress.collection.skill import read_skill
from skillpress.errors import SkillpressError, unknown
from skillpress.publish.target import open_target
from skillpress.release import digests
from skillpress.release.index import INDEX
from skillpress.sources.resolve import Sources
from skillpress.tree import paths
from skillpress.tree.files import EXECUTABLE, REGULAR, Tree
from skillpress.tree.project import read_project
from skillpress.tree.writes import apply_writes, plan_writes
from skillpress.workflows.moves import hand_over
from skillpress.workflows.project import valid_manifest


@dataclass(frozen=True)
class Retired:
    moved: str | None
    """The folder that went to legacy/."""
    noted: Mapping[str, str | None]
    """Each retired name and its replacement."""
    older_copies: Sequence[str]
    """Current skills of which older copies are now recognised."""
    notices: Sequence[str]


def retire_skill(
    name: str | None = None,
    *,
    replaced_by: str | None = None,
    source: str | None = None,
    project: str | Path = ".",
    repo: str | None = None,
    dry_run: bool = False,
) -> Retired:
    """Retire a skill, or with `source`, note the skills of an earlier time."""
    folder = Path(project).resolve()
    checkout = read_project(folder)
    tree = checkout.tree
    manifest = valid_manifest(tree, folder)
    bundle = bundle_of(tree, manifest)
    current = bundle.collection.skills
    if replaced_by is not None and (replaced_by not in current or replaced_by == name):
        raise unknown("other skill", replaced_by, current.keys() - {name}, manifest.name)
    private = bundle.collection.private_names
    if name in private:
        raise SkillpressError(
            f'"{name}" is marked internal, and retiring it would publish its name',
            "Delete its folder. If it did ship once, remove `metadata.internal` and try again.",
        )
    notices: list[str] = []
    leaving = (
        current[name].folder if name and name in current and (replaced_by or not source) else None
    )
    if source is not None:
        known = _copies_in_source(source, folder, manifest.stamp_key)
        known = {skill: found for skill, found in known.items() if skill not in private}
        if name is not None and name not in known:
            raise unknown("skill", name, known, source)
        known = {name: known[name]} if name else known
    elif name is not None:
        home = leaving if leaving is not None else f"{LEGACY}/{name}"
        published = _published_copies(name, manifest, folder, repo, notices)
        copies = list(dict.fromkeys([*_fingerprints(tree, home, manifest.stamp_key), *published]))
        if not copies and not replaced_by and name not in manifest.legacy:
            raise unknown("skill", name, current, manifest.name)
        known = {name: copies}
        if not published and _is_internal(tree, home):
            notices.append(f"{name} is internal and no release of it was found, so it is not noted")
            known = {}
    else:
        raise SkillpressError("there is nothing to retire", "Name a skill, or give --from SOURCE.")
    # A skill that became a child lives on in its parent.
    parents = {child: parent for parent, c in bundle.contents.items() for child in c.children}
    staying = current.keys() - {name} if leaving is not None else current.keys()
    entries = {}
    for skill, found in known.items():
        before = manifest.legacy.get(skill, Legacy(None, ())).replaced_by
        successor = None if skill in staying else replaced_by or before or parents.get(skill)
        entries[skill] = Legacy(successor, found)

    def change(document: manifest_edits.Document) -> None:
        manifest_edits.note_legacy(document, entries)
        if name is not None and name not in staying:
            heir = entries[name].replaced_by if name in entries else replaced_by
            hand_over(document, bundle, {name: heir})

    writes = plan_writes(checkout, {MANIFEST: manifest_edits.edit(tree.read(MANIFEST), change)})
    if leaving is not None:
        _move_to_legacy(folder, leaving, str(name), dry_run=dry_run)
        linking = [other for other, c in bundle.contents.items() if name in c.linked_skills]
        notices += [f"{other} still links to {name}" for other in linking]
    if not dry_run:
        apply_writes(checkout, writes)
    noted = {skill: entry.replaced_by for skill, entry in entries.items() if skill not in staying}
    return Retired(leaving, noted, sorted(entries.keys() - noted.keys()), notices)


def _is_internal(tree: Tree, home: str) -> bool:
    entry = paths.join(home, ENTRY)
    return entry in tree and read_skill(tree, Found(entry, home), "").internal


def _published_copies(
    name: str, manifest: Manifest, folder: Path, repo: str | None, notices: list[str]
) -> list[str]:
    """The fingerprints of a skill as each release had it."""
    found: list[str] = []
    try:
        with open_target(folder, manifest, repo) as target:
            for tag in target.history.tags():
                release = target.history.read(tag)
                entry = release.index.skills.get(name)
                if entry and entry.fingerprint not in found:
                    found += _fingerprints(release.tree, name, release.index.stamp)
    except SkillpressError as error:
        notices.append(f"published copies were not noted ({error.message}); run this again later")
    return found


def _copies_in_source(source: str, folder: Path, key: str) -> dict[str, list[str]]:
    with Sources(folder) as sources:
        tree = sources.fetch(parse_address(source, folder)).tree
        # As users copied them: unbundled, and whether or not a client could load them.
        manifest = find_manifest(tree) or inferred_manifest(tree, [], everything=True)
        collection = load_collection(tree, manifest)
        if not collection.found:
            raise SkillpressError(f"{source} holds no {ENTRY}", "Check the address and the ref.")
        known: dict[str, list[str]] = defaultdict(list)
        # An internal skill reached users only if a pack named it, or if this is a release.
        packed = {name for pack in collection.packs.values() for name in pack.skills}
        for skill in collection.found:
            if skill.internal and skill.name not in packed and INDEX not in tree:
                continue
            for name in filter(manifest_edits.is_legacy_name, skill.names):
                known[name] += _fingerprints(tree, skill.folder, key)
    return dict(sorted(known.items()))


def _fingerprints(tree: Tree, folder: str, key: str) -> list[str]:
    entry = paths.join(folder, ENTRY)
    if entry not in tree:
        return []
    files = tree.files(
        path for path in tree.below(folder) if tree.modes[path] in (REGULAR, EXECUTABLE)
    )
    sums = {paths.inside(path, folder): digests.text_checksum(f.data) for path, f in files.items()}
    return digests.fingerprints(sums, tree.read(entry), key)


def _move_to_legacy(project: Path, home: str, name: str, *, dry_run: bool) -> None:
    destination = project / LEGACY / name
    if not home:
        raise SkillpressError(f"{name} is the whole repository", "Archive the repository instead.")
    if destination.exists():
        raise SkillpressError(f"{LEGACY}/{name} already exists", "Rename or delete that folder.")
    if not dry_run:
        destination.parent.mkdir(exist_ok=True)
        (project / home).rename(destination)
