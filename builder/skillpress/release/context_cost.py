"""What skills take of an agent's context."""

from collections.abc import Iterable

from skillpress.release.index import Index

_BYTES_PER_TOKEN = 4


def tokens(size: int) -> int:
    """An estimate for this many bytes of text, to two significant digits."""
    return int(float(f"{size / _BYTES_PER_TOKEN:.2g}"))


def listing_tokens(skills: Iterable[tuple[str, str, str]]) -> int:
    """What skills cost before any is used, given the name, description and activation of each.

    Agents are not told of an explicit-only skill.
    """
    lines = (f"{name} {text}" for name, text, activation in skills if activation != "explicit")
    return tokens(sum(len(line.encode()) for line in lines))


def listing_tokens_in(index: Index, names: Iterable[str]) -> int:
    entries = index.skills
    return listing_tokens((n, entries[n].description, entries[n].activation) for n in names)
