"""Trees of zip, wheel and tar archives, which are read in memory and never unpacked."""

import http.client
import lzma
import struct
import tarfile
import tempfile
import urllib.error
import urllib.request
import zipfile
import zlib
from base64 import b64encode
from typing import IO
from urllib.parse import unquote

from skillpress import limits
from skillpress.address import Address
from skillpress.errors import SkillpressError
from skillpress.tree import paths
from skillpress.tree.archive_members import hostile, tar_members, zip_members
from skillpress.tree.files import SYMLINK, Tree

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)
_UNSUPPORTED = (RuntimeError, ValueError)  # Encryption, unknown compression, undecodable names.
# What the libraries let out when a header holds absurd numbers.
_ABSURD = (struct.error, OverflowError, IndexError, MemoryError)


class NotServed(SkillpressError):
    """The server answers, and has nothing for us at this URL."""


def archive_tree(address: Address) -> Tree:
    """The files of an archive, without the single folder that may wrap them."""
    file = address.local_path
    with file.open("rb") if file else download(address) as stream:
        tree = read_archive(stream, address.label)
    top = _content_folder(list(tree.modes))
    kept = {paths.inside(path, top): tree.modes[path] for path in tree.below(top)}
    return Tree(kept, lambda wanted: [tree.read(paths.join(top, path)) for path in wanted])


def read_archive(stream: IO[bytes], location: str) -> Tree:
    modes, contents = {}, {}
    is_zip = stream.read(2) == b"PK"
    stream.seek(0)
    members = (zip_members if is_zip else tar_members)(stream, location)
    try:
        for name, mode, data in members:
            if _is_too_long(name):
                raise hostile(location, f"the path {name!r} is too long")
            path = name.removeprefix("./")
            if not mode or path.startswith("__MACOSX/"):
                continue
            if paths.is_unsafe(path):
                raise hostile(location, f"the path {name!r} is unsafe")
            if mode == SYMLINK:
                target = data.decode(errors="replace")
                if "\0" in target or _is_too_long(target):
                    raise hostile(location, f"the link {name} has no valid target")
                if target.startswith("/") or paths.leaves_tree(
                    paths.resolve(paths.parent(path), target)
                ):
                    raise hostile(location, f"the link {name} leaves the archive")
            modes[path], contents[path] = mode, data
    except (*_DAMAGE, *_UNSUPPORTED, *_ABSURD) as error:
        cause = str(error).partition("\n")[0] or "it cannot be read to its end"
        raise SkillpressError(
            f"{location} is not a whole zip or tar archive: {cause}",
            "Download it again.",
        ) from None
    return Tree(modes, lambda wanted: [contents[path] for path in wanted])


def _content_folder(names: list[str]) -> str:
    # A wheel keeps its release or its collection somewhere inside the package.
    listed = set(names)
    for marker, companion in (("release.json", "SHA256SUMS"), ("release/manifest.toml", "")):
        marked = [name for name in names if f"/{name}".endswith(f"/{marker}")]
        for name in sorted(marked, key=len):
            folder = name.removesuffix(marker).rstrip("/")
            if not companion or paths.join(folder, companion) in listed:
                return folder
    tops = {name.partition("/")[0] for name in names}
    return tops.pop() if len(tops) == 1 and not tops & listed else ""


def _is_too_long(path: str) -> bool:
    return len(path) > limits.PATH_CHARACTERS or any(
        len(name) > limits.NAME_CHARACTERS for name in path.split("/")
    )


def download(address: Address, most_bytes: int = limits.TOTAL_BYTES) -> IO[bytes]:
    stream = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
    try:
        request = urllib.request.Request(address.download_url)
        if user := address.credentials:
            secret = b64encode(unquote(user if ":" in user else f"{user}:").encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {secret}")
        with urllib.request.urlopen(request, timeout=limits.silence_seconds()) as response:
            while (response.length or 0) + stream.tell() <= most_bytes:
                if not (chunk := response.read(limits.MIB)):
                    break
                stream.write(chunk)
            else:
                raise ValueError(f"it is larger than the limit of {most_bytes >> 20} MiB")
            if response.length:
                raise ValueError("the connection closed before the end")
    except (OSError, ValueError, http.client.HTTPException) as error:
        stream.close()
        cause = "the address is not valid" if isinstance(error, http.client.InvalidURL) else error
        status = error.code if isinstance(error, urllib.error.HTTPError) else None
        remedy = "Check the address, then try again."
        if status in (401, 403):
            remedy = "The server refused access. Check the address and your credentials."
        kind = NotServed if status in (401, 403, 404, 410) else SkillpressError
        raise kind(f"cannot download {address} ({cause})", remedy) from None
    stream.seek(0)
    return stream
