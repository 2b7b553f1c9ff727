"""skills-lock.json, in which the Skills CLI notes where it got each of a project's skills."""

import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from skillpress import agents, limits
from skillpress.disk import read_file
from skillpress.errors import SkillpressError, redact

SKILLS_LOCK = "skills-lock.json"
# The order in which JavaScript's localeCompare puts these, before all digits and letters.
_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"


class LockedSkill(NamedTuple):
    source: str
    """With no credentials. A path is relative to `project`."""
    ref: str | None
    source_type: str | None
    computed_hash: str | None
    project: Path


def read_skills_lock(project: Path) -> dict[str, LockedSkill]:
    """Each entry, by the name of the skill's folder."""
    file = project / SKILLS_LOCK
    if not file.is_file():
        raise SkillpressError(
            f"there is no {SKILLS_LOCK} in {project}",
            "Run this in the project where `npx skills add` was used.",
        )
    try:
        document = json.loads(read_file(file, 5 * limits.MIB))
    except (ValueError, RecursionError) as error:
        raise _unusable(file, f"it is not JSON ({error})") from None
    skills = document.get("skills") if isinstance(document, dict) else None
    if not isinstance(skills, dict):
        raise _unusable(file, "it has no table `skills`")
    return {_folder_name(name): _read_entry(file, name, entry) for name, entry in skills.items()}


def locked_skills(project: Path) -> dict[str, LockedSkill]:
    """Nothing if the file is missing or unusable, which is how the Skills CLI reads it too."""
    try:
        return read_skills_lock(project)
    except OSError, SkillpressError:
        return {}


def locked_skills_of_root(root: Path) -> dict[str, LockedSkill]:
    for project in root.parents:
        is_its_root = root.relative_to(project).as_posix() in agents.project_roots()
        if is_its_root and (locked := locked_skills(project)):
            return locked
    return {}


def compute_hashes(files: Mapping[str, bytes]) -> tuple[str, str]:
    """The `computedHash` of a skill with these files, in versions 1 and 2 of the lock."""
    version_1, version_2 = hashlib.sha256(), hashlib.sha256()
    for path in sorted(files, key=_locale_order):
        version_1.update(os.fsencode(path) + files[path])
    for path in sorted(files, key=os.fsencode):
        data = files[path] if b"\0" in files[path] else files[path].replace(b"\r\n", b"\n")
        version_2.update(b"%b\0%d\0%b" % (os.fsencode(path), len(data), data))
    return version_1.hexdigest(), version_2.hexdigest()


def _locale_order(path: str) -> tuple[list[int], str, str]:
    """By letters, then accents, then case. A rare miss only leaves a copy unproven."""
    decomposed = unicodedata.normalize("NFD", path)
    ranks = [
        _PUNCTUATION.index(char) if char in _PUNCTUATION else ord(char)
        for char in decomposed.lower()
        if not unicodedata.combining(char)
    ]
    return ranks, decomposed.lower(), decomposed.swapcase()


def _folder_name(name: str) -> str:
    return re.sub(r"[^a-z0-9._]+", "-", name.lower()).strip(".-")


def _read_entry(file: Path, name: str, entry: Any) -> LockedSkill:
    fields = entry if isinstance(entry, dict) else {}
    texts = {
        key: text for key, text in fields.items() if isinstance(text, str) and text.isprintable()
    }
    source = texts.get("sourceUrl") or texts.get("source")
    if not source:
        raise _unusable(file, f"its entry {name!r} has no source")
    return LockedSkill(
        redact(source),
        texts.get("ref"),
        texts.get("sourceType"),
        texts.get("computedHash"),
        file.parent,
    )


def _unusable(file: Path, cause: str) -> SkillpressError:
    return SkillpressError(
        f"{file} cannot be used: {cause}", "Resolve any merge conflict, or restore it from git."
    )
