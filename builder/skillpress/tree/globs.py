"""Every glob that users write: gitignore patterns, folders and skill names.

A glob becomes a regular expression that commits to the first fit of each piece between two
wildcards, as fnmatch's do. The cost is at most the path's length times the pattern's. pathspec's
expressions backtrack without end, and let `!` reach below an excluded folder.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from skillpress.tree import paths

_NEVER = "(?!)"
_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+(?:\[:[a-z]++:\]|\\.|[^\]\\])*+\]|.", re.DOTALL)
_SET_MEMBER = re.compile(r"\[:([a-z]++):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_NAMED_SETS = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


class _IgnoreRule(NamedTuple):
    matches: Callable[[str], bool]
    negated: bool
    only_folders: bool
    anchored: bool


def gitignore_matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Whether git would ignore a path. A folder's path ends in a slash."""
    if not patterns:
        return lambda path: False
    rules = [_ignore_rule(line) for line in reversed(patterns) if not line.startswith("#")]

    @cache
    def is_listed(path: str, is_folder: bool) -> bool:
        name = paths.basename(path)
        for rule in rules:
            if rule.only_folders and not is_folder:
                continue
            if rule.matches(path if rule.anchored else name):
                return not rule.negated
        return False

    def is_ignored(path: str) -> bool:
        own, *above = paths.lineage(_bytewise(path).removesuffix("/"))
        if any(is_listed(folder, True) for folder in above if folder):
            return True
        return bool(own) and is_listed(own, path.endswith("/"))

    return is_ignored


def folder_matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Only `*`, `**` and `?` are special, and a pattern also matches the folder of its own name."""
    exact = set(patterns)
    globs = [_compile(map(_plain, text)) for text in patterns if "*" in text or "?" in text]
    if not globs:
        return exact.__contains__
    return lambda folder: folder in exact or (folder != "" and any(fit(folder) for fit in globs))


def glob_matcher(pattern: str) -> Callable[[str], bool]:
    """Matches a whole name or path, with git's wildcards, sets and escapes."""
    pieces = []
    for found in _TOKEN.finditer(pattern):
        token = found[0]
        if token in ("[", "\\"):  # To git, an unfinished set or escape matches nothing.
            return lambda path: False
        if token.startswith("["):
            pieces.append(_character_set(token[1:-1]))
        elif token.startswith("\\"):
            pieces.append(re.escape(token[1]))
        else:
            pieces.append(_plain(token))
    return _compile(pieces)


def _ignore_rule(line: str) -> _IgnoreRule:
    pattern = line.rstrip(" ")
    backslashes = len(pattern) - len(pattern.rstrip("\\"))
    if backslashes % 2 and pattern != line:
        pattern += " "  # An escaped space counts.
    glob = pattern.removeprefix("!").removesuffix("/")
    return _IgnoreRule(
        glob_matcher(_bytewise(glob.removeprefix("/"))),
        negated=pattern.startswith("!"),
        only_folders=pattern.endswith("/"),
        anchored="/" in glob,
    )


def _bytewise(text: str) -> str:
    """One character for each byte, since git's `?` and sets match bytes."""
    return text.encode(errors="surrogateescape").decode("latin-1")


def _plain(character: str) -> str:
    return {"*": "*", "?": "[^/]"}.get(character) or re.escape(character)


def _character_set(body: str) -> str:
    negated = body.startswith(("!", "^"))
    members = []
    for name, first, last in _SET_MEMBER.findall(body[1:] if negated else body):
        if name and name not in _NAMED_SETS:
            return _NEVER
        if name:
            members.append(_NAMED_SETS[name])
        else:
            members.append(f"{re.escape(first)}-{re.escape(max(first, last))}")
    return f"(?!/)[{'^' if negated else ''}{''.join(members)}]"


def _compile(pieces: Iterable[str]) -> Callable[[str], bool]:
    """Each piece is "/", "*", or an expression for one character."""
    segments: list[list[str]] = [[]]
    for piece in pieces:
        if piece == "/":
            segments.append([])
        else:
            segments[-1].append(piece)
    if _spans_folders(segments[-1]):  # "a/**" is what lies in "a", and not "a" itself.
        segments.append(["*"])
    runs: list[list[str]] = [[]]
    for segment in segments:
        if _spans_folders(segment):
            runs.append([])
        else:
            runs[-1].append(_segment(segment))
    expression = re.compile(_with_gaps(runs, "(?:[^/]*+/)"))
    return lambda path: expression.fullmatch(f"{path}/") is not None


def _spans_folders(segment: Sequence[str]) -> bool:
    return len(segment) > 1 and set(segment) == {"*"}


def _segment(pieces: Sequence[str]) -> str:
    runs: list[list[str]] = [[]]
    for piece in pieces:
        if piece == "*":
            runs.append([])
        else:
            runs[-1].append(piece)
    return f"(?>{_with_gaps(runs, '[^/]')}/)"


def _with_gaps(runs: Sequence[Sequence[str]], filler: str) -> str:
    """The runs in order, with any amount of filler between them. Only the last may be retried."""
    first, *others = map("".join, runs)
    if not others:
        return first
    middle = "".join(f"(?>{filler}*?{run})" for run in others[:-1] if run)
    return f"{first}{middle}{filler}*{others[-1]}"
