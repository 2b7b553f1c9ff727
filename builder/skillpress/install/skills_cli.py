"""Moving a project over from the Skills CLI."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from skillpress.errors import SkillpressError
from skillpress.install.roots import agents_of, existing_roots
from skillpress.install.skills_cli_lock import SKILLS_LOCK, locked_skills, read_skills_lock


def imported_policy(project: Path, name_of: Callable[[str], str]) -> str:
    """A policy that asks for what the lock lists. `name_of` names a source's collection."""
    import tomlkit

    skills_by_source: dict[str, list[str]] = defaultdict(list)
    for skill, locked in sorted(read_skills_lock(project).items()):
        if locked.source_type != "node_modules":  # The package manager keeps those.
            source = f"{locked.source}#{locked.ref}" if locked.ref else locked.source
            skills_by_source[source].append(skill)
    if not skills_by_source:
        raise SkillpressError(
            f"{project / SKILLS_LOCK} lists no skill from a repository, folder or site",
            "Start a policy with `skillpress install SOURCE --save`.",
        )
    collections: dict[str, dict[str, Any]] = {}
    for source, skills in skills_by_source.items():
        name = _free_name(name_of(source), source, collections)
        collections[name] = {"source": source, "skills": skills}
    # A fresh clone may have no root yet. The Skills CLI restores to the shared one.
    agents = agents_of(existing_roots(project), project) or ["universal"]
    return tomlkit.dumps({"format": 1, "agents": agents, "collections": collections})


def _free_name(name: str, source: str, collections: dict[str, dict[str, Any]]) -> str:
    """Many plain repositories are called "skills"."""
    free, number = name, 1
    while free in collections:
        other = collections[free]["source"]
        if other.partition("#")[0] == source.partition("#")[0]:
            raise SkillpressError(
                f"{SKILLS_LOCK} takes skills from both {other} and {source}",
                "A root holds one version of a collection. Give these entries the same `ref`.",
            )
        number += 1
        free = f"{name}-{number}"
    return free


def undo_notices(project: Path, names: Iterable[str]) -> list[str]:
    """Says so if the Skills CLI would put its own copies of these skills back."""
    listed = sorted(locked_skills(project).keys() & set(names))
    if not listed:
        return []
    return [
        f"{SKILLS_LOCK} still lists {', '.join(listed)}, so the Skills CLI would undo this change "
        "when it next updates or restores. Delete those entries from the file by hand, since "
        "`npx skills remove` deletes the skills too"
    ]
