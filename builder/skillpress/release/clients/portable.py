"""The Agent Plugins file, which wins over a client's own wherever it exists."""

from skillpress.release.clients import codex
from skillpress.release.clients.facts import Json, PluginFacts

PLUGIN_FILE = "plugin.json"

_SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
_OVERRIDDEN_FILES = (codex.PLUGIN_FILE, ".github/plugin/plugin.json")


def plugin_file(facts: PluginFacts) -> Json | None:
    """None if it would hide a part, a skill, or a file that the maintainer wrote."""
    if facts.contents.parts or facts.declared_parts or not facts.has_usual_skills:
        return None
    if any(path in facts.plugin.files for path in _OVERRIDDEN_FILES):
        return None
    return {"$schema": _SCHEMA, **facts.heading(facts.plain_name), **facts.about()}
