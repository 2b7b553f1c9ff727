"""A release as an npm package and as a wheel. Both hold only data, so installing runs nothing."""

import csv
import hashlib
import io
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from typing import NamedTuple

from skillpress import schemas
from skillpress.release.generated import LICENSE
from skillpress.release.index import Index
from skillpress.release.version import parse_version
from skillpress.tree.files import File


class Package(NamedTuple):
    file_name: str
    files: Mapping[str, File]


def npm_package(index: Index, release: Mapping[str, File]) -> Package | None:
    """The release lies in skills/, where `skills sync` looks."""
    version = parse_version(str(index.version)).as_semver()
    if version is None:
        return None
    about: dict[str, object] = {"name": index.name, "version": version}
    about |= {"description": index.description, "keywords": ["agent-skills"]}
    if index.url:
        about["repository"] = {"type": "git", "url": index.url}
    files = {f"package/skills/{path}": file for path, file in release.items()}
    if LICENSE in release:
        about["license"] = f"SEE LICENSE IN {LICENSE}"
        files[f"package/{LICENSE}"] = release[LICENSE]
    files["package/package.json"] = File(schemas.write_json(about))
    return Package(f"{index.name}-{version}.tgz", files)


def wheel(index: Index, release: Mapping[str, File]) -> Package | None:
    """The release goes to PREFIX/share/skills/NAME, where Python can import none of it."""
    version = parse_version(str(index.version)).as_pep440()
    if version is None:
        return None
    stem = f"{index.name.replace('-', '_')}-{version}"
    home, info = f"{stem}.data/data/share/skills/{index.name}", f"{stem}.dist-info"
    files = {f"{home}/{path}": file for path, file in release.items()}
    metadata = {"Metadata-Version": "2.1", "Name": index.name, "Version": version}
    metadata |= {"Summary": index.description, "Home-page": index.url or ""}
    files[f"{info}/METADATA"] = _headers(metadata)
    layout = {"Wheel-Version": "1.0", "Generator": "skillpress", "Root-Is-Purelib": "true"}
    files[f"{info}/WHEEL"] = _headers({**layout, "Tag": "py3-none-any"})
    files[f"{info}/RECORD"] = _record(files, f"{info}/RECORD")
    return Package(f"{stem}-py3-none-any.whl", files)


def package_notices(index: Index) -> list[str]:
    version = parse_version(str(index.version))
    spellings = {"npm package": version.as_semver(), "wheel": version.as_pep440()}
    return [
        f"there is no {kind}, since it cannot have the version {version}"
        for kind, spelling in spellings.items()
        if spelling is None
    ]


def _headers(fields: Mapping[str, str]) -> File:
    # Each on one line, so that a description cannot add a field such as Requires-Dist.
    lines = (f"{key}: {' '.join(value.split())}\n" for key, value in fields.items() if value)
    return File("".join(lines).encode(errors="replace"))


def _record(files: Mapping[str, File], own_path: str) -> File:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    for path, file in sorted(files.items()):
        digest = urlsafe_b64encode(hashlib.sha256(file.data).digest()).rstrip(b"=").decode()
        table.writerow([path, f"sha256={digest}", len(file.data)])
    table.writerow([own_path, "", ""])
    return File(text.getvalue().encode())
