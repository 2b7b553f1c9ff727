"""A project's latest release tag, and the version files that agree with it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillpress import schemas
from skillpress.collection.manifest import Manifest
from skillpress.collection.plugin_files import is_plugin_file
from skillpress.errors import SkillpressError
from skillpress.git import worktree
from skillpress.git.worktree import Worktree
from skillpress.release.version import Version, split_tag
from skillpress.release.version_file import versions_in
from skillpress.tree.commit import commit_tree

_USUAL_PREFIXES = (Manifest.tag_prefix, "")


class LatestTag(NamedTuple):
    prefix: str
    version: Version
    agreeing_files: Mapping[str, Version]
    """The current version of each file that holds the tag's version, or held it at the tag."""


def find_latest_tag(project: Path, name: str, versions: Mapping[str, Version]) -> LatestTag | None:
    """The latest tag of the collection `name`. `versions` has each candidate file's version.

    A repository can have a tag prefix for each package, and the files tell which is the skills'.
    """
    checkout = worktree.find(project)
    if checkout is None or checkout.git.resolve("HEAD") is None:
        return None
    merged = set(checkout.git.run("tag", "--merged", "HEAD", "--no-column").split())
    by_prefix = defaultdict(list)
    for prefix, version in list_version_tags(project):
        by_prefix[prefix].append(version)
    tags = []
    for prefix, tagged in by_prefix.items():
        if is_valid_setting("tag-prefix", prefix):
            current = [v for v in tagged if f"{prefix}{v}" in merged or v in versions.values()]
            latest = max(current or tagged, key=lambda version: (version.stable, version))
            tags.append(_compare_files(checkout, prefix, latest, versions))

    def rank_tag(tag: LatestTag) -> tuple[object, ...]:
        """Strongest evidence first. Of two prefixes that agree, the newer has the higher version."""
        is_usual = tag.prefix in _USUAL_PREFIXES
        return (
            any(is_plugin_file(path, "") for path in tag.agreeing_files),
            is_usual and tag.version in versions.values(),
            any(not path.endswith("marketplace.json") for path in tag.agreeing_files),
            [tag.version] if tag.agreeing_files else [],
            tag.prefix == Manifest.tag_prefix,
            len(by_prefix[tag.prefix]),
        )

    # If there are files and none agrees, only the prefix can show that a tag is not another package's.
    own_prefix = re.compile(rf"(({re.escape(name)}|skills?|release|version)[-_/]*)?[vV]?")
    own = [t for t in tags if t.agreeing_files or own_prefix.fullmatch(t.prefix) or not versions]
    return max(own, key=rank_tag, default=None)


def list_version_tags(project: Path) -> Sequence[tuple[str, Version]]:
    checkout = worktree.find(project)
    if checkout is None:
        return []
    names = checkout.git.run("for-each-ref", "--format=%(refname:strip=2)", "refs/tags").split()
    # A lone number, as in backup-2024, is no release.
    return [tag for tag in map(split_tag, names) if tag and "." in tag[1].text]


def is_valid_setting(key: str, value: str) -> bool:
    document = {"format": 1, "collection": {"name": "any"}, "publish": {key: value}}
    return not schemas.violations("manifest", document)


def _compare_files(
    checkout: Worktree, prefix: str, version: Version, versions: Mapping[str, Version]
) -> LatestTag:
    # A file that is ahead may have been raised for the next release.
    ahead = [path for path in versions if versions[path] > version]
    tagged = {}
    if ahead:
        with suppress(SkillpressError):  # A partial clone may lack that commit's files.
            tree = commit_tree(checkout.git, f"refs/tags/{prefix}{version}", checkout.prefix)
            tagged = versions_in(tree, ahead)
    agreeing = {path: now for path, now in versions.items() if version in (now, tagged.get(path))}
    return LatestTag(prefix, version, agreeing)
