"""From what a record says back to its source."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from skillpress.address import Address, parse_address
from skillpress.install.record import InstalledCollection
from skillpress.install.root import Root
from skillpress.release.release import Release
from skillpress.sources.pin import Pin, release_at
from skillpress.sources.resolve import Sources
from skillpress.sources.source import Source


def recorded_pin(installed: InstalledCollection) -> Pin:
    return Pin(installed.ref, installed.commit, installed.version)


def recorded_address(root: Root, name: str) -> Address:
    installed = root.record[name]
    address = parse_address(str(installed.address(root.path).location), root.path)
    # A checkout that was read at a ref is a repository, and not a folder.
    return Address(address.location) if installed.ref and address.kind == "folder" else address


def previous_reader(sources: Sources, root: Root, name: str) -> Callable[[], Release | None]:
    """Reads the release that the root holds, if its source can still give it."""

    @cache
    def read() -> Release | None:
        if name not in root.record:
            return None
        installed = root.record[name]
        if not installed.commit and not installed.ref:
            return None
        address = installed.address(root.path)
        return release_at(sources, address, name, recorded_pin(installed))

    return read


def following_renames(
    source: Source, held: set[str], previous: Callable[[], Release | None]
) -> Source:
    """A source that does not say what became of a skill is compared with its earlier self."""
    index = source.index
    if source.kind == "published" or held <= index.skills.keys() | index.legacy.keys():
        return source
    from skillpress.release.memory import remembering

    return replace(source, release=remembering(source.release, previous()))
