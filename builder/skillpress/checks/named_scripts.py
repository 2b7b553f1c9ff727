"""Finds the scripts that a skill's text names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from skillpress.bundle.contents import Bundle, Contents
from skillpress.tree import paths

_SUFFIXES = ("sh", "bash", "py", "js", "mjs", "cjs", "rb", "pl")
_SUFFIX = re.compile(rf"\.(?:{'|'.join(_SUFFIXES)})(?![\w-]|\.\w)".encode())
_WITHOUT_SUFFIX = re.compile(rb"scripts/[\w-]++(?!/|\.\w)")
_PATH_BACKWARDS = re.compile(rb"[\w./${}-]*")
_LINE_REACH = 300
# Files in these are copied into the user's project or read, and do not start where they are.
_SAMPLE_FOLDERS = frozenset(
    {"assets", "example", "examples", "reference", "references", "samples", "template", "templates"}
)


class Mention(NamedTuple):
    source: str
    offset: int
    written: bytes
    before: bytes
    """The text in front of it, which may take in earlier lines."""
    after: bytes


class Script(NamedTuple):
    contents: Contents
    installed_path: str
    source: str
    mentions: Sequence[Mention]

    @property
    def is_sample(self) -> bool:
        return not _SAMPLE_FOLDERS.isdisjoint(self.installed_path.split("/"))


_found: WeakKeyDictionary[Bundle, list[Script]] = WeakKeyDictionary()


def named_scripts(bundle: Bundle) -> list[Script]:
    if bundle not in _found:
        texts = defaultdict(list)
        for contents, _, source in bundle.own_markdown:
            texts[contents.skill.name].append(source)
        _found[bundle] = [
            script
            for name, sources in texts.items()
            for script in _scripts_of(bundle, bundle.contents[name], sources)
        ]
    return _found[bundle]


def _scripts_of(bundle: Bundle, contents: Contents, texts: Sequence[str]) -> Iterator[Script]:
    by_file_name = defaultdict(list)
    patterns = set()
    for path in contents.sources:
        if path.rpartition(".")[2] in _SUFFIXES:
            patterns.add(_SUFFIX)
        elif path.startswith("scripts/") and "." not in path:
            patterns.add(_WITHOUT_SUFFIX)
        else:
            continue
        by_file_name[paths.basename(path)].append(path)
    mentions = defaultdict(list)
    for source in texts:
        data = bundle.collection.tree.read(source)
        ends = sorted(found.end() for pattern in patterns for found in pattern.finditer(data))
        for end in ends:
            mention = _mention_ending_at(source, data, end)
            if script := _meant_script(mention.written.decode(), by_file_name):
                mentions[script].append(mention)
    for path, found in mentions.items():
        yield Script(contents, path, contents.sources[path], found)


def _mention_ending_at(source: str, data: bytes, end: int) -> Mention:
    text = data[max(end - _LINE_REACH, 0) : end]
    path = _PATH_BACKWARDS.match(text[::-1])
    length = path.end() if path else 0
    return Mention(source, end - length, text[-length:], text[:-length], data[end : end + 40])


def _meant_script(written: str, by_file_name: Mapping[str, Sequence[str]]) -> str | None:
    """The path may start above the skill's folder, or inside it."""
    tail = "/" + written.removeprefix("./")
    candidates = by_file_name.get(paths.basename(written), ())
    if whole := [path for path in candidates if tail.endswith(f"/{path}")]:
        return max(whole, key=len)
    partial = [path for path in candidates if path.endswith(tail)]
    return partial[0] if len(partial) == 1 else None
