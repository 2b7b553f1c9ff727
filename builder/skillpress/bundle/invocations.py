"""Finds where one skill calls another, and tells an instruction from a passing mention."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from typing import NamedTuple
from weakref import WeakKeyDictionary

from skillpress.bundle.contents import Bundle

_NAME = rb"([a-z0-9][a-z0-9-]*+)(?![\w/=]|\.\w|:[a-z])"
_NOT_IN_A_PATH = rb"""(?<![\w/.:~}>)\]$<-].)(?<![^*]\*.)(?<!\]\(.)(?<!=["'].)"""
# A pattern that starts with one fixed character is searched for many times faster.
_CALLS = {
    b"/": re.compile(rb"/" + _NOT_IN_A_PATH + _NAME),
    b"$": re.compile(rb"\$" + _NOT_IN_A_PATH + _NAME),
    b":": re.compile(rb":" + _NAME),
}
_PREFIX = re.compile(rb"(?<![\w-])[/$]?([a-z][a-z0-9-]*+)\Z")
_SENTENCE_REACH = 200
_SENTENCE_END = re.compile(rb"[.!?;]\s|\n\s*(?:\n|[-*+#|]+ |\d+[.)] )")
# /pricing is as likely a web page as a skill, so a one-word name needs a cue before it.
_CUE = re.compile(
    rb"(?i)\b(run|use|using|invoke|call|see|start|follow|with|then|skill)\W{1,4}(the\W{1,4})?\Z"
)
_INSTRUCTION = re.compile(
    rb"""(?ix)
    (?: \b (?:run|use|using|invoke|call|start|follow|load|execute|apply|launch|trigger|then)
        (?:\W+ (?:the|an?|with|skill|command) )*
      | \b (?:hand|delegate|route|switch|dispatch|proceed|continue) \b .* \b (?:to|with)
        (?:\W+ the)?
      | (?-i:\b (?:REQUIRED|MUST) \b) .* )
    # The later calls in "run /a, /b or /c".
    (?: \W* (?:[/$]|[\w-]++:) [\w-]++ (?:\s\(\w+\))? (?:\W+ (?:or|and))? )*
    \W* \Z""",
    re.DOTALL,
)
_NO_INSTRUCTION = re.compile(
    rb"(?i)\b(?:not|never|don't|instead of|rather than)\W+(?:\w+[ `*]+){0,4}\Z"
    rb"|\b(?:e\.g\b|for example|such as|optionally|consider|(?:can|may|could|might) (?:also )?"
    rb"(?:use|run|invoke))|\b(?:good|bad|example):"
)
_OPENS_A_STEP = re.compile(rb"(?:\n\s*\n|---\r?\n|\n(?= *\d))(?: *\d+[.)] +)?`?\Z")


class Call(NamedTuple):
    """Where a skill names another as /NAME, $NAME or PLUGIN:NAME."""

    caller: str
    called: str
    prefix: str | None
    source: str
    offset: int
    is_instruction: bool


_scanned: WeakKeyDictionary[Bundle, list[Call]] = WeakKeyDictionary()


def invoked_skills(bundle: Bundle, prefixes: Collection[str]) -> dict[str, list[str]]:
    """For each skill, the others that it tells the agent to run."""
    return _called(bundle, prefixes, is_instruction=True)


def suggested_skills(bundle: Bundle, prefixes: Collection[str]) -> dict[str, list[str]]:
    """For each skill, the others that it only mentions."""
    return _called(bundle, prefixes, is_instruction=False)


def calls_by_skill(bundle: Bundle, prefixes: Collection[str]) -> dict[str, list[Call]]:
    """One call for each skill that is called: the first instruction, or else the first mention."""
    chosen: dict[str, dict[str, Call]] = defaultdict(dict)
    for call in sorted(_all_calls(bundle), key=lambda call: not call.is_instruction):
        if call.prefix is None or call.prefix in prefixes:
            chosen[call.caller].setdefault(call.called, call)
    return {name: sorted(calls.values()) for name, calls in sorted(chosen.items())}


def _called(
    bundle: Bundle, prefixes: Collection[str], *, is_instruction: bool
) -> dict[str, list[str]]:
    names_after = defaultdict(set)
    for call in _all_calls(bundle):
        if call.prefix:
            names_after[call.prefix].add(call.called)
    # A prefix in front of several of the skills is the collection's name, whatever we call it.
    evident = [prefix for prefix, names in names_after.items() if len(names) > 2]
    called = {}
    for name, calls in calls_by_skill(bundle, {*prefixes, *evident}).items():
        if others := [call.called for call in calls if call.is_instruction == is_instruction]:
            called[name] = others
    return called


def _all_calls(bundle: Bundle) -> list[Call]:
    if bundle not in _scanned:
        _scanned[bundle] = list(_scan(bundle))
    return _scanned[bundle]


def _scan(bundle: Bundle) -> Iterator[Call]:
    names = {name.encode(errors="replace") for name in bundle.contents}
    for contents, _, source in bundle.own_markdown:
        data, caller = bundle.collection.tree.read(source), contents.skill.name
        for called, prefix, offset in sorted(_calls_in(data, names), key=lambda call: call[2]):
            if called == caller:
                continue
            before = data[max(offset - _SENTENCE_REACH, 0) : offset]
            if not prefix and "-" not in called and not _CUE.search(before):
                continue
            # A description says when to choose a skill, and instructs nobody.
            document = contents.skill.frontmatter if source == contents.skill.entry else None
            is_in_body = not document or offset >= len(data) - len(document.parts.rest)
            yield Call(caller, called, prefix, source, offset, is_in_body and _instructs(before))


def _calls_in(data: bytes, names: Set[bytes]) -> Iterator[tuple[str, str | None, int]]:
    """The name, prefix and offset of each call."""
    for mark, pattern in _CALLS.items():
        if mark not in data or names.isdisjoint(pattern.findall(data)):
            continue
        for found in pattern.finditer(data):
            if found[1] not in names:
                continue
            start = found.start()
            if mark != b":":
                yield found[1].decode(), None, start
            elif prefix := _PREFIX.search(data, max(start - 66, 0), start):
                yield found[1].decode(), prefix[1].decode(), prefix.start()


def _instructs(before: bytes) -> bool:
    """Whether the text in front of a call tells the agent to make it."""
    sentence = _SENTENCE_END.split(before.replace(b"e.g.", b"e.g"))[-1]
    if _NO_INSTRUCTION.search(sentence):
        return False
    return bool(_INSTRUCTION.search(sentence) or _OPENS_A_STEP.search(before))
