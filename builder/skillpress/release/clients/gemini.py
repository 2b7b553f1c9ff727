"""Gemini CLI's file. It has no marketplace."""

import json

from skillpress.release.clients.facts import Json, PluginFacts

PLUGIN_FILE = "gemini-extension.json"


def plugin_file(facts: PluginFacts) -> Json:
    document = facts.heading(facts.plain_name)
    document.setdefault("version", "0.0.0")
    # It reads MCP servers only from this file.
    if servers := facts.mcp_servers():
        document["mcpServers"] = {name: _server(server) for name, server in servers.items()}
    return document


def _server(stated: Json) -> Json:
    text = json.dumps(stated)
    for variable in ("${CLAUDE_PLUGIN_ROOT}", "${CURSOR_PLUGIN_ROOT}", "${PLUGIN_ROOT}"):
        text = text.replace(variable, "${extensionPath}")
    server: Json = json.loads(text)
    if server.pop("type", None) in ("http", "streamable-http") and "url" in server:
        server["httpUrl"] = server.pop("url")
    return server
