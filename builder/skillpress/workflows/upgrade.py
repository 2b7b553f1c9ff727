"""skillpress upgrade"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from skillpress.address import Address
from skillpress.errors import SkillpressError
from skillpress.install.changes import CollectionChange, InstallRequest, after_install
from skillpress.install.root import Root
from skillpress.install.roots import Roots, find_project, is_managed
from skillpress.install.team_lock import LOCK
from skillpress.links import real_path
from skillpress.release.version import parse_version
from skillpress.sources.pin import Pin, release_at
from skillpress.sources.resolve import Sources
from skillpress.sources.source import Source
from skillpress.workflows.installed import following_renames, previous_reader, recorded_address
from skillpress.workflows.root_changes import (
    RootChange,
    change_roots,
    open_collection,
    roots_holding,
)
from skillpress.workflows.sync import lock_project
from skillpress.workflows.team import Team, find_team


def upgrade_skills(
    collection: str | None = None,
    roots: Roots | None = None,
    *,
    to: str | None = None,
    force: bool = False,
    project: str | Path = ".",
    diff: bool = False,
    dry_run: bool = False,
) -> list[RootChange]:
    """Move to the latest stable release, or to the given one, with the policy and the lock.

    A collection that cannot move is in `failures`. If none can, its error is raised.
    """
    start, roots = Path(project).resolve(), roots or Roots()
    folder = find_project(start)
    with lock_project(folder, dry_run=dry_run), Sources(folder) as sources:
        team = find_team(folder, sources, roots, start)
        selected = team.policy.selected_collections if team else []
        locked_names = [name for name in selected if collection in (None, name)]
        if team and locked_names:
            in_use = [*roots.named_or(start, is_managed), *team.roots]
            paths = list({real_path(path): path for path in in_use}.values())
        else:
            paths = [root.path for root in roots_holding(collection, roots, start)]
        if to and collection is None:
            _require_one({*locked_names, *(name for path in paths for name in Root(path).record)})
        failures: dict[str, SkillpressError] = {}
        notices: dict[str, list[str]] = {}
        for name in locked_names:
            assert team
            with _collecting(failures, name):
                notices[name] = _move_in_lock(team, sources, name, to)

        def changes_for(root: Root) -> Iterable[CollectionChange]:
            own, team_names = {}, []
            if team and team.is_own_root(root.path):
                own, team_names = team.infer_entries(root), locked_names
            for name in sorted({*root.record, *team_names} - failures.keys()):
                if collection not in (None, name):
                    continue
                with _collecting(failures, name):
                    if team and name in own:
                        moved = team.changes_for(
                            root, {name: own[name]}, force=force, keeps_edits=True
                        )
                        change = next(moved, CollectionChange(name, root.record.get(name)))
                        yield replace(change, notices=[*change.notices, *notices[name]])
                    elif name in root.record:
                        yield _upgraded(
                            root, name, sources, to, InstallRequest(folder, force=force)
                        )
                    elif team and team.lock[name] != (team.old_lock or {}).get(name):
                        notice = f"{name} moves in {LOCK}, for the profiles that select it"
                        yield CollectionChange(name, None, notices=[notice])

        return change_roots(
            paths,
            roots.astray(paths, start),
            changes_for,
            force=force,
            dry_run=dry_run,
            with_diff=diff,
            independent=True,
            failures=failures,
            around=team.saving if team and locked_names else lambda failed: nullcontext(),
        )


@contextmanager
def _collecting(failures: dict[str, SkillpressError], name: str) -> Iterator[None]:
    try:
        yield
    except SkillpressError as error:
        failures[name] = error


def _require_one(names: set[str]) -> None:
    if len(names) > 1:
        remedy = f"Name one of {', '.join(sorted(names))}."
        raise SkillpressError("--to needs to know which collection is meant", remedy)


def _select_version(address: Address, to: str | None) -> Address:
    """`address` at the version `to`. A directory or an archive has only one."""
    if not to or address.kind not in ("repository", "site"):
        return address
    selected = replace(address, ref=to)
    return selected.as_site() if address.kind == "site" else selected


def _upgraded(
    root: Root, name: str, sources: Sources, to: str | None, request: InstallRequest
) -> CollectionChange:
    installed, address = root.record[name], recorded_address(root, name)
    if address.kind == "repository" and not installed.version:
        # A plain collection has no versions, so it follows the ref that it came from.
        address = replace(address, ref=installed.ref)
    source = open_collection(sources, _select_version(address, to), name)
    if notice := _reason_to_stay(installed.version, source, to):
        return CollectionChange(name, installed, notices=[notice])
    previous = previous_reader(sources, root, name)
    source = following_renames(source, set(installed.skills), previous)
    change = after_install(
        root, source, replace(request, symlink=installed.linked, previous=previous)
    )
    return replace(change, notices=[*change.notices, *([] if to else _beyond_pin(source))])


def _move_in_lock(team: Team, sources: Sources, name: str, to: str | None) -> list[str]:
    """Returns notices. The collection stays within the policy's ref, which only `to` moves."""
    address, locked = _select_version(team.address(name), to), team.lock.get(name)
    source = open_collection(sources, address, name)
    pin = locked.pin if locked else Pin(None, None, None)
    if notice := _reason_to_stay(None if address.ref else pin.version, source, to):
        team.settle([name])
        return [notice]
    if locked:
        previous = partial(release_at, sources, address, name, pin)
        source = following_renames(source, set(locked.skills), previous)
    entry = team.policy.collections[name]
    if to and address.kind == "repository":
        place = entry.source.rpartition("#")[0] or entry.source
        team.set_entry(name, replace(entry, source=f"{place}#{source.ref}"))
    elif to and address.kind == "site":
        team.set_entry(name, replace(entry, source=str(address.location)))
    team.move(name, source)
    gone = [old for old, heir in team.lock[name].moved.items() if not heir]
    notices = [
        f"{old} is gone from {source.index}, and stays in the policy for a rollback" for old in gone
    ]
    return notices + ([] if to else _beyond_pin(source))


def _beyond_pin(source: Source) -> list[str]:
    """Says what is newer than a pinned tag or commit, or that a site's version is pinned."""
    name, history = source.index.name, source.history() if source.address.ref else None
    if pin := source.address.site_version:
        return [f"{name} is pinned to {pin}; `skillpress upgrade {name} --to VERSION` moves on"]
    if history is None or f"refs/heads/{source.ref}" in history.remote.refs:
        return []
    latest = history.of(name).latest_stable() if source.index.version else None
    head = history.remote.commits.get("HEAD")
    if latest and latest.version > parse_version(str(source.index.version)):
        newer = latest.version.text
    elif not source.index.version and head not in (None, source.commit):
        newer = history.remote.default_branch or str(head)
    else:
        return []
    return [f"{name} is pinned to {source.ref}; `skillpress upgrade {name} --to {newer}` moves on"]


def _reason_to_stay(version: str | None, source: Source, to: str | None) -> str | None:
    offered = parse_version(source.index.version) if source.index.version else None
    if to:
        if source.address.kind not in ("repository", "site") and offered != parse_version(to):
            raise SkillpressError(
                f"{source} holds only {source.index}",
                f"Run `skillpress install` on a source that has {to}.",
            )
    elif version and (not offered or offered < parse_version(version)):
        return f"{version} is newer than {source.index}; use --to to go back"
    return None
