"""Claude Code's files, which Copilot CLI reads as well."""

from skillpress.collection.plugins import CLAUDE_MARKETPLACE, CLAUDE_PLUGIN
from skillpress.release.clients.facts import Json, PluginFacts

PLUGIN_FILE = CLAUDE_PLUGIN
MARKETPLACE_FILE = CLAUDE_MARKETPLACE


def plugin_file(facts: PluginFacts) -> Json:
    skills = {} if facts.has_usual_skills else facts.skills_key()
    return {**facts.heading(facts.plugin.name), **facts.about(), **skills, **facts.declared_parts}


def entry(facts: PluginFacts, source: str) -> Json:
    return {**facts.heading(facts.plugin.name), "source": source}


def marketplace(name: str, owner: Json, description: str) -> Json:
    return {"name": name, "owner": owner, "description": description}
