"""Gathers each skill's own files, then follows their links."""

from collections.abc import Iterator, Set
from typing import Any

from skillpress import limits, parallel, progress
from skillpress.bundle.contents import Bundle, Contents
from skillpress.bundle.includes import add_included
from skillpress.bundle.links import LinkFollower
from skillpress.bundle.path_owners import PathOwners
from skillpress.collection.collection import load_collection
from skillpress.collection.discovery import ENTRY
from skillpress.collection.manifest import Manifest
from skillpress.collection.plugins import is_every_pack_a_plugin
from skillpress.collection.skill import Skill
from skillpress.tree import paths
from skillpress.tree.files import Tree


def bundle_of(tree: Tree, manifest: Manifest, skipped: Set[str] = frozenset()) -> Bundle:
    collection = load_collection(tree, manifest, skipped)
    owners = PathOwners(collection)
    tree.load(owners.shared_files())
    contents = {name: _own_files(owners, skill) for name, skill in collection.skills.items()}
    for name, declared in manifest.skills.items():
        if declared.include and name in contents:
            add_included(owners, contents[name], declared.include, in_place=manifest.in_place)
    bundle = Bundle(collection, contents, skipped=skipped)
    # Symlinks and bundling multiply files, and installers hold a release to the same limits.
    files = size = 0
    for skill_contents in _follow_links(bundle, owners):
        files += len(skill_contents.sources)
        size += sum(len(tree.read(path)) for path in skill_contents.sources.values())
        limits.require_file_count(files, "the release")
        limits.require_total_size(size, skill_contents.skill.entry)
    if manifest.plugins or is_every_pack_a_plugin(collection):
        from skillpress.bundle.plugins import plugin_contents

        bundle.plugins.update(plugin_contents(bundle, owners))
    return bundle


def _follow_links(bundle: Bundle, owners: PathOwners) -> Iterator[Contents]:
    """Each checked skill, once its links have been followed."""

    def follow_ahead(contents: Contents) -> dict[str, Any] | None:
        follower = LinkFollower(bundle, owners, contents)
        follower.follow_all()
        if follower.depends_on_order:
            return None
        return {name: value for name, value in vars(contents).items() if name != "skill"}

    skills = list(bundle.checked.values())
    files = sum(len(contents.sources) for contents in skills)
    work = parallel.worked_ahead(follow_ahead, skills, files=files)
    for done, (contents, followed) in enumerate(work):
        progress.report(f"Following links: {done:,} of {len(skills):,} skills")
        if followed is None:
            LinkFollower(bundle, owners, contents).follow_all()
        else:
            vars(contents).update(followed)
        yield contents


def _own_files(owners: PathOwners, skill: Skill) -> Contents:
    contents = Contents(skill)
    contents.sources.update(owners.gather(skill.folder, "", contents.broken_links))
    entry_name = paths.basename(skill.entry)
    if entry_name in contents.sources:
        contents.sources[ENTRY] = contents.sources.pop(entry_name)
    return contents
