"""Commands that we print for people to paste into a shell."""

import re
import shlex

# Without "#", which is a pattern in zsh with extendedglob.
_BARE_WORD = re.compile(r"[\w@%+:,./-][\w@%+=:,./-]*", re.ASCII)
# No shell expands these in double quotes, the only quotes that cmd.exe knows.
_PLAIN_IN_DOUBLE_QUOTES = re.compile(r"[\w@%+=:,./#*~^ -]+")


def command(*words: str) -> str:
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if _BARE_WORD.fullmatch(word):
        return word
    if _PLAIN_IN_DOUBLE_QUOTES.fullmatch(word):
        return f'"{word}"'
    return shlex.quote(word)
