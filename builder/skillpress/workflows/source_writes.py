"""Saves the edits of `check --fix` and `stamp` to the working tree."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from skillpress.bundle.contents import Bundle
from skillpress.release.readme_blocks import UnpairedMarker, find_blocks
from skillpress.tree import paths
from skillpress.tree.project import Project
from skillpress.tree.writes import apply_writes, create_backup, plan_writes


def find_regenerated_files(bundle: Bundle) -> set[str]:
    """The files whose edits discard content: copies for `include`, and filled README blocks.

    Every other edit is derived from the content that it changes.
    """
    files = {
        paths.join(contents.skill.folder, installed_path)
        for contents in bundle.contents.values()
        for installed_path in contents.included
    }
    with suppress(UnpairedMarker):  # Such a README is not edited.
        for block in find_blocks(bundle):
            if bundle.collection.tree.read(block.path)[block.start : block.end].strip():
                files.add(block.path)
    return files


def save_edits(
    project: Project,
    edits: Mapping[str, bytes],
    regenerated: Collection[str],
    executables: Collection[str] = (),
) -> Path | None:
    """Returns the backup directory, if a file of `regenerated` had uncommitted content."""
    writes = plan_writes(project, edits, executables)
    backup = create_backup(project, (write for write in writes if write.path in regenerated))
    apply_writes(project, writes)
    return backup
