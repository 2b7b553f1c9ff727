"""Makes one skill's links work once it is installed: bundles shared files and rewrites paths."""

import re
from functools import cached_property

from skillpress import limits
from skillpress.bundle import markdown
from skillpress.bundle.contents import (
    BreakReason,
    BrokenLink,
    Bundle,
    Contents,
    Rewrite,
    Unresolved,
)
from skillpress.bundle.includes import is_script
from skillpress.bundle.markdown import Link
from skillpress.bundle.mentions import Mention, find_mentions
from skillpress.bundle.path_owners import PathOwners, fold_case
from skillpress.bundle.resolver import SKILL_FOLDERS, Resolver
from skillpress.collection.discovery import ENTRY
from skillpress.tree import paths, symlinks

_PLACEHOLDER = re.compile(
    r"""[{}<>$*|\[\]…%] | \.\.\.(?!/) | ^(\.{3}|~|www\.) | @[^@.]*+\. | (?i:path[/_-]to|\byour[_-])
    | ^[^./]*$                                # A bare word, as in [text](url).
    | ^[\w-]+(\.[\w-]+)*\.(com|org|net|io|dev|ai)(/|$)""",
    re.VERBOSE,
)
_BUNDLED = "bundled"
_OWN_STARTS = (*SKILL_FOLDERS, "./references/")


class LinkFollower:
    def __init__(self, bundle: Bundle, owners: PathOwners, contents: Contents) -> None:
        self.bundle, self.owners, self.contents = bundle, owners, contents
        self.tree = owners.tree
        self.skill = contents.skill
        self.resolver = Resolver(owners, contents)
        self.own_paths = self.resolver.own_paths
        self.pending = [
            installed_path
            for installed_path in contents.sources
            if markdown.is_markdown(installed_path)
        ]
        self.bundled: set[str] = set()
        self.depends_on_order = False
        """Whether a link may lead to what another skill bundles, once that has been followed."""
        self._has_content_by_target: dict[str, bool] = {}

    def follow_all(self) -> None:
        for installed_path in self.pending:  # Bundled files join the list as it is walked.
            source = self.contents.sources[installed_path]
            data = self.tree.read(source)
            if len(data) <= limits.MARKDOWN_BYTES:
                self._follow_mentions(installed_path, data)
            if self._may_lead_out(installed_path, data):
                for link in self.bundle.markup(source).links:
                    if not self._stays_inside(installed_path, link.path):
                        self._follow(installed_path, link)

    def _may_lead_out(self, installed_path: str, data: bytes) -> bool:
        """Whether a file needs parsing. Most do not: every possible link stays in the skill."""
        if installed_path not in self.own_paths:  # Parsed once, for all the skills that bundle it.
            return True
        if len(data) > limits.MARKDOWN_BYTES:
            return False
        for prefilter in (markdown.possible_link_paths, markdown.rendered_link_paths):
            found = prefilter(data)
            if found is not None and all(
                self._stays_inside(installed_path, path) for path in found
            ):
                return False
        return True

    def _stays_inside(self, installed_path: str, path: str) -> bool:
        return installed_path in self.own_paths and self.resolver.has(
            paths.resolve(paths.parent(installed_path), path)
        )

    def _follow_mentions(self, installed_path: str, data: bytes) -> None:
        """Bundle each shared file that the text names, and record the paths that lead nowhere."""
        source = self.contents.sources[installed_path]
        is_own = installed_path in self.own_paths
        for mention in find_mentions(data):
            if mention.path in self.own_paths and not mention.is_from_plugin:
                continue
            is_named = paths.basename(mention.path).lower() in self.owners.file_names
            if not (is_named or mention.variable or mention.path.startswith(_OWN_STARTS)):
                continue
            readings = self.resolver.readings(installed_path, mention)
            if not mention.is_from_plugin and any(map(self.resolver.has, readings)):
                continue
            written, target = self.resolver.in_project(installed_path, mention) or (None, None)
            if written and target and self._ship(installed_path, mention, written, target):
                continue
            if is_own and installed_path not in self.contents.included:
                self.contents.unresolved.append(Unresolved(source, mention, readings, target))

    def _ship(self, installed_path: str, mention: Mention, written: str, target: str) -> bool:
        """Make a path to a shared or included file work. False if it leads to neither."""
        manifest = self.bundle.collection.manifest
        if mention.is_from_plugin and (manifest.plugins or installed_path != ENTRY):
            return False  # Its plugin serves it, or no client would expand another variable.
        if target not in self._included_paths and not self._may_bundle(written, target):
            return False
        if self.bundle.markup(self.contents.sources[installed_path]).is_in_link(mention.start):
            return True
        if target not in self._paths_by_source:
            folder = paths.parent(target)
            if is_script(target) and folder and self.owners.is_shared(folder):
                self._bundle(folder, folder)  # It may import the files beside it.
            self._bundle(written, target)
        path = self._paths_by_source.get(target) or paths.join(self._bundle_folder, target)
        variable = mention.variable
        if mention.is_from_plugin:
            variable = variable.replace("PLUGIN_ROOT", "SKILL_DIR")
        rewrite = Rewrite(mention.start, mention.end, variable + path)
        self.contents.rewrites.setdefault(installed_path, []).append(rewrite)
        return True

    def _may_bundle(self, written: str, target: str) -> bool:
        return (
            self.owners.is_shared(target)
            and not self.owners.owner(target)
            and self._has_content(target)
            and not self.owners.exclusions.covers_route(written)
        )

    def _follow(self, installed_path: str, link: Link) -> None:
        """Find a link's target, then bundle it and rewrite the link, or record it as broken."""
        source = self.contents.sources[installed_path]
        folder = paths.parent(installed_path)
        bases = self.resolver.bases(installed_path)
        for base, installed_base in bases:
            written = paths.resolve(base, link.path)
            target = symlinks.follow(self.tree, written)
            if target is None:
                continue
            released_path = self._released_path(source, link, written, target)
            if released_path and self._in_release(installed_base, link.path) != released_path:
                path = paths.relative_to(released_path, paths.join(self.skill.name, folder))
                if link.path.endswith("/"):
                    path += "/"
                self._rewrite(installed_path, link, path)
            return
        if not self._works_once_flattened(source, self._in_release(folder, link.path)):
            self._report_dead(installed_path, link, [base for base, _ in bases])

    def _in_release(self, folder: str, path: str) -> str:
        return paths.resolve(paths.join(self.skill.name, folder), path)

    def _released_path(self, source: str, link: Link, written: str, target: str) -> str | None:
        """The target's path in the release, once it has been bundled if need be."""
        if not self._has_content(target) or self.owners.exclusions.covers_route(written):
            self._record_broken("excluded", source, link, target)
            return None
        if target in self._included_paths:
            return paths.join(self.skill.name, self._included_paths[target])
        if owner := self.owners.owner(target):
            if owner is not self.skill:
                self.contents.linked_skills.setdefault(owner.name, source)
            installed_path = ENTRY if target == owner.entry else paths.inside(target, owner.folder)
            return paths.join(owner.name, installed_path)
        if not self.owners.is_shared(target):
            self._record_broken("outside", source, link, target)
            return None
        if target not in self._paths_by_source:
            self._bundle(written, target)
        installed_path = self._paths_by_source.get(target) or paths.join(
            self._bundle_folder, target
        )
        return paths.join(self.skill.name, installed_path)

    def _has_content(self, target: str) -> bool:
        if target not in self._has_content_by_target:
            files = self.owners.files_at(target)
            self._has_content_by_target[target] = any(map(self.owners.ships, files))
        return self._has_content_by_target[target]

    def _bundle(self, written: str, target: str) -> None:
        if target in self.bundled:
            return
        self.bundled.add(target)
        home = paths.join(self._bundle_folder, target)
        aliases = self.owners.exclusions.names_on_route(written)
        for installed_path, source in self.owners.gather(
            target, home, self.contents.broken_links, (), aliases
        ):
            owner = self.owners.owner(source)
            # A second copy of a skill's own SKILL.md would be loaded as a second skill.
            may_ship = source != owner.entry if owner else self.owners.is_shared(source)
            if installed_path in self.contents.sources or not may_ship:
                continue
            self.contents.sources[installed_path] = source
            if markdown.is_markdown(installed_path):
                self.pending.append(installed_path)

    def _works_once_flattened(self, source: str, released: str) -> bool:
        """Whether a link that is dead in the project works once the skills lie side by side."""
        name, _, installed_path = released.partition("/")
        other = self.bundle.contents.get(name)
        if other and installed_path.startswith(_BUNDLED):
            self.depends_on_order = True
        if other is None or (installed_path and installed_path not in other.sources):
            return False
        if other is not self.contents:
            self.contents.linked_skills.setdefault(name, source)
        return True

    def _report_dead(self, installed_path: str, link: Link, bases: list[str]) -> None:
        source = self.contents.sources[installed_path]
        wanted = [paths.resolve(base, link.path.replace("\\", "/")) for base in bases]
        if respelled := next(filter(None, map(self.owners.respelled, wanted)), None):
            if "." in link.path or "/" in link.path:
                self._record_broken("case", source, link, respelled)
        elif not link.in_html and not _PLACEHOLDER.search(link.path):
            if paths.leaves_tree(wanted[0]):
                self._record_broken("outside", source, link, None)
            else:
                self._record_broken("dead", source, link, self._meant(installed_path, link))

    def _meant(self, installed_path: str, link: Link) -> str | None:
        """The file that a dead link in one of the skill's own files clearly means."""
        if self.contents.sources[installed_path] != paths.join(self.skill.folder, installed_path):
            return None
        match = self.resolver.near_match(paths.resolve(paths.parent(installed_path), link.path))
        return paths.join(self.skill.folder, match) if match and match != installed_path else None

    def _record_broken(
        self, reason: BreakReason, source: str, link: Link, target: str | None
    ) -> None:
        self.contents.broken_links.append(BrokenLink(reason, source, link.start, link.path, target))

    def _rewrite(self, installed_path: str, link: Link, path: str) -> None:
        rewrite = Rewrite(link.start, link.end, link.destination_for(path))
        self.contents.rewrites.setdefault(installed_path, []).append(rewrite)

    @cached_property
    def _included_paths(self) -> dict[str, str]:
        return {source: place for place, source in self.contents.included.items()}

    @cached_property
    def _paths_by_source(self) -> dict[str, str]:
        own = {self.contents.sources[path]: path for path in sorted(self.own_paths)}
        return self._included_paths | own

    @cached_property
    def _bundle_folder(self) -> str:
        """Shared files keep their paths below this folder, so links among them stay as they are."""
        taken = {fold_case(installed_path.partition("/")[0]) for installed_path in self.own_paths}
        folder = _BUNDLED
        while folder in taken:
            folder += "-files"
        return folder
