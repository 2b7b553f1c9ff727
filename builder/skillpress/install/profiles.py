"""Which policy entries apply to a root when the command takes no `--profile`."""

from dataclasses import replace

from skillpress.install.policy import Policy, PolicyEntry
from skillpress.install.record import Record
from skillpress.install.team_lock import Lock


def infer_entries(policy: Policy, lock: Lock, record: Record) -> dict[str, PolicyEntry]:
    """The entries of the first profile that selects exactly what `record` has.

    No profile matches after an edit of the policy, or in a root that was never synced.
    """
    installed = {
        name: (list(collection.packs), list(collection.requested))
        for name, collection in record.items()
        if collection.synced
    }
    for profile in (None, *policy.profiles):
        entries = policy.entries(profile)
        selected = {name: lock[name].selection(entries[name]) for name in entries if name in lock}
        if installed and selected == installed:
            return entries
    return extend_entries(policy, lock, record)


def extend_entries(policy: Policy, lock: Lock, record: Record) -> dict[str, PolicyEntry]:
    """The base entries, plus each pack and skill of `record` that some profile selects."""
    entries = {}
    for name, entry in policy.collections.items():
        if installed := record.get(name):
            selectable = policy.of_any_profile(name)
            renames = lock[name].moved if name in lock else {}
            packs = [pack for pack in selectable.packs if pack in installed.packs]
            skills = [s for s in selectable.skills if renames.get(s, s) in installed.requested]
            entry = replace(entry, packs=[*entry.packs, *packs], skills=[*entry.skills, *skills])
        if not entry.is_empty:
            entries[name] = entry
    return entries
