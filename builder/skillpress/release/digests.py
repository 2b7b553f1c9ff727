"""Checksums of files, digests of sets of files, and fingerprints of skills."""

import hashlib
from collections.abc import Mapping

from skillpress.collection.discovery import ENTRY
from skillpress.tree import paths


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def text_checksum(data: bytes, known_checksum: str | None = None) -> str:
    """A checksum that git's conversion of line ends does not change."""
    if b"\r" in data and b"\0" not in data:
        return checksum(data.replace(b"\r\n", b"\n"))
    return known_checksum or checksum(data)


def listing(sums: Mapping[str, str]) -> bytes:
    """Checksums as sha256sum prints them."""
    lines = "".join(f"{sums[path]}  {path}\n" for path in sorted(sums))
    return lines.encode(errors="surrogateescape")


def read_listing(data: bytes) -> dict[str, str]:
    rows = (row.rstrip("\r") for row in data.decode(errors="surrogateescape").split("\n"))
    return {row[66:]: row[:64] for row in rows if row}


def digest(sums: Mapping[str, str]) -> str:
    return f"sha256:{checksum(listing(sums))}"


def fingerprints(text_sums: Mapping[str, str], entry: bytes, stamp_key: str) -> list[str]:
    """Identifies a copy of a skill whatever its stamp, line ends and modes.

    The first is that of the whole skill. A second is that of what the Skills CLI installs of it.
    """
    from skillpress.release.stamp import unstamped

    whole = {**text_sums, ENTRY: text_checksum(unstamped(entry, stamp_key))}
    installed = {path: sum for path, sum in whole.items() if not paths.skills_cli_skips(path)}
    return list(dict.fromkeys([digest(whole), digest(installed)]))
