"""skillpress.lock: the exact content that a policy resolved to."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillpress import limits, schemas
from skillpress.collection.toml_file import TomlFile
from skillpress.disk import read_file
from skillpress.errors import SkillpressError, redact
from skillpress.install.policy import PolicyEntry
from skillpress.install.record import require_no_link
from skillpress.release import digests
from skillpress.sources.pin import Pin
from skillpress.sources.source import Source

LOCK = "skillpress.lock"

_CONFLICT = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)
_TITLE = "# Written by Skillpress. Commit it; `skillpress sync` installs exactly this."


@dataclass(frozen=True)
class LockedCollection:
    source: str
    """As the policy states it, without credentials."""
    pin: Pin
    default_packs: Sequence[str]
    packs: Sequence[str]
    requested: Sequence[str]
    moved: Mapping[str, str]
    """For each requested skill or pack that upstream no longer has, its replacement or ""."""
    skills: Mapping[str, str]
    """The digest of each skill's text checksums, which a root can be held to with no network."""

    def answers(self, entry: PolicyEntry) -> bool:
        """Whether it was resolved from this very entry."""
        asked = (redact(entry.source), entry.with_defaults, list(entry.packs), list(entry.skills))
        return asked == (self.source, bool(self.default_packs), self.packs, self.requested)

    def selection(self, entry: PolicyEntry) -> tuple[list[str], list[str]]:
        """The packs and the single skills that an entry comes to."""
        packs = {*(self.default_packs if entry.with_defaults else ()), *entry.packs}
        skills = {self.moved.get(name, name) for name in entry.skills}
        return sorted(p for p in packs if f"pack {p}" not in self.moved), sorted(skills - {""})


Lock = Mapping[str, LockedCollection]


def lock_collection(
    entry: PolicyEntry, source: Source, earlier: LockedCollection | None
) -> LockedCollection:
    """A name that an earlier lock knew may be gone upstream. Any other unknown one is a typo."""
    index, moved = source.index, {}
    if earlier:
        for name in set(entry.skills).intersection(earlier.requested) - index.skills.keys():
            last = earlier.moved.get(name) or name
            heir = last if last in index.skills else index.replacement(last)
            moved[name] = heir or index.replacement(name) or ""
        gone = set(entry.packs).intersection(earlier.packs) - index.packs.keys()
        moved.update((f"pack {pack}", "") for pack in gone)
    locked = LockedCollection(
        source=redact(entry.source),
        pin=Pin(source.ref, source.commit, index.version),
        default_packs=sorted(index.default_packs) if entry.with_defaults else [],
        packs=list(entry.packs),
        requested=list(entry.skills),
        moved=dict(sorted(moved.items())),
        skills={},
    )
    return replace(locked, skills=skill_digests(source, index.select(*locked.selection(entry))))


def skill_digests(source: Source, names: Sequence[str]) -> dict[str, str]:
    source.release.load(names)
    return {name: digests.digest(source.release.text_sums(name)) for name in names}


def read_lock(project: Path) -> Lock | None:
    require_no_link(project / LOCK)
    if not (project / LOCK).exists():
        return None
    data = read_file(project / LOCK, limits.FILE_BYTES)
    if conflict := _CONFLICT.search(data):
        line = data.count(b"\n", 0, conflict.start()) + 1
        raise SkillpressError(
            f"{LOCK}:{line}: it has a merge conflict",
            f"Take one side with `git checkout --ours {LOCK}` or `--theirs`, then run "
            "`skillpress sync`, and upgrade again what the other side had upgraded.",
        )
    file = TomlFile(data, "lock", LOCK)
    if file.problems:
        raise SkillpressError(
            f"{LOCK} is damaged",
            "Restore it from git. If you delete it, `skillpress sync` resolves everything anew.",
            [f"{LOCK}:{problem.line}: {problem.message}" for problem in file.problems],
        )
    return {
        name: LockedCollection(
            table["source"],
            Pin(table.get("ref"), table.get("commit"), table.get("version")),
            table.get("default-packs", []),
            table.get("packs", []),
            table.get("requested", []),
            table.get("moved", {}),
            table["skills"],
        )
        for name, table in file.document.get("collections", {}).items()
    }


def lock_text(lock: Lock) -> str:
    """A table for each collection and a line for each skill, so that changes to two merge."""
    lines = [_TITLE, f"format = {schemas.newest_format('lock')}"]
    for name, locked in sorted(lock.items()):
        facts = {
            "source": locked.source,
            **locked.pin._asdict(),
            "default-packs": locked.default_packs,
            "packs": locked.packs,
            "requested": locked.requested,
        }
        lines += ["", f"[collections.{name}]", *_assignments(i for i in facts.items() if i[1])]
        if locked.moved:
            moved = ((json.dumps(old), new) for old, new in locked.moved.items())
            lines += ["", f"[collections.{name}.moved]", *_assignments(moved)]
        lines += ["", f"[collections.{name}.skills]", *_assignments(locked.skills.items())]
        # Git needs an unchanged line between two changes, and a blank one could match any.
        lines += [f"# End of {name}."]
    return "\n".join(lines) + "\n"


def _assignments(items: Iterable[tuple[str, object]]) -> list[str]:
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in items]
