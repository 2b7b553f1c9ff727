"""A skill's Markdown as GitHub shows it, in HTML in which nothing runs or loads from elsewhere."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import nh3
import pyromark
from markupsafe import Markup

from skillpress import limits
from skillpress.bundle import markdown
from skillpress.collection.discovery import ENTRY
from skillpress.publish.site import written_html
from skillpress.publish.site.written_html import HIDDEN_BRACKET

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_GFM
)
_HEADING = re.compile(r"<h([1-6])( [^<>]*+)?>((?:[^<]++|<(?!/?h[1-6]))*+)</h\1>")
_IMAGE_OR_LINK = re.compile(r"<(img|a|/a)\b[^<>]*+>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\s(\w++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""")
_TARGET = re.compile(r"<(?:a|div)\b(?=[^<>]*\s(?:id|name)=)[^<>]*+>")
_ALERT = re.compile(r'<blockquote class="markdown-alert-(\w+)">')
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# The first paragraph of an item or a quote is left to give its direction to what holds it.
_BLOCK = re.compile(r"(?<!<li>\n)(?<!<blockquote>\n)<(?:p|[uo]l|h[1-6]|blockquote|table)\b[^<>]*+")
_NESTING_TAGS = ("<blockquote", "<ul", "<ol", "<em", "<strong", "<del", "<div")

_TAGS = {*written_html.EMPTY_TAGS, *written_html.PAIRED_TAGS, "input"}
_ATTRIBUTES = {
    "*": {"align", "dir"},
    "a": {"href", "id", "name"},
    "details": {"open"},
    "div": {"id"},
    "img": {"src", "alt", "width", "height"},
    "input": {"checked", "disabled", "type"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
    **{f"h{level}": {"id"} for level in range(2, 7)},
}
_ALERT_KINDS = ("note", "tip", "important", "warning", "caution")
_CLASSES = {
    "blockquote": {f"markdown-alert-{kind}" for kind in _ALERT_KINDS},
    "div": {"footnote-definition"},
    "p": {"alert-title"},
}

AddressOf = Callable[[str], str | None]


class Prose(NamedTuple):
    html: Markup
    outline: list[tuple[str, Markup]]
    """The anchor and the text of each second-level heading."""


def render_markdown(text: str, address_of: AddressOf, *, anchored: bool = True) -> Prose:
    """`address_of` gives the site's address for the path of a file or folder, if it has one."""
    page = _parse(text) if len(text) <= limits.MARKDOWN_BYTES else None
    if page is None:
        return Prose(Markup("<pre>%s</pre>") % text, [])
    anchors = _Anchors()
    page = _without_outside_images(_with_github_marks(page), address_of)
    if anchored:
        page = anchors.add_to(page)
    if not text.isascii() and _RIGHT_TO_LEFT.search(text):
        page = _BLOCK.sub(r'\g<0> dir="auto"', page)

    def relink(tag: str, attribute: str, value: str) -> str | None:
        if attribute in ("id", "name"):
            return _anchor(value) if anchored else None
        if attribute == "type":
            return "checkbox"
        if attribute == "src":
            return _picture_address(value, address_of)
        if attribute == "href":
            return _link_address(value, address_of, anchors.used)
        return value

    clean = nh3.clean(
        page,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        allowed_classes=_CLASSES,
        attribute_filter=relink,
        link_rel="nofollow noreferrer",
    )
    return Prose(Markup(clean.replace(HIDDEN_BRACKET, "&lt;")), anchors.outline)


def _parse(text: str) -> str | None:
    """Unsanitized HTML, or None if it is too deep even with every written tag as text."""
    for hide in (written_html.hide_words, written_html.hide_all):
        source = hide(text)
        page = pyromark.html(source, options=_OPTIONS)
        may_be_deep = "<" in source or sum(map(page.count, _NESTING_TAGS)) > limits.PAGE_DEPTH
        if not (may_be_deep and written_html.nests_too_deep(page)):
            return page
    return None


def _with_github_marks(page: str) -> str:
    page = _ALERT.sub(
        lambda alert: f'{alert[0]}<p class="alert-title">{alert[1].title()}</p>', page
    )
    # The site's policy allows no style attribute.
    page = re.sub(r'(<t[hd]) style="text-align: ', r'\1 align="', page)
    # Or a footnote could have the anchor of a heading.
    return re.sub(r'"footnote-(?:reference"><a href="#|definition" id=")', r"\g<0>note:", page)


def _without_outside_images(page: str, address_of: AddressOf) -> str:
    """An image that the site does not hold becomes a link, or the text of the link around it."""
    if not re.search("<(?i:img)", page):
        return page
    in_link = False

    def replace(tag: re.Match[str]) -> str:
        nonlocal in_link
        if tag[1].lower() != "img":
            in_link = tag[1] in ("a", "A")
            return tag[0]
        attributes = _attributes(tag[0])
        source, words = attributes.get("src", ""), html.escape(attributes.get("alt") or "image")
        if _picture_address(source, address_of):
            return tag[0]
        return words if in_link else f'<a href="{html.escape(source)}">{words}</a>'

    return _IMAGE_OR_LINK.sub(replace, page)


def _attributes(tag: str) -> dict[str, str]:
    found = _ATTRIBUTE.findall(tag)
    return {name.lower(): html.unescape("".join(value)) for name, *value in found}


def _picture_address(source: str, address_of: AddressOf) -> str | None:
    if not markdown.is_file_link(source):
        return None
    address = address_of(markdown.split_destination(source)[0])
    return address if address and address.endswith(PICTURES) else None


def _link_address(link: str, address_of: AddressOf, anchors: Counter[str]) -> str | None:
    if re.match("(?i)https?://|mailto:", link):
        return link
    path, suffix = markdown.split_destination(link)
    anchor = _anchor(markdown.split_destination(suffix.partition("#")[2])[0])
    if not path:
        return f"#{anchor}" if anchor in anchors else None
    if not markdown.is_file_link(link):
        return None
    folder = path.rstrip("/")
    for candidate in (f"{folder}/{ENTRY}", f"{folder}/README.md", path):
        if address := address_of(candidate):
            return f"{address}#{anchor}" if "#" in suffix and "#" not in address else address
    return None


class _Anchors:
    """The places in a page that a link can lead to."""

    def __init__(self) -> None:
        self.used: Counter[str] = Counter()
        self.outline: list[tuple[str, Markup]] = []

    def add_to(self, page: str) -> str:
        headed = _HEADING.sub(self._heading, page)
        for tag in _TARGET.findall(page):
            attributes = _attributes(tag)
            self.used.update(_anchor(attributes[key]) for key in {"id", "name"} & set(attributes))
        return headed

    def _heading(self, found: re.Match[str]) -> str:
        level, attributes, content = found.groups("")
        words = html.unescape(re.sub("<[^<>]*>", "", content)).replace(HIDDEN_BRACKET, "<")
        name = re.sub(r"[^\w -]", _only_marks, words)
        if repeats := self.used[_anchor(name)]:
            self.used[_anchor(name)] += 1
            name = f"{name}-{repeats}"
        anchor = _anchor(name)
        self.used[anchor] += 1
        if level == "2":
            self.outline.append((anchor, Markup.escape(words)))
        level = max(level, "2")  # The page has its own h1.
        return f'<h{level} id="{name}"{attributes}>{content}</h{level}>'


def _only_marks(character: re.Match[str]) -> str:
    """GitHub's anchors keep the vowel signs of scripts such as Devanagari and Thai."""
    return character[0] if unicodedata.category(character[0]).startswith("M") else ""


def _anchor(name: str) -> str:
    # The prefix keeps a skill's headings clear of the page's own ids. Links are written both
    # with and without the invisible selector that follows an emoji.
    return "s-" + name.lower().replace(" ", "-").replace("\ufe0f", "")
