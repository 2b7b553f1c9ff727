"""A static catalog of every published version."""
