"""Which folders of a tree are skills."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from skillpress import agents
from skillpress.collection.manifest import LEGACY
from skillpress.tree import paths, symlinks
from skillpress.tree.files import Tree
from skillpress.tree.globs import folder_matcher as folder_matcher

ENTRY = "SKILL.md"


class Found(NamedTuple):
    entry: str
    """The SKILL.md, as it is spelled."""
    seen_as: str
    """The skill's folder, or the symlink that it was found through."""

    @property
    def folder(self) -> str:
        return paths.parent(self.entry)


def is_entry(path: str) -> bool:
    return path[-8:].lower() == "skill.md" and path[-9:-8] in ("", "/")


def has_match(tree: Tree, pattern: str) -> bool:
    """Whether an entry of `skills` or `shared`, which may be a glob, matches any path."""
    if pattern in tree or tree.is_folder(pattern):
        return True
    return any(map(folder_matcher([pattern]), [*tree.modes, *paths.folders_above(tree.modes)]))


def find_skills(tree: Tree, patterns: Sequence[str]) -> list[Found]:
    """The outermost skills in the folders that the patterns match, in path order."""
    matches = folder_matcher(patterns)
    agent_roots = {root for root in agents.project_roots() if root.startswith(".")}
    candidates = dict(_candidates(tree, matches))
    skills: dict[str, Found] = {}
    # A real folder goes before a symlink to it, which then adds nothing.
    for seen_as, entry in sorted(candidates.items(), key=lambda c: not c[1].startswith(c[0])):
        lineage = list(paths.lineage(seen_as))
        listed = [depth for depth, folder in enumerate(lineage) if matches(folder)]
        if not listed or paths.is_within(paths.parent(entry), LEGACY):
            continue
        if any(folder in candidates for folder in lineage[1 : listed[-1] + 1]):
            continue
        between = lineage[: listed[0] + 1]
        if any(_holds_copies(tree, folder, agent_roots) for folder in between[1:-1]):
            continue
        skills.setdefault(paths.parent(entry), Found(entry, seen_as))
    return sorted(skills.values())


def _candidates(tree: Tree, matches: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """Each folder that may be a skill, also as seen through symlinks, with its SKILL.md."""
    # In reverse, so that SKILL.md wins over another spelling beside it.
    entries = sorted((path for path in tree.modes if is_entry(path)), reverse=True)
    tree.load(path for path in entries if not path.endswith(ENTRY))
    by_folder = {}
    for entry in entries:
        folder = paths.parent(entry)
        is_listed = bool(paths.parent(folder)) and matches(paths.parent(folder))
        # Elsewhere, skill.md may well be a page about skills.
        if entry.endswith(ENTRY) or is_listed or b"\nname:" in tree.read(entry)[:2048]:
            by_folder[folder] = entry
    yield from by_folder.items()
    for link in symlinks.load_symlinks(tree):
        target = symlinks.follow(tree, link)
        if not target or target in tree:  # Only a link to a folder can lead to skills.
            continue
        for path in tree.below(target):
            if by_folder.get(paths.parent(path)) == path:
                yield paths.join(link, paths.inside(paths.parent(path), target)), path


def _holds_copies(tree: Tree, folder: str, agent_roots: set[str]) -> bool:
    """Whether the skills in a folder were built or installed there, and not written there."""
    if paths.basename(folder) in ("node_modules", ".skillpress"):
        return True
    if "/." in f"/{folder}" and any(f"/{folder}".endswith(f"/{root}") for root in agent_roots):
        return True
    return f"{folder}/release.json" in tree and f"{folder}/SHA256SUMS" in tree
