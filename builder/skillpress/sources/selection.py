"""The skills that an address names by a folder, a file or a name."""

from collections.abc import Mapping

from skillpress.collection.discovery import ENTRY, find_skills
from skillpress.errors import SkillpressError
from skillpress.sources.source import Source
from skillpress.tree import paths, symlinks
from skillpress.tree.files import Tree


def selected_skills(source: Source, tree: Tree) -> list[str]:
    """Empty if the address means the whole source."""
    address = source.address
    if address.skill:
        source.index.select([], [address.skill])
        return [address.skill]
    if not address.folder:
        return []
    path = symlinks.follow(tree, address.folder)
    if path is None or not (path in tree or tree.is_folder(path)):
        raise SkillpressError(
            f"{source} has no folder or file {address.folder}", "Check the address and the ref."
        )
    folder = paths.parent(path) if path in tree else path
    if folder in ("", ".claude-plugin"):
        return []
    names = _names_by_folder(source, tree)
    for above in paths.lineage(folder):
        if above in names:
            return [names[above]]
    within = [_name_at(found.folder, names, source, tree) for found in find_skills(tree, [folder])]
    if public := {name for name in within if name and not source.index.skills[name].internal}:
        return sorted(public)
    raise SkillpressError(
        f"{address.folder} of {source} holds no skill that can be installed",
        f"See what there is with `skillpress list {source.address.label}`.",
        [str(finding) for finding in source.unusable if paths.is_within(finding.path, folder)],
    )


def _names_by_folder(source: Source, tree: Tree) -> dict[str, str]:
    skills = source.index.skills
    if source.folders:
        return {folder: name for name, folder in source.folders.items()}
    if ENTRY in tree and len(skills) == 1:
        return {"": next(iter(skills))}
    # In a release, a skill's folder has its name.
    folders = [paths.parent(path) for path in tree.modes if paths.basename(path) == ENTRY]
    return {
        folder: paths.basename(folder) for folder in folders if paths.basename(folder) in skills
    }


def _name_at(folder: str, names: Mapping[str, str], source: Source, tree: Tree) -> str | None:
    """A copy stands for the skill of its name, since a name is all that gets recorded."""
    if folder in names:
        return names[folder]
    name = paths.basename(folder)
    if name not in source.folders:
        return None
    if _contents(tree, folder) != _contents(tree, source.folders[name]):
        raise SkillpressError(
            f'in {source}, "{name}" is the skill in {source.folders[name]}, and {folder} differs',
            f"Leave the folder out of the address, and give --skill {name}.",
        )
    return name


def _contents(tree: Tree, folder: str) -> dict[str, str | bytes]:
    return {
        paths.inside(path, folder): tree.blobs.get(path) or tree.read(path)
        for path in tree.below(folder)
    }
