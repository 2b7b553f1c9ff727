"""skillpress list"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpress.collection.manifest import Pack
from skillpress.release.context_cost import listing_tokens_in
from skillpress.release.index import Entry, PluginEntry
from skillpress.release.ranking import rank
from skillpress.sources.resolve import Sources


@dataclass(frozen=True)
class Listing:
    name: str
    description: str
    version: str | None
    versions: Sequence[str]
    default_packs: Sequence[str]
    packs: Mapping[str, Pack]
    skills: Mapping[str, Entry]
    plugins: Mapping[str, PluginEntry]
    """By pack."""
    context_tokens: Mapping[str, int]
    """By pack, an estimate of what an agent spends on listing its skills."""
    commit: str | None = None
    unlisted: Sequence[str] = ()
    """The skills that are in no pack, since the source does not offer them."""


def list_source(source: str, query: str = "", *, project: str | Path = ".") -> Listing:
    """The versions, packs and skills of a source that match the query, best first."""
    folder = Path(project).resolve()
    words = query.casefold().split()
    with Sources(folder) as sources:
        opened = sources.open(source, prereleases=True)
        index = opened.index
        versions = [tag.version.text for tag in opened.tags()] or [index.version or ""]
    about_packs = {name: pack.description for name, pack in index.packs.items()}
    packs = {name: index.packs[name] for name in rank(query, about_packs)}
    shown = set(opened.selected or index.skills)
    about_skills = {name: skill.description for name, skill in index.skills.items()}
    skills = {name: index.skills[name] for name in rank(query, about_skills) if name in shown}
    return Listing(
        name=index.name,
        description=index.description,
        version=index.version,
        versions=[v for v in versions if v and all(word in v.casefold() for word in words)],
        default_packs=index.default_packs,
        packs=packs,
        plugins={pack: plugin for pack, plugin in index.plugins.items() if pack in packs},
        context_tokens={name: listing_tokens_in(index, packs[name].skills) for name in packs},
        skills=skills,
        commit=opened.commit,
        unlisted=[name for name in opened.unlisted if name in skills],
    )
