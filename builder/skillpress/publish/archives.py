"""Archives of a release, the same bytes every time."""

from collections.abc import Mapping
from dataclasses import replace

from skillpress import progress
from skillpress.bundle.contents import Bundle
from skillpress.publish.folder import Output
from skillpress.publish.packages import npm_package, wheel
from skillpress.publish.packing import Compressor, write_tar, write_zip
from skillpress.release.clients.facts import Json
from skillpress.release.generated import LICENSE, Extras, complete
from skillpress.release.index import SUMS, Index
from skillpress.release.licenses import released_notices
from skillpress.release.marketplaces import released_marketplaces, source_marketplaces
from skillpress.release.notes import CHANGELOG
from skillpress.release.plugins import with_plugin_folders
from skillpress.release.release import Release
from skillpress.tree.files import File


def add_archives(release: Release, output: Output) -> None:
    """The whole release, its packages, each pack as a release, and each skill for upload."""
    index = release.index
    if release.in_place:
        release = _as_separate_release(release, release.in_place)
    stem = f"{index.name}-{index.version}"
    whole = _all_files(release)
    compressor = Compressor(file.data for file in whole.values())

    def add_tar(name: str, files: Mapping[str, File], folder: str = "") -> None:
        with output.creating(name) as stream:
            write_tar(stream, files, folder, compressor)

    def add_zip(name: str, files: Mapping[str, File], folder: str = "") -> None:
        with output.creating(name) as stream:
            write_zip(stream, compressor.members(files, folder))

    progress.report("Packing the release")
    add_tar(f"{stem}.tar.gz", whole, f"{stem}/")
    add_zip(f"{stem}.zip", whole, f"{stem}/")
    if package := npm_package(index, whole):
        add_tar(package.file_name, package.files)
    if package := wheel(index, whole):
        add_zip(package.file_name, package.files)
    for pack in progress.counting(index.packs, "Packing packs"):
        name = f"{index.name}-{pack}-{index.version}"
        add_tar(f"{name}.tar.gz", _pack_files(release, pack), f"{name}/")
    for name in progress.counting(index.skills, "Packing skills"):
        add_zip(f"skills/{name}.zip", release.skill_files(name), f"{name}/")


def _all_files(release: Release) -> dict[str, File]:
    release.tree.load(release.sums)
    files = {
        path: File(release.tree.read(path), path == "install.sh") for path in (*release.sums, SUMS)
    }
    for name in release.index.skills:
        files.update((f"{name}/{place}", file) for place, file in release.skill_files(name).items())
    for plugin in release.index.plugins.values():
        for path in (f"{plugin.folder}/{place}" for place in plugin.executables):
            if path in files:
                files[path] = File(files[path].data, executable=True)
    _mark_copies_executable(release, files)
    return files


def _mark_copies_executable(release: Release, files: dict[str, File]) -> None:
    """The index has the modes of a skill at the top, and not the place of a plugin's copy of it."""
    scripts = {
        release.skill_sums(name)[place]
        for name, skill in release.index.skills.items()
        for place in skill.executables
    }
    for pack, plugin in release.index.plugins.items():
        for place, checksum in release.plugin_sums(pack).items():
            if checksum in scripts and place not in plugin.files:
                path = f"{plugin.folder}/{place}"
                files[path] = File(files[path].data, executable=True)


def _pack_files(release: Release, pack: str) -> dict[str, File]:
    index = release.index.of_pack(pack)
    part = _standing_alone(release, index, released_marketplaces(release))
    return _all_files(part)


def _as_separate_release(release: Release, source: Bundle) -> Release:
    whole = with_plugin_folders(release, source)
    return _standing_alone(whole, whole.index, source_marketplaces(source))


def _standing_alone(release: Release, index: Index, listings: Mapping[str, Json]) -> Release:
    """The skills of this index as a complete release, from our own templates."""
    kept = {path: release.tree.read(path) for path in (CHANGELOG, LICENSE) if path in release.sums}
    # With no URL, its README and scripts speak only of the files beside them.
    skills = release.part(replace(index, url=None))
    return complete(
        skills,
        Extras(
            kept.get(CHANGELOG, b""),
            kept.get(LICENSE),
            {},
            listings,
            notices=released_notices(release),
        ),
    )
