"""Rules on paths that a skill's text mentions without linking to them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from skillpress.bundle.contents import Bundle, Unresolved
from skillpress.bundle.lacking import Lack, Lacks
from skillpress.checks.include_rules import add_proposed_includes
from skillpress.checks.link_rules import sharing_remedy
from skillpress.checks.rule import Fault, rule
from skillpress.collection.include_edits import Include, format_include_hint
from skillpress.collection.manifest import MANIFEST
from skillpress.errors import count
from skillpress.tree import paths

_MOST_NAMED = 3


@rule(
    "warning",
    "Prose, code or frontmatter names a file that the installed skill will lack: one that lies "
    "elsewhere in the project, or a missing one of the skill's own. For a separate target, `--fix` "
    "adds `include` if the path starts with `{baseDir}` or `${CLAUDE_SKILL_DIR}`.",
    fix=add_proposed_includes,
)
def missing_path(bundle: Bundle) -> Iterator[Fault]:
    lacks = Lacks(bundle)
    by_cause = defaultdict(list)
    for lack in lacks:
        folder = paths.parent(lack.found) if lack.cause == "elsewhere" else ""
        by_cause[lack.contents.skill.name, lack.cause, folder].append(lack)
    for group in by_cause.values():
        first = group[0]
        source, mention = first.unresolved.source, first.unresolved.mention
        where = f"it is at {first.found}" if first.found else "it exists nowhere"
        repeats = _repeats([lack.unresolved for lack in group])
        message = f"the installed skill will lack `{mention.written}`: {where}{repeats}"
        yield Fault(source, bundle.line(source, mention.start), message, _remedy(lacks, group))


def _repeats(group: Sequence[Unresolved]) -> str:
    others = list(dict.fromkeys(unresolved.mention.path for unresolved in group))[1:]
    if not others:
        return ""
    names = ", ".join(others[:_MOST_NAMED]) + (", ..." if len(others) > _MOST_NAMED else "")
    return f" (and {count(len(others), 'more path')} like it: {names})"


def _remedy(lacks: Lacks, group: Sequence[Lack]) -> str:
    lack = group[0]
    skill, mention = lack.contents.skill, lack.unresolved.mention
    if lack.cause == "misnamed":
        return f"Write {mention.variable}{lack.found}, which starts at the skill's folder."
    if lack.cause == "nowhere":
        return "Add the file, or correct or remove the path."
    if not lacks.owners.ships(lack.found):
        return "That file does not ship. Remove the path, or correct `exclude`."
    if lacks.proposal(lack):
        command = "check --fix" if lacks.bundle.collection.manifest.file else "init"
        return f"Run `skillpress {command}` to add it to `include`. It will then be published."
    owner = lacks.owners.owner(lack.found)
    if owner and owner is not skill:
        path = f"../{owner.name}/{paths.inside(lack.found, owner.folder)}"
        remedy = f"Write {path}, and add {owner.name} to `requires` of {skill.name} in {MANIFEST}."
        copies = lacks.suggest_include(lack)
        return f"{remedy} Or {format_include_hint(skill.name, copies)}." if copies else remedy
    if mention.path.startswith("../"):
        return sharing_remedy(lacks.bundle, lack.found, skill.name)
    entries = {
        entry
        for each in group
        for entry in lacks.suggest_include(each) or [_locate_file(each.unresolved, each.found)]
    }
    return f"If the skill needs that, {format_include_hint(skill.name, sorted(entries))}."


def _locate_file(unresolved: Unresolved, source: str) -> Include:
    """The entry of `include` that puts `source` where the text names it, if that is in the skill."""
    path = paths.resolve("", unresolved.mention.path)
    return source, paths.basename(source) if paths.leaves_tree(path) else path


@rule(
    "warning",
    "`${CLAUDE_PLUGIN_ROOT}` is set only inside a Claude Code plugin, and a skill can be installed "
    "without one.",
)
def plugin_root_path(bundle: Bundle) -> Iterator[Fault]:
    in_plugins = {name for plugin in bundle.plugins.values() for name in plugin.skills}
    for name, contents in bundle.checked.items():
        folder = contents.skill.folder
        by_cause = defaultdict(list)
        for unresolved in contents.unresolved:
            source, mention, _, target = unresolved
            if not mention.is_from_plugin:
                continue
            # In a code block, a path that leads nowhere is an example.
            if target or not bundle.markup(source).is_in_block(mention.start):
                is_own = bool(target and paths.is_within(target, folder))
                by_cause[is_own, bool(target)].append(unresolved)
        for (is_own, _), group in by_cause.items():
            source, mention, _, target = group[0]
            remedy = "Put the file in the skill, or `include` it, and name it from its folder."
            if target and is_own:
                remedy = f"Write {paths.inside(target, folder) or '.'} instead."
            elif target and not paths.is_within(folder, target):
                entry = _locate_file(group[0], target)
                remedy = f"Write {entry[1]} instead, and {format_include_hint(name, [entry])}."
            message = f"the installed skill will lack {mention.written}{_repeats(group)}"
            if target and name in in_plugins:
                message = f"without its plugin, {message}"
            yield Fault(source, bundle.line(source, mention.start), message, remedy)
