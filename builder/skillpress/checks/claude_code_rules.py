"""Rules on what Claude Code does to a skill as it loads it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from skillpress.bundle.contents import Bundle
from skillpress.checks.additions import with_field
from skillpress.checks.form_rules import readable
from skillpress.checks.rule import Fault, rule
from skillpress.collection.frontmatter import Frontmatter
from skillpress.collection.skill import Skill

# The `slash_commands` that Claude Code 2.1.358 announces as it starts.
_BUILT_IN_COMMANDS = frozenset(
    """
    agents auto-mode-setup autocompact batch claude-api clear code-review color compact config
    context dataviz debug deep-research doctor effort fast fewer-permission-prompts focus goal
    heapdump init insights list-agents loop mcp model output-style plugin-authoring recap
    reload-plugins reload-skills rename run run-skill-generator security-review simplify
    team-onboarding update-config usage verify workflow-authoring
    """.split()  # noqa: SIM905 - a list would take a line for each name
)
_LOAD_COMMAND = re.compile(rb"!(?<!\S!)`[^`]+`")
_PLACEHOLDER = re.compile(rb"\$(?<![\\\w]\$)[01](?!\w|[.,]\d)")
_CODE_SPAN = re.compile(rb"`[^`\n]+`")
_FENCE = re.compile(rb"[`~]*+[ \t]*(\w*)")
_EXAMPLE_LANGUAGES = (b"markdown", b"md", b"mdx", b"yaml")

Spans = Sequence[tuple[int, int]]


def _body_matches(
    bundle: Bundle, pattern: re.Pattern[bytes], mark: bytes
) -> Iterator[tuple[Skill, bytes, list[re.Match[bytes]]]]:
    """Each skill whose body has the pattern, with its SKILL.md and the matches in it."""
    for contents in bundle.checked.values():
        skill = contents.skill
        if skill.frontmatter is None or mark not in skill.frontmatter.parts.rest:
            continue
        data = bundle.collection.tree.read(skill.entry)
        start = len(data) - len(skill.frontmatter.parts.rest)
        if start > 0 and (matches := list(pattern.finditer(data, start))):
            yield skill, data, matches


def _span_at(spans: Spans, offset: int) -> tuple[int, int] | None:
    after = bisect_right(spans, offset, key=lambda span: span[0])
    return spans[after - 1] if after and offset < spans[after - 1][1] else None


def _and_more(places: Sequence[object]) -> str:
    return f" (and {len(places) - 1:,} more in this file)" if len(places) > 1 else ""


@rule(
    "warning",
    "As it loads a skill, Claude Code runs a command in backticks after an exclamation mark, even "
    "in an example. If the command fails or is not allowed, the skill does not load.",
)
def example_runs(bundle: Bundle) -> Iterator[Fault]:
    for skill, data, matches in _body_matches(bundle, _LOAD_COMMAND, b"!`"):
        blocks = bundle.markup(skill.entry).code_blocks
        places = []
        for found in matches:
            block = _span_at(blocks, found.start())
            is_quoted = data.endswith(b"`` ", 0, found.start())
            if is_quoted or (block and _is_example(skill, data, block, found)):
                places.append(found.start())
        if places:
            yield Fault(
                skill.entry,
                bundle.line(skill.entry, places[0]),
                f"Claude Code runs this example's command on loading{_and_more(places)}",
                "Move the example to a file that SKILL.md links to. "
                "If it is meant to run, take it out of the code.",
            )


def _is_example(skill: Skill, data: bytes, block: tuple[int, int], found: re.Match[bytes]) -> bool:
    """Authors also fence a command to set off its output, and then allow the skill to run it."""
    fence = _FENCE.match(data, block[0])
    if fence and fence[1].lower() in _EXAMPLE_LANGUAGES:
        return True
    stands_alone = data[found.start() - 1] == ord("\n") and data.startswith(
        (b"\r", b"\n"), found.end()
    )
    return not stands_alone and "Bash" not in str(skill.field("allowed-tools"))


@rule(
    "warning",
    "Claude Code replaces a bare `$0` or `$1` in prose with an argument of the call. "
    "`$1.50`, code, and skills that say that they take arguments pass.",
)
def dollar_argument(bundle: Bundle) -> Iterator[Fault]:
    for skill, data, matches in _body_matches(bundle, _PLACEHOLDER, b"$"):
        if skill.field("argument-hint") or skill.field("arguments") or b"$ARGUMENTS" in data:
            continue
        blocks = bundle.markup(skill.entry).code_blocks
        spans = [found.span() for found in _CODE_SPAN.finditer(data)]
        in_prose = [
            found
            for found in matches
            if not _span_at(blocks, found.start()) and not _span_at(spans, found.start())
        ]
        if in_prose:
            written = in_prose[0][0].decode()
            yield Fault(
                skill.entry,
                bundle.line(skill.entry, in_prose[0].start()),
                f"Claude Code replaces {written} with an argument{_and_more(in_prose)}",
                f"Write \\{written}. If an argument is meant, add `argument-hint`.",
            )


@rule("warning", "In Claude Code, `/NAME` can start only one of a skill and a built-in command.")
def built_in_name(bundle: Bundle) -> Iterator[Fault]:
    for skill, document in readable(bundle):
        if skill.name in _BUILT_IN_COMMANDS:
            message = f"/{skill.name} is a built-in command of Claude Code"
            remedy = "Outside a plugin, one hides the other. Rename the skill."
            yield Fault(skill.entry, document.line("name"), message, remedy)


def _with_only_hyphens(bundle: Bundle) -> Iterator[tuple[Skill, Frontmatter]]:
    for skill, document in readable(bundle):
        if document.fields.get("when-to-use") and "when_to_use" not in document.fields:
            yield skill, document


def _add_when_to_use(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    for skill, document in _with_only_hyphens(bundle):
        value = document.fields["when-to-use"]
        if isinstance(value, str) and (data := with_field(bundle, skill, "when_to_use", value)):
            yield skill.entry, data


@rule(
    "warning",
    "Claude Code reads `when_to_use` and ignores `when-to-use`. "
    "haskell-agent reads the second, so the fix keeps both.",
    fix=_add_when_to_use,
)
def when_to_use(bundle: Bundle) -> Iterator[Fault]:
    for skill, document in _with_only_hyphens(bundle):
        remedy = "Add `when_to_use` with the same text, or run `skillpress check --fix`."
        line = document.line("when-to-use")
        yield Fault(skill.entry, line, "Claude Code ignores `when-to-use`", remedy)
