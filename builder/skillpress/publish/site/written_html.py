"""Which HTML in a skill's Markdown is markup, and which is only a word, such as <example>."""

import re

from skillpress import limits

HIDDEN_BRACKET = "\ue000"
"""Stands for a "<" that the parser must not see, so that it stays visible as text."""

EMPTY_TAGS = {"br", "hr", "img"}
PAIRED_TAGS = {
    *("blockquote", "details", "div", "p", "pre", "summary", "h1", "h2", "h3", "h4", "h5", "h6"),
    *("dd", "dl", "dt", "li", "ol", "ul", "table", "tbody", "td", "tfoot", "th", "thead", "tr"),
    *("a", "b", "code", "del", "em", "i", "ins", "kbd", "s", "span", "strong", "sub", "sup"),
}

_BRACKET = re.compile(r"<(?<!\]\(<)(?<!\]: <)(?!https?://[^\s<>]*>)")
_ATTRIBUTE = (
    r"(?:align|alt|border|class|colspan|dir|height|href|id|lang|loading|markdown|name|open|rel"
    r"|rowspan|src|start|style|target|title|valign|width)"
    r"""(?:\s*=\s*(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++))?"""
)
_HIDDEN_TAG = re.compile(
    rf"{HIDDEN_BRACKET}(/?([a-z][a-z0-9]*+)((?:\s++{_ATTRIBUTE})*+)\s*+/?>)", re.IGNORECASE
)
_CLOSING_TAG = re.compile(r"</([a-zA-Z0-9]+)>")
_TAG = re.compile(r"<(/?)(?!br\b|hr\b|img\b|input\b)([a-zA-Z][^\s/<>]*)")


def hide_all(text: str) -> str:
    return _BRACKET.sub(HIDDEN_BRACKET, text)


def hide_words(text: str) -> str:
    """A tag is markup if GitHub knows it and its attributes, and the text closes it somewhere."""
    markup = EMPTY_TAGS | (PAIRED_TAGS & {name.lower() for name in _CLOSING_TAG.findall(text)})
    if "details" not in markup:
        markup.discard("summary")

    def reveal(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if name not in markup or (name == "img" and not tag[3]):
            return tag[0]
        return f"<{tag[1]}"

    return _HIDDEN_TAG.sub(reveal, hide_all(text))


def nests_too_deep(page: str) -> bool:
    """The sanitizer's time is quadratic in the depth of the elements."""
    unclosed: list[str] = []
    for slash, name in _TAG.findall(page):
        if not slash:
            unclosed.append(name)
            if len(unclosed) > limits.PAGE_DEPTH:
                return True
        elif unclosed and unclosed[-1] == name:  # A browser may ignore any other closing tag.
            unclosed.pop()
    return False
