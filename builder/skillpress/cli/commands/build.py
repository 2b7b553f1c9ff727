import click

import skillpress
from skillpress.cli import options, output
from skillpress.errors import count


@click.command("build")
@click.argument("version", required=False)
@click.option("--out", metavar="DIR", help="Where to write the release.")
@click.option("--archives", metavar="DIR", help="Where to write its archives.")
@options.as_json
def command(version: str | None, out: str | None, archives: str | None, as_json: bool) -> None:
    """Write the release of the working tree to a folder."""
    if not out and not archives:
        raise click.UsageError("Give --out DIR, --archives DIR or both.")
    with output.progress("Building"):
        result = skillpress.build_release(version, out=out, archives=archives)
    places = " and ".join(output.short(path) for path in (result.out, result.archives) if path)
    output.notify([*result.notices, *output.warnings_notice(result.findings)])
    line = f"Built {result.name} {result.version} ({count(result.skills, 'skill')}) in {places}."
    output.report(result, [line], as_json)
