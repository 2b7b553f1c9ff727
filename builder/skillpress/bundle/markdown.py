"""Links and code in Markdown, by byte offset, as a CommonMark parser finds them."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import pyromark

from skillpress import limits

OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES

_NO_FILE = rb"(?![a-zA-Z][a-zA-Z0-9+.-]*:|[#/])"
_LONGEST_SEARCHED = 300
# Each starts with one fixed character, which keeps the search fast.
_MAYBE_LINK = re.compile(rb"\][(:]\s*+" + _NO_FILE + rb"([^\s)]{1,%d})" % _LONGEST_SEARCHED)
_ATTRIBUTE = re.compile(rb"=(?:(?<=\ssrc=)|(?<=\shref=))[\"']" + _NO_FILE + rb"([^\"'\n]{1,999})")
# Brackets, escapes, entities and odd bytes, or the start of another link that the match swallowed.
_NEEDS_PARSER = re.compile(r"[<>(\]\\&\x00-\x1f\ufffd]|=$")
_MARKUP_IN_IMAGE = re.compile(rb"!\[[^\[\]<`\\]*+[\[<`\\]")
_RENDERED_CODE = re.compile(rb"<code[^<]*+</code>")
_FRONTMATTER = re.compile(rb"(?:\xef\xbb\xbf)?\s*---[ \t]*\r?\n(?=[\w#{\"' ])(?s:.*?)\n---")
_BEFORE_DESTINATION = re.compile(rb"[ \t]*(?:\r?\n[ \t>]*)?")
_DESTINATION = re.compile(rb"<((?:\\.|[^\\>])*+)>|(\S*)")
_LABEL = re.compile(rb"\[(?:\\.|[^\\\[\]])*+\]:", re.DOTALL)
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:")


class Link(NamedTuple):
    """A link to a file. `start` and `end` enclose its destination as it is written."""

    path: str
    suffix: str
    """The query and the anchor."""
    start: int
    end: int
    in_html: bool = False

    def destination_for(self, path: str) -> str:
        suffix = re.sub(r"""[\s()<>"'\\|]""", lambda found: quote(found[0]), self.suffix)
        return quote(path, errors="surrogateescape") + suffix


class Markup(NamedTuple):
    links: list[Link]
    code_spans: list[tuple[str, int]]
    code_blocks: list[tuple[int, int]]

    def is_in_block(self, offset: int) -> bool:
        return is_in_block(offset, self.code_blocks)

    def is_in_link(self, offset: int) -> bool:
        started = bisect_right(self.links, offset, key=lambda link: link.start)
        return started > 0 and offset < self.links[started - 1].end


def is_in_block(offset: int, blocks: list[tuple[int, int]]) -> bool:
    started = bisect_right(blocks, offset, key=lambda block: block[0])
    return started > 0 and offset < blocks[started - 1][1]


def is_markdown(path: str) -> bool:
    return path[-3:].lower() == ".md" or path.endswith((".markdown", ".mdx"))


def possible_link_paths(data: bytes) -> set[str] | None:
    """A superset of the paths that `parse` finds, by a quick search. None if it cannot tell."""
    return _literal_paths({*_MAYBE_LINK.findall(data), *_ATTRIBUTE.findall(data)})


def rendered_link_paths(data: bytes) -> set[str] | None:
    """Like `possible_link_paths`, but without the examples in code. Slower, yet beats `parse`."""
    body, text = _body(data)
    if text.encode() != body:  # Bytes that are not UTF-8 do not survive rendering.
        return None
    if _MARKUP_IN_IMAGE.search(body):  # Nor do links in an image's description.
        return None
    if b"<code" in body and _ATTRIBUTE.search(body):  # Raw HTML could pass for rendered code.
        return None
    page = pyromark.html(text, options=OPTIONS).encode()
    return _literal_paths(set(_ATTRIBUTE.findall(_RENDERED_CODE.sub(b"<code>", page))))


def _literal_paths(destinations: set[bytes]) -> set[str] | None:
    """The path of each destination, or None if a parser might read one of them differently."""
    found = set()
    for raw in destinations:
        destination = raw.decode(errors="replace")
        if len(raw) >= _LONGEST_SEARCHED or _NEEDS_PARSER.search(destination):
            return None
        found.add(split_destination(destination)[0])
    return found


def _body(data: bytes) -> tuple[bytes, str]:
    """The file with its frontmatter blanked out, and the same as text with the same offsets."""
    if header := _FRONTMATTER.match(data):
        data = b"\n" * header.end() + data[header.end() :]
    elif data.startswith(b"\xef\xbb\xbf"):
        data = b"\n\n\n" + data[3:]
    # Each byte that is not UTF-8 becomes one "?".
    return data, data.decode(errors="surrogateescape").encode(errors="replace").decode()


def split_destination(destination: str) -> tuple[str, str]:
    path = destination.partition("#")[0].partition("?")[0]
    return unquote(path), destination[len(path) :]


def is_file_link(destination: str) -> bool:
    return destination[:1] not in ("", "#", "/", "?") and not _SCHEME.match(destination)


def parse(data: bytes) -> Markup:
    markup = Markup([], [], [])
    if len(data) > limits.MARKDOWN_BYTES:
        return markup
    data, text = _body(data)
    opened: list[Any] = []
    labels = set()
    reached, in_comment = 0, False
    events: Any = pyromark.events_with_range(text, options=OPTIONS)
    for event, span in events:
        if type(event) is not dict:
            reached = span["end"]
            continue
        if "Text" in event:
            pass
        elif "Code" in event:
            markup.code_spans.append((event["Code"], span["start"]))
        elif type(tag := event.get("Start")) is dict:
            if link := tag.get("Link") or tag.get("Image"):
                opened.append(link)
                reached = span["start"]
            elif "CodeBlock" in tag:
                markup.code_blocks.append((span["start"], span["end"]))
            continue
        elif event.get("End") in ("Link", "Image"):
            link = opened.pop()
            if link["link_type"] == "Inline":
                start = data.index(b"](", reached) + 2
                markup.links.extend(_link(data, link["dest_url"], start, span["end"] - 1))
            elif link["id"]:
                labels.add(_label_key(link["id"]))
        elif raw := event.get("Html") or event.get("InlineHtml"):
            in_comment = in_comment or raw.lstrip().startswith("<!--")
            if not in_comment:
                markup.links.extend(_html_links(data, span["start"], span["end"]))
            in_comment = in_comment and "-->" not in raw
        reached = span["end"]
    if labels:
        markup.links.extend(_defined_links(data, text, labels))
    markup.links.sort(key=lambda link: link.start)
    return markup


def _defined_links(data: bytes, text: str, labels: set[str]) -> Iterator[Link]:
    for label, definition in pyromark.reference_definitions(text, options=OPTIONS).items():
        span = definition["span"]
        if _label_key(label) in labels and (found := _LABEL.search(data, span["start"])):
            yield from _link(data, definition["dest"], found.end(), span["end"])


def _label_key(label: str) -> str:
    return " ".join(label.casefold().split())


def _link(data: bytes, destination: str, start: int, limit: int) -> Iterator[Link]:
    if is_file_link(destination):
        gap = _BEFORE_DESTINATION.match(data, start)
        written = _DESTINATION.match(data, gap.end(), limit) if gap else None
        if written:
            yield Link(*split_destination(destination), *written.span(written.lastindex or 0))


def _html_links(data: bytes, start: int, end: int) -> Iterator[Link]:
    for found in _ATTRIBUTE.finditer(data, start, end):
        destination = html.unescape(found[1].decode(errors="replace"))
        if is_file_link(destination):
            yield Link(*split_destination(destination), *found.span(1), in_html=True)
