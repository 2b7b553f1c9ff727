"""skillpress archives"""

from pathlib import Path

from skillpress.links import real_path
from skillpress.publish.folder import require_replaceable
from skillpress.publish.packages import package_notices
from skillpress.publish.uploads import upload_notices
from skillpress.sources.resolve import Sources
from skillpress.workflows.build import Built, write_archives
from skillpress.workflows.own_source import source_or_target


def archive_release(
    source: str | None = None, *, out: str | Path, project: str | Path = "."
) -> Built:
    """Write the archives of a published release; by default, the collection's latest."""
    folder = Path(project).resolve()
    out_folder = real_path(folder / out)
    require_replaceable(out_folder)
    with Sources(folder) as sources:
        release = source_or_target(sources, source, folder).versioned()
        write_archives(release, out_folder)
        notices = upload_notices(release) + package_notices(release.index)
    index = release.index
    return Built(index.name, str(index.version), len(index.skills), None, out_folder, (), notices)
