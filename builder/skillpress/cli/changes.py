"""How a change to roots is printed."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from skillpress.cli import output
from skillpress.errors import count

if TYPE_CHECKING:
    from skillpress.install.review import Move
    from skillpress.workflows.root_changes import RootChange

_NAMED_SKILLS = 12


def report_changes(changes: Sequence[RootChange], *, dry_run: bool, as_json: bool) -> int:
    """Returns the exit code."""
    document = {"dry_run": dry_run, "changed": any(c.changed for c in changes), "roots": changes}
    output.report(document, _all_lines(changes, dry_run), as_json)
    return 1 if any(change.failures for change in changes) else 0


def _all_lines(changes: Sequence[RootChange], dry_run: bool) -> Iterator[str]:
    reviewed: list[Move] = []
    for change in changes:
        yield from _lines(change, dry_run)
        for move in change.moves:
            # Several agents' roots usually make the same move.
            if move not in reviewed and (move.notes or move.diff):
                reviewed.append(move)
    for move in reviewed:
        yield f"\nWhat changes in {move.collection}, from {move.old} to {move.new}:"
        yield from (f"  {note}" for note in move.notes)
        if move.diff:
            yield "\n" + move.diff.removesuffix("\n")


def _lines(change: RootChange, dry_run: bool) -> Iterator[str]:
    collections = ", ".join(
        f"{name} {version or '(unversioned)'}" for name, version in change.collections.items()
    )
    if not change.changed:
        verb = "already holds"
    elif dry_run:
        verb = "would hold"
    else:
        verb = "now holds"
    yield f"{output.short(change.root)} {verb} {collections or 'nothing from Skillpress'}"
    yield from (f"  {move.collection}: {move.old} to {move.new}" for move in change.moves)
    leaving = set(change.removed)
    renamed = {o: n for move in change.moves for o, n in move.renamed.items() if o in leaving}
    dropped = [name for move in change.moves for name in move.removed if name in leaving]
    told = {*renamed, *renamed.values(), *dropped}
    actions = {
        "added": [name for name in change.added if name not in told],
        "replaced": change.replaced,
        "merged": change.merged,
        "repaired": change.repaired,
        "removed": [name for name in change.removed if name not in told],
    }
    to_be = "to be " if dry_run else ""
    for action, names in actions.items():
        if len(names) > _NAMED_SKILLS and not dry_run:
            yield f"  {action} {count(len(names), 'skill')}"
        elif names:
            yield f"  {to_be}{action}: {', '.join(names)}"
    yield from (f"  {to_be}renamed: {old} to {new}" for old, new in renamed.items())
    if dropped:
        yield f"  {to_be}removed: {', '.join(dropped)} (gone upstream)"
    yield from (f"  note: {notice}" for notice in change.notices)
    yield from (f"  not in the policy: {path}" for path in change.unexpected)
    for name, message in change.failures.items():
        yield f"  error: {name} stays as it was:"
        yield from (f"    {line}" for line in message.splitlines())
    if change.backup:
        yield f"  your files are backed up in {output.short(change.backup)}"
