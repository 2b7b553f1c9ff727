"""Zip and tar.gz files, the same bytes every time, from files that are compressed only once."""

import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO, NamedTuple

from skillpress import limits, progress
from skillpress.tree.files import EXECUTABLE, REGULAR, File

# The earliest time that a zip file can hold.
_ZIP_TIME = (1980, 1, 2, 0, 0, 0)
_TAR_TIME = 315_619_200
_UNIX = 3
_GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"  # RFC 1952, with no name or time.
_LAST_BLOCK = b"\x03\x00"  # RFC 1951: an empty block that ends the stream.
_LONGEST_STORED_BLOCK = 0xFFFF
# A smaller file shrinks much better together with its neighbors in a tar file.
_SMALLEST_REUSED = 4096


class Deflated(NamedTuple):
    """Deflate blocks that refer to nothing before them, and so fit into any deflate stream."""

    blocks: list[bytes | memoryview]
    size: int
    crc: int


class Member(NamedTuple):
    content: Deflated
    executable: bool = False


def deflate(data: bytes) -> Deflated:
    blocks: list[bytes | memoryview] = []
    for piece in _pieces(memoryview(data), limits.MIB):
        compressor = zlib.compressobj(wbits=-zlib.MAX_WBITS)
        packed = compressor.compress(piece) + compressor.flush(zlib.Z_SYNC_FLUSH)
        if len(packed) < len(piece):
            blocks.append(packed)
            continue
        # What does not shrink, such as a video, is stored as it is and takes no more memory.
        for part in _pieces(piece, _LONGEST_STORED_BLOCK):
            blocks += [struct.pack("<BHH", 0, len(part), len(part) ^ 0xFFFF), part]
    return Deflated(blocks, len(data), zlib.crc32(data))


def _pieces(data: memoryview, size: int) -> list[memoryview]:
    return [data[start : start + size] for start in range(0, len(data), size)]


class Compressor:
    """Remembers each content that it has compressed."""

    def __init__(self, expected: Iterable[bytes]) -> None:
        contents = list(dict.fromkeys(expected))
        # zlib works outside the interpreter's lock.
        with ThreadPoolExecutor(4) as pool:
            results = zip(
                progress.counting(contents, "Compressing files"),
                pool.map(deflate, contents),
                strict=True,
            )
            self._known = dict(results)

    def deflated(self, data: bytes) -> Deflated:
        if data not in self._known:
            self._known[data] = deflate(data)
        return self._known[data]

    def members(self, files: Mapping[str, File], folder: str = "") -> dict[str, Member]:
        return {
            folder + path: Member(self.deflated(files[path].data), files[path].executable)
            for path in sorted(files)
        }


def write_zip(stream: BinaryIO, members: Mapping[str, Member]) -> None:
    # ZipFile has no call for data that is compressed already, so it writes only the directory.
    with zipfile.ZipFile(stream, "w") as archive:
        for path, (content, executable) in members.items():
            entry = zipfile.ZipInfo(path, _ZIP_TIME)
            entry.create_system = _UNIX
            entry.external_attr = (EXECUTABLE if executable else REGULAR) << 16
            entry.compress_type = zipfile.ZIP_DEFLATED
            entry.file_size, entry.CRC = content.size, content.crc
            entry.compress_size = sum(map(len, content.blocks)) + len(_LAST_BLOCK)
            entry.header_offset = stream.tell()
            stream.writelines([entry.FileHeader(), *content.blocks, _LAST_BLOCK])
            archive.filelist.append(entry)
        archive.start_dir = stream.tell()


def write_tar(
    stream: BinaryIO, files: Mapping[str, File], folder: str, compressor: Compressor
) -> None:
    gzip = _GzipWriter(stream)
    for path in sorted(files):
        data = files[path].data
        entry = tarfile.TarInfo(folder + path)
        entry.size, entry.mtime = len(data), _TAR_TIME
        entry.mode = 0o755 if files[path].executable else 0o644
        gzip.write(entry.tobuf(encoding="utf-8"))
        if len(data) < _SMALLEST_REUSED:
            gzip.write(data)
        else:
            gzip.insert(data, compressor.deflated(data))
        gzip.pad_to(tarfile.BLOCKSIZE)
    gzip.write(bytes(2 * tarfile.BLOCKSIZE))
    gzip.pad_to(tarfile.RECORDSIZE)
    gzip.finish()


class _GzipWriter:
    """One gzip member, since some readers stop after the first."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._zlib = zlib.compressobj(wbits=-zlib.MAX_WBITS)
        self._size = self._crc = 0
        stream.write(_GZIP_HEADER)

    def write(self, data: bytes) -> None:
        self._stream.write(self._zlib.compress(data))
        self._count(data)

    def insert(self, data: bytes, deflated: Deflated) -> None:
        # After a full flush, zlib refers to nothing that it wrote before.
        self._stream.writelines([self._zlib.flush(zlib.Z_FULL_FLUSH), *deflated.blocks])
        self._count(data)

    def pad_to(self, multiple: int) -> None:
        self.write(bytes(-self._size % multiple))

    def finish(self) -> None:
        self._stream.write(self._zlib.flush() + struct.pack("<II", self._crc, self._size % 2**32))

    def _count(self, data: bytes) -> None:
        self._size += len(data)
        self._crc = zlib.crc32(data, self._crc)
