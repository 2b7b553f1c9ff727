"""Writing the policy and the lock together with the roots."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from skillpress import limits, schemas
from skillpress.disk import read_file, replace_file
from skillpress.errors import SkillpressError
from skillpress.install.policy import POLICY, policy_bytes
from skillpress.install.record import require_no_link
from skillpress.install.team_lock import LOCK
from skillpress.links import leaves
from skillpress.release.digests import checksum

PENDING = ".skillpress.pending"


class TeamFiles(NamedTuple):
    """The content of the policy and the lock. A missing file is empty."""

    policy: bytes
    lock: bytes


def read_team_files(project: Path) -> TeamFiles:
    require_no_link(project / LOCK)
    return TeamFiles(
        policy_bytes(project) if (project / POLICY).exists() else b"",
        read_file(project / LOCK, limits.FILE_BYTES) if (project / LOCK).exists() else b"",
    )


@contextmanager
def saving(project: Path, old: TeamFiles, new: TeamFiles) -> Iterator[None]:
    """Replace `old` with `new` after the block has changed the roots.

    If the process dies in the block, the next one finds `new` in the pending file.
    """
    _require_writable(project)
    _require_unmodified(project, old, "Nothing was changed. Run the command again.")
    pending = {
        "format": schemas.newest_format("pending"),
        "before": checksum(old.policy),
        "lock_before": checksum(old.lock),
        "policy": new.policy.decode(),
        "lock": new.lock.decode(),
    }
    replace_file(project / PENDING, schemas.write_json(pending))
    try:
        yield
        _require_unmodified(project, old, "Run `skillpress sync`, then run the command again.")
    except SkillpressError:
        (project / PENDING).unlink()
        raise
    _write_team_files(project, old, new)
    (project / PENDING).unlink()


@contextmanager
def resuming(project: Path) -> Iterator[bool]:
    """Write the files of an interrupted change, unless either one was modified since.

    Yields whether the block must sync the roots, which that change may have left in either state.
    """
    file = project / PENDING
    if not file.exists():
        yield False
        return
    _require_writable(project)
    data = read_file(file, limits.FILE_BYTES)
    pending = schemas.read_json("pending", data, str(file), "Delete it, and run `skillpress sync`.")
    current = read_team_files(project)
    new = TeamFiles(*(pending[key].encode(errors="replace") for key in ("policy", "lock")))
    is_policy_expected = checksum(current.policy) in (pending["before"], checksum(new.policy))
    if is_policy_expected and _is_lock_unmodified(project, current.lock, pending):
        _write_team_files(project, current, new)
    try:
        yield (project / POLICY).exists()
    except SkillpressError:
        file.unlink()  # `sync` can take it from here, once the cause is gone.
        raise
    file.unlink()


def _is_lock_unmodified(project: Path, lock: bytes, pending: Mapping[str, Any]) -> bool:
    if "lock_before" in pending:
        return bool(checksum(lock) == pending["lock_before"])
    # Format 1 has no checksum of the lock, so only the modification times can tell.
    return not lock or (project / LOCK).stat().st_mtime <= (project / PENDING).stat().st_mtime


def _require_unmodified(project: Path, expected: TeamFiles, remedy: str) -> None:
    """An editor or `git pull` does not take the project's lock."""
    current = read_team_files(project)
    if current != expected:
        name = POLICY if current.policy != expected.policy else LOCK
        raise SkillpressError(f"{name} was modified while this command ran", remedy)


def _write_team_files(project: Path, old: TeamFiles, new: TeamFiles) -> None:
    if new.policy != old.policy:
        replace_file(project / POLICY, new.policy)
    replace_file(project / LOCK, new.lock)


def _require_writable(project: Path) -> None:
    for name in (LOCK, PENDING):
        require_no_link(project / name)
    if leaves(project / POLICY, project):
        raise SkillpressError(f"{POLICY} links out of the project", "Make it a real file.")
