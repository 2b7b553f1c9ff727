"""skillpress new"""

import os
from dataclasses import dataclass
from pathlib import Path

from skillpress import schemas
from skillpress.collection import manifest_edits, yaml12
from skillpress.collection.collection import Collection, load_collection
from skillpress.collection.discovery import ENTRY, folder_matcher
from skillpress.collection.manifest import MANIFEST
from skillpress.collection.packs import ALL, would_hold
from skillpress.collection.skill import RESERVED_NAMES
from skillpress.errors import SkillpressError, unknown
from skillpress.templates import render
from skillpress.tree import paths
from skillpress.tree.project import read_project
from skillpress.tree.writes import apply_writes, plan_writes
from skillpress.workflows.project import valid_manifest


@dataclass(frozen=True)
class Added:
    path: str
    pack: str


def add_skill(
    name: str,
    *,
    pack: str | None = None,
    description: str | None = None,
    project: str | Path = ".",
    dry_run: bool = False,
) -> Added:
    """Add a valid skill to a pack; by default, to the first default pack."""
    folder = Path(project).resolve()
    checkout = read_project(folder)
    tree = checkout.tree
    manifest = valid_manifest(tree, folder)
    collection = load_collection(tree, manifest)
    words = name.replace("-", " ")
    description = description or f"Helps with {words}. Use when the user asks about {words}."
    pack = pack or collection.default_packs[0]
    for text in (name, pack):
        for fault in schemas.violations("frontmatter", {"name": text, "description": description}):
            raise SkillpressError(f'cannot add "{text}": {fault.message}', fault.remedy)
    if manifest.packs and pack not in manifest.packs:
        raise unknown("pack", pack, manifest.packs, MANIFEST)
    home = paths.join(_usual_parent(collection, pack), name)
    is_taken = os.path.lexists(folder / home / ENTRY) or name in (s.name for s in collection.found)
    if is_taken or name in RESERVED_NAMES:
        raise SkillpressError(f'the name "{name}" is taken', "Choose another name.")

    def change(document: manifest_edits.Document) -> None:
        if not any(map(folder_matcher(manifest.skill_folders), paths.lineage(home))):
            manifest_edits.add_skill_folder(document, home)
        if not manifest.packs and pack != ALL:
            manifest_edits.add_to_pack(document, ALL, ["*"] if collection.skills else [])
        if pack not in collection.packs or not would_hold(manifest, pack, name):
            manifest_edits.add_to_pack(document, pack, [name])

    needs_quotes = yaml12.plain_value(name) is not name
    values = {"name": name, "description": description, "needs_quotes": needs_quotes}
    if not dry_run:
        edits = {
            MANIFEST: manifest_edits.edit(tree.read(MANIFEST), change),
            paths.join(home, ENTRY): render(ENTRY, title=words.capitalize(), **values).encode(),
        }
        apply_writes(checkout, plan_writes(checkout, edits))
    return Added(paths.join(home, ENTRY), pack)


def _usual_parent(collection: Collection, pack: str) -> str:
    """Beside the pack's other skills, or else in the manifest's first folder."""
    if any(skill.folder == "" for skill in collection.found):
        raise SkillpressError(
            "this repository is itself one skill, which can hold no other",
            f'Move it into public/NAME, and set skills = ["public"] in {MANIFEST}.',
        )
    members = collection.packs[pack].skills if pack in collection.packs else ()
    folders = [collection.skills[name].folder for name in members]
    if plugin := collection.manifest.plugins.get(pack):
        home = plugin.folder or ""
        if home in folders:
            raise SkillpressError(
                f"the plugin {pack} is itself one skill, which can hold no other",
                f"Move it into {home}/skills/NAME.",
            )
        folders = [folder for folder in folders if paths.is_within(folder, home)]
        if not folders:
            return paths.join(home, "skills")
    parents = [paths.parent(folder) for folder in folders or (s.folder for s in collection.found)]
    first = collection.manifest.skill_folders[0].partition("*")[0].rstrip("/")
    return max(sorted(set(parents)), key=parents.count) if parents else first
