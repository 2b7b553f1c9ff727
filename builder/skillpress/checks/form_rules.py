"""Rules on whether clients can read a SKILL.md at all."""

import codecs
import re
from collections.abc import Iterator

from skillpress.bundle.contents import Bundle
from skillpress.checks.rule import Fault, rule
from skillpress.collection import frontmatter
from skillpress.collection.discovery import ENTRY
from skillpress.collection.frontmatter import Frontmatter, FrontmatterError
from skillpress.collection.skill import Skill
from skillpress.tree import paths

_QUOTE = "Quote the value, or run `skillpress check --fix`."
_TRAILING_HASH = re.compile(r" #(\s|#|$)")


def readable(bundle: Bundle) -> Iterator[tuple[Skill, Frontmatter]]:
    for skill in bundle.collection.skills.values():
        if skill.frontmatter and skill.folder not in bundle.skipped:
            yield skill, skill.frontmatter


def _clients_read_source(bundle: Bundle) -> bool:
    manifest = bundle.collection.manifest
    return manifest.in_place or manifest.file is None


def _unreadable(bundle: Bundle, name: str) -> Iterator[Fault]:
    for skill in bundle.collection.found:
        if (error := skill.error) and error.rule == name:
            remedy = f"Clients would skip this skill. {error.remedy}"
            yield Fault(skill.entry, error.line, error.cause, remedy)


def _misquoted(bundle: Bundle, *, parses: bool, harm: str) -> Iterator[Fault]:
    for skill, document in readable(bundle):
        for line, key, cause, is_readable in skill.misquoted:
            if is_readable == parses:
                at = document.parts.first_line + line
                yield Fault(skill.entry, at, f"the {key} {cause}", f"{harm} {_QUOTE}")


def _add_quotes(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    for skill, document in readable(bundle):
        source = bundle.contents[skill.name].sources.get(ENTRY)
        if skill.misquoted and source:
            yield source, document.parts.with_yaml(document.parts.yaml)


def _clean_form(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    for contents in bundle.contents.values():
        if source := contents.sources.get(ENTRY):
            try:
                parts = frontmatter.split(bundle.collection.tree.read(source))
            except FrontmatterError:
                continue
            yield source, parts.clean(parts.yaml)


@rule("error", "Clients read SKILL.md as UTF-8, with LF or CRLF line ends.", essential=True)
def encoding(bundle: Bundle) -> Iterator[Fault]:
    return _unreadable(bundle, "encoding")


@rule("error", "Clients skip a SKILL.md without frontmatter between --- lines.", essential=True)
def no_frontmatter(bundle: Bundle) -> Iterator[Fault]:
    return _unreadable(bundle, "no-frontmatter")


@rule(
    "error",
    "The Skills CLI silently skips a skill whose frontmatter is not valid YAML 1.2. An unquoted "
    '": ", a repeated key and a name that is a number are the usual causes. The fix adds quotes.',
    fix=_add_quotes,
    essential=True,
)
def yaml_syntax(bundle: Bundle) -> Iterator[Fault]:
    yield from _unreadable(bundle, "yaml-syntax")
    yield from _misquoted(bundle, parses=False, harm="The Skills CLI would skip this skill.")


@rule(
    "error",
    "Without quotes, `Fix issue #12` is read as `Fix issue`, `[city]` as a list and `2.0` as a "
    "number. The fix adds quotes. Where `# ` may be a real comment, this is a warning.",
    fix=_add_quotes,
)
def misread_value(bundle: Bundle) -> Iterator[Fault]:
    yield from _misquoted(bundle, parses=True, harm="Clients would not read what you wrote.")
    for skill, document in readable(bundle):
        node = document.nodes.get(("description",))
        if node and not node.style and "#" in document.parts.yaml:
            after = document.parts.yaml.split("\n")[node.end[0]][node.end[1] :]
            if _TRAILING_HASH.match(after):
                yield Fault(
                    skill.entry,
                    document.parts.first_line + node.end[0],
                    'clients read the description only up to " #"',
                    "Quote the value if the rest is text, or put two spaces before a comment.",
                    minor=True,
                )


@rule(
    "error",
    "Clients want a bare `---` as the first bytes of SKILL.md: a blank line or a space loses the "
    "skill, and Codex refuses a byte order mark. An error in place, and otherwise a warning. A "
    "separate release corrects all three, so there the mark is not reported. "
    "The fix corrects them in the source and turns CRLF into LF.",
    fix=_clean_form,
)
def first_line(bundle: Bundle) -> Iterator[Fault]:
    in_place = bundle.collection.manifest.in_place
    for skill, document in readable(bundle):
        opening = document.parts.opening
        if opening.removeprefix(codecs.BOM_UTF8) not in (b"---\n", b"---\r\n"):
            cause = "the first line is not a bare ---"
        elif opening.startswith(codecs.BOM_UTF8) and _clients_read_source(bundle):
            cause = "the file starts with a byte order mark"
        else:
            continue
        remedy = "A client that reads this source would skip it. Run `skillpress check --fix`."
        yield Fault(skill.entry, 1, cause, remedy, minor=not in_place)


@rule(
    "error",
    "Clients see only the exact name SKILL.md. An error in place, and otherwise a warning, "
    "since a separate release corrects the name.",
)
def file_name(bundle: Bundle) -> Iterator[Fault]:
    in_place = bundle.collection.manifest.in_place
    for skill in bundle.collection.skills.values():
        if (name := paths.basename(skill.entry)) != ENTRY:
            remedy = f"A client that reads this source would not see it. Rename it to {ENTRY}."
            yield Fault(skill.entry, 1, f"the file is named {name}", remedy, minor=not in_place)


@rule("warning", "In place or without a manifest, a SKILL.md at the top hides all other skills.")
def hiding_skill(bundle: Bundle) -> Iterator[Fault]:
    collection = bundle.collection
    is_beside_others = ENTRY in collection.tree and all(skill.folder for skill in collection.found)
    if is_beside_others and _clients_read_source(bundle):
        remedy = "The Skills CLI would offer only this one. Move it into a folder of its own."
        yield Fault(ENTRY, 1, "this SKILL.md hides the other skills", remedy)
