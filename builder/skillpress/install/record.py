"""What Skillpress installed in a root. The file is fit to commit."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from skillpress import limits, schemas
from skillpress.address import Address, stored_address
from skillpress.collection.packs import with_requirements
from skillpress.disk import read_file
from skillpress.errors import SkillpressError, redact
from skillpress.links import is_link, real_path
from skillpress.tree import paths

STATE = ".skillpress"
RECORD = f"{STATE}/record.json"


class InstalledSkill(NamedTuple):
    requires: Sequence[str]
    files: Mapping[str, str]
    """The text checksum of each released file; empty for a symlink."""
    executables: Sequence[str]
    link: str | None
    crlf_scripts: Sequence[str]
    """Scripts that were released with CRLF line ends, which no install can repair."""
    digest: str | None
    """Of the exact released bytes. None for a symlink, and in a record of format 1."""
    fingerprint: str | None
    """The same whatever its stamp and line ends. None where `digest` is."""


@dataclass(frozen=True)
class InstalledCollection:
    source: str
    version: str | None
    ref: str | None
    commit: str | None
    digest: str
    stamp: str
    signers: str | None
    """The allowed signers that every later install and upgrade is held to."""
    synced: bool
    packs: Mapping[str, Sequence[str]]
    requested: Sequence[str]
    """Skills that are wanted for themselves, and not only through a pack."""
    absent_skills: Mapping[str, str | None]
    """Requested skills that this version lacks, each with its replacement. A rollback wants them."""
    absent_packs: Sequence[str]
    retired: Sequence[str]
    skills: Mapping[str, InstalledSkill]

    @property
    def linked(self) -> bool:
        return any(skill.link for skill in self.skills.values())

    def needed(self) -> list[str]:
        wanted = {*self.requested, *(name for pack in self.packs.values() for name in pack)}
        return with_requirements(wanted, lambda name: self.skills[name].requires)

    def address(self, root: Path) -> Address:
        return stored_address(self.source, root)

    def says_the_same_as(self, earlier: InstalledCollection) -> bool:
        """Filling in what a record of format 1 lacks is no change."""
        skills = {
            name: skill._replace(digest=None, fingerprint=None)
            for name, skill in self.skills.items()
        }
        return earlier in (self, replace(self, commit=None, skills=skills))


Record = Mapping[str, InstalledCollection]


def portable(location: str | Path, root: Path, project: Path) -> str:
    """A source as a record names it: with no credentials, and relative within the project."""
    if isinstance(location, str):
        return redact(location)
    root, project = real_path(root), real_path(project)
    if location.is_relative_to(project) and root.is_relative_to(project):
        relative = Path(os.path.relpath(location, root)).as_posix()
        return relative if relative.startswith("..") else f"./{relative}"
    return location.as_posix()


def require_no_link(path: Path) -> None:
    """Skillpress makes no link among its own files, so one there was brought by someone else."""
    if is_link(path):
        raise SkillpressError(
            f"{path} is a symlink or junction",
            "Delete it, or replace it with a real file or folder.",
        )


def read_record(root: Path) -> Record:
    file = root / RECORD
    require_no_link(root / STATE)
    require_no_link(file)
    if not file.exists():
        return {}
    remedy = "Restore it from git, or delete it and install again; untouched skills are adopted."
    document = schemas.read_json("record", read_file(file, limits.FILE_BYTES), str(file), remedy)
    record = {name: _read_collection(entry) for name, entry in document["collections"].items()}
    for name, installed in record.items():
        if not _is_consistent(installed):
            raise SkillpressError(f"{file} is damaged: its entry for {name} is not whole", remedy)
    return record


def record_bytes(record: Record) -> bytes:
    collections = {
        name: {**vars(entry), "skills": {n: skill._asdict() for n, skill in entry.skills.items()}}
        for name, entry in sorted(record.items())
    }
    document = {"format": schemas.newest_format("record"), "collections": collections}
    return schemas.write_json(document)


def _read_collection(entry: Mapping[str, Any]) -> InstalledCollection:
    """The keys that format 1 lacks are read as unknown."""
    values: dict[str, Any] = {
        key: entry.get(key) for key in InstalledCollection.__dataclass_fields__
    }
    values["absent_skills"] = entry.get("absent_skills", {})
    values["absent_packs"] = entry.get("absent_packs", [])
    values["skills"] = {
        name: InstalledSkill(
            skill["requires"],
            skill["files"],
            skill["executables"],
            skill["link"],
            skill.get("crlf_scripts", []),
            skill.get("digest"),
            skill.get("fingerprint"),
        )
        for name, skill in entry["skills"].items()
    }
    return InstalledCollection(**values)


def _is_consistent(installed: InstalledCollection) -> bool:
    try:
        installed.needed()
    except KeyError:
        return False
    return f"{installed.source}{installed.ref}".isprintable() and not any(
        paths.is_unsafe(path) for skill in installed.skills.values() for path in skill.files
    )
