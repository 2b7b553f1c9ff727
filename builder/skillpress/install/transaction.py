"""Carries out plans: all or nothing, and never deleting a byte that was not released.

New folders and the new record are staged in .skillpress/work. Writing the journal there commits
the change: from then on, whoever holds the root next can finish it by renames alone.
"""

import os
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from skillpress import limits, schemas
from skillpress.disk import move, read_file, replace_file, write_new_files
from skillpress.errors import SkillpressError
from skillpress.git import worktree
from skillpress.install.disposal import back_up, dispose
from skillpress.install.lock import locked
from skillpress.install.plan import Plan, Step
from skillpress.install.record import RECORD, STATE, record_bytes, require_no_link
from skillpress.install.root import Root
from skillpress.links import real_path
from skillpress.tree.threads import in_batches

_WORK = f"{STATE}/work"
_JOURNAL = f"{_WORK}/journal.json"
_BACKUPS = f"{STATE}/backups"
_IGNORED = b"/backups/\n/work/\n"
_SKILLS_PER_BATCH = 50

Journal = dict[str, Any]


@contextmanager
def holding(
    roots: Sequence[Path], astray: Collection[Path], *, create: bool = False
) -> Iterator[list[Root]]:
    """Lock the roots, and finish what a killed process left in them. Those astray are only read."""
    with ExitStack() as stack:
        # In one order for everyone, so that two processes never wait for each other.
        for root in sorted(set(roots).difference(astray), key=real_path):
            with _explained(root):
                stack.enter_context(locked(root, create=create))
                _recover(root)
        yield [Root(root) for root in roots]


def apply(plans: Sequence[Plan]) -> dict[Path, Path]:
    """Change every root or none. Returns the backup folder of each root that got one."""
    plans = [plan for plan in plans if plan.changes_anything]
    journals: list[Journal] = []
    renames: list[tuple[Path, Path]] = []

    def rename(source: Path, destination: Path) -> None:
        renames.append((source, destination))
        move(source, destination)

    try:
        for plan in plans:
            with _explained(plan.root):
                journals.append(_stage(plan))
        for plan, journal in zip(plans, journals, strict=True):
            with _explained(plan.root):
                replace_file(plan.root / _JOURNAL, schemas.write_json(journal))
                _swap(plan.root, journal, rename)
    except BaseException:
        for source, destination in reversed(renames):
            # A folder that was on its way out may have been moved in part.
            was_leaving = any(source.parent == plan.root for plan in plans)
            if os.path.lexists(destination) and (was_leaving or not os.path.lexists(source)):
                move(destination, source)
        for plan in plans:
            with suppress(OSError):
                _tidy(plan.root)
        raise
    backups = {
        plan.root: _finish(plan.root, journal)
        for plan, journal in zip(plans, journals, strict=True)
    }
    return {root: backup for root, backup in backups.items() if backup.exists()}


def _stage(plan: Plan) -> Journal:
    work = plan.root / _WORK
    (work / "old").mkdir(parents=True)
    (work / "new").mkdir()
    if not (plan.root / STATE / ".gitignore").exists():
        replace_file(plan.root / STATE / ".gitignore", _IGNORED)
    in_batches(
        partial(_write_skills, work / "new"), plan.steps, _SKILLS_PER_BATCH, "Writing skills"
    )
    replace_file(work / "record.json", record_bytes(plan.record))
    swaps = {
        step.name: {
            "arrives": step.action != "remove",
            "released": step.released,
            "keep_added": step.keep_added,
        }
        for step in plan.steps
    }
    backup = f"{time.strftime('%Y%m%d-%H%M%S')}.{os.urandom(3).hex()}"
    return {"format": schemas.newest_format("journal"), "backup": backup, "swaps": swaps}


def _write_skills(folder: Path, steps: Sequence[Step]) -> None:
    files = (
        (f"{step.name}/{place}", file.data, file.executable)
        for step in steps
        for place, file in (step.files or {}).items()
    )
    write_new_files(folder, files)
    for step in steps:
        if step.link:
            (folder / step.name).symlink_to(Path(step.link), target_is_directory=True)
        elif step.files == {}:
            (folder / step.name).mkdir()


def _swap(root: Path, journal: Journal, rename: Callable[[Path, Path], object]) -> None:
    old_folders, new_folders = root / _WORK / "old", root / _WORK / "new"
    for name, swap in journal["swaps"].items():
        live, old, new = root / name, old_folders / name, new_folders / name
        if swap["arrives"] and not os.path.lexists(new):
            continue
        if os.path.lexists(live):
            rename(live, old)
        if os.path.lexists(live):  # The user made it anew after a killed run had moved it.
            back_up(live, root / _BACKUPS / f"{journal['backup']}-anew" / name)
        if swap["arrives"]:
            rename(new, live)


def _finish(root: Path, journal: Journal) -> Path:
    work, backup = root / _WORK, root / _BACKUPS / str(journal["backup"])

    def clear(names: Sequence[str]) -> None:
        for name in names:
            swap = journal["swaps"].get(name, {"released": {}, "keep_added": False})
            home = root / name if swap["keep_added"] else None
            dispose(work / "old" / name, swap["released"], home, backup / name)

    with _explained(root, "Correct that; the next command will finish the change."):
        if (work / "record.json").exists():
            (work / "record.json").replace(root / RECORD)
        in_batches(clear, os.listdir(work / "old"), _SKILLS_PER_BATCH, "Clearing old skills")
        _tidy(root)
    return backup


def _recover(root: Path) -> None:
    require_no_link(root / STATE)
    for path in (*(root / STATE).glob("*"), *(root / _WORK).glob("*")):
        require_no_link(path)
    file = root / _JOURNAL
    if file.exists():
        remedy = f"Take what you need from {root / _WORK}/old, then delete {root / _WORK}."
        if _is_tracked(file):
            raise SkillpressError(f"{file} came with the repository, so it is not obeyed", remedy)
        journal = schemas.read_json(
            "journal", read_file(file, limits.FILE_BYTES), str(file), remedy
        )
        for name in (journal["backup"], f"{journal['backup']}-anew"):
            _require_no_link_below(root / _BACKUPS / name)
        if (root / _WORK / "record.json").exists():
            _swap(root, journal, move)
        _finish(root, journal)
    elif (root / STATE).exists():
        with suppress(PermissionError):
            _tidy(root)


def _is_tracked(file: Path) -> bool:
    """A journal says what may be deleted, so it counts only where a killed run left it."""
    file = real_path(file)
    # Git never checks out a `.git`, so a clone cannot choose which repository is asked.
    top = worktree.top_folder(file.parent)
    if top is None:
        return False
    place = file.relative_to(top).as_posix().casefold()
    return any(mode and path.casefold() == place for path, mode in worktree.list_files(top).items())


def _require_no_link_below(backup: Path) -> None:
    require_no_link(backup)
    for parent, folders, files in os.walk(backup):
        for name in (*folders, *files):
            require_no_link(Path(parent, name))


def _tidy(root: Path) -> None:
    work, state, record = root / _WORK, root / STATE, root / RECORD
    if work.exists():
        (root / _JOURNAL).unlink(missing_ok=True)
        if (work / "old").exists():
            (work / "old").rmdir()  # Unlike rmtree, this cannot take a user's file with it.
        shutil.rmtree(work)
    empty = record_bytes({})
    if record.exists() and record.stat().st_size == len(empty) and record.read_bytes() == empty:
        record.unlink()
    ignore_file_and_draft = (".gitignore", "..gitignore")
    if state.is_dir() and all(name.startswith(ignore_file_and_draft) for name in os.listdir(state)):
        shutil.rmtree(state)


@contextmanager
def _explained(root: Path, remedy: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SkillpressError(
            f"cannot change {root}: {error.strerror or error}",
            remedy
            or "Nothing was changed. Free some space or correct the permissions, and try again.",
        ) from None
