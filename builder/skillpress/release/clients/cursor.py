"""Cursor's files. Their schemas allow no other keys."""

from skillpress.release.clients.facts import Json, PluginFacts, person

PLUGIN_FILE = ".cursor-plugin/plugin.json"
MARKETPLACE_FILE = ".cursor-plugin/marketplace.json"

_PERSON = ("name", "email")
_ENTRY_KEYS = ("name", "source", "description", "minClientVersions")


def plugin_file(facts: PluginFacts) -> Json:
    document = {**facts.heading(facts.plain_name), **facts.about(_PERSON), **facts.skills_key()}
    sources = facts.contents.sources
    if ".mcp.json" in sources and "mcp.json" not in sources:
        document["mcpServers"] = "./.mcp.json"
    for key in ("agents", "commands", "rules", "mcpServers"):
        declared = facts.declared_parts.get(key)
        if isinstance(declared, str | list) or (declared and key == "mcpServers"):
            document[key] = declared
    return document


def entry(facts: PluginFacts, source: str) -> Json:
    return {"name": facts.plain_name, "source": source, "description": facts.description}


def marketplace(name: str, owner: Json, description: str) -> Json:
    return {"name": name, "owner": person(owner, _PERSON), "metadata": {"description": description}}


def within_schema(document: Json) -> Json:
    """A marketplace without what a source may have copied from Claude Code's."""
    entries = [
        {key: listed[key] for key in _ENTRY_KEYS if key in listed}
        for listed in document["plugins"]
        if isinstance(listed["source"], str)
    ]
    name = document["name"]
    owner = person(document["owner"], _PERSON) or {"name": name}
    return {"name": name, "owner": owner, "metadata": document["metadata"], "plugins": entries}
