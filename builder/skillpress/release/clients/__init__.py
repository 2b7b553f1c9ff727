"""A small writer for each client's plugin and marketplace files."""

from skillpress.release.clients.in_place import client_edits

__all__ = ["client_edits"]
