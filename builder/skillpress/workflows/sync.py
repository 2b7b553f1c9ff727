"""skillpress sync"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from skillpress.errors import SkillpressError
from skillpress.install import team_files
from skillpress.install.changes import CollectionChange
from skillpress.install.lock import locked
from skillpress.install.policy import POLICY, PolicyEntry
from skillpress.install.root import Root
from skillpress.install.roots import Roots, find_project, is_managed
from skillpress.install.team_lock import LOCK
from skillpress.links import real_path
from skillpress.sources.resolve import Sources
from skillpress.tree.folder import is_litter
from skillpress.workflows.root_changes import RootChange, change_roots
from skillpress.workflows.team import Team


def sync_project(
    project: str | Path = ".",
    *,
    profile: str | None = None,
    check: bool = False,
    import_lock: bool = False,
    force: bool = False,
    dry_run: bool = False,
) -> list[RootChange]:
    """Make the project's roots match its skillpress.toml and skillpress.lock.

    `check` changes nothing, and refuses a lock that the policy has outgrown.
    """
    folder, dry_run = find_project(Path(project).resolve()), dry_run or check
    with lock_project(folder, dry_run=dry_run, saves=import_lock), Sources(folder) as sources:
        team = Team(folder, sources, _imported_policy(folder, sources) if import_lock else None)
        if check and team.old_lock is not None and (stale := team.stale()):
            raise SkillpressError(
                f"{LOCK} does not match {POLICY} for:",
                f"Run `skillpress sync`, and commit {LOCK}.",
                stale,
            )
        entries = team.policy.entries(profile)
        changes = sync_roots(
            team, lambda root: entries, force=force, dry_run=dry_run, keeps_edits=False
        )
    if check and team.policy.strict:
        return [_with_unexpected(c) if team.is_own_root(c.root) else c for c in changes]
    return changes


def sync_roots(
    team: Team,
    get_entries: Callable[[Root], Mapping[str, PolicyEntry]],
    *,
    force: bool = False,
    dry_run: bool = False,
    keeps_edits: bool = True,
) -> list[RootChange]:
    team.settle(team.stale())
    wanted = {real_path(path): path for path in team.roots}
    managed = {real_path(path): path for path in Roots().named_or(team.project, is_managed)}

    def changes_for(root: Root) -> Iterable[CollectionChange]:
        own = get_entries(root) if real_path(root.path) in wanted else {}
        for name, installed in root.record.items():
            if installed.synced and name not in own:
                yield CollectionChange(name, None)
        yield from team.changes_for(root, own, force=force, keeps_edits=keeps_edits)

    paths = list({**managed, **wanted}.values())
    astray = Roots().astray(paths, team.project)
    return change_roots(
        paths, astray, changes_for, force=force, dry_run=dry_run, around=team.saving
    )


@contextmanager
def lock_project(project: Path, *, dry_run: bool, saves: bool = False) -> Iterator[None]:
    """Serialize the commands that use the project's policy, and finish an interrupted one.

    `saves` says that the command may create the policy. Take this lock before any root's.
    """
    if not saves and not any((project / name).exists() for name in (POLICY, team_files.PENDING)):
        yield
        return
    with locked(project, create=False):
        if not dry_run:
            with team_files.resuming(project) as needs_sync, Sources(project) as sources:
                if needs_sync:
                    team = Team(project, sources)
                    sync_roots(team, team.infer_entries)
        yield


def _imported_policy(project: Path, sources: Sources) -> bytes:
    from skillpress.install.skills_cli import imported_policy

    if (project / POLICY).exists():
        raise SkillpressError(f"{POLICY} already exists", "Leave out --import, or delete it first.")
    return imported_policy(project, lambda source: sources.open(source).index.name).encode()


def _with_unexpected(change: RootChange) -> RootChange:
    return replace(change, unexpected=list(_unexpected(Root(change.root))))


def _unexpected(root: Root) -> Iterator[str]:
    """Skills that the policy does not own, and files that were added to those that it does."""
    for name in root.names:
        folder, recorded = root.folder(name), root.recorded(name)
        if folder and recorded and root.record[root.owners[name]].synced:
            added = (p for p in folder.tree.paths if p not in recorded.files and not is_litter(p))
            yield from (f"{name}/{path}" for path in added)
        elif folder and folder.is_folder:
            yield name
