"""The one exception that users see, and the wording that messages share."""

import re
from collections.abc import Iterable, Sequence

# Over HTTP the user name alone can be a token; over SSH only a password is secret.
_WEB_USER = re.compile(r"(?i)\b(https?://)[^/\s]*@")
_PASSWORD = re.compile(r"(://[^/\s:@]*):[^/\s]*@")
# These two take a whole URL even when it holds no secret, so that no text is searched twice.
_BROKEN_PASSWORD = re.compile(r"(?i)\b(https?://)[^/\s:@\[]+:(?!\d+(?:[/\s]|$))(?:\S*(@))?(\S*)")
_QUERY = re.compile(r"(?i)\b(https?://[^\s?#]+)(?:\?[^\s#'\"]*)?")
_SHOWN_DETAILS = 20
_LONGEST_MESSAGE = 4000
_LONGEST_TYPO = 200


def redact(text: str) -> str:
    """Drop credentials and query strings, which can hold tokens, from every URL in the text."""
    if "://" not in text:
        return text
    text = _BROKEN_PASSWORD.sub(_without_broken_password, _WEB_USER.sub(r"\1", text))
    return _QUERY.sub(r"\1", _PASSWORD.sub(r"\1@", text))


def _without_broken_password(url: re.Match[str]) -> str:
    scheme, at_sign, rest = url.groups()
    return scheme + rest if at_sign else url[0]


def abridge(text: str) -> str:
    """Cut the middle out of overlong text. Redact first, since a cut can disguise a secret."""
    if len(text) <= _LONGEST_MESSAGE:
        return text
    kept = _LONGEST_MESSAGE // 10
    return f"{text[:kept]}[{len(text) - 2 * kept:,} more characters]{text[-kept:]}"


class SkillpressError(Exception):
    """An error for users: what is wrong and where, the items it concerns, and what to do."""

    def __init__(self, message: str, remedy: str, details: Sequence[str] = ()) -> None:
        self.message = abridge(redact(message))
        self.remedy = abridge(redact(remedy))
        self.details = [abridge(redact(detail)) for detail in details]
        shown = self.details[:_SHOWN_DETAILS]
        if len(details) > len(shown):
            shown.append(f"and {len(details) - len(shown)} more")
        lines = [self.message, *(f"    {detail}" for detail in shown), f"  {self.remedy}"]
        super().__init__("\n".join(lines))

    def __reduce__(self) -> tuple[object, ...]:
        # By default, pickle and copy would call the class with the finished text alone.
        return _restore_error, (type(self), self.args), self.__dict__


def _restore_error(kind: type[SkillpressError], args: tuple[object, ...]) -> SkillpressError:
    error = kind.__new__(kind)
    error.args = args
    return error


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or nothing when none is near."""
    if len(word) > _LONGEST_TYPO:
        return ""
    import difflib

    by_lowercase = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), by_lowercase, n=1, cutoff=0.55)
    return f'Did you mean "{by_lowercase[nearest[0]]}"? ' if nearest else ""


def unknown(kind: str, word: str, known: Iterable[str], place: str) -> SkillpressError:
    names = list(known)
    choices = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    return SkillpressError(
        f'{place} has no {kind} "{word}"',
        suggestion(word, names) + (f"It has: {choices}." if names else "It has none."),
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
