"""A maintainer's SOURCE, which defaults to where the collection is published."""

from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from skillpress.collection.manifest import MANIFEST, Manifest
from skillpress.publish.own_repository import OwnRepository, open_own_repository
from skillpress.publish.target import Target, open_target
from skillpress.release.version import split_tag
from skillpress.sources.resolve import Sources
from skillpress.sources.source import Source
from skillpress.tree.project import read_project
from skillpress.workflows.project import valid_manifest


def open_home(
    project: Path, manifest: Manifest, repo: str | None
) -> AbstractContextManager[Target | OwnRepository]:
    """Where the collection's releases are."""
    if manifest.in_place and repo is None:
        return open_own_repository(project, manifest)
    return open_target(project, manifest, repo)


def open_own_target(sources: Sources, project: Path, repo: str | None) -> Target | OwnRepository:
    manifest = valid_manifest(read_project(project).tree, project)
    home = sources.enter_context(open_home(project, manifest, repo))
    sources.use(home.history)
    return home


def source_or_target(
    sources: Sources,
    text: str | None,
    project: Path,
    repo: str | None = None,
    *,
    prereleases: bool = False,
) -> Source:
    if text is not None and not _is_own_version(text, project):
        return sources.open(text, prereleases=prereleases)
    target = open_own_target(sources, project, repo)
    address = replace(target.remote.address, ref=text)
    return sources.open(address, target.manifest.name, prereleases=prereleases)


def _is_own_version(text: str, project: Path) -> bool:
    is_version = "/" not in text and "#" not in text and split_tag(text) is not None
    return is_version and not (project / text).exists() and (project / MANIFEST).exists()
