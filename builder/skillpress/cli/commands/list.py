from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

import skillpress
from skillpress.cli import options, output
from skillpress.errors import count

if TYPE_CHECKING:
    from skillpress.workflows.list import Listing


@click.command("list")
@click.argument("source")
@click.argument("query", nargs=-1)
@options.as_json
def command(source: str, query: tuple[str, ...], as_json: bool) -> None:
    """Show or search a source's versions, packs and skills, best match first."""
    with output.progress("Reading"):
        result = skillpress.list_source(source, " ".join(query))
    document = output.plain(result)
    for key in ("packs", "skills"):
        document[key] = [{"name": name, **about} for name, about in document[key].items()]
    del document["context_tokens"]
    for pack in document["packs"]:
        pack["context_tokens"] = result.context_tokens[pack["name"]]
    document["plugins"] = [
        {
            "pack": pack,
            "name": plugin.name,
            "version": plugin.version,
            "parts": {kind: list(named) for kind, named in plugin.parts.items()},
        }
        for pack, plugin in result.plugins.items()
    ]
    output.report(document, _lines(result), as_json)


def _lines(result: Listing) -> Iterator[str]:
    yield _entry(f"{result.name} {result.version or '(unversioned)'}", result.description)
    if result.commit and not result.version:
        yield f"Commit: {result.commit}"
    if result.versions:
        yield f"Versions: {', '.join(result.versions)}"
    yield from ["Packs:"] if result.packs else []
    for name, pack in result.packs.items():
        about = [count(len(pack.skills), "skill")]
        plugin = result.plugins.get(name)
        if plugin and plugin.parts:
            about.append(plugin.parts_in_words)
        if plugin and plugin.own_version and plugin.version:
            about.append(f"version {plugin.version}")
        if name in result.default_packs:
            about.append("default")
        about.append(f"about {count(result.context_tokens[name], 'token')}")
        yield _entry(f"  {name} ({', '.join(about)})", pack.description)
    yield from ["Skills:"] if result.skills else []
    unlisted = set(result.unlisted)
    for name, skill in result.skills.items():
        note = " (unlisted)" if name in unlisted else ""
        yield _entry(f"  {name}{note}", skill.description)
    if not (result.versions or result.packs or result.skills):
        yield "Nothing matches."


def _entry(label: str, description: str) -> str:
    line = ": ".join(filter(None, (label, " ".join(description.split()))))
    return line if len(line) <= 120 else f"{line[:117]}..."
