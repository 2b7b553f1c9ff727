"""Whether a fix may change the manifest. Asking does not load the library that edits it."""

from skillpress.collection.manifest import MANIFEST, Manifest
from skillpress.tree.files import SYMLINK, Tree


def is_editable(manifest: Manifest, tree: Tree) -> bool:
    if manifest.file is None or manifest.file.problems:
        return False
    return tree.modes.get(MANIFEST) not in (None, SYMLINK)
