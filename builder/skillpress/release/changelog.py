"""The maintainer's own changelog: reading an entry, and adding one in the file's style."""

import codecs
import datetime
import re
from dataclasses import dataclass, replace
from typing import Any

import pyromark

from skillpress.errors import SkillpressError
from skillpress.release.version import Version, parse_version, try_version

_DATE = r"\d{4}-\d\d-\d\d"
_LONGEST_TITLE = 400
_VERSION_TITLE = re.compile(
    r"(?P<lead>(?P<word>[^\s\[]+?(?: [-\N{EN DASH}] | |@|-))??[\[*]*v?)"
    r"(?P<version>\d+\.\d+(?:[\w.+-]*\w)?)(?P<tail>.*)",
    re.IGNORECASE,
)
_TAIL = re.compile(rf"(?P<close>[\]*]*)(?P<link>(?<=\])\([^)]*\))?(?P<date>[^\w\[]*{_DATE}[)*_]*)?")
_UNRELEASED = re.compile(r"[\[(*_]*unreleased\b", re.IGNORECASE)
_VERSION_LINK = re.compile(rb"\[(unreleased|v?\d[^\]]*)\]:", re.IGNORECASE)
_NO_WORDS = re.compile(rb"^#+ .*|<!--(?s:.*?)(?:-->|\Z)", re.MULTILINE)


@dataclass(frozen=True)
class _Section:
    """A heading and the text below it, by byte offsets."""

    level: int
    title: str
    underline: str
    start: int
    body: int
    end: int
    version: Version | None = None

    @property
    def is_unreleased(self) -> bool:
        return self.version is None and _UNRELEASED.match(self.title) is not None


def words_for(data: bytes, version: str) -> str:
    """The body of this version's entry, or else of the Unreleased section."""
    data = data.removeprefix(codecs.BOM_UTF8)
    entries, wanted = _entries(data), parse_version(version)
    matching = [entry for entry in entries if entry.version == wanted]
    matching += [entry for entry in entries if entry.is_unreleased]
    if not matching or not _has_words(data, matching[0]):
        return ""
    body = data[matching[0].body : matching[0].end].decode()
    return body.replace("\r\n", "\n").lstrip("\n").rstrip()


def with_entry(data: bytes, version: str, notes: str) -> bytes:
    """The changelog with an entry for the version. Bytes are only ever inserted."""
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    data = data.removeprefix(bom)
    entries, wanted = _entries(data), parse_version(version)
    if any(entry.version == wanted for entry in entries):
        return bom + data
    released = [entry for entry in entries if entry.version]
    unreleased = next((entry for entry in entries if entry.is_unreleased), None)
    level = unreleased.level if unreleased else _level_of(released)
    heading = _heading(wanted, level, released, unreleased)

    if unreleased and _has_words(data, unreleased):
        return bom + _inserted(data, unreleased.body, heading)
    text = f"{heading}\n\n{_nested(notes, level)}".rstrip()
    if released:
        at = released[0].start
    elif unreleased:
        at = unreleased.end
    else:
        at = next((found.start for found in _headings(data) if found.level == level), len(data))
    if not data.strip():
        text = f"# Changelog\n\n{text}"
    return bom + _inserted(data, at, text)


def _level_of(released: list[_Section]) -> int:
    """That of the latest entry, unless it is a patch that was put a level below the others."""
    if not released:
        return 2
    latest = released[0].level
    return 2 if latest > 2 and any(entry.level == 2 for entry in released) else latest


def _inserted(data: bytes, at: int, text: str) -> bytes:
    """Adds a block of text, with a blank line on either side."""
    before, after = data[:at], data[at:]
    if before.strip() and not before.endswith((b"\n\n", b"\n\r\n")):
        text = f"\n{text}" if before.endswith(b"\n") else f"\n\n{text}"
    text += "\n" if not after or after.startswith((b"\n", b"\r\n")) else "\n\n"
    if data.partition(b"\n")[0].endswith(b"\r"):
        text = text.replace("\n", "\r\n")
    return before + text.encode() + after


def _heading(
    version: Version, level: int, released: list[_Section], unreleased: _Section | None
) -> str:
    today = datetime.date.today().isoformat()
    title = f"{version} - {today}"
    if released and (model := _VERSION_TITLE.match(released[0].title)):
        lead, close, date = model["lead"], "", ""
        if tail := _TAIL.match(model["tail"]):
            close, date = tail["close"], tail["date"] or ""
            if tail["link"]:  # It leads to the old version.
                lead, close = lead.replace("[", ""), close.replace("]", "")
        title = re.sub(_DATE, today, lead) + f"{version}{close}" + re.sub(_DATE, today, date)
        if released[0].underline and released[0].level == level:
            return f"{title}\n{released[0].underline * len(title)}"
    elif unreleased and unreleased.title.startswith("["):
        title = f"[{version}] - {today}"
    return f"{'#' * level} {title}"


def _nested(notes: str, level: int) -> str:
    """The notes, with their headings moved below the entry's, so that none of them ends it."""
    data = notes.replace("\r\n", "\n").strip("\n").encode(errors="replace")
    headings = _headings(data)
    shift = level + 1 - min((heading.level for heading in headings), default=level + 1)
    if shift <= 0:
        return data.decode()
    pieces, done = [], 0
    for heading in headings:
        marks = "#" * min(heading.level + shift, 6)
        pieces += [data[done : heading.start].decode(), f"{marks} {heading.title}\n"]
        done = heading.body
    return "".join([*pieces, data[done:].decode()])


def _has_words(data: bytes, section: _Section) -> bool:
    """Empty subheadings and comments are only a form to fill in."""
    return bool(_NO_WORDS.sub(b"", data[section.body : section.end]).strip())


def _entries(data: bytes) -> list[_Section]:
    """The sections of versions, and the Unreleased one."""
    entries: list[_Section] = []
    current: _Section | None = None
    for heading in _headings(data):
        is_nested = current is not None and heading.level > current.level
        section = replace(heading, version=_version_of(heading.title, is_nested=is_nested))
        is_entry = section.version is not None or (section.is_unreleased and not is_nested)
        if is_nested and not is_entry:
            continue
        if current:
            entries.append(replace(current, end=section.start))
        current = section if is_entry else None
    if current:
        entries.append(replace(current, end=max(_start_of_links(data), current.body)))
    return entries


def _version_of(title: str, *, is_nested: bool) -> Version | None:
    found = _VERSION_TITLE.match(title[:_LONGEST_TITLE])
    if found is None:
        return None
    word = (found["word"] or "").strip().lower()
    is_plain = word in ("", "version", "release")
    has_three_numbers = found["version"].count(".") >= 2
    # "Python 3.12" is a topic, and so is "Node 22.1.0" or "2.0 migration" inside an entry.
    if is_nested and not (is_plain and has_three_numbers):
        return None
    return try_version(found["version"]) if is_plain or has_three_numbers else None


def _start_of_links(data: bytes) -> int:
    """Where the definitions of the headings' links begin, at the end of the file."""
    start = at = len(data)
    for line in reversed(data.splitlines(keepends=True)):
        at -= len(line)
        if _VERSION_LINK.match(line):
            start = at
        elif line.strip():
            break
    return start


def _headings(data: bytes) -> list[_Section]:
    """Those outside code, comments, quotes and lists."""
    try:
        events: Any = pyromark.events_with_range(data.decode())
    except UnicodeDecodeError:
        raise SkillpressError("the changelog is not UTF-8 text", "Save it as UTF-8.") from None
    headings, depth = [], 0
    for event, span in events:
        if not isinstance(event, dict):
            continue
        if "End" in event:
            depth -= 1
        elif "Start" in event:
            depth += 1
            if depth == 1 and isinstance(event["Start"], dict) and "Heading" in event["Start"]:
                level = int(event["Start"]["Heading"]["level"][1])
                headings.append(_section(data, level, span["start"], span["end"]))
    return headings


def _section(data: bytes, level: int, start: int, end: int) -> _Section:
    first, *others = data[start:end].decode().strip().split("\n")
    underline = others[-1].strip()[:1] if others else ""
    title = first.strip() if underline else first.lstrip("#").strip()
    line_start = data.rfind(b"\n", 0, start) + 1
    body = data.find(b"\n", end - 1) + 1 or len(data)
    return _Section(level, title, underline, line_start, body, body)
