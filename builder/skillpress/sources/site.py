"""The skills that a site lists in its well-known index, as one tree."""

import io
import json
import re
from contextlib import suppress
from typing import NamedTuple

from skillpress import limits
from skillpress.address import Address
from skillpress.collection.discovery import ENTRY
from skillpress.errors import SkillpressError
from skillpress.release.digests import checksum
from skillpress.tree.archive import NotServed, download, read_archive
from skillpress.tree.archive_members import hostile
from skillpress.tree.files import SYMLINK, File, Tree, tree_of

_INDEX_BYTES = 5 * limits.MIB
_TELL_OWNER = "Try again later; if it stays so, tell the site's owner."
_FIELDS = {
    "name": r"[a-z0-9][a-z0-9-]{0,63}",
    "url": r"[^\x00-\x20]+",
    "digest": r"sha256:[0-9a-fA-F]{64}",
}


class _Listed(NamedTuple):
    name: str
    is_archive: bool
    address: Address
    checksum: str


def site_tree(index: Address) -> Tree:
    files, unpacked, downloaded = {}, limits.Budget(), limits.Budget()
    for skill in _read_index(index):
        data = _verified_download(skill)
        downloaded.spend(skill.address.label, len(data))
        for place, file in _skill_files(skill, data).items():
            path = f"skills/{skill.name}/{place}"
            unpacked.spend(path, len(file.data))
            files[path] = file
        limits.require_file_count(len(files), index.label)
    return tree_of(files)


def _read_index(index: Address) -> list[_Listed]:
    with download(index, _INDEX_BYTES) as stream:
        try:
            document = json.load(stream)
        except ValueError, RecursionError:
            document = None
    entries = document.get("skills") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise NotServed(f"{index} is not an index of skills", "Check the address.")
    skills: dict[str, _Listed] = {}
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict) or "type" not in entry:
            raise SkillpressError(f'skill {number} of {index} has no "type"', _TELL_OWNER)
        if entry["type"] not in ("archive", "skill-md"):
            continue
        for key, pattern in _FIELDS.items():
            if not isinstance(entry.get(key), str) or not re.fullmatch(pattern, entry[key]):
                raise SkillpressError(
                    f'skill {number} of {index} has no valid "{key}"', _TELL_OWNER
                )
        name, digest = entry["name"], entry["digest"].removeprefix("sha256:").lower()
        if name in skills:
            raise SkillpressError(f'{index} lists "{name}" twice', _TELL_OWNER)
        skills[name] = _Listed(name, entry["type"] == "archive", _link(index, entry["url"]), digest)
    return list(skills.values())


def _link(index: Address, url: str) -> Address:
    with suppress(ValueError):
        if (address := index.linked(url)).is_web:
            return address
    raise hostile(index.label, f"{url} is not a web address")


def _verified_download(skill: _Listed) -> bytes:
    try:
        with download(skill.address, limits.FILE_BYTES) as stream:
            data = stream.read()
    except NotServed as error:  # The index is there, so the user's address is right.
        raise SkillpressError(error.message, _TELL_OWNER) from None
    if checksum(data) != skill.checksum:
        raise SkillpressError(
            f"{skill.address} does not have the digest that the index gives {skill.name}",
            _TELL_OWNER,
        )
    return data


def _skill_files(skill: _Listed, data: bytes) -> dict[str, File]:
    if not skill.is_archive:
        return {ENTRY: File(data)}
    tree = read_archive(io.BytesIO(data), skill.address.label)
    if SYMLINK in tree.modes.values():
        raise hostile(skill.address.label, "it holds a link")
    if ENTRY not in tree:
        raise SkillpressError(f"{skill.address} has no {ENTRY} at its top", _TELL_OWNER)
    return tree.files(tree.paths)
