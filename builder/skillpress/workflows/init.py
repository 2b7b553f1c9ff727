"""skillpress init"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillpress import schemas
from skillpress.address import stored_address
from skillpress.bundle.assemble import bundle_of
from skillpress.bundle.contents import Bundle
from skillpress.bundle.invocations import invoked_skills, suggested_skills
from skillpress.bundle.lacking import Lacks
from skillpress.collection.discovery import ENTRY, Found, find_skills
from skillpress.collection.include_edits import format_include
from skillpress.collection.layout import GENERIC_NAMES, Layout, distinctive_name, survey
from skillpress.collection.manifest import MANIFEST, Declaration, Manifest, Pack, PluginSettings
from skillpress.collection.packs import resolve_packs, with_requirements
from skillpress.disk import replace_file
from skillpress.errors import SkillpressError
from skillpress.git import worktree
from skillpress.templates import render
from skillpress.tree import paths
from skillpress.tree.files import Tree
from skillpress.tree.project import read_project
from skillpress.workflows.init_plugins import published_parts, version_file, with_plugins
from skillpress.workflows.init_versions import (
    origin_url,
    suits_in_place,
    with_version_settings,
)


@dataclass(frozen=True)
class Initialised:
    name: str
    skills: Sequence[str]
    packs: Sequence[str]
    shared: Sequence[str]
    left_out: Sequence[str]
    manifest: str
    suggests_in_place: bool = False
    parts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The plugins' files of each kind of part."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    plugins_elsewhere: Sequence[str] = ()
    included: Sequence[str] = ()
    """The files and folders that `include` publishes inside skills."""


def init_collection(
    project: str | Path = ".",
    *,
    name: str | None = None,
    in_place: bool = False,
    dry_run: bool = False,
) -> Initialised:
    """Write a manifest for the skills that a folder holds, or for a new collection."""
    folder = Path(project).resolve()
    if os.path.lexists(folder / MANIFEST):
        raise SkillpressError(f"{MANIFEST} already exists", "Edit it, or delete it to start again.")
    tree = read_project(folder).tree
    layout = survey(tree, origin_url(folder))
    manifest = Manifest(
        name="unnamed",
        skill_folders=_patterns(tree, layout.public) or ["public"],
        description=layout.description,
        # Of a repository that is one skill, its CI and agents' settings are no part.
        exclude=["/.*"] if any(found.folder == "" for found in layout.public) else (),
        version_from=version_file(tree, layout.plugins),
        in_place=in_place,
    )
    bundle = _with_shared(tree, manifest)
    manifest = bundle.collection.manifest
    internal = [skill for skill in bundle.collection.found if skill.internal]
    skills = sorted(bundle.contents.keys() - {skill.name for skill in internal})
    chosen = _checked_name(name) if name is not None else _name(folder, layout, skills)
    prefixes = {chosen, *layout.names, *layout.groups}
    offered = set(filter(_is_name, skills))
    requires = _among(offered, invoked_skills(bundle, prefixes))
    suggests = _among(offered, suggested_skills(bundle, prefixes))
    lacks = Lacks(bundle)
    includes = lacks.proposals(lack for lack in lacks if lack.contents.skill.name in offered)
    manifest = replace(
        manifest,
        name=chosen,
        skill_folders=[pattern or "." for pattern in manifest.skill_folders],
        packs=_packs(layout, bundle, requires, set(skills)),
        skills={
            skill: Declaration(
                requires.get(skill, ()),
                suggests=suggests.get(skill, ()),
                include=includes.get(skill, ()),
            )
            for skill in sorted({*requires, *suggests, *includes})
        },
    )
    manifest, current_version = with_version_settings(manifest, folder, tree)
    parts = {}
    if layout.plugins:
        manifest = with_plugins(manifest, tree, layout.plugins, current_version)
        parts = published_parts(bundle_of(tree, manifest))
    suggests_in_place = not in_place and suits_in_place(folder, tree)
    text = render("manifest.toml", manifest=manifest, format_include=format_include)
    if not dry_run:
        replace_file(folder / MANIFEST, text.encode())
    left_out = [*layout.left_out, *(f"{skill.folder}: it is marked internal" for skill in internal)]
    return Initialised(
        name=chosen,
        skills=skills,
        packs=list(manifest.packs),
        shared=manifest.shared,
        left_out=left_out,
        manifest=text,
        suggests_in_place=suggests_in_place,
        parts=parts,
        aliases=layout.aliases,
        plugins_elsewhere=layout.elsewhere,
        included=sorted({path for entries in includes.values() for path, _ in entries}),
    )


def _among(offered: set[str], calls: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    kept = {name: sorted(offered.intersection(others)) for name, others in calls.items()}
    return {name: others for name, others in kept.items() if others and name in offered}


def _patterns(tree: Tree, public: Sequence[Found]) -> list[str]:
    """The shortest list of folders that finds just these skills."""
    folders = [found.seen_as for found in public]
    parents = [paths.parent(folder) for folder in folders]
    in_plugins = [re.sub(r"^([^/]+)/[^/]+/skills(/.*)?", r"\1/*/skills", up) for up in parents]
    tops = [up if "*" in up else up.partition("/")[0] for up in in_plugins]
    every = find_skills(tree, sorted(set(parents)))
    mixed = {paths.parent(found.seen_as) for found in set(every) - set(public)}
    by_parent = [own if up in mixed else up for own, up in zip(folders, parents, strict=True)]
    for attempt in (tops, in_plugins, by_parent):
        patterns = sorted(set(attempt))
        if find_skills(tree, patterns) == list(public):
            return patterns
    return sorted(folders)


def _with_shared(tree: Tree, manifest: Manifest) -> Bundle:
    """Share what the skills themselves link to. A link in such a file publishes nothing more."""
    bundle = bundle_of(tree, manifest)
    directories = {
        broken.target: directory
        for contents in bundle.contents.values()
        for broken in contents.broken_links
        if broken.target and broken.reason in ("outside", "symlink")
        if (directory := bundle.smallest_share(broken.target))
    }
    if not directories:
        return bundle
    wide = bundle_of(tree, replace(manifest, shared=sorted(set(directories.values()))))
    if manifest.in_place:  # Its users get the whole repository.
        return wide
    # A whole directory is listed only if it publishes no more than the linked paths in it.
    narrow = bundle_of(tree, replace(manifest, shared=sorted(directories)))
    too_wide = set(map(bundle.smallest_share, set(wide.sources) - set(narrow.sources)))
    if not too_wide:
        return wide
    shared = {path if up in too_wide else up for path, up in directories.items()}
    return bundle_of(tree, replace(manifest, shared=sorted(shared)))


def _packs(
    layout: Layout, bundle: Bundle, invoked: Mapping[str, Sequence[str]], public: set[str]
) -> dict[str, Pack]:
    if len(layout.groups) < 2 and not layout.names and not layout.plugins:
        return {}
    name_of = {skill.folder: skill.name for skill in bundle.collection.found}
    packs = {name: Pack(plugin.description, ()) for name, plugin in layout.plugins.items()}
    settings = {name: PluginSettings(plugin.folder) for name, plugin in layout.plugins.items()}
    by_folder = resolve_packs(
        replace(bundle.collection.manifest, packs=packs, plugins=settings), bundle.collection.skills
    )
    for name, group in layout.groups.items():
        own = public.intersection(name_of.get(folder, "") for folder in group.folders)
        if name in layout.aliases or (name in settings and own == set(by_folder[name].skills)):
            continue
        members = with_requirements(own, lambda n: [*bundle.requires(n), *invoked.get(n, ())])
        if members := sorted(public.intersection(members)):
            packs[name] = Pack(group.description, ["*"] if len(layout.groups) == 1 else members)
    return packs


def _name(folder: Path, layout: Layout, skills: Sequence[str]) -> str:
    origin = worktree.remote_url(folder, "origin")
    remote = stored_address(origin, folder) if origin else None
    first_words = {name.partition("-")[0] for name in skills}
    hints = [
        *layout.names,
        *(skills if ENTRY in {found.entry for found in layout.public} else ()),
        *(remote.name_hints[:2] if remote and remote.host else ()),
        re.sub(r"[-_]v?\d+(\.\d+)+$", "", folder.name),
        *(first_words if len(first_words) == 1 else ()),
        folder.parent.name,
    ]
    return distinctive_name(hints) or "my-skills"


def _is_name(name: str) -> bool:
    return not schemas.violations("frontmatter", {"name": name, "description": "-"})


def _checked_name(name: str) -> str:
    if not _is_name(name) or name in GENERIC_NAMES:
        raise SkillpressError(
            f'"{name}" cannot name a collection',
            "Use lowercase letters, digits and hyphens, and a word that sets it apart from others.",
        )
    return name
