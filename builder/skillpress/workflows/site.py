"""skillpress site"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpress.errors import SkillpressError
from skillpress.links import real_path
from skillpress.publish.folder import require_replaceable, writing_output
from skillpress.publish.site.catalog import make_catalog
from skillpress.publish.site.pages import Site
from skillpress.release.release import Release
from skillpress.sources.resolve import Sources
from skillpress.sources.source import Source
from skillpress.workflows.own_source import source_or_target

_SITE_ADDRESS = re.compile(r"https?://[\w.-]+(:\d+)?(/[\w./%+~-]*)?")


@dataclass(frozen=True)
class SiteBuilt:
    name: str
    versions: Sequence[str]
    out: Path
    notices: Sequence[str]


def build_site(
    source: str | None = None, *, out: str | Path, url: str | None = None, project: str | Path = "."
) -> SiteBuilt:
    """Write the catalog of every version in a source; by default, the collection's target.

    `url` is where the site will be served, for the commands that install from it.
    """
    if url is not None and not _SITE_ADDRESS.fullmatch(url):
        raise SkillpressError(
            "--url is not a plain web address",
            "Give one such as https://example.com/skills, with no password, query or spaces.",
        )
    folder = Path(project).resolve()
    out_folder = real_path(folder / out)
    require_replaceable(out_folder)
    with Sources(folder) as sources:
        opened = source_or_target(sources, source, folder, prereleases=True)
        releases = _releases(opened)
        repository = opened.address.public_url if opened.address.kind == "repository" else None
        site = Site(make_catalog(releases or [opened.offered]), repository, url)
        with writing_output(out_folder) as output:
            site.write(output)
    notices = [*(f"left out: {finding}" for finding in opened.unusable), *site.well_known.notices]
    versions = [edition.label for edition in site.catalog.editions]
    return SiteBuilt(opened.release.index.name, versions, out_folder, notices)


def _releases(source: Source) -> list[Release]:
    history = source.history()
    if history is None:
        return []
    releases = []
    for tag in source.tags():
        is_read = source.kind == "published" and (tag.name, tag.commit) == (
            source.ref,
            source.commit,
        )
        releases.append(source.release if is_read else history.read(tag))
    return releases
