"""Rules on links."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from skillpress.bundle.contents import BreakReason, BrokenLink, Bundle
from skillpress.bundle.path_owners import PathOwners
from skillpress.checks.rule import Fault, rule
from skillpress.collection.discovery import ENTRY
from skillpress.collection.include_edits import format_include_hint
from skillpress.collection.manifest import MANIFEST
from skillpress.errors import count
from skillpress.tree import paths, symlinks

_ELSEWHERE = "An error in SKILL.md, a warning in other files."


def broken_links(bundle: Bundle, reason: BreakReason) -> Iterator[BrokenLink]:
    of_skills = [contents.broken_links for contents in bundle.contents.values()]
    of_plugins = [contents.broken_links for contents in bundle.plugins.values()]
    for links in (*of_skills, *of_plugins):
        yield from (broken for broken in links if broken.reason == reason)


def sharing_remedy(bundle: Bundle, target: str, skill: str | None = None) -> str:
    """`skill` is the one that could `include` the target instead."""
    folder = bundle.smallest_share(target)
    if folder is None:
        return "Link to a file, of this skill or of another that ships."
    if bundle.collection.manifest.in_place:
        return (
            f'Move the file into the skill. Or add "{folder}" to `shared` in {MANIFEST}, '
            "which serves plugins and `skillpress install`, but not `npx skills add`."
        )
    first = "" if bundle.collection.manifest.file else "Run `skillpress init`. "
    remedy = f'{first}Add "{folder}" to `shared` in {MANIFEST}, and a release will bundle it.'
    if skill is None:
        return remedy
    return f"{remedy} Or {format_include_hint(skill, [(target, paths.basename(target))])}."


def _link_faults(
    bundle: Bundle, reason: BreakReason, explain: Callable[[BrokenLink], tuple[str, str]]
) -> Iterator[Fault]:
    entries = {contents.sources.get(ENTRY) for contents in bundle.contents.values()}
    for broken in broken_links(bundle, reason):
        line = bundle.line(broken.path, broken.offset)
        cause, remedy = explain(broken)
        minor = broken.path not in entries
        yield Fault(broken.path, line, f"the link to {broken.written} {cause}", remedy, minor)


def _path_meant(broken: BrokenLink) -> str:
    return paths.relative_to(broken.target or "", paths.parent(broken.path))


def _correct_near_misses(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    meant: dict[str, dict[int, str]] = defaultdict(dict)
    for broken in broken_links(bundle, "dead"):
        if broken.target:
            meant[broken.path][broken.offset] = _path_meant(broken)
    for source, by_offset in meant.items():
        data = bytearray(bundle.collection.tree.read(source))
        for link in reversed(bundle.markup(source).links):
            if path := by_offset.pop(link.start, None):
                data[link.start : link.end] = link.destination_for(path).encode()
        yield source, bytes(data)


@rule(
    "error",
    f"An agent that follows the link finds nothing. {_ELSEWHERE}",
    fix=_correct_near_misses,
)
def dead_link(bundle: Bundle) -> Iterator[Fault]:
    def explain(broken: BrokenLink) -> tuple[str, str]:
        if broken.target:
            remedy = f"Write {_path_meant(broken)}, as `skillpress check --fix` does."
            return "leads to no file", remedy
        return "leads to no file", "Add the file, or correct or remove the link."

    yield from _link_faults(bundle, "dead", explain)
    excluded = ("leads to a file that does not ship", "Remove the link, or correct `exclude`.")
    yield from _link_faults(bundle, "excluded", lambda _: excluded)


@rule("error", f"The link works on Windows or macOS, and is dead on Linux. {_ELSEWHERE}")
def link_case(bundle: Bundle) -> Iterator[Fault]:
    def explain(broken: BrokenLink) -> tuple[str, str]:
        exact = _path_meant(broken)
        return "differs from the file's path in letter case or slashes", f"Write {exact}."

    return _link_faults(bundle, "case", explain)


@rule("error", f"Installers copy a skill's folder and nothing outside it. {_ELSEWHERE}")
def outside_link(bundle: Bundle) -> Iterator[Fault]:
    of_plugins = {broken for plugin in bundle.plugins.values() for broken in plugin.broken_links}
    skills = {broken: name for name, c in bundle.contents.items() for broken in c.broken_links}

    def explain(broken: BrokenLink) -> tuple[str, str]:
        if broken in of_plugins:
            return "leaves the plugin", "Move the file into the plugin, or link to its URL."
        if broken.target is None:
            return "leaves the project", "Move the file into the skill, or link to its URL."
        return "leaves the skill", sharing_remedy(bundle, broken.target, skills[broken])

    return _link_faults(bundle, "outside", explain)


def _shared_links(bundle: Bundle) -> Iterator[tuple[str, str, int]]:
    """The skill, file and offset of each link that only bundling would keep working."""
    owners = PathOwners(bundle.collection)
    for contents, installed_path, source in bundle.own_markdown:
        rewritten = {rewrite.start for rewrite in contents.rewrites.get(installed_path, ())}
        if not rewritten:
            continue
        links = bundle.markup(source).links
        for offset in rewritten.difference(link.start for link in links):  # Named, not linked.
            yield contents.skill.name, source, offset
        for link in links:
            if link.start not in rewritten:
                continue
            bases = (paths.parent(source), contents.skill.folder)
            targets = (symlinks.follow(owners.tree, paths.resolve(at, link.path)) for at in bases)
            target = next(filter(None, targets), None)
            if target and not owners.owner(target):
                yield contents.skill.name, source, link.start


@rule("warning", "In place, nothing is bundled, and the Skills CLI copies only a skill's folder.")
def shared_link(bundle: Bundle) -> Iterator[Fault]:
    manifest = bundle.collection.manifest
    if not manifest.in_place or not manifest.shared:
        return
    links = sorted(_shared_links(bundle))
    if not links:
        return
    skills = list(dict.fromkeys(name for name, _, _ in links))
    names = ", ".join(skills[:5]) + (", ..." if len(skills) > 5 else "")
    _, source, offset = links[0]
    yield Fault(
        source,
        bundle.line(source, offset),
        f"`npx skills add` breaks {count(len(links), 'link')} to shared files, "
        f"in {count(len(skills), 'skill')}: {names}",
        "Such links work in a plugin and with `skillpress install`. For the Skills CLI too, "
        "move the files into the skills, or release to a separate repository.",
    )
