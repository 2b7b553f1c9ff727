"""A plugin's folder in a separate release."""

import json

from skillpress import schemas
from skillpress.bundle.contents import Bundle
from skillpress.release.clients.facts import PluginFacts
from skillpress.release.clients.writers import PLUGIN_WRITERS, missing_files
from skillpress.release.data_file import DataFile
from skillpress.release.release import Release
from skillpress.tree import paths
from skillpress.tree.files import EXECUTABLE, File


def plugin_folder(
    bundle: Bundle, skills: Release, pack: str, version: str | None
) -> dict[str, File]:
    """By path in the plugin. With no version, the maintainer's files keep their own."""
    tree, contents = bundle.collection.tree, bundle.plugins[pack]
    written = missing_files(PluginFacts(bundle, pack, version), PLUGIN_WRITERS)
    files = {path: File(data) for path, data in written.items()}
    tree.load(contents.sources.values())
    for path, source in contents.sources.items():
        if path in contents.source_only:
            continue
        data = tree.read(source)
        if version and contents.plugin.files.get(path):
            data = _with_version(data, version)
        files[path] = File(data, tree.modes[source] == EXECUTABLE)
    for name, folder in contents.skills.items():
        for place, file in skills.skill_files(name).items():
            # A skill that is the plugin's whole folder holds the plugin files too.
            path = paths.join(folder, place)
            if version and contents.plugin.files.get(path):
                file = File(_with_version(file.data, version), file.executable)
            files[path] = file
    return files


def _with_version(data: bytes, version: str) -> bytes:
    document = json.loads(data)
    if not isinstance(document.get("version"), str) or b"\0" in data:
        return schemas.write_json({**document, "version": version})
    start, end = DataFile(data, is_json=True).span(("version",))
    return data[:start] + version.encode() + data[end:]
