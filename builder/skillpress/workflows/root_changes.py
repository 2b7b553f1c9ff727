"""The steps that the commands which change roots share."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from skillpress.address import Address
from skillpress.errors import SkillpressError, unknown
from skillpress.install import transaction
from skillpress.install.changes import CollectionChange
from skillpress.install.plan import ClashError, Plan, make_plan
from skillpress.install.policy import POLICY
from skillpress.install.review import Move, move_of
from skillpress.install.root import Root
from skillpress.install.roots import Roots, is_managed, links_out, own_source
from skillpress.install.skills_cli import undo_notices
from skillpress.install.skills_cli_lock import SKILLS_LOCK
from skillpress.sources.resolve import Sources
from skillpress.sources.source import Source


@dataclass(frozen=True)
class RootChange:
    root: Path
    collections: Mapping[str, str | None]
    """The version of each collection that the root holds afterwards."""
    changed: bool
    added: Sequence[str]
    replaced: Sequence[str]
    """Those in which more than the stamp changed."""
    repaired: Sequence[str]
    removed: Sequence[str]
    notices: Sequence[str]
    backup: Path | None
    merged: Sequence[str] = ()
    """Those that upstream changed and that keep the user's edits."""
    moves: Sequence[Move] = ()
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why each of this root's collections that could not move stays as it was."""
    unexpected: Sequence[str] = ()
    """Skills and files that a strict policy does not allow."""


def change_roots(
    paths: Sequence[Path],
    astray: Sequence[Path],
    changes_for: Callable[[Root], Iterable[CollectionChange]],
    *,
    force: bool,
    dry_run: bool,
    with_diff: bool = False,
    independent: bool = False,
    failures: Mapping[str, SkillpressError] | None = None,
    around: Callable[[Set[str]], AbstractContextManager[object]] = nullcontext,
) -> list[RootChange]:
    """Plan and change the roots together.

    With `independent`, a collection that cannot move in one root stays as it is in all, and the
    others move. `failures` has those that the caller gave up on, and `changes_for` may fill it.
    `around` gets the names of all that failed, and wraps the writing.
    """
    with transaction.holding(paths, astray, create=not dry_run) as roots:
        wanted = []
        for root in roots:
            changes = list(changes_for(root))
            if changes and root.path in astray:
                raise links_out(root.path)
            wanted.append((root, changes))
        failed = dict(failures or {})
        plans = _plans(wanted, failed, force=force, independent=independent)
        if failed and not any(plan.changes_anything for plan in plans):
            raise next(iter(failed.values()))
        moves = [_moves(root, changes, failed, dry_run, with_diff) for root, changes in wanted]
        backups = {}
        if not dry_run:
            with around(failed.keys()):
                backups = transaction.apply(plans)
    # A collection that no root holds yet is reported for all of them.
    held = {name for plan in plans for name in plan.before}
    reports = []
    for plan, moved in zip(plans, moves, strict=True):
        errors = {n: str(e) for n, e in failed.items() if n in plan.before or n not in held}
        reports.append(_report(plan, backups.get(plan.root), moved, errors))
    return reports


def _plans(
    wanted: Sequence[tuple[Root, Sequence[CollectionChange]]],
    failed: dict[str, SkillpressError],
    *,
    force: bool,
    independent: bool,
) -> list[Plan]:
    """Plans without the collections in `failed`, to which it adds those that cannot move."""
    plans = []
    for root, changes in wanted:
        possible = [change for change in changes if change.name not in failed]
        refusals: dict[str, SkillpressError] = {}
        try:
            plan = make_plan(root, possible, force=force)
        except ClashError as clash:
            if not independent or clash.newcomer not in (change.name for change in possible):
                raise
            refusals[clash.newcomer] = clash
        else:
            plans.append(plan)
            if plan.blocked and not force:
                if not independent:
                    raise plan.refusal(plan.blockers)
                refusals = {name: plan.refusal(why) for name, why in plan.blocked.items()}
        if refusals:
            # What stays can be in the way of another collection, so every root is planned anew.
            failed.update(refusals)
            return _plans(wanted, failed, force=force, independent=independent)
    return plans


def _moves(
    root: Root,
    changes: Sequence[CollectionChange],
    failed: Mapping[str, SkillpressError],
    dry_run: bool,
    with_diff: bool,
) -> list[Move]:
    moves = (
        move_of(root, change, with_notes=dry_run, with_diff=with_diff)
        for change in changes
        if change.name not in failed
    )
    return [move for move in moves if move]


def _report(
    plan: Plan, backup: Path | None, moves: Sequence[Move], failures: Mapping[str, str]
) -> RootChange:
    def names(action: str) -> list[str]:
        return [step.name for step in plan.steps if step.action == action]

    return RootChange(
        root=plan.root,
        collections={name: installed.version for name, installed in plan.record.items()},
        changed=plan.changes_anything,
        added=names("add"),
        replaced=names("replace"),
        repaired=names("repair"),
        removed=names("remove"),
        notices=[*plan.notices, *_skills_cli_notices(plan)],
        backup=backup,
        merged=names("merge"),
        moves=moves,
        failures=failures,
    )


def _skills_cli_notices(plan: Plan) -> list[str]:
    for folder in plan.root.parents[:2]:  # A project's root lies one or two folders down.
        if plan.steps and (folder / SKILLS_LOCK).is_file():
            return undo_notices(folder, (step.name for step in plan.steps))
    return []


def open_collection(sources: Sources, address: Address, name: str) -> Source:
    source = sources.open(address, name)
    if source.index.name != name:
        raise SkillpressError(
            f'{address} holds the collection "{source.index.name}", not "{name}"',
            f"Use that name in {POLICY}, or install it and uninstall {name}.",
        )
    return source


def roots_holding(collection: str | None, roots: Roots, project: Path) -> list[Root]:
    paths = roots.named_or(project, is_managed)
    with transaction.holding(paths, roots.astray(paths, project)) as held:
        found = [root for root in held if root.record and collection in (None, *root.record)]
        known = sorted({name for root in held for name in root.record})
    if found:
        return found
    if collection and known:
        raise unknown("installed collection", collection, known, "this project")
    raise SkillpressError(
        "Skillpress has installed nothing here",
        "Choose roots with --agent, --global or --root. To adopt copies that came another way, run "
        "`skillpress install SOURCE`.",
    )


def require_apart(source: Source, roots: Sequence[Path]) -> None:
    folders = {folder for name in source.index.skills if (folder := source.local_folder(name))}
    # A skill at the top of its project may be tried out in that project's own roots.
    taken = {*(folder.parent for folder in folders), *folders}
    top = source.address.location
    for root in roots:
        real = root.resolve()
        if real in taken or any(up in folders and up != top for up in real.parents):
            raise own_source(root)
