"""Read-only files from a folder, a commit, a project or an archive."""
