"""From an address to the release that it holds now."""
