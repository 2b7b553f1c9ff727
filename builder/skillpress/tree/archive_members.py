"""The members of a zip or tar archive, within the limits whatever its headers say."""

import bz2
import copy
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from skillpress import limits
from skillpress.errors import SkillpressError
from skillpress.tree.files import EXECUTABLE, REGULAR, SYMLINK

Member = tuple[str, int, bytes]
"""A name, a mode that is 0 for a folder, and the bytes."""

_ZIP_ENTRY = b"PK\x01\x02"
_LZMA_UNKNOWN_SIZE = b"\xff" * 8
# A header, an extended header with its block, and the padding of the data.
_TAR_OVERHEAD = 4 * tarfile.BLOCKSIZE
_MOST_TAR_ATTRIBUTES = 100


def hostile(location: str | Path, cause: str) -> SkillpressError:
    return SkillpressError(f"{location}: {cause}", "Do not use it; tell whoever made it.")


class _Rationed:
    """A stream that gives only so many more bytes, for libraries that read what a header says."""

    def __init__(self, stream: IO[bytes], left: int, location: str) -> None:
        self._stream, self._location = stream, location
        self.left = left
        self.inspect: Callable[[bytes], None] | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def read(self, size: int = -1) -> bytes:
        # Only the last 64 KiB of a zip are ever read without a size.
        data = self._stream.read(min(size, self.left + 1))
        self.left -= len(data)
        if self.left < 0:
            raise hostile(self._location, "a header is larger than its limit")
        if self.inspect:
            self.inspect(data)
        return data


def zip_members(stream: IO[bytes], location: str) -> Iterator[Member]:
    # zipfile reads the listing in one piece and then makes an object of each entry, however few
    # the archive declares. They are counted in between.
    rationed: Any = _Rationed(stream, limits.FILE_BYTES, location)
    rationed.inspect = lambda data: limits.require_file_count(data.count(_ZIP_ENTRY), location)
    with zipfile.ZipFile(rationed) as archive:
        rationed.inspect = None
        rationed.left = limits.TOTAL_BYTES + limits.FILE_BYTES
        budget = limits.Budget()
        for entry in archive.infolist():
            # Members can overlap, so their packed sizes can add up to more than the archive's.
            budget.spend(entry.filename, max(entry.file_size, entry.compress_size))
        for entry in archive.infolist():
            unix_mode = entry.external_attr >> 16
            mode = SYMLINK if stat.S_ISLNK(unix_mode) else _file_mode(unix_mode)
            is_folder = entry.filename.endswith("/")
            if "\0" in entry.orig_filename:  # zipfile would cut the name there.
                raise hostile(location, f"the path {entry.orig_filename!r} is unsafe")
            yield entry.filename, 0 if is_folder else mode, _unzip(archive, entry)


def _unzip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(entry) as member:
            return member.read(entry.file_size + 1)
    # With any other method, zipfile inflates all that it has read, whatever size was asked for.
    if entry.compress_type == zipfile.ZIP_BZIP2:
        data = bz2.BZ2Decompressor().decompress(_packed(archive, entry), entry.file_size)
    elif entry.compress_type == zipfile.ZIP_LZMA:
        # Zip has four bytes of its own before LZMA's five of settings, and omits the size.
        packed = _packed(archive, entry)
        decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE, limits.TOTAL_BYTES)
        data = decompressor.decompress(
            packed[4:9] + _LZMA_UNKNOWN_SIZE + packed[9:], entry.file_size
        )
    else:
        raise zipfile.BadZipFile(f"the compression of {entry.filename} is not supported")
    if zlib.crc32(data) != entry.CRC:
        raise zipfile.BadZipFile(f"{entry.filename} does not match its size or its checksum")
    return data


def _packed(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    stored = copy.copy(entry)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, entry.compress_size
    del stored.CRC  # It is that of the inflated bytes.
    with archive.open(stored) as member:
        return member.read()


def tar_members(stream: IO[bytes], location: str) -> Iterator[Member]:
    class RationedTar(tarfile.TarFile):
        """tarfile reads extended headers whole, before we see their member."""

        def __init__(self, name: Any, mode: Any, inflated: IO[bytes], **options: Any) -> None:
            self.rationed: Any = _Rationed(inflated, limits.MIB, location)
            super().__init__(name, mode, self.rationed, **options)

    budget = limits.Budget()
    seen: dict[str, bytes] = {}
    with RationedTar.open(fileobj=stream, encoding="utf-8") as archive:
        for number, entry in enumerate(archive, 1):
            limits.require_file_count(number, location)
            if entry.size < 0 or len(entry.pax_headers) > _MOST_TAR_ATTRIBUTES:
                raise hostile(location, f"the header of {entry.name} is not valid")
            budget.spend(entry.name, entry.size)
            # Headers, and data that is skipped, have to be inflated too.
            limits.require_total_size(archive.offset - number * _TAR_OVERHEAD, entry.name)
            archive.rationed.left = entry.size + limits.MIB
            if entry.isreg() and (member := archive.extractfile(entry)):
                seen[entry.name] = member.read()
                yield entry.name, _file_mode(entry.mode), seen[entry.name]
            elif entry.islnk() and entry.linkname in seen:
                budget.spend(entry.name, len(seen[entry.linkname]))
                yield entry.name, _file_mode(entry.mode), seen[entry.linkname]
            elif entry.issym():
                yield entry.name, SYMLINK, entry.linkname.encode()
            elif entry.isdir():
                yield entry.name, 0, b""
            else:
                raise hostile(location, f"{entry.name} is a device or an outside link")
            archive.rationed.left = limits.MIB


def _file_mode(unix_mode: int) -> int:
    return EXECUTABLE if unix_mode & stat.S_IXUSR else REGULAR
