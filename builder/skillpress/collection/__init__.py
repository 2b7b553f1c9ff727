"""The manifest, frontmatter, skills and packs."""
