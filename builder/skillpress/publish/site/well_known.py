"""The index and the downloads through which `npx skills add URL` reads a site."""

import io
from collections.abc import Iterator

from skillpress import limits, schemas
from skillpress.collection.discovery import ENTRY
from skillpress.publish.packing import Compressor, Member, deflate, write_zip
from skillpress.release import digests
from skillpress.release.release import Release

FOLDER = ".well-known/agent-skills"

_SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
_MOST_FILES = 1000
_MOST_BYTES = 50 * limits.MIB
_LONGEST_DESCRIPTION = 1024


class WellKnown:
    """Writes one version after another, and compresses what they share only once."""

    def __init__(self) -> None:
        self.notices: list[str] = []
        self._supporting: dict[str, tuple[object, dict[str, Member]]] = {}

    def unread_files(self, release: Release) -> Iterator[str]:
        for name in release.index.skills:
            is_known = self._is_known(release, name)
            yield from (
                f"{name}/{place}" for place in ([ENTRY] if is_known else release.skill_sums(name))
            )

    def files(self, release: Release, home: str, *, is_top: bool) -> Iterator[tuple[str, bytes]]:
        self._compress_supporting_files(release)
        entries = []
        for name, skill in release.index.skills.items():
            file, data = f"{name}.zip", self._archive(release, name)
            yield f"{home}{FOLDER}/{file}", data
            # JavaScript counts UTF-16 units, and the Skills CLI drops a longer description's skill.
            units = skill.description.encode("utf-16-le", "replace")[: 2 * _LONGEST_DESCRIPTION]
            entries.append(
                {
                    "name": name,
                    "description": units.decode("utf-16-le", "ignore"),
                    "type": "archive",
                    "url": file,
                    "digest": f"sha256:{digests.checksum(data)}",
                }
            )
        yield f"{home}{FOLDER}/index.json", _index(entries, "")
        if is_top and home:
            yield f"{FOLDER}/index.json", _index(entries, f"../../{home}{FOLDER}/")

    def _is_known(self, release: Release, name: str) -> bool:
        return name in self._supporting and self._supporting[name][0] == _key(release, name)

    def _compress_supporting_files(self, release: Release) -> None:
        names = [name for name in release.index.skills if not self._is_known(release, name)]
        skills = {name: release.skill_files(name) for name in names}
        for files in skills.values():
            del files[ENTRY]
        compressor = Compressor(file.data for files in skills.values() for file in files.values())
        for name, files in skills.items():
            self._supporting[name] = _key(release, name), compressor.members(files)

    def _archive(self, release: Release, name: str) -> bytes:
        members = {**self._supporting[name][1], ENTRY: Member(deflate(release.instructions(name)))}
        size = sum(member.content.size for member in members.values())
        if len(members) > _MOST_FILES or size > _MOST_BYTES:
            self.notices.append(
                f"{name} of {release.index} is past the Skills CLI's limit for a site "
                f"({_MOST_FILES:,} files, 50 MiB), so it installs only through git"
            )
        # Zip and not tar: the Skills CLI misreads long and non-ASCII paths in a tar file.
        archive = io.BytesIO()
        write_zip(archive, members)
        return archive.getvalue()


def _index(entries: list[dict[str, str]], prefix: str) -> bytes:
    skills = [{**entry, "url": prefix + entry["url"]} for entry in entries]
    return schemas.write_json({"$schema": _SCHEMA, "skills": skills})


def _key(release: Release, name: str) -> object:
    return {**release.skill_sums(name), ENTRY: ""}, release.index.skills[name].executables
