"""Pending changesets, which decide the next version where Changesets is in use."""

import re
from collections.abc import Iterator
from pathlib import Path

from skillpress.collection.collection import Collection
from skillpress.collection.plugins import read_document
from skillpress.errors import SkillpressError
from skillpress.git import worktree
from skillpress.links import is_real_folder
from skillpress.tree import paths
from skillpress.tree.folder import folder_tree

_FRONTMATTER = re.compile(r"\s*---(.*?)\n[ \t]*---", re.DOTALL)
_BUMP = re.compile(r"""(?m)^[ \t]*["']?([^\s"':]+)["']?[ \t]*:[ \t]*["']?(major|minor|patch)\b""")


def require_no_pending_changesets(project: Path, collection: Collection) -> None:
    packages = _get_package_names(collection)
    pending = [
        f"{path}: {bump} for {package}"
        for path, package, bump in _iter_bumps(project)
        if not packages or package in {*packages, collection.manifest.name}
    ]
    if pending:
        raise SkillpressError(
            "`auto` cannot choose the version, since these changesets are pending:",
            "Run `changeset version` and commit the result, or state a version or a bump.",
            pending,
        )


def _get_package_names(collection: Collection) -> set[str]:
    """The npm packages that have the collection's version. With none, any changeset may be its."""
    files = [collection.manifest.version_from or "", *collection.manifest.version_files]
    documents = (
        read_document(collection.tree, f) for f in files if paths.basename(f) == "package.json"
    )
    return {str(document["name"]) for document in documents if "name" in document}


def _iter_bumps(project: Path) -> Iterator[tuple[str, str, str]]:
    """The changeset, package and bump of each request. In a monorepo they lie above `project`."""
    repository_root = worktree.top_folder(project) or project
    for parent in (project, *project.parents):
        directory = parent / ".changeset"
        if not parent.is_relative_to(repository_root) or not is_real_folder(directory):
            continue
        tree = folder_tree(directory)
        # In prerelease mode, the changesets already consumed stay: listed here, or in pre/.
        consumed = read_document(tree, "pre.json").get("changesets")
        for path in tree.paths:
            is_consumed = isinstance(consumed, list) and path.removesuffix(".md") in consumed
            if "/" in path or path.startswith(".") or not path.endswith(".md") or is_consumed:
                continue
            frontmatter = _FRONTMATTER.match(tree.read(path).decode("utf-8-sig", "replace"))
            for package, bump in _BUMP.findall(frontmatter[1] if frontmatter else ""):
                yield (directory / path).relative_to(repository_root).as_posix(), package, bump
