"""Which skills a pack holds, and which others they require."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from skillpress.collection.manifest import Manifest, Pack
from skillpress.tree import paths
from skillpress.tree.globs import glob_matcher

if TYPE_CHECKING:
    from skillpress.collection.skill import Skill

ALL = "all"


def matcher(skills: Mapping[str, Skill]) -> Callable[[str], list[str]]:
    """Finds the skills that a pack's entry names. Only an exact name finds an internal skill."""
    public = sorted(name for name, skill in skills.items() if not skill.internal)

    def named_by(pattern: str) -> list[str]:
        if pattern in skills:
            return [pattern]
        prefix = pattern.partition("*")[0].partition("?")[0].partition("[")[0]
        near = public[bisect_left(public, prefix) : bisect_left(public, f"{prefix}\U0010ffff")]
        return list(filter(glob_matcher(pattern), near))

    return named_by


def resolve_packs(manifest: Manifest, skills: Mapping[str, Skill]) -> dict[str, Pack]:
    named_by = matcher(skills)
    declared = manifest.packs or {ALL: Pack("Every skill.", ["*"])}
    in_plugin = _skills_by_plugin_folder(manifest, skills)
    packs = {}
    for name, (text, patterns) in declared.items():
        members = {skill for pattern in patterns for skill in named_by(pattern)}
        if not patterns and name in manifest.plugins:
            members = set(in_plugin[manifest.plugins[name].folder])
        packs[name] = Pack(text, sorted(members))
    return packs


def _skills_by_plugin_folder(
    manifest: Manifest, skills: Mapping[str, Skill]
) -> dict[str | None, list[str]]:
    """A skill belongs to the nearest plugin around it."""
    found: dict[str | None, list[str]] = {plugin.folder: [] for plugin in manifest.plugins.values()}
    if found:
        for name, skill in skills.items():
            home = next((up for up in paths.lineage(skill.folder) if up in found), None)
            if home is not None and not skill.internal:
                found[home].append(name)
    return found


def would_hold(manifest: Manifest, pack: str, name: str) -> bool:
    patterns = manifest.packs[pack].skills if manifest.packs else ["*"]
    return not patterns or any(glob_matcher(pattern)(name) for pattern in patterns)


def with_requirements(names: Iterable[str], requires: Callable[[str], Iterable[str]]) -> list[str]:
    """The skills and all that they require, in order of name. Cycles are fine."""
    reached = set(names)
    pending = list(reached)
    while pending:
        new = set(requires(pending.pop())) - reached
        reached |= new
        pending += new
    return sorted(reached)
