"""A release to git, a folder, archives, a site or MCP."""
