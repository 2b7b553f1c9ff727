"""A version's release notes, with links to its skills and with long lists folded."""

import re

from markupsafe import Markup

from skillpress.publish.site.catalog import Edition
from skillpress.publish.site.prose import Prose, render_markdown
from skillpress.release.notes import CHANGELOG

_MOST_UNFOLDED = 8
_SHOWN_OF_FOLDED = 5
_NAME = re.compile(r"<(a|pre)\b.*?</\1>|<code[^<>]*>([^<>]+)</code>", re.DOTALL)
_ITEM = r"<li\b[^\n]*</li>\n"
_LONG_LIST = re.compile(
    rf"<ul[^<>]*>\n((?:{_ITEM}){{{_SHOWN_OF_FOLDED}}})"
    rf"((?:{_ITEM}){{{_MOST_UNFOLDED + 1 - _SHOWN_OF_FOLDED},}})</ul>"
)


def read_notes(edition: Edition) -> Prose | None:
    """The version's own entry, which is the changelog's first."""
    if CHANGELOG not in edition.release.sums:
        return None
    text = edition.release.tree.read(CHANGELOG).decode(errors="replace")
    entries = re.split(r"\n## \d\S*\n", text, maxsplit=2)
    return render_markdown(entries[1], lambda link: None, anchored=False) if entries[1:] else None


def for_page(notes: Prose | None, edition: Edition, top: str) -> Prose | None:
    if notes is None:
        return None
    index = edition.release.index

    def link(found: re.Match[str]) -> str:
        name = found[2]
        if name in index.skills or name in edition.retired:
            page = edition.skill_page(name)
        elif name in index.packs:
            page = edition.pack_page(name)
        else:
            return found[0]
        return f'<a href="{top}{page}">{found[0]}</a>'

    return notes._replace(html=Markup(_LONG_LIST.sub(_fold, _NAME.sub(link, notes.html))))


def _fold(found: re.Match[str]) -> str:
    shown, rest = found.groups()
    summary = f"<summary>and {len(rest.splitlines()):,} more</summary>"
    return f'<ul>{shown}</ul><details class="rest">{summary}<ul>{rest}</ul></details>'
