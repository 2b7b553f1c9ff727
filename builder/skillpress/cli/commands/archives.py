import click

import skillpress
from skillpress.cli import options, output


@click.command("archives")
@click.argument("source", required=False)
@click.option("--out", metavar="DIR", required=True, help="Where to write them.")
@options.as_json
def command(source: str | None, out: str, as_json: bool) -> None:
    """Write the archives of a published release.

    SOURCE may be just a version of this collection, and defaults to its latest stable release.
    """
    with output.progress("Packing"):
        result = skillpress.archive_release(source, out=out)
    output.notify(result.notices)
    output.report(
        result, [f"Wrote the archives of {result.name} {result.version} to {out}."], as_json
    )
