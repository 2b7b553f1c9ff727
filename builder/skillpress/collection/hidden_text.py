"""Characters that make a model read something other than what a reviewer sees."""

import re
from typing import NamedTuple

from skillpress.tree.files import as_text

# In UTF-8, the first byte of every tag character, and the two overrides.
_TAG_LEAD = b"\xf3"
_OVERRIDE = re.compile(rb"\xe2\x80[\xad\xae]")
_TAG_LETTER = "\U000e0061-\U000e007a"
_TAG_DIGIT = "\U000e0030-\U000e0039"
# The flag of a region, such as Scotland, is a black flag and the region's code in tag characters.
_FLAG = f"\U0001f3f4[{_TAG_LETTER}]{{2}}[{_TAG_LETTER}{_TAG_DIGIT}]{{1,3}}\U000e007f"
_FLAG_OR_HIDDEN = f"{_FLAG}|(?P<tag>[\U000e0000-\U000e007f])|(?P<override>[\u202d\u202e])"
_PROSE_SUFFIXES = (".md", ".markdown", ".mdx", ".txt")


class HiddenText(NamedTuple):
    line: int
    what: str


def first_hidden_text(path: str, data: bytes) -> HiddenText | None:
    if data.isascii() or not (_TAG_LEAD in data or _OVERRIDE.search(data)):
        return None
    # A picture has these bytes by chance. Prose is read even with a stray byte in it.
    if as_text(data) is None and not path.lower().endswith(_PROSE_SUFFIXES):
        return None
    text = data.decode(errors="replace")
    for found in re.finditer(_FLAG_OR_HIDDEN, text):
        if found.lastgroup:
            kind = "an invisible tag character" if found["tag"] else "a direction override"
            line = text.count("\n", 0, found.start()) + 1
            return HiddenText(line, f"{kind} (U+{ord(found[0]):04X})")
    return None
