import click

import skillpress
from skillpress.cli import options, output
from skillpress.errors import count


@click.command("site")
@click.argument("source", required=False)
@click.option("--out", metavar="DIR", required=True, help="Where to write the site.")
@click.option("--url", metavar="URL", help="Where it will be served, for its install commands.")
@options.as_json
def command(source: str | None, out: str, url: str | None, as_json: bool) -> None:
    """Write a static catalog of every published version."""
    with output.progress("Writing the site"):
        result = skillpress.build_site(source, out=out, url=url)
    output.notify(result.notices)
    line = f"Wrote the site of {result.name} ({count(len(result.versions), 'version')}) to {out}."
    output.report(result, [line], as_json)
