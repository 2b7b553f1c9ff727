"""The generated blocks of a source's README. Every byte outside them stays."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from skillpress.address import stored_address
from skillpress.bundle.contents import Bundle
from skillpress.collection.manifest import Manifest
from skillpress.errors import SkillpressError
from skillpress.release.build import Home, build_skills
from skillpress.release.commands import Commands
from skillpress.release.home import shown_url
from skillpress.release.own_address import how_to_get_skillpress
from skillpress.tree import symlinks

_MARKER = re.compile(rb"<!--[ \t]*(/?)skillpress:(skills|install)[ \t]*-->", re.IGNORECASE)
_LINE_OF_MARKERS = re.compile(rb"(?im)^(?:\xef\xbb\xbf)?(?:[ \t]*%b)+[ \t]*\r?$" % _MARKER.pattern)
_NAMED_VERSION = re.compile(rb"Install version `([0-9A-Za-z.+-]+)`")
_LONGEST_SHOWN = 600


class Block(NamedTuple):
    """`start` and `end` enclose what is between its markers."""

    path: str
    kind: str
    start: int
    end: int


class UnpairedMarker(SkillpressError):
    def __init__(self, path: str, line: int, kind: str, *, closes: bool) -> None:
        self.path, self.line = path, line
        opener, closer = f"<!-- skillpress:{kind} -->", f"<!-- /skillpress:{kind} -->"
        self.fault = f"{closer} closes nothing" if closes else f"{opener} is never closed"
        missing, side = (opener, "before") if closes else (closer, "after")
        self.advice = f"Put {missing} on a line of its own {side} it."
        super().__init__(f"{path}:{line}: {self.fault}", self.advice)


def readme_edits(bundle: Bundle, version: str | None) -> dict[str, bytes]:
    """The new bytes of the README, if its blocks are not what they should be."""
    stale = stale_blocks(bundle, version)
    if not stale:
        return {}
    path = stale[0][0].path
    data = bundle.collection.tree.read(path)
    pieces, done = [], 0
    for block, content in stale:
        pieces += [data[done : block.start], content]
        done = block.end
    return {path: b"".join([*pieces, data[done:]])}


def stale_blocks(bundle: Bundle, version: str | None) -> list[tuple[Block, bytes]]:
    """Each with what it should hold. With no version, a block keeps the one that it names."""
    stale = []
    for block in find_blocks(bundle):
        data = bundle.collection.tree.read(block.path)
        old = data[block.start : block.end]
        if block.kind == "skills":
            text = _skills_table(bundle)
        else:
            named = _NAMED_VERSION.search(old)
            text = _install_commands(bundle, version or (named[1].decode() if named else None))
        new = f"\n\n{text.strip()}\n\n".encode()
        if old.replace(b"\r\n", b"\n") != new:
            is_crlf = data.partition(b"\n")[0].endswith(b"\r")
            stale.append((block, new.replace(b"\n", b"\r\n") if is_crlf else new))
    return stale


def find_blocks(bundle: Bundle) -> list[Block]:
    tree = bundle.collection.tree
    name = min((path for path in tree.modes if path.lower() == "readme.md"), default=None)
    path = symlinks.follow_to_file(tree, name) if name else None
    if path is None or not _MARKER.search(tree.read(path)):
        return []

    def unpaired(marker: re.Match[bytes]) -> UnpairedMarker:
        line = bundle.line(path, marker.start())
        return UnpairedMarker(path, line, marker[2].decode().lower(), closes=bool(marker[1]))

    blocks = []
    markers = _markers(bundle, path)
    for opener in markers:
        closer = next(markers, None)
        kind = opener[2].lower()
        if opener[1] or not closer or not closer[1] or closer[2].lower() != kind:
            raise unpaired(opener)
        blocks.append(Block(path, kind.decode(), opener.end(), closer.start()))
    return blocks


def _markers(bundle: Bundle, path: str) -> Iterator[re.Match[bytes]]:
    """Those in code, or in a sentence, are examples."""
    data = bundle.collection.tree.read(path)
    prose = bytearray(data)
    for start, end in bundle.markup(path).code_blocks:
        prose[start:end] = b"\n" * (end - start)
    for line in _LINE_OF_MARKERS.finditer(prose):
        yield from _MARKER.finditer(data, *line.span())


def _skills_table(bundle: Bundle) -> str:
    from skillpress.templates import render

    skills = bundle.collection.skills.values()
    rows = [(skill.name, quote(skill.entry), skill.description) for skill in skills]
    return render("readme-skills.md", rows=rows)


def _public_url(manifest: Manifest) -> str | None:
    """From the manifest alone, so that every checkout gives the same README."""
    repository = "." if manifest.in_place else manifest.repository or "."
    return shown_url(manifest, stored_address(repository), in_place=manifest.in_place)


def _install_commands(bundle: Bundle, version: str | None) -> str:
    from skillpress.templates import render

    manifest = bundle.collection.manifest
    url = _public_url(manifest)
    # With no address, the commands run in the checkout that holds this README.
    is_source = not url or manifest.in_place
    is_usual_branch = is_source or manifest.branch == Manifest.branch
    home = Home(url, None if is_usual_branch else manifest.branch)
    index = build_skills(bundle, None, home).index
    index = replace(index, version=version, tag=version and manifest.tag_prefix + version)
    if not index.skills or not index.packs:
        return "There are no skills to install yet."
    commands = Commands(index, url, in_place=bundle if is_source else None)
    pack = index.default_packs[0]

    def all_or_one(lines_for: Callable[[Sequence[str]], list[str]]) -> tuple[str, list[str]]:
        lines = lines_for(list(index.skills))
        if sum(map(len, lines)) <= _LONGEST_SHOWN:
            return "every skill", lines
        first = next(iter(index.skills))
        return "one skill, for example", lines_for(index.with_requirements([first]))

    return render(
        "readme-install.md",
        index=index,
        commands=commands,
        pack=pack,
        npx=lambda latest: all_or_one(partial(commands.npx, latest=latest)),
        copy=all_or_one(commands.copy),
        get_skillpress=how_to_get_skillpress(),
    )
