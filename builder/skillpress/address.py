"""What an address means. No other part takes a URL apart."""

import os
import re
from collections.abc import Container
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote, urljoin

from skillpress.errors import SkillpressError, redact

_LONGEST = 4096
_URL = re.compile(r"(?i)(https?|ssh|git)://[^\s/-]\S*")
# Git's short SSH form. One letter before the colon is a Windows drive.
_SCP = re.compile(r"(\w[\w.-]*@)?\w[\w.-]+:(?!:|//)[^\s-]\S*")
_SHORTHAND = re.compile(
    r"(?P<repository>[A-Za-z0-9][A-Za-z0-9-]*/[A-Za-z0-9_.-]+)"
    r"(?:/(?P<folder>[^@]*))?(?:@(?P<skill>[^/@]+))?"
)
_FORGE_PREFIX = re.compile(r"(?i)(github|gitlab):(?!//)(.+)")
_FORGE_WITHOUT_SCHEME = re.compile(r"(?i)(www\.)?(github|gitlab|raw\.githubusercontent)\.com/")
_GITLAB_PAGE = re.compile(r"(.+?)/-/([^/]+)/?(.*)")
_GITHUB_PAGE = re.compile(r"([^/]+/[^/]+)/([^/]+)/?(.*)")
_RAW_FILE = re.compile(r"([^/]+/[^/]+)/(.+)")
_FILE_VIEWS = ("tree", "blob", "raw", "blame")
_SITE_VERSION = re.compile(r"(^|/)v\d+\.\d+\.\d+[^/]*$")
_SITE_INDEX = ".well-known/agent-skills/index.json"
_SITE_ENDING = re.compile(r"/\.well-known/agent-skills(/index\.json)?$")
_ARCHIVE_ENDINGS = (".zip", ".whl", ".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.bz2")
_FILE_ENDING = re.compile(r"([-_]v?\d+\.[\w.-]*|\.git|\.zip|\.tgz|\.tar(\.\w+)?)$")
_FORGES = ("github.com", "gitlab.com")

Kind = Literal["repository", "folder", "archive", "site"]


class _Parts(NamedTuple):
    scheme: str
    host: str
    path: str


@dataclass(frozen=True)
class Address:
    location: str | Path = field(repr=False)
    """A URL, credentials and all, or an absolute path."""
    kind: Kind = "repository"
    ref: str | None = None
    folder: str = ""
    """The folder or file that it selects within the whole source."""
    skill: str | None = None
    """The skill that it selects."""
    ref_may_continue: bool = False
    """A page's URL does not show where a ref with slashes ends and the folder begins."""

    def __str__(self) -> str:
        return f"{self.label}#{self.ref}" if self.ref else self.label

    @property
    def label(self) -> str:
        """The location as it may be shown or stored: without credentials."""
        return redact(str(self.location))

    @property
    def local_path(self) -> Path | None:
        return self.location if isinstance(self.location, Path) else None

    @cached_property
    def _parts(self) -> _Parts:
        if self.local_path:
            return _Parts("", "", self.local_path.as_posix())
        scheme, has_scheme, rest = self.label.partition("://")
        if has_scheme:
            host, _, path = rest.partition("/")
        else:
            scheme, (host, _, path) = "ssh", self.label.partition(":")
        if self.kind == "site":
            path = path.removesuffix(_SITE_INDEX)
        return _Parts(scheme.lower(), host.rpartition("@")[2].lower(), path.strip("/"))

    @property
    def scheme(self) -> str:
        return self._parts.scheme

    @property
    def host(self) -> str:
        """With its port, if one is given. Empty for a path."""
        return self._parts.host

    @property
    def repository(self) -> str:
        """The path on the host, such as owner/repo."""
        return self._parts.path.removesuffix(".git")

    @property
    def _unversioned_path(self) -> str:
        return _SITE_VERSION.sub("", self._parts.path)

    @property
    def site_version(self) -> str | None:
        """The version directory that a site's URL pins, such as v1.2.0."""
        match = _SITE_VERSION.search(self._parts.path) if self.kind == "site" else None
        return match[0].removeprefix("/") if match else None

    @property
    def is_web(self) -> bool:
        return self.scheme in ("http", "https")

    @property
    def is_forge(self) -> bool:
        return self.host in _FORGES and self.scheme != "git"

    @property
    def has_git_ending(self) -> bool:
        return self._parts.path.endswith(".git")

    @property
    def credentials(self) -> str:
        """USER or USER:PASSWORD, as a web address spells it."""
        if not self.is_web:
            return ""
        rest = str(self.location).partition("://")[2]
        shown = self.label.partition("://")[2]
        return rest[: max(rest.find(f"@{shown}"), 0)]

    @property
    def download_url(self) -> str:
        """Without credentials, which go in a header, but with its query."""
        url = str(self.location)
        return url.replace(f"{self.credentials}@", "", 1) if self.credentials else url

    @property
    def public_url(self) -> str | None:
        """What a release may show its users: never credentials, and never a local path."""
        if self.local_path:
            return None
        return f"https://{self.host}/{self.repository}" if self.is_forge else self.label.rstrip("/")

    @property
    def name_hints(self) -> list[str]:
        """The last part of the address without a version or an ending, then those before it."""
        if self.kind == "site":
            folders = self._unversioned_path.split("/")
            return [*filter(None, reversed(folders)), self.host.partition(":")[0]]
        *above, last = self._parts.path.split("/")
        return [_FILE_ENDING.sub("", last[-255:]), *reversed(above), self.host]

    def same_place(self, other: Address) -> bool:
        """Whatever the protocol, the credentials and the ref."""
        if self.local_path or other.local_path:
            return self.location == other.location
        if "site" in (self.kind, other.kind):
            return (self.host, self._unversioned_path) == (other.host, other._unversioned_path)
        return (self.host, self.repository.lower()) == (other.host, other.repository.lower())

    def settled(self, refs: Container[str]) -> Address:
        """With the longest ref that the repository has, of those that the URL can mean."""
        if not self.ref_may_continue:
            return self
        parts = f"{self.ref}/{self.folder}".split("/")
        for length in range(len(parts), 1, -1):
            ref, folder = "/".join(parts[:length]), "/".join(parts[length:])
            if f"refs/tags/{ref}" in refs or f"refs/heads/{ref}" in refs:
                return replace(self, ref=ref, folder=folder, ref_may_continue=False)
        return replace(self, ref_may_continue=False)

    @property
    def may_be_site(self) -> bool:
        """Only its server can tell a repository's URL from a site's."""
        is_git = self.is_forge or self.has_git_ending
        return self.kind == "repository" and self.is_web and not is_git

    def as_site(self) -> Address:
        """The index of the site at this URL, where a ref is a version's folder."""
        path = self._parts.path
        if self.ref:
            path = f"{self._unversioned_path}/v{self.ref.removeprefix('v')}"
        location = "/".join(filter(None, (self._origin, path.strip("/"), _SITE_INDEX)))
        return Address(location, "site", skill=self.skill)

    def linked(self, link: str) -> Address:
        """Where a link in this document leads. Credentials go only to the same server."""
        target = Address(urljoin(self.download_url, link), "archive")
        if (target.scheme, target.host) != (self.scheme, self.host) or target.credentials:
            return target
        path = target.download_url.partition("://")[2].partition("/")[2]
        return Address(f"{self._origin}/{path}", "archive")

    @property
    def _origin(self) -> str:
        user = f"{self.credentials}@" if self.credentials else ""
        return f"{self.scheme}://{user}{self.host}"


def parse_address(text: str, base: Path) -> Address:
    """Read a SOURCE. Paths are relative to `base`, and win over `owner/repo`."""
    _require_printable(text)
    place, ref = text, ""
    if "#" in text and not os.path.lexists(base / text):
        place, _, ref = text.rpartition("#")
    if not os.path.lexists(base / place):
        if short := _short_form(place, base):
            return replace(short, ref=ref or None)
        if _FORGE_WITHOUT_SCHEME.match(place):
            place = f"https://{place}"
    address = parse_location(place, base)
    path = address.local_path
    if path is None:
        return _web_address(address, ref) if address.is_web else replace(address, ref=ref or None)
    if os.path.isfile(path) and not ref:
        return Address(path, "archive")
    if not os.path.exists(path):
        raise SkillpressError(
            f"{text} does not exist",
            "A SOURCE is owner/repo, a URL, or the path of a repository, folder or archive.",
        )
    if ref and not is_repository(path):
        raise SkillpressError(
            f"{place} is not a git repository, so it has no {ref}", f"Leave out #{ref}."
        )
    if ref or is_bare_repository(path):
        return Address(path, "repository", ref or None)
    return Address(path, "folder")


def _short_form(text: str, base: Path) -> Address | None:
    """owner/repo, with github: or gitlab: before it, and /PATH or @SKILL after it."""
    forge = "github"
    if prefixed := _FORGE_PREFIX.fullmatch(text):
        forge, text = prefixed[1].lower(), prefixed[2]
    elif os.path.isdir(base / text.partition("/")[0]) or text.lower().endswith(_ARCHIVE_ENDINGS):
        return None
    found = _SHORTHAND.fullmatch(text)
    if not found:
        return None
    repository, folder = found["repository"], (found["folder"] or "").strip("/")
    if forge == "gitlab" and folder:  # Groups nest there.
        repository, folder = f"{repository}/{folder}", ""
    url = f"https://{forge}.com/{repository.removesuffix('.git')}.git"
    return Address(url, folder=folder, skill=found["skill"])


def _web_address(address: Address, fragment: str) -> Address:
    if address.label.lower().endswith(_ARCHIVE_ENDINGS):
        return Address(address.location, "archive")
    has_query = "?" in address.download_url
    origin, path = address._origin, address._parts.path
    if address.host.removeprefix("www.") in _FORGES:
        origin = origin.removesuffix(address.host) + address.host.removeprefix("www.")
    if address.host == "raw.githubusercontent.com" and (raw := _RAW_FILE.fullmatch(path)):
        origin = origin.removesuffix(address.host) + "github.com"
        return _page_address(f"{origin}/{raw[1]}", "raw", raw[2])
    url = f"{origin}/{path}".rstrip("/")
    whole = Address(url, ref=fragment or None)
    if _SITE_ENDING.search(url):
        return replace(whole, location=_SITE_ENDING.sub("", url)).as_site()
    if page := _GITLAB_PAGE.fullmatch(path):
        return _page_address(f"{origin}/{page[1]}", page[2], page[3])
    if page := _GITHUB_PAGE.fullmatch(path):
        # On another host, a long path may well be a repository's own.
        is_view = page[2] in (*_FILE_VIEWS, "commit") or f"{page[2]}/{page[3]}".startswith(
            "releases/tag/"
        )
        if whole.host == "github.com" or (is_view and page[3] and not whole.has_git_ending):
            return _page_address(f"{origin}/{page[1]}", page[2], page[3])
    is_anchor = whole.is_forge and (has_query or fragment == "readme")
    return replace(whole, ref=None) if is_anchor else whole


def _page_address(repository: str, view: str, rest: str) -> Address:
    """What a page of GitHub or GitLab shows."""
    url, rest = f"{repository.removesuffix('.git')}.git", unquote(rest)
    if rest:
        _require_printable(rest)
    if view in (*_FILE_VIEWS, "commit", "commits"):
        ref, _, folder = re.sub("^refs/(heads|tags)/", "", rest).partition("/")
        if ref in ("", "HEAD"):
            return Address(url, folder=folder)
        return Address(url, ref=ref, folder=folder, ref_may_continue=bool(folder))
    if view in ("releases", "tags"):
        is_latest = rest in ("", "latest", "permalink/latest")
        return Address(url, ref=None if is_latest else rest.removeprefix("tag/"))
    raise SkillpressError(
        f'the "{view}" page of {repository} names no files',
        "Give the URL of the repository, or of a folder, a file, a commit or a release in it.",
    )


def parse_location(text: str, base: Path) -> Address:
    """A repository by URL or by path. It need not exist."""
    _require_printable(text)
    if text.lower().startswith("file://"):
        from urllib.request import url2pathname

        text = url2pathname(text[len("file://") :].removeprefix("localhost"))
        _require_printable(text)  # A file URL can spell any character.
    elif _URL.fullmatch(text) or (_SCP.fullmatch(text) and not os.path.lexists(base / text)):
        return Address(text)
    elif re.match(r"\w+(://|::)", text):
        raise SkillpressError(
            f"{text} is not an address that Skillpress can use",
            "Give an https, http, ssh, git or file URL without spaces, or a path.",
        )
    return Address(Path(os.path.realpath(base / os.path.expanduser(text))))


def stored_address(text: str, base: Path = Path()) -> Address:
    """An address as Skillpress or git wrote it down, which is not checked again."""
    if re.match(r"[^/\\]{2,}:", text):
        return Address(text, "site" if text.endswith(f"/{_SITE_INDEX}") else "repository")
    return Address(Path(os.path.realpath(base / text)))


def is_bare_repository(path: Path) -> bool:
    return (path / "HEAD").is_file() and (path / "objects").is_dir()


def is_repository(path: Path) -> bool:
    return is_bare_repository(path) or (path / ".git").exists()


def _require_printable(text: str) -> None:
    if not text or not text.isprintable() or len(text) > _LONGEST:
        shown = repr(redact(text)[:200])
        raise SkillpressError(f"{shown} is not an address", "Give a URL or a path, on one line.")
