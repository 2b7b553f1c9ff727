"""A release remembers the skills that earlier ones had, so that upgrades clean up."""

from collections.abc import Set
from dataclasses import replace

from skillpress.collection.manifest import Legacy
from skillpress.release import digests
from skillpress.release.release import Release
from skillpress.release.renames import likely_renames


def remembering(new: Release, previous: Release | None, private: Set[str] = frozenset()) -> Release:
    """`new`, with each skill of the past that it lacks as legacy, except for `private` names.

    The legacy that `new` has already is the manifest's, whose word on a replacement is final.
    """
    if previous is None:
        return new
    index, stated = new.index, new.index.legacy
    unretired = {*index.skills, *private}
    removed = [name for name in previous.index.skills if name not in unretired]
    taken = {*previous.index.skills, *(index.replacement(name) for name in removed)}
    renames = likely_renames(
        previous,
        new,
        [name for name in removed if name not in stated],
        [name for name in index.skills if name not in taken],
    )
    legacy = {name: e for name, e in previous.index.legacy.items() if name not in unretired}
    previous.load(removed)
    for name in removed:
        older = legacy[name].digests if name in legacy else ()
        last = digests.fingerprints(
            previous.text_sums(name), previous.instructions(name), previous.index.stamp
        )
        legacy[name] = Legacy(renames.get(name), list(dict.fromkeys([*older, *last])))
    for name, entry in stated.items():
        known = legacy[name].digests if name in legacy else ()
        legacy[name] = entry._replace(digests=list(dict.fromkeys([*entry.digests, *known])))
    return replace(new, index=replace(index, legacy=dict(sorted(legacy.items()))))
