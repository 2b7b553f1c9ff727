"""A version tag of a source repository, built into a release as it is read."""

from dataclasses import replace

from skillpress.bundle.assemble import bundle_of
from skillpress.bundle.contents import Bundle
from skillpress.collection.discovery import find_skills
from skillpress.collection.layout import inferred_manifest
from skillpress.collection.manifest import Manifest, find_manifest
from skillpress.git.remote import Remote
from skillpress.release import digests
from skillpress.release.build import Home
from skillpress.release.changelog import words_for
from skillpress.release.draft import Draft
from skillpress.release.generated import LICENSE, read_extras
from skillpress.release.home import shown_url
from skillpress.release.notes import CHANGELOG, changelog
from skillpress.release.release import Release
from skillpress.sources.history import Tag
from skillpress.sources.plain import without_unusable
from skillpress.tree import symlinks
from skillpress.tree.files import File, Tree, overlay, tree_of


def read_in_place(tree: Tree, latest_manifest: Manifest, tag: Tag, remote: Remote) -> Release:
    """The stamped skills, with the version's notes and the licence."""
    bundle = _bundle(tree, latest_manifest, f"{remote.label}#{tag.name}")
    home = Home(shown_url(latest_manifest, remote.address, in_place=True), None, in_place=True)
    skills = Draft(bundle, tag.version.text, home).skills
    extras = {CHANGELOG: changelog(tag.version.text, _notes(bundle, tag, remote), None)}
    papers = read_extras(tree, b"")
    extras.update(papers.notices)
    if papers.license is not None:
        extras[LICENSE] = papers.license
    files = tree_of({path: File(data) for path, data in extras.items()})
    sums = {**skills.sums, **{path: digests.checksum(data) for path, data in extras.items()}}
    return replace(skills, tree=overlay(skills.tree, files, extras), sums=sums)


def _bundle(tree: Tree, latest: Manifest, place: str) -> Bundle:
    own = find_manifest(tree)
    # A tag from before the manifest is read by today's, so that its packs are comparable.
    manifest = own if own and own.file and not own.file.problems else replace(latest, legacy={})
    if not find_skills(tree, manifest.skill_folders):
        folders = inferred_manifest(tree, [], everything=False).skill_folders
        manifest = replace(manifest, skill_folders=folders)
    # It is one collection across its tags, whatever it was called at the time.
    bundle = bundle_of(tree, replace(manifest, name=latest.name, tag_prefix=latest.tag_prefix))
    return without_unusable(bundle, place)[0] if bundle.contents else bundle


def _notes(bundle: Bundle, tag: Tag, remote: Remote) -> str:
    """The tag's message below its title, or else the entry in the maintainer's changelog."""
    if tag.object_id != tag.commit:
        text = remote.git.run("cat-file", "tag", tag.object_id).encode(errors="replace").decode()
        message = text.partition("\n\n")[2].partition("\n-----BEGIN ")[0]
        if body := message.partition("\n\n")[2].strip():
            return f"{body}\n"
    tree, path = bundle.collection.tree, bundle.collection.manifest.changelog
    real = symlinks.follow_to_file(tree, path) if path else None
    return words_for(tree.read(real), tag.version.text) if real else ""
