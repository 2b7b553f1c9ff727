"""The shortcut for plain frontmatter reads what the full parser reads."""

import random

from skillpress.collection import yaml12

KEYS = ["name", "description", "allowed-tools", "a_B", "null", "true", "no", "x y"]
PIECES = [
    "Sow",
    "1",
    "0x1F",
    ".5",
    "true",
    "e3",
    "é",
    "🌱",
    "\xa0",
    *" " * 4,
    *":#'\"\\,[]{}&*!|>-?%@\t",
]


def test_the_shortcut_agrees_with_the_parser():
    chance, taken = random.Random(1), 0
    for _ in range(20_000):
        text = ""
        for _ in range(chance.randint(1, 2)):
            quote = chance.choice(["", "", "'", '"'])
            value = "".join(chance.choices(PIECES, k=chance.randint(0, 5)))
            text += f"{chance.choice(KEYS)}: {quote}{value}{quote}\n"
        if quick := yaml12._one_line_fields(text):
            assert repr(quick) == repr(yaml12._Reader(text).document())
            taken += 1
    assert taken > 1000
