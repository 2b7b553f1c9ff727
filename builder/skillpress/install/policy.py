"""skillpress.toml: which packs of which collections a project wants."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from skillpress import limits
from skillpress.collection.toml_file import Problem, TomlFile
from skillpress.disk import read_file
from skillpress.errors import SkillpressError, suggestion, unknown

POLICY = "skillpress.toml"


@dataclass(frozen=True)
class PolicyEntry:
    source: str
    signers_file: str | None
    with_defaults: bool = True
    packs: Sequence[str] = ()
    skills: Sequence[str] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.with_defaults or self.packs or self.skills)

    def changed_by(self, table: Mapping[str, Any]) -> PolicyEntry:
        packs, skills = table.get("packs", ()), table.get("skills", ())
        if table.get("mode") in ("replace", "none"):
            return replace(self, with_defaults=False, packs=packs, skills=skills)
        return replace(self, packs=[*self.packs, *packs], skills=[*self.skills, *skills])


@dataclass(frozen=True)
class Policy:
    agents: Sequence[str]
    strict: bool
    collections: Mapping[str, PolicyEntry]
    profiles: Mapping[str, Mapping[str, PolicyEntry]]

    @property
    def selected_collections(self) -> list[str]:
        """The collections of which the base or any profile selects something."""
        return [name for name in self.collections if not self.of_any_profile(name).is_empty]

    def entries(self, profile: str | None) -> dict[str, PolicyEntry]:
        """Without the collections of which nothing is wanted."""
        if profile is not None and profile not in self.profiles:
            raise unknown("profile", profile, self.profiles, POLICY)
        entries = self.collections if profile is None else self.profiles[profile]
        return {name: entry for name, entry in entries.items() if not entry.is_empty}

    def of_any_profile(self, name: str) -> PolicyEntry:
        """All that anyone on the team may want of a collection."""
        entries = [self.collections[name], *(profile[name] for profile in self.profiles.values())]
        return replace(
            entries[0],
            with_defaults=any(entry.with_defaults for entry in entries),
            packs=sorted({pack for entry in entries for pack in entry.packs}),
            skills=sorted({skill for entry in entries for skill in entry.skills}),
        )


def policy_bytes(project: Path) -> bytes:
    if not (project / POLICY).is_file():
        raise SkillpressError(
            f"there is no {POLICY} in {project}",
            "Start one with `skillpress install SOURCE --save`, or from skills-lock.json with "
            "`skillpress sync --import`.",
        )
    return read_file(project / POLICY, limits.MIB)


def read_policy(project: Path) -> Policy:
    return parse_policy(policy_bytes(project))


def parse_policy(data: bytes) -> Policy:
    file = TomlFile(data, "policy", POLICY)
    collections, profiles = (file.document.get(key, {}) for key in ("collections", "profiles"))
    problems = list(file.problems)
    for name, table in collections.items():
        problems += _mode_problems(file, ("collections", name), table)
    for profile_name, tables in profiles.items():
        for name, table in tables.items():
            problems += _mode_problems(file, ("profiles", profile_name, name), table)
            if name not in collections:
                remedy = suggestion(name, collections) + "Add it under [collections]."
                line = file.line("profiles", profile_name, name)
                problems.append(Problem(line, f'there is no collection "{name}"', remedy))
    if problems:
        details = [f"{POLICY}:{line}: {text}. {remedy}" for line, text, remedy in sorted(problems)]
        raise SkillpressError(f"{POLICY} is not valid", "Correct it, then try again.", details)
    entries = {name: _entry(table) for name, table in collections.items()}
    by_profile = {
        profile: {name: entry.changed_by(tables.get(name, {})) for name, entry in entries.items()}
        for profile, tables in profiles.items()
    }
    return Policy(file.document["agents"], file.document.get("strict", False), entries, by_profile)


def _entry(table: Mapping[str, Any]) -> PolicyEntry:
    has_only_skills = "skills" in table and "packs" not in table and "mode" not in table
    entry = PolicyEntry(table["source"], table.get("allowed-signers"), not has_only_skills)
    return entry.changed_by(table)


def _mode_problems(file: TomlFile, keys: tuple[str, ...], table: dict[str, Any]) -> list[Problem]:
    mode, line = table.get("mode"), file.line(*keys, "mode")
    has_choices = table.get("packs") or table.get("skills")
    if mode == "replace" and not has_choices:
        remedy = 'Add `packs` or `skills`, or use "none".'
        return [Problem(line, 'the mode "replace" needs a pack or a skill', remedy)]
    if mode in ("default", "inherit", "none") and has_choices:
        return [
            Problem(
                line, f'the mode "{mode}" takes no packs or skills', 'Use "extend" or "replace".'
            )
        ]
    return []
