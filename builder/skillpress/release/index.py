"""release.json as a value."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from skillpress import schemas
from skillpress.collection.manifest import Legacy, Pack
from skillpress.collection.packs import with_requirements
from skillpress.errors import SkillpressError, count, unknown
from skillpress.release.digests import checksum
from skillpress.release.version import try_version

INDEX = "release.json"
SUMS = "SHA256SUMS"
PLUGINS = ".plugins"
GET_IT_AGAIN = "Get the release again; if it stays so, tell its maintainer."
# These parts are entries of JSON files. Every other kind is a set of files.
SETTINGS_PARTS = ("hooks", "mcpServers", "lspServers")
_PART_NOUNS = {
    "agents": "agent",
    "apps": "app file",
    "bin": "program",
    "commands": "command",
    "hooks": "hook",
    "lspServers": "LSP server",
    "mcpServers": "MCP server",
    "outputStyles": "output style",
    "rules": "rule",
    "workflows": "workflow",
}


class Entry(NamedTuple):
    """One skill of a release."""

    description: str
    digest: str
    fingerprint: str
    requires: Sequence[str]
    children: Sequence[str]
    executables: Sequence[str]
    activation: str
    allowed_tools: str
    internal: bool


class PluginEntry(NamedTuple):
    """One plugin of a release."""

    name: str
    version: str | None
    own_version: bool
    fingerprint: str
    """Of its skills and its source files, whatever versions they state."""
    parts: Mapping[str, Mapping[str, str]]
    """For each kind, a checksum of each hook event, server or file."""
    files: Mapping[str, str]
    """A checksum of each source file outside its skills, less its version."""
    executables: Sequence[str]
    """Those outside its skills."""
    digest: str | None = None
    """Of its folder. None where there is none: in place, and in a plain source."""

    @property
    def folder(self) -> str:
        return f"{PLUGINS}/{self.name}"

    @property
    def parts_in_words(self) -> str:
        """Such as "2 agents, 1 hook"."""
        nouns = _PART_NOUNS
        return ", ".join(count(len(named), nouns.get(k, "part")) for k, named in self.parts.items())


@dataclass(frozen=True)
class Index:
    name: str
    description: str
    version: str | None
    """None for a plain collection, which has no release.json."""
    tag: str | None
    stamp: str
    url: str | None
    latest_ref: str | None
    """The ref that gives the latest stable release, if the default branch does not."""
    digest: str
    only_pack: str | None
    """Set in a pack's archive, which keeps the `digest` of the whole release."""
    default_packs: Sequence[str]
    packs: Mapping[str, Pack]
    skills: Mapping[str, Entry]
    legacy: Mapping[str, Legacy]
    plugins: Mapping[str, PluginEntry] = field(default_factory=dict)
    """By pack. Each is the folder .plugins/NAME."""

    def __str__(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name

    @property
    def has_own_stamp(self) -> bool:
        """Whether the stamp's key names the collection. Anyone's skill may have `version`."""
        return self.name.replace("_", "-") in self.stamp.replace("_", "-")

    def content_digest(self) -> str:
        """Identifies the skills, packs and plugins, whatever the generated files say."""
        skills = {n: (s.digest, s.executables, s.requires) for n, s in self.skills.items()}
        values: list[object] = [skills, self.packs, sorted(self.default_packs)]
        if self.plugins:  # A folder's digest covers generated files too.
            values.append({pack: p._replace(digest=None) for pack, p in self.plugins.items()})
        content = json.dumps(values, sort_keys=True)
        return f"sha256:{checksum(content.encode())}"

    def with_requirements(self, names: Iterable[str]) -> list[str]:
        return with_requirements(names, lambda name: self.skills[name].requires)

    def select(self, packs: Iterable[str], skills: Iterable[str] = ()) -> list[str]:
        """The skills of these packs, these skills, and all that they require."""
        chosen: set[str] = set()
        for pack in packs:
            if pack not in self.packs:
                raise unknown("pack", pack, self.packs, str(self))
            chosen.update(self.packs[pack].skills)
        for skill in skills:
            if skill not in self.skills:
                if replacement := self.replacement(skill):
                    remedy = f'Use its replacement, "{replacement}".'
                    raise SkillpressError(f'"{skill}" is retired in {self}', remedy)
                raise unknown("skill", skill, self.skills, str(self))
            chosen.add(skill)
        return self.with_requirements(chosen)

    def beyond_skills(self, pack: str) -> str | None:
        """What to tell someone who installs a pack's skills, if that is not all of it."""
        plugin, has_skills = self.plugins.get(pack), bool(self.packs[pack].skills)
        if plugin and plugin.parts:
            has = "also has" if has_skills else "has no skills. It has"
            return f"the pack {pack} {has} {plugin.parts_in_words}, which only its plugin installs"
        return None if has_skills else f"the pack {pack} has no skills"

    def is_retired(self, name: str) -> bool:
        return name in self.legacy and name not in self.skills

    def replacement(self, name: str) -> str | None:
        """The current skill at the end of a retired one's chain of replacements."""
        current: str | None = name
        for _ in range(len(self.legacy)):
            if current is None or not self.is_retired(current):
                break
            current = self.legacy[current].replaced_by
        return current if current != name and current in self.skills else None

    def of_pack(self, pack: str) -> Index:
        skills = {name: self.skills[name] for name in self.select([pack])}
        legacy = {
            name: entry._replace(replaced_by=self.replacement(name))
            for name, entry in self.legacy.items()
            if name in skills
            or (self.is_retired(name) and self.replacement(name) in (None, *skills))
        }
        return replace(
            self,
            only_pack=pack,
            default_packs=[pack],
            packs={pack: self.packs[pack]},
            skills=skills,
            legacy=legacy,
            plugins={pack: self.plugins[pack]} if pack in self.plugins else {},
        )

    def to_json(self) -> bytes:
        document = {"format": 2 if self.plugins else 1, **vars(self)}
        for key in ("packs", "skills", "legacy", "plugins"):
            document[key] = {name: item._asdict() for name, item in getattr(self, key).items()}
        if not self.plugins:
            del document["plugins"]
        return schemas.write_json(document)


def read_index(data: bytes, place: str) -> Index:
    document = schemas.read_json("index", data, place, GET_IT_AGAIN)
    document.setdefault("plugins", {})
    values = {key: document[key] for key in Index.__dataclass_fields__}
    kinds = (("packs", Pack), ("skills", Entry), ("legacy", Legacy), ("plugins", PluginEntry))
    for key, kind in kinds:
        values[key] = {
            name: kind._make(item[field] for field in kind._fields)
            for name, item in document[key].items()
        }
    index = Index(**values)
    named = {name for pack in index.packs.values() for name in pack.skills}
    named.update(name for skill in index.skills.values() for name in skill.requires)
    missing = sorted(
        (named - index.skills.keys())
        | ({*index.default_packs, *index.plugins} - index.packs.keys())
    )
    if missing:
        raise SkillpressError(f"{place} names what it does not hold", GET_IT_AGAIN, missing)
    versions = [index.version, *(plugin.version for plugin in index.plugins.values())]
    if not all(try_version(str(version)) for version in versions):
        raise SkillpressError(f"{place} has an invalid version", GET_IT_AGAIN)
    return index
