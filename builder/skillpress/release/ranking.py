"""Which skills or packs a search finds, best first.

The catalog's search.js ranks the same way, so scores are whole numbers.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping

_SEPARATOR = re.compile(r"""[\s\-_/,:;()"'`]""")
_SHORTEST_STEM = 4


def rank(query: str, descriptions: Mapping[str, str]) -> list[str]:
    """The names that match any word. A word counts for more in a name, and when it is rare."""
    words = [_fold(word) for word in query.split()]
    if not words:
        return list(descriptions)
    texts = {name: (f" {_fold(name)} ", f" {_fold(text)} ") for name, text in descriptions.items()}
    scores: Counter[str] = Counter()
    for word in words:
        stem = _stem(word)
        strengths = {name: _strength(word, stem, *text) for name, text in texts.items()}
        found = [name for name in texts if strengths[name]]
        for name in found:
            rarity = (len(texts) // len(found)).bit_length()
            scores[name] += strengths[name] * rarity
    return sorted((name for name in texts if name in scores), key=lambda name: -scores[name])


def _fold(text: str) -> str:
    # Unlike casefold, JavaScript has these two, and they too equate ß with ss.
    return _SEPARATOR.sub(" ", text.lower().upper())


def _stem(word: str) -> str:
    """The start of a word, by which "query" finds "queries". A name with hyphens stays whole."""
    if " " in word:
        return word
    return word[: max(_SHORTEST_STEM, math.ceil(len(word) * 2 / 3))]


def _strength(word: str, stem: str, name: str, description: str) -> int:
    if name == f" {word} ":
        return 40
    # A word says more about a short name than about a long one.
    name_weight = 1 + 6 // (name.count(" ") - 1)
    return _closeness(word, stem, name) * name_weight + _closeness(word, stem, description)


def _closeness(word: str, stem: str, text: str) -> int:
    if f" {word}" in text:
        return 3
    if f" {stem}" in text:
        return 2
    return 1 if word in text else 0
