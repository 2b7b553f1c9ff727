"""Reading a source again exactly where it was read before."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from skillpress.address import Address
from skillpress.errors import SkillpressError
from skillpress.release.release import Release
from skillpress.sources.resolve import Sources
from skillpress.sources.source import Source


class Pin(NamedTuple):
    ref: str | None
    commit: str | None
    version: str | None


def open_pinned(sources: Sources, address: Address, name: str, pin: Pin) -> Source:
    """A folder, an archive or a site has no past, and gives what it holds now."""
    address = replace(address, folder="", skill=None)
    if address.kind != "repository":
        return sources.open(address, name)
    if pin.version and not pin.commit:
        return sources.open(replace(address, ref=pin.version), name)
    if pin.version:
        # By its tag, which an in-place release and a signature need, unless that is gone.
        with suppress(SkillpressError):
            return replace(sources.open(replace(address, ref=pin.version), name), ref=pin.ref)
    if pin.commit is None:  # A plain source in a record of format 1.
        return sources.open(replace(address, ref=pin.ref), name)
    sources.require_reachable(address)
    try:
        source = sources.open(replace(address, ref=pin.commit), name)
    except SkillpressError as error:
        raise SkillpressError(
            f"cannot get the commit {pin.commit[:12]} of {name} from {address.label}",
            f"If its history was rewritten, review `skillpress upgrade {name} --dry-run`, and upgrade.",
            [error.message, *error.details],
        ) from None
    return replace(source, ref=pin.ref)


def release_at(sources: Sources, address: Address, name: str, pin: Pin) -> Release | None:
    """An earlier release, if the source can still give it."""
    if address.kind == "repository":
        with suppress(SkillpressError):
            return open_pinned(sources, address, name, pin).release
    return None
