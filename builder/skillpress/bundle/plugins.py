"""What ships of a plugin beside its skills. Nothing else does, since the source may be private."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from skillpress.bundle import markdown
from skillpress.bundle.contents import (
    BreakReason,
    BrokenLink,
    Bundle,
    MissingPath,
    PluginContents,
    UnanchoredPath,
)
from skillpress.bundle.path_owners import PathOwners
from skillpress.collection.manifest import MANIFEST
from skillpress.collection.plugins import Plugin, read_document, read_plugins
from skillpress.tree import paths, symlinks

# Where clients look for each kind of part, unless a plugin file names another place.
PART_PLACES = {
    "agents": ("agents",),
    "commands": ("commands",),
    "hooks": ("hooks",),
    "mcpServers": (".mcp.json", "mcp.json"),
    "lspServers": (".lsp.json",),
    "apps": (".app.json",),
    "rules": ("rules",),
    "outputStyles": ("output-styles",),
    "workflows": ("workflows",),
    "bin": ("bin",),
}
_PATH_KEYS = {*PART_PLACES, "contextFileName", "logo", "icon"}
# These declare a file at any depth of a plugin file, such as in Codex's `interface`.
_ASSET_KEYS = {"composerIcon", "logo", "logoDark", "screenshots", "monitors", "themes"}
_PAPERS = re.compile(r"(?i)(readme|licen[cs]e|copying|notice)(\.(md|txt|rst))?")
_FROM_ROOT = re.compile(
    rb"""\$\{?(?:(?:CLAUDE_|CURSOR_|CODEX_)?PLUGIN_ROOT|extensionPath)\}?\\?"?
    ((?:(?:/|\$\{/\})[\w.@+-]{1,255}){1,64})""",
    re.VERBOSE,
)
_RELATIVE = re.compile(r"""(?:^|[\s"'=])\./([\w.@+/-]{1,999})""")


def plugin_contents(bundle: Bundle, owners: PathOwners) -> dict[str, PluginContents]:
    plugins = read_plugins(bundle.collection).items()
    return {pack: _Gatherer(bundle, owners, plugin).gather() for pack, plugin in plugins}


class _Gatherer:
    def __init__(self, bundle: Bundle, owners: PathOwners, plugin: Plugin) -> None:
        self.bundle, self.tree, self.plugin = bundle, owners.tree, plugin
        self.folder = plugin.folder or ""
        self.owners = owners.sharing(self.folder)
        self.contents = PluginContents(plugin)
        self.pending: list[str] = []
        self.taken: set[str] = set()
        self.candidates: list[UnanchoredPath] = []

    def gather(self) -> PluginContents:
        for name in self.bundle.collection.packs[self.plugin.pack].skills:
            folder = self.bundle.contents[name].skill.folder
            is_own = self.plugin.folder is not None and paths.is_within(folder, self.folder)
            is_declared = self.plugin.stated("skills") is not None
            place = paths.inside(folder, self.folder)
            # Clients find skills directly under skills/, unless a plugin file says otherwise.
            keeps_place = is_own and (is_declared or paths.parent(place) == "skills")
            self.contents.skills[name] = place if keeps_place else f"skills/{name}"
        if self.plugin.folder is not None:
            self._take_usual_files()
            self._follow_named_paths()
            self._resolve_candidates()
        return self.contents

    def _take_usual_files(self) -> None:
        for path, document in self.plugin.files.items():
            self._take(path)
            self._take_named_in(document, paths.join(self.folder, path))
        for marketplace, entries in self.plugin.entries.items():
            self._take_named_in({**entries[0], "source": None}, marketplace)
        for kind, places in PART_PLACES.items():
            for place in places:
                if kind != "hooks" or self._has_hooks_file():
                    self._take(place, kind)
        for place in self.plugin.settings.include:
            self._take_named(place, MANIFEST)
        for source in self.tree.below(self.folder):
            if _PAPERS.fullmatch(place := paths.inside(source, self.folder)):
                self._take(place, is_followed=False)

    def _has_hooks_file(self) -> bool:
        """A folder named hooks may as well hold git's."""
        return any(p.endswith(".json") for p in self.tree.below(paths.join(self.folder, "hooks")))

    def _take_named_in(self, document: Mapping[str, Any], file: str) -> None:
        for key, value in document.items():
            if key == "skills":
                continue
            kind = key if key in PART_PLACES else None
            for text in value if isinstance(value, list) else [value]:
                if key in _PATH_KEYS and isinstance(text, str) and "://" not in text:
                    self._take_named(text, file, kind)
                else:
                    self._scan_strings({key: text}, file, may_declare=key not in PART_PLACES)

    def _scan_strings(self, document: object, file: str, *, may_declare: bool = False) -> None:
        """In settings, ./PATH may as well mean the user's project, so it is only a candidate."""
        pending: list[tuple[str, object]] = [("", document)]
        found: dict[str, str] = {}
        while pending:
            key, item = pending.pop()
            if isinstance(item, dict):
                pending += item.items()
            elif isinstance(item, list):
                pending += ((key, value) for value in item)
            elif isinstance(item, str):
                if may_declare and key in _ASSET_KEYS and item.startswith("./"):
                    self._take(paths.resolve("", item))
                else:
                    found |= {text: paths.resolve("", text) for text in _RELATIVE.findall(item)}
        for text, path in found.items():
            if self.owners.files_at(paths.join(self.folder, path)):
                data = self.tree.read(symlinks.follow_to_file(self.tree, file) or file)
                offset = max(data.find(f"./{text}".encode()), 0)
                self.candidates.append(UnanchoredPath(file, offset, path))

    def _follow_named_paths(self) -> None:
        for name in self.contents.skills:
            for source in self.bundle.contents[name].sources.values():
                self._take_from_root(source)
        self._follow_pending()

    def _follow_pending(self) -> None:
        for source in self.pending:  # Named files join the list as it is walked.
            self._take_from_root(source)
            if (
                source.endswith(".json")
                and paths.inside(source, self.folder) not in self.plugin.files
            ):
                self._scan_strings(dict(read_document(self.tree, source)), source)
            elif (
                markdown.is_markdown(source)
                and markdown.possible_link_paths(self.tree.read(source)) != set()
            ):
                self._scan_links(source)
        self.pending.clear()

    def _resolve_candidates(self) -> None:
        """Keep the candidates that match a file which nothing else ships."""
        contents, shipped = self.contents, set(self.contents.sources)
        for candidate in self.candidates:
            if any(path not in shipped for path, _ in self._iter_files(candidate.path, [])):
                contents.unanchored.append(candidate)
        if self.bundle.collection.manifest.in_place:
            for candidate in self.candidates:  # Following one can append more.
                self._take(candidate.path)
                self._follow_pending()
            contents.source_only.update(contents.sources.keys() - shipped)

    def _scan_links(self, source: str) -> None:
        for link in self.bundle.markup(source).links:
            target = paths.resolve(paths.parent(source), link.path)
            reason: BreakReason
            if symlinks.follow(self.tree, target) is None:
                reason = "dead"
            elif not paths.is_within(target, self.folder):
                reason = "outside"
            elif not self.owners.ships(target):
                reason = "excluded"
            else:
                if target in self.tree:
                    path = paths.inside(target, self.folder)
                    self.candidates.append(UnanchoredPath(source, link.start, path))
                continue
            self.contents.broken_links.append(
                BrokenLink(reason, source, link.start, link.path, None)
            )

    def _take_from_root(self, source: str) -> None:
        data = self.tree.read(source)
        if b"_ROOT" in data or b"extensionPath" in data:
            for found in _FROM_ROOT.finditer(data):
                written = found[1].decode().replace("${/}", "/").strip("/").rstrip(".")
                if data.startswith((b"$", b"{", b"*", b"<"), found.end()):
                    continue  # Only the start of a name that is completed at run time.
                self._take_named(written, source, offset=found.start())

    def _take_named(
        self, written: str, file: str, kind: str | None = None, offset: int = 0
    ) -> None:
        place = paths.resolve("", written)
        target = symlinks.follow(self.tree, paths.join(self.folder, place))
        if paths.leaves_tree(place) or target is None or not self.owners.ships(target):
            self.contents.missing.append(MissingPath(file, offset, written, kind))
        else:
            self._take(place, kind)

    def _take(self, place: str, kind: str | None = None, *, is_followed: bool = True) -> None:
        if place in self.taken and kind is None:
            return
        self.taken.add(place)
        for path, source in self._iter_files(place, self.contents.broken_links):
            # Beside agents may lie other files, such as Codex's agents/openai.yaml.
            is_part = kind != "agents" or path.endswith((".md", ".toml"))
            if kind and is_part and path not in self.contents.parts.setdefault(kind, []):
                self.contents.parts[kind].append(path)
            if path not in self.contents.sources and is_followed:
                self.pending.append(source)
            self.contents.sources[path] = source

    def _iter_files(self, path: str, broken_links: list[BrokenLink]) -> Iterator[tuple[str, str]]:
        """The path in the plugin and the source of each file at or below `path`."""
        # The plugin's whole folder is never meant, and its skills ship as a release has them.
        if not path or paths.leaves_tree(path):
            return
        for found, source in self.owners.gather(paths.join(self.folder, path), path, broken_links):
            if not self.owners.owner(source) and self.owners.is_shared(source):
                yield found, source
