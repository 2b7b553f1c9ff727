"""Judges which removed skills live on under a new name."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from skillpress.collection.discovery import ENTRY
from skillpress.release.release import Release

# Git's default: half of the larger text.
_LEAST_SHARED = 0.5
# A skill that grew is still itself if nearly all its text lives on, as a fair part of the new.
_LEAST_KEPT, _LEAST_SHARED_IF_KEPT = 0.9, 0.25
# A phrase in more skills than this is boilerplate. Skipping it also keeps the cost linear.
_MOST_SKILLS_PER_PHRASE = 4


def likely_renames(
    old: Release, new: Release, removed: Sequence[str], added: Sequence[str]
) -> dict[str, str]:
    """The clear renames among these removed and added skills, from old name to new."""
    if not removed or not added:
        return {}
    old.tree.load(f"{name}/{ENTRY}" for name in removed)
    new.tree.load(f"{name}/{ENTRY}" for name in added)
    return pair_texts(
        {name: old.instructions(name) for name in removed},
        {name: new.instructions(name) for name in added},
    )


def pair_texts(removed: Mapping[str, bytes], added: Mapping[str, bytes]) -> dict[str, str]:
    """Pairs the SKILL.md files that are each other's best match. A tie is no clear rename."""
    heirs: dict[str, dict[str, float]] = defaultdict(dict)
    origins: dict[str, dict[str, float]] = defaultdict(dict)
    for (old, new), similarity in _similarities(removed, added).items():
        heirs[old][new] = origins[new][old] = similarity
    best_origin = {new: _sole_best(scores) for new, scores in origins.items()}
    renames = {}
    for old, scores in sorted(heirs.items()):
        heir = _sole_best(scores)
        if heir and best_origin[heir] == old:
            renames[old] = heir
    return renames


def _similarities(
    removed: Mapping[str, bytes], added: Mapping[str, bytes]
) -> dict[tuple[str, str], float]:
    """The share of text in common, for each pair that is close enough to be a rename."""
    new_phrases = {name: _phrases(text) for name, text in added.items()}
    holders = defaultdict(list)
    for name, phrases in new_phrases.items():
        for phrase in phrases:
            holders[phrase].append(name)
    boilerplate = {p for p, names in holders.items() if len(names) > _MOST_SKILLS_PER_PHRASE}
    sizes = {name: len(phrases - boilerplate) for name, phrases in new_phrases.items()}
    similarities = {}
    for old, text in removed.items():
        phrases = _phrases(text) - boilerplate
        shared = Counter(new for phrase in phrases for new in holders.get(phrase, ()))
        for new, number in shared.items():
            similarity = number / max(len(phrases), sizes[new])
            is_kept = number >= _LEAST_KEPT * len(phrases)
            if similarity >= (_LEAST_SHARED_IF_KEPT if is_kept else _LEAST_SHARED):
                similarities[old, new] = similarity
    return similarities


def _sole_best(scores: Mapping[str, float]) -> str | None:
    highest = max(scores.values())
    best = [name for name, score in scores.items() if score == highest]
    return best[0] if len(best) == 1 else None


def _phrases(data: bytes) -> set[int]:
    """Each run of three words in the body."""
    words = re.findall(r"\w+", data.partition(b"\n---")[2].decode(errors="replace").lower())
    return set(map(hash, zip(words, words[1:], words[2:], strict=False)))
