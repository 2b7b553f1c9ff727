"""Where clients look for a plugin's and a marketplace's files."""

import re
from typing import Any

from skillpress.address import stored_address
from skillpress.tree import paths, symlinks
from skillpress.tree.files import Tree

_CLIENT_FOLDER = re.compile(r"\.[^/]+-plugin(?=/|$)")
_PLUGIN_FILE = re.compile(r"(\.[^/]+-plugin/|\.github/plugin/)?plugin\.json|gemini-extension\.json")


def plugin_files(tree: Tree, folder: str) -> list[str]:
    """Each client's description of the plugin in a folder; "" is the project."""
    names = [f"{client}/plugin.json" for client in _client_folders(tree, folder)]
    names += ["plugin.json", "gemini-extension.json"]
    return _existing(tree, [paths.join(folder, name) for name in names])


def is_plugin_file(path: str, folder: str) -> bool:
    return paths.is_within(path, folder) and bool(
        _PLUGIN_FILE.fullmatch(paths.inside(path, folder))
    )


def marketplace_files(tree: Tree) -> list[str]:
    folders = [*_client_folders(tree, ""), ".agents/plugins"]
    return _existing(tree, [f"{folder}/marketplace.json" for folder in folders])


def source_folder(source: Any, plugin_root: str, own_url: str | None) -> str | None:
    """The project's folder that a marketplace entry's `source` names, or None if elsewhere."""
    if isinstance(source, str):
        return paths.resolve("" if source.startswith(".") else plugin_root, source)
    if not isinstance(source, dict) or source.get("ref") or source.get("sha"):
        return None
    folder = paths.resolve("", str(source.get("path", "")))
    url = f"https://github.com/{source['repo']}" if "repo" in source else str(source.get("url", ""))
    if source.get("source") == "local":
        return folder
    if url.startswith("."):
        return paths.resolve(url, folder)
    if own_url and ":" in url and stored_address(url).same_place(stored_address(own_url)):
        return folder
    return None


def _client_folders(tree: Tree, folder: str) -> list[str]:
    matches = (_CLIENT_FOLDER.match(paths.inside(path, folder)) for path in tree.below(folder))
    return [*sorted({match[0] for match in matches if match}), ".github/plugin"]


def _existing(tree: Tree, candidates: list[str]) -> list[str]:
    return [path for path in candidates if symlinks.follow_to_file(tree, path)]
