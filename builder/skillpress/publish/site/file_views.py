"""A file as its page shows it: rendered, and as the text that an agent reads."""

import re
from functools import cache
from typing import NamedTuple

from markupsafe import Markup, escape

from skillpress.bundle import markdown
from skillpress.collection import frontmatter
from skillpress.collection.discovery import ENTRY
from skillpress.publish.site.catalog import Edition
from skillpress.publish.site.prose import PICTURES, Prose, render_markdown
from skillpress.tree import paths
from skillpress.tree.files import as_text

_LARGEST_SHOWN = 1024 * 1024
_VISIBLE_ASCII = b"\t\n" + bytes(range(0x20, 0x7F))
# Controls, and the characters that Unicode lets a display leave out.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)


class Rendering(NamedTuple):
    body: str
    links: dict[str, str | None]
    """Where each link led. A version that lacks a link's target needs its own rendering."""
    prose: Prose


class FileView(NamedTuple):
    checksum: str
    size: int
    picture: bytes | None = None
    source: Markup | None = None
    frontmatter: Markup | None = None
    rendering: Rendering | None = None

    @property
    def prose(self) -> Prose | None:
        return self.rendering.prose if self.rendering else None


class FileViews:
    """Goes through one version after another, and renders a text only once, wherever it recurs."""

    def __init__(self) -> None:
        self._known: dict[str, FileView] = {}
        self._renderings: dict[str, Rendering] = {}
        self._revealed = cache(_revealed)

    def unread_files(self, edition: Edition) -> list[str]:
        return [path for path in edition.pages if not self._is_known(edition, path)]

    def view(self, edition: Edition, path: str) -> FileView:
        if not self._is_known(edition, path):
            self._known[path] = self._read(edition, path)
        elif rendering := self._known[path].rendering:
            rendering = self._render(edition, path, rendering.body)
            self._known[path] = self._known[path]._replace(rendering=rendering)
        return self._known[path]

    def _is_known(self, edition: Edition, path: str) -> bool:
        return path in self._known and self._known[path].checksum == edition.release.sums[path]

    def _read(self, edition: Edition, path: str) -> FileView:
        data, checksum = edition.release.tree.read(path), edition.release.sums[path]
        if edition.pages[path].endswith(PICTURES):
            return FileView(checksum, len(data), picture=data)
        is_entry = path.partition("/")[2] == ENTRY
        text = as_text(data) if len(data) <= _LARGEST_SHOWN or is_entry else None
        if text is None:
            return FileView(checksum, len(data))
        if not markdown.is_markdown(path):
            return FileView(checksum, len(data), source=self._revealed(text))
        try:
            parts = frontmatter.split(data)
            fields, body = _revealed(parts.yaml), parts.body.decode()
        except frontmatter.FrontmatterError:
            fields, body = None, text.removeprefix("\ufeff")
        rendering = self._render(edition, path, body)
        return FileView(checksum, len(data), None, self._revealed(text), fields, rendering)

    def _render(self, edition: Edition, path: str, body: str) -> Rendering:
        if last := self._renderings.get(body):
            led = last.links.items()
            if all(_address_of(edition, path, link) == address for link, address in led):
                return last
        links: dict[str, str | None] = {}

        def address_of(link: str) -> str | None:
            return links.setdefault(link, _address_of(edition, path, link))

        self._renderings[body] = Rendering(body, links, render_markdown(body, address_of))
        return self._renderings[body]


def _address_of(edition: Edition, origin: str, link: str) -> str | None:
    """The link's page from the page of `origin`, in a form that holds for every copy."""
    pages, skills = edition.pages, edition.release.index.skills
    for base in (paths.parent(origin), origin.partition("/")[0]):
        target = paths.resolve(base, link)
        if target is None:
            continue
        name = target.partition("/")[0]
        page = pages.get(target)
        if link.endswith("/") and name in skills and target in edition.folders:
            page = f"{edition.skill_page(name)}#files"
        if page and paths.parent(page) == paths.parent(pages[origin]):
            return paths.basename(page)
        if page:
            return "../../" + page.removeprefix(edition.root)
    return None


def _revealed(text: str) -> Markup:
    """The text as HTML, with the code of each character that a browser would not draw."""
    plain = str(escape(text.removeprefix("\ufeff").replace("\r\n", "\n")))
    unusual = plain.encode().translate(None, _VISIBLE_ASCII).decode()
    if not _INVISIBLE.search(unusual):  # Many times quicker than a search of the whole text.
        return Markup(plain)
    return Markup(_INVISIBLE.sub(lambda found: f"<mark>U+{ord(found[0]):04X}</mark>", plain))
