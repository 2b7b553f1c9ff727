"""A file is parsed only if the pre-filters ask for it, so they must never hide a link."""

import random

import pytest

from skillpress.bundle import markdown
from support.project import skill

PREFILTERS = [markdown.possible_link_paths, markdown.rendered_link_paths]
FORMS = [
    "[{text}]({path})",
    "![{text}]({path})",
    "[{text}](<{path}>)",
    '[{text}](\n{path} "{text}")',
    "[{text}][r]\n\n[r]: {path}\n",
    "[r]\n\n> [r]:\n> {path}\n",
    '<img alt="{text}" src="{path}">',
    "<a\nhref='{path}'>{text}</a>",
    '<div>\n{text} src="{path}"\n\n',
    '<pre><code>{text} href="{path}"</code></pre>',
    "`{text}`",
    "\n```\n{text}\n```\n",
    "\n> {text}\n",
    "\n- {text}\n",
    "\n|a|\n|-|\n|{text}|\n",
    "[^n]\n\n[^n]: {text}\n",
    "<!-- {text} -->",
    "]({path}#{text}",
    "{text}{text}",
]
ODD = [*"()[]<>\\`'\"#?=:/ \t\n\r\0\x0cé!|", "\udcff", "&amp;", "&#46;", "%20", "\\_", "x" * 1000]


def words(chance):
    count = chance.randint(1, 3)
    return "".join(chance.choice(ODD if chance.random() < 0.2 else "abcde.") for _ in range(count))


def markup(chance, depth):
    text = markup(chance, depth - 1) if depth else words(chance)
    return chance.choice(FORMS).format(text=text, path=words(chance))


@pytest.mark.parametrize("prefilter", PREFILTERS)
def test_a_prefilter_finds_every_link_or_says_that_it_cannot_tell(prefilter):
    chance = random.Random(0)
    compared = 0
    for _ in range(10_000):
        text = "".join(markup(chance, chance.randint(0, 2)) for _ in range(chance.randint(1, 2)))
        data = text.encode(errors="surrogateescape")
        parsed = {link.path for link in markdown.parse(data).links}
        found = prefilter(data)
        if parsed and found is not None:
            assert parsed <= found, data
            compared += 1
    assert compared > 2000


def test_examples_in_code_need_no_parsing():
    data = b'[a](a.md) `[b](b.md)`\n\n```html\n<img src="c.png">\n```\n'
    assert markdown.possible_link_paths(data) == {"a.md", "b.md", "c.png"}
    assert markdown.rendered_link_paths(data) == {"a.md"}


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("![see [this](gone.md)](notes.md)", "dead-link"),
        ("a[0](notes.md#[this](gone.md)", "dead-link"),
        ('<img alt="a > b" src="NOTES.md">', "link-case"),
    ],
)
def test_a_link_in_an_unusual_spot_is_checked(travel, body, rule):
    travel.write({"public/sell-trips/SKILL.md": skill("sell-trips", body)})
    travel.write({"public/sell-trips/notes.md": "Notes.\n"})
    assert (rule, "error", "public/sell-trips/SKILL.md", 5) in travel.findings()
