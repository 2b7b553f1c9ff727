"""Adds to a skill the files that its `include` lists."""

from collections.abc import Sequence

from skillpress.bundle.contents import BadInclude, Contents
from skillpress.bundle.path_owners import PathOwners, fold_case
from skillpress.collection.discovery import ENTRY
from skillpress.tree import paths, symlinks

_SCRIPT_ENDINGS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1", ".pl")


def is_script(path: str) -> bool:
    return path.endswith(_SCRIPT_ENDINGS)


class Places:
    """The paths that are taken in a skill, as Windows and macOS compare them."""

    def __init__(self, contents: Contents) -> None:
        self._files = set(map(fold_case, contents.sources))
        self._folders = paths.folders_above(self._files)

    def is_free(self, installed_path: str) -> bool:
        folded = fold_case(installed_path)
        return folded not in self._folders and self._files.isdisjoint(paths.lineage(folded))

    def take(self, installed_path: str) -> None:
        folded = fold_case(installed_path)
        self._files.add(folded)
        self._folders.update(paths.lineage(paths.parent(folded)))


def included_files(
    owners: PathOwners, contents: Contents, path: str, place: str
) -> list[tuple[str, str]]:
    """The installed path and the source of each file that one entry brings."""
    target = symlinks.follow(owners.tree, path)
    if not target or owners.exclusions.covers_route(path):
        return []
    aliases = owners.exclusions.names_on_route(path)
    gathered = owners.sharing(target).gather(target, place, contents.broken_links, (), aliases)
    # A second SKILL.md would be loaded as a second skill.
    return [
        (installed_path, source)
        for installed_path, source in gathered
        if not owners.is_withheld(source) and paths.basename(source).upper() != ENTRY.upper()
    ]


def add_included(
    owners: PathOwners, contents: Contents, include: Sequence[tuple[str, str]], *, in_place: bool
) -> None:
    places = Places(contents)
    for path, place in include:
        if cause := _refusal(owners, contents, path, place):
            contents.bad_includes.append(BadInclude(path, cause))
            continue
        files = included_files(owners, contents, path, place)
        if not files:
            contents.bad_includes.append(BadInclude(path, "holds no file that may ship"))
        clashes = []
        for installed_path, source in files:
            present = contents.sources.get(installed_path)
            if present == source:
                continue
            is_copy = in_place and present == paths.join(contents.skill.folder, installed_path)
            if places.is_free(installed_path):
                places.take(installed_path)
            elif not is_copy or installed_path == ENTRY or installed_path in contents.included:
                clashes.append(installed_path)
                continue
            # Rules and fixes see the original, and a copy in place follows it.
            contents.sources[installed_path] = contents.included[installed_path] = source
        if clashes:
            cause = f"would replace the skill's {clashes[0]}"
            contents.bad_includes.append(BadInclude(path, cause))


def _refusal(owners: PathOwners, contents: Contents, path: str, place: str) -> str | None:
    target = None if paths.leaves_tree(path) else symlinks.follow(owners.tree, path)
    if target is None:
        return "is not in the project"
    if paths.is_within(contents.skill.folder, target):
        return "holds the skill itself"
    if paths.is_unsafe(place):
        return f'cannot be copied to "{place}"'
    return None
