"""A source without release.json, built on the way."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from skillpress.bundle.assemble import bundle_of
from skillpress.bundle.contents import Bundle
from skillpress.bundle.invocations import invoked_skills
from skillpress.checks.rule import Finding
from skillpress.checks.run import ChecksFailed, run_checks
from skillpress.collection.collection import load_collection
from skillpress.collection.discovery import ENTRY
from skillpress.collection.layout import inferred_manifest, other_skills
from skillpress.collection.manifest import Declaration, Manifest, find_manifest
from skillpress.errors import SkillpressError
from skillpress.release.draft import Draft
from skillpress.release.release import Release
from skillpress.tree import paths
from skillpress.tree.files import Tree, overlay


class Plain(NamedTuple):
    release: Release
    folders: Mapping[str, str]
    """Where each skill is in the source."""
    unusable: Sequence[Finding]
    """Why skills were left out."""
    is_named: bool
    unlisted: Sequence[str] = ()


def read_plain(tree: Tree, name_hints: Sequence[str], place: str) -> Plain:
    if manifest := find_manifest(tree):
        bundle = bundle_of(tree, manifest)
        if errors := _errors(bundle):
            raise ChecksFailed(errors, place)
        return Plain(Draft(bundle, None).skills, _folders(bundle), [], is_named=True)
    manifest = inferred_manifest(tree, name_hints, everything=False)
    found = bundle_of(tree, manifest)
    others = other_skills(tree, [skill.folder for skill in found.collection.found])
    if not found.contents and not others:
        raise SkillpressError(f"{place} holds no {ENTRY}", "Check the address and the ref.")
    if not found.contents:
        manifest = replace(manifest, skill_folders=others)
        found, others = bundle_of(tree, manifest), []
    bundle, errors = without_unusable(found, place)
    prefixes = {manifest.name, *name_hints}
    release = Draft(_with_requirements(bundle, prefixes), None).skills
    plain = Plain(release, _folders(bundle), errors, is_named=False)
    # Whatever is wrong with what a source does not offer, the rest stays usable.
    with suppress(SkillpressError):
        if others := _with_free_names(tree, manifest, others, found.contents):
            return _with_unlisted(plain, bundle, others, prefixes)
    return plain


def _folders(bundle: Bundle) -> dict[str, str]:
    return {name: contents.skill.folder for name, contents in bundle.contents.items()}


def _with_free_names(
    tree: Tree, manifest: Manifest, folders: Sequence[str], taken: Collection[str]
) -> list[str]:
    """The first of these folders for each name that is not taken."""
    if not folders:
        return []
    collection = load_collection(tree, replace(manifest, skill_folders=folders), set(folders))
    names = {skill.folder: skill.name for skill in collection.found}
    first: dict[str, str] = {}
    for folder in folders:
        if folder in names and names[folder] not in taken:
            first.setdefault(names[folder], folder)
    return list(first.values())


def _with_unlisted(
    plain: Plain, listed: Bundle, others: Sequence[str], prefixes: Collection[str]
) -> Plain:
    """Built apart, so that no byte of a listed skill depends on an unlisted one."""
    tree, manifest = listed.collection.tree, listed.collection.manifest
    both = replace(manifest, skill_folders=[*manifest.skill_folders, *others])
    bundle, _ = without_unusable(bundle_of(tree, both), manifest.name)
    whole, offered = Draft(_with_requirements(bundle, prefixes), None).skills, plain.release
    added = {n: skill for n, skill in whole.index.skills.items() if n not in offered.index.skills}
    sums = whole.part(replace(whole.index, skills=added, plugins={})).sums
    index = replace(offered.index, skills=dict(sorted({**offered.index.skills, **added}.items())))
    release = Release(index, overlay(offered.tree, whole.tree, sums), {**offered.sums, **sums})
    folders = {**_folders(bundle), **plain.folders}
    return plain._replace(release=release, folders=folders, unlisted=list(added))


def without_unusable(bundle: Bundle, place: str) -> tuple[Bundle, list[Finding]]:
    """Someone else's broken skill should not keep a user from the others."""
    errors = _errors(bundle)
    if not errors:
        return bundle, []
    collection = bundle.collection
    broken = {folder for error in errors for folder in paths.lineage(error.path)}
    usable = [skill.folder for skill in collection.found if skill.folder not in broken]
    bundle = bundle_of(collection.tree, replace(collection.manifest, skill_folders=usable))
    if _errors(bundle):
        raise ChecksFailed(errors, place)
    return bundle, errors


def _with_requirements(bundle: Bundle, prefixes: Collection[str]) -> Bundle:
    """With no manifest to say so, a skill requires those that it tells the agent to run."""
    collection = bundle.collection
    declared = {
        name: Declaration([other for other in others if not collection.skills[other].internal])
        for name, others in invoked_skills(bundle, prefixes).items()
    }
    manifest = replace(collection.manifest, skills=declared)
    return replace(bundle, collection=replace(collection, manifest=manifest))


def _errors(bundle: Bundle) -> list[Finding]:
    return run_checks(bundle, only_essential=True)
