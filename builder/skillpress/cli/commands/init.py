import click

import skillpress
from skillpress.cli import options, output
from skillpress.errors import count


@click.command("init")
@click.option("--name", metavar="NAME", help="The collection's name.")
@click.option("--in-place", is_flag=True, help="Release this repository itself, as tags.")
@options.dry_run
@options.as_json
def command(name: str | None, in_place: bool, dry_run: bool, as_json: bool) -> None:
    """Write a manifest for the skills here, or start a collection."""
    with output.progress("Reading the skills"):
        result = skillpress.init_collection(name=name, in_place=in_place, dry_run=dry_run)
    size = f"{count(len(result.skills), 'skill')} in {count(len(result.packs) or 1, 'pack')}"
    lines = (
        [result.manifest] if dry_run else [f"Wrote release/manifest.toml: {result.name}, {size}."]
    )
    if result.shared:
        verb = "are in" if in_place else "will be published from"
        lines.append(f"Files that skills link to {verb}: {', '.join(result.shared)}")
    if result.included:
        lines.append(f"Files that skills name will be published: {', '.join(result.included)}")
    if result.parts:
        kinds = [f"{kind} ({count(len(files), 'file')})" for kind, files in result.parts.items()]
        lines.append(f"Plugin parts that will be published: {', '.join(kinds)}")
    lines += [f"Kept {alias} as another name of {pack}" for alias, pack in result.aliases.items()]
    lines += [
        f"Kept the marketplace's entry for {plugin}, which lives in another repository"
        for plugin in result.plugins_elsewhere
    ]
    lines += [f"Left out {note}" for note in result.left_out]
    if result.suggests_in_place:
        first = "" if dry_run else "delete the manifest and "
        lines.append(
            f"If users install from this repository, {first}run `skillpress init --in-place`."
        )
    lines.append(
        f"Next: skillpress {'check --fix' if result.skills or result.parts else 'new NAME'}"
    )
    output.report(result, lines, as_json)
