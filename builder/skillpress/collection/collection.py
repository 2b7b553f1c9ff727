"""A manifest and the skills that it finds in a tree."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from skillpress.collection import discovery
from skillpress.collection.exclusion import Exclusions
from skillpress.collection.manifest import LEGACY, MANIFEST, TEMPLATES, Manifest, Pack
from skillpress.collection.packs import resolve_packs
from skillpress.collection.skill import Skill, read_skill
from skillpress.tree.files import SUBMODULE, Tree
from skillpress.tree.globs import gitignore_matcher

# In a repository that is one skill, these are the project's and not the skill's.
_PROJECT_FILES = (f"{MANIFEST}/", f"{TEMPLATES}/", f"{LEGACY}/", "dist/")


@dataclass(frozen=True)
class Collection:
    tree: Tree
    manifest: Manifest
    found: Sequence[Skill]
    """Every skill, with duplicates and internal ones."""
    skills: Mapping[str, Skill]
    """The skills that are checked and shipped, by name."""
    packs: Mapping[str, Pack]
    is_excluded: Callable[[str], bool]
    """Whether a path is left out of a release. Give a folder with a final slash."""
    exclusions: Exclusions
    private_names: Set[str]
    """The names of internal skills that do not ship. No release may mention them."""

    @property
    def default_packs(self) -> Sequence[str]:
        named = [name for name in self.manifest.default_packs if name in self.packs]
        return named or list(self.packs)

    def find_lost_skills(self, edited: Collection) -> list[str]:
        """The names of the skills that ship here, and no longer in `edited`."""
        entries = {skill.entry for skill in edited.skills.values()}
        return [name for name, skill in self.skills.items() if skill.entry not in entries]


def load_collection(tree: Tree, manifest: Manifest, skipped: Set[str] = frozenset()) -> Collection:
    """Of the skills in the `skipped` folders, only SKILL.md is read."""
    locations = discovery.find_skills(tree, manifest.skill_folders)
    exclusions = Exclusions(tree, manifest.exclude, locations)

    def is_excluded(path: str) -> bool:
        return _is_project_file(manifest, path) or exclusions.covers(path)

    locations = [location for location in locations if not is_excluded(location.entry)]
    tree.load(
        path
        for location in locations
        for path in (
            [location.entry] if location.folder in skipped else tree.below(location.folder)
        )
        if tree.modes[path] != SUBMODULE and not is_excluded(path)
    )
    found = [read_skill(tree, location, manifest.top_name) for location in locations]
    by_name = {skill.name: skill for skill in reversed(found)}
    packs = resolve_packs(manifest, by_name)
    packed = {name for pack in packs.values() for name in pack.skills}
    skills = {
        name: skill
        for name, skill in sorted(by_name.items())
        if not skill.internal or name in packed or manifest.file is None
    }
    private = {name for skill in found if skill.internal for name in skill.names}
    private -= {name for skill in skills.values() for name in skill.names}
    legacy = {name: entry for name, entry in manifest.legacy.items() if name not in private}
    manifest = replace(manifest, legacy=legacy)
    return Collection(tree, manifest, found, skills, packs, is_excluded, exclusions, private)


def exclusion(manifest: Manifest) -> Callable[[str], bool]:
    matches = gitignore_matcher(manifest.exclude)
    return lambda path: _is_project_file(manifest, path) or matches(path)


def _is_project_file(manifest: Manifest, path: str) -> bool:
    return f"{path}/".startswith(_PROJECT_FILES if manifest.file else f"{LEGACY}/")
