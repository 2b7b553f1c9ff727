"""Versions, stamps, generated files, the index, and the difference of two releases."""
