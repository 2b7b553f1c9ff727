"""Whatever frontmatter we pass, the Skills CLI's parser reads as we do."""

import json
import os
import random

from skillpress.collection import frontmatter, quoting
from support.clients import program
from support.project import REPOSITORY, run

# The Skills CLI's own split, then its parser.
READER = r"""
const { parse } = require("yaml");
const read = (text) => {
  try {
    const data = parse(text.match(/^\uFEFF?---\r?\n([\s\S]*?)\r?\n---\r?\n?([\s\S]*)$/)[1], { logLevel: "error" });
    return data ?? {};
  } catch (error) { return `refused: ${error.message}`; }
};
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
const special = (key, value) => (typeof value === "number" && !isFinite(value) ? String(value) : value);
console.log(JSON.stringify(texts.map(read), special));
"""
KEYS = ["name", "description", "metadata", "a", "b-c", '"q"', "'s'", "1", "true", "<<", "é", "? k"]
PIECES = [
    *(
        "a",
        "b c",
        "no",
        "on",
        "null",
        "~",
        "true",
        "True",
        "é😀",
        "2048",
        "1.10",
        "0x1f",
        "0o7",
        "010",
    ),
    *("1e3", "1_000", "+1", "-.inf", ".nan", "12:30", "2027-01-02", "http://a.b/c", "=", "<<"),
    *(" ", " ", " ", "  ", "\t", ":", ": ", "#", " #", " # ", "-", "- ", "?", "? ", ",", ", "),
    *("[", "]", "{", "}", "[a]", "[a, b]", "{a: b}", "{}", "'", '"', "''", "'x'", '"y"', '"\\n"'),
    *(
        "\\",
        "\\u00e9",
        "\\/",
        "&x ",
        "*x",
        "!",
        "!!str ",
        "|",
        ">",
        "|-",
        ">+",
        "|2",
        "%",
        "@",
        "`",
    ),
    *(
        "\n",
        "\n ",
        "\n  ",
        "\n  ",
        "\n    ",
        "\n  - ",
        "\n- ",
        "\n  k: ",
        "\n  j: ",
        "\n\n  ",
        "\n#c",
    ),
    *("{#\n  a}", "[a,#\n  b]", "[a, #\n  b]", "[\n  a\n]", "{a: 1,\n  "),
    *("\n\t", "...", "---", "\u00a0", "\u2028", "\x85", "\r"),
]


def generate(chance):
    def entry():
        value = "".join(chance.choices(PIECES, k=chance.randint(0, 6)))
        return chance.choice(KEYS) + chance.choice([": ", ": ", ": ", ":", " : "]) + value + "\n"

    yaml = "".join(entry() for _ in range(chance.choice([1, 1, 1, 2, 3])))
    return yaml.replace("\n", "\r\n") if chance.random() < 0.1 else yaml


def comparable(value):
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if isinstance(value, int | float) and not isinstance(value, bool):
        special = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}
        return special.get(str(value), ("number", float(value)))
    return value


def test_both_read_alike_whatever_we_pass_or_repair():
    chance = random.Random(int(os.environ.get("PYTEST_SEED", 1)))
    generated = [generate(chance) for _ in range(int(os.environ.get("PYTEST_CASES", 30_000)))]
    repaired = [quoting.quote_values(yaml)[0] for yaml in generated]
    texts = [f"---\n{yaml}---\nBody\n" for yaml in dict.fromkeys(generated + repaired)]
    ours = {
        text: read.fields for text in texts if (read := frontmatter.parse_or_none(text.encode()))
    }
    assert len(ours) > len(texts) / 10
    node = [program("node"), "-e", READER]
    theirs = run(node, REPOSITORY / ".tools/npm", input=json.dumps(list(ours))).json
    pairs = zip(ours.items(), theirs, strict=True)
    differing = [
        (text, mine, other)
        for (text, mine), other in pairs
        if comparable(mine) != comparable(other)
    ]
    assert not differing, "\n".join(
        map(ascii, sorted(differing, key=lambda case: len(case[0]))[:40])
    )
