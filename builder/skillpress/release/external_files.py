"""The files that a separate release takes from outside the skills' directories."""

from collections import defaultdict

from skillpress.release.draft import Draft
from skillpress.release.licenses import is_legal
from skillpress.tree import paths


def find_new_external_files(draft: Draft) -> list[str]:
    """The source of each such file that the previous release has at none of its paths."""
    bundle = draft.bundle
    skill_directories = {skill.folder for skill in bundle.collection.skills.values()}
    released_paths = defaultdict(list)
    for name, contents in bundle.contents.items():
        own_prefix = f"{contents.skill.folder}/"
        for path, source in contents.sources.items():
            if source.startswith(own_prefix):
                continue
            if skill_directories.isdisjoint(paths.lineage(source)):
                released_paths[source].append(f"{name}/{path}")
    for pack, plugin in draft.indexed.index.plugins.items():
        for path in plugin.files:
            released_paths[bundle.plugins[pack].sources[path]].append(f"{plugin.folder}/{path}")
    for path in draft.release.sums.keys() - draft.skills.sums.keys():
        if is_legal(path):
            released_paths[path].append(path)
    published = draft.previous.sums.keys() if draft.previous else set()
    return sorted(source for source, found in released_paths.items() if published.isdisjoint(found))
