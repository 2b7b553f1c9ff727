"""What every client's writer needs to know of a plugin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from skillpress.bundle.contents import Bundle, PluginContents
from skillpress.bundle.plugins import PART_PLACES
from skillpress.collection.plugins import CLAUDE_MARKETPLACE, CLAUDE_PLUGIN, Plugin, read_document
from skillpress.tree import paths

Json = dict[str, Any]

PART_KEYS = tuple(kind for kind in PART_PLACES if kind != "bin")
_TEXT_KEYS = ("homepage", "repository", "license")


@dataclass(frozen=True)
class PluginFacts:
    bundle: Bundle
    pack: str
    version: str | None

    @property
    def contents(self) -> PluginContents:
        return self.bundle.plugins[self.pack]

    @property
    def plugin(self) -> Plugin:
        return self.contents.plugin

    @property
    def plain_name(self) -> str:
        """For the clients that allow no capital and no underscore."""
        return "-".join(self.plugin.name.lower().replace("_", " ").replace("-", " ").split())

    @property
    def description(self) -> str:
        stated = self.plugin.stated("description")
        if stated and isinstance(stated, str):
            return stated
        collection = self.bundle.collection
        described = collection.packs[self.pack].description
        return described or f"The {self.pack} pack of {collection.manifest.name}."

    def heading(self, name: str) -> Json:
        version = {"version": self.version} if self.version else {}
        return {"name": name, **version, "description": self.description}

    def about(self, author_keys: tuple[str, ...] = ("name", "email", "url")) -> Json:
        """The metadata that clients share, in the types that all of them accept."""
        about: Json = {}
        if author := person(self._stated("author"), author_keys):
            about["author"] = author
        about.update(
            (key, text) for key in _TEXT_KEYS if isinstance(text := self._stated(key), str)
        )
        if isinstance(keywords := self._stated("keywords"), list):
            about["keywords"] = [word for word in keywords if isinstance(word, str)]
        return about

    @cached_property
    def declared_parts(self) -> Json:
        """The parts that Claude Code's files declare. Other clients' have formats of their own."""
        entry = self.plugin.entries.get(CLAUDE_MARKETPLACE, [{}])[0]
        declared = {**entry, **self.plugin.files.get(CLAUDE_PLUGIN, {})}
        return {key: declared[key] for key in PART_KEYS if key in declared}

    @property
    def has_usual_skills(self) -> bool:
        """Whether a client that looks only in skills/ finds them all."""
        return all(paths.parent(place) == "skills" for place in self.contents.skills.values())

    def skills_key(self) -> Json:
        if not self.contents.skills:
            return {}
        if self.has_usual_skills:
            return {"skills": "./skills/"}
        return {"skills": [f"./{place}" for place in self.contents.skills.values()]}

    def mcp_servers(self) -> dict[str, Json]:
        """By name, from the plugin's files and from those declared inline."""
        tree, sources = self.bundle.collection.tree, self.contents.sources
        files = self.contents.parts.get("mcpServers", [])
        documents = [read_document(tree, sources[path]) for path in reversed(files)]
        groups = [document.get("mcpServers", document) for document in documents]
        groups.append(self.declared_parts.get("mcpServers"))
        servers: dict[str, Json] = {}
        for group in groups:
            if isinstance(group, dict):
                servers.update((name, s) for name, s in group.items() if isinstance(s, dict))
        return servers

    def _stated(self, key: str) -> Any:
        return self.plugin.stated(key) or self.bundle.collection.manifest.about.get(key)


def person(stated: object, keys: tuple[str, ...]) -> Json:
    """An author or an owner with only these keys. Empty if it has no name."""
    fields = stated if isinstance(stated, dict) else {"name": stated}
    known = {key: text for key in keys if isinstance(text := fields.get(key), str) and text}
    return known if "name" in known else {}
