"""The address that a release shows its users."""

from skillpress.address import Address
from skillpress.collection.manifest import Manifest


def shown_url(manifest: Manifest, repository: Address, *, in_place: bool) -> str | None:
    """`url` is the address of the source where it is released in place, and else of the target."""
    if manifest.url is None or in_place != manifest.in_place:
        return repository.public_url
    stated = Address(manifest.url)
    # SSH may be the only way to a private repository, so a stated SSH address keeps its form.
    return stated.public_url if stated.is_web else stated.label
