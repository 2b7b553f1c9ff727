"""Codex's files."""

from skillpress.release.clients.facts import Json, PluginFacts

PLUGIN_FILE = ".codex-plugin/plugin.json"
MARKETPLACE_FILE = ".agents/plugins/marketplace.json"

_USUAL_FILES = {"mcpServers": ".mcp.json", "apps": ".app.json"}


def plugin_file(facts: PluginFacts) -> Json:
    document = {**facts.heading(facts.plugin.name), **facts.about(), **facts.skills_key()}
    for key in ("mcpServers", "apps", "hooks", "commands"):
        if key in facts.declared_parts:
            document[key] = facts.declared_parts[key]
        elif _USUAL_FILES.get(key) in facts.contents.sources:
            document[key] = f"./{_USUAL_FILES[key]}"
    return document


def entry(facts: PluginFacts, source: str) -> Json:
    return {
        "name": facts.plugin.name,
        "source": {"source": "local", "path": source},
        "policy": {"installation": "AVAILABLE", "authentication": "ON_INSTALL"},
    }


def marketplace(name: str, owner: Json, description: str) -> Json:
    return {"name": name}
