"""Judges the paths that a skill names and will lack, and proposes `include` for them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from skillpress.bundle.contents import Bundle, Contents, Unresolved
from skillpress.bundle.includes import Places, included_files, is_script
from skillpress.bundle.path_owners import PathOwners
from skillpress.bundle.resolver import SKILL_FOLDERS, Resolver
from skillpress.bundle.script_dependencies import find_script_dependencies
from skillpress.collection.discovery import ENTRY
from skillpress.collection.include_edits import Include
from skillpress.collection.manifest import Declaration
from skillpress.tree import paths

Cause = Literal["misnamed", "elsewhere", "nowhere"]

# Words before a path which show that it is an example, or a file that is yet to be made.
_NOT_TO_BE_READ = re.compile(
    rb"(?i)\b(e\.g\.|examples?\b[:*]|for example|such as|like|creat\w+|generat\w+|writ\w+|sav\w+"
    rb"|add|mov\w+|output|touch)(?![\w-])[^.|]{0,40}$"
    rb"|\bexamples?\W{1,8}$"
)
_LONGEST_CUE = 80
_IN_A_REPOSITORY = re.compile(rb"`? \(?in the \S+ repo")
_PLACEHOLDER = re.compile(r"(?i)/(file|file-?name|name|topic|foo|bar|x+|(my|your)[-_].*)\.\w+$")
_LIST_TO_MAKE = re.compile(rb"(?i)\b(create|generate|move|split)\b.*:\s*\n")
_BLANK_LINE = re.compile(rb"\n[ \t\r]*\n")


class Lack(NamedTuple):
    contents: Contents
    unresolved: Unresolved
    cause: Cause
    found: str = ""
    """The installed path that was meant if misnamed, or else where the project has the file."""
    is_certain: bool = True
    """False if the path may also mean a file of the user's project."""


class Lacks:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.tree = bundle, bundle.collection.tree
        self.owners = PathOwners(bundle.collection)

    def __iter__(self) -> Iterator[Lack]:
        for contents in self.bundle.checked.values():
            resolver = Resolver(self.owners, contents)
            named = [each for each in contents.unresolved if not each.mention.is_from_plugin]
            judged = filter(None, (self._judge(resolver, each) for each in named))
            yield from _without_searches([lack for lack in judged if not self._is_example(lack)])

    def _judge(self, resolver: Resolver, unresolved: Unresolved) -> Lack | None:
        contents, mention, target = resolver.contents, unresolved.mention, unresolved.target
        wanted = paths.resolve("", mention.path)
        readings = [*unresolved.readings]
        if not mention.variable and not wanted.startswith(f"{contents.skill.name}/"):
            readings.append(f"../{wanted}")  # An agent finds NAME/PATH in a skill that it has.
        if any(self._is_in_required_skill(contents, path) for path in readings):
            return None
        _, own_folder, rest = f"/{wanted}".partition(f"/skills/{contents.skill.name}/")
        if own_folder and rest == ENTRY and wanted.startswith((".", "~")):
            return None  # It tells of where an installer puts the skill.
        if own_folder and resolver.has(rest):
            return Lack(contents, unresolved, "misnamed", rest)
        namesakes = resolver.by_name.get(paths.basename(wanted), ())
        if not mention.variable and any(path.endswith(f"/{wanted}") for path in namesakes):
            return None  # Such as a child's, named from the child's folder.
        if target:
            inner = paths.inside(target, contents.skill.folder)
            if contents.sources.get(inner) == target:
                return Lack(contents, unresolved, "misnamed", inner)
            if not mention.variable and "/" not in wanted:
                return None  # Such as ./README.md, which any project has.
            is_certain = bool(mention.variable) or target != wanted or wanted.startswith("refer")
            return Lack(contents, unresolved, "elsewhere", target, is_certain)
        if not mention.variable and not wanted.startswith(SKILL_FOLDERS):
            return None
        match = resolver.near_match(wanted)
        if match and (mention.variable or match.lower()[:5] == wanted.lower()[:5]):
            return Lack(contents, unresolved, "misnamed", match)
        if sources := self._sources_in_any_skill.get(wanted):
            if self._names_its_skill(unresolved, sources):
                return None
            is_certain = len({self.tree.read(source) for source in sources}) == 1
            return Lack(contents, unresolved, "elsewhere", sources[0], is_certain)
        if mention.variable or wanted.startswith("references/"):
            return Lack(contents, unresolved, "nowhere")
        return None

    def _is_in_required_skill(self, contents: Contents, installed_path: str) -> bool:
        if not installed_path.startswith("../"):
            return False
        name, _, inner = installed_path[3:].partition("/")
        is_there = name == contents.skill.name or name in self.bundle.requires(contents.skill.name)
        return is_there and inner in self.bundle.contents[name].sources

    def _names_its_skill(self, unresolved: Unresolved, sources: list[str]) -> bool:
        """As in "see references/rates.md of book-hotel", which an agent can follow."""
        mention = unresolved.mention
        data = self.tree.read(unresolved.source)
        before = data[max(mention.start - 200, 0) : mention.start]
        after = data[mention.end : mention.end + 200]
        paragraph = _BLANK_LINE.split(before)[-1] + b" " + _BLANK_LINE.split(after)[0]
        words = set(re.findall(r"[\w-]+", paragraph.decode(errors="replace")))
        owners = filter(None, map(self.owners.owner, sources))
        return not mention.variable and any(owner.name in words for owner in owners)

    def _is_example(self, lack: Lack) -> bool:
        source, mention = lack.unresolved.source, lack.unresolved.mention
        if lack.cause == "misnamed" or (lack.found and mention.variable):
            return False
        data = self.tree.read(source)
        before = data[max(mention.start - _LONGEST_CUE, 0) : mention.start].rpartition(b"\n")[2]
        if _NOT_TO_BE_READ.search(before) or _IN_A_REPOSITORY.match(data, mention.end):
            return True
        if lack.found:
            return False
        paragraph = _BLANK_LINE.split(data[max(mention.start - 400, 0) : mention.start])[-1]
        if _PLACEHOLDER.search(mention.path) or _LIST_TO_MAKE.search(paragraph):
            return True
        is_plain_command = bool(mention.variable) and source == lack.contents.skill.entry
        return not is_plain_command and self.bundle.markup(source).is_in_block(mention.start)

    @cached_property
    def _sources_in_any_skill(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for contents in self.bundle.contents.values():
            for installed_path, source in contents.sources.items():
                if source == paths.join(contents.skill.folder, installed_path):
                    found[installed_path].append(source)
        return found

    def proposal(self, lack: Lack) -> list[Include]:
        """The entries of `include` that `init` and `--fix` may add unasked.

        Only a path that starts with the skill's root variable is certain to mean the skill's file.
        """
        is_anchored = lack.is_certain and lack.unresolved.mention.variable
        if not is_anchored or self.bundle.collection.manifest.in_place:
            return []
        entries = self.suggest_include(lack)
        if not entries or not is_script(lack.found):
            return entries
        # The suggestion has the script's whole directory, which may hold tests or notes.
        empty = Contents(lack.contents.skill)
        destinations = {
            source: destination
            for entry in entries
            for destination, source in included_files(self.owners, empty, *entry)
        }
        needed = find_script_dependencies(self.tree, lack.found, destinations.keys())
        if needed == destinations.keys():
            return entries
        return [(source, destinations[source]) for source in sorted(needed)]

    def suggest_include(self, lack: Lack) -> list[Include]:
        """The entries of `include` that make a path work as it is written, if there are any."""
        path, place = lack.found, paths.resolve("", lack.unresolved.mention.path)
        if lack.cause != "elsewhere" or paths.leaves_tree(place):
            return []
        if _is_private(path) or paths.is_within(path, lack.contents.skill.folder):
            return []
        if place.partition("/")[0] in self.bundle.contents or place.startswith("skills/"):
            return []  # It names another skill, which `requires` is for.
        has_siblings = is_script(path) and len(self.tree.below(paths.parent(path))) > 1
        if has_siblings and paths.parent(place):
            path, place = paths.parent(path), paths.parent(place)
        if paths.is_within(lack.contents.skill.folder, path):
            return []
        files = included_files(self.owners, Contents(lack.contents.skill), path, place)
        public = [(source, at) for at, source in files if not _is_private(source)]
        places = Places(lack.contents)
        if not public or not all(places.is_free(at) for _, at in public):
            return []
        return [(path, place)] if len(public) == len(files) else public

    def proposals(self, lacks: Iterable[Lack]) -> dict[str, list[Include]]:
        """By skill. Of two entries for one place, the first stands."""
        by_place: dict[str, dict[str, str]] = defaultdict(dict)
        for lack in lacks:
            name = lack.contents.skill.name
            declared = self.bundle.collection.manifest.skills.get(name, Declaration()).include
            for path, place in self.proposal(lack):
                if (path, place) not in declared:
                    by_place[name].setdefault(place, path)
        return {
            name: [
                (path, place)
                for place, path in sorted(entries.items())
                if entries.keys().isdisjoint(paths.lineage(paths.parent(place)))
            ]
            for name, entries in by_place.items()
        }


def _without_searches(lacks: list[Lack]) -> list[Lack]:
    """A skill that lists several agents' folders for its own files looks for where it was put."""
    written = [lack.unresolved.mention.path for lack in lacks if lack.cause == "misnamed"]
    tops = {path.partition("/skills/")[0] for path in written if "/skills/" in path}
    if len(tops) < 2:
        return lacks
    return [lack for lack in lacks if "/skills/" not in f"/{lack.unresolved.mention.path}"]


def _is_private(path: str) -> bool:
    return "/." in f"/{path}" or paths.basename(path).lower().startswith("readme")
