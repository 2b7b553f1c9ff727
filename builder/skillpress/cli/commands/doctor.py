from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import skillpress
from skillpress.cli import options, output
from skillpress.errors import count

if TYPE_CHECKING:
    from skillpress.workflows.doctor import Diagnosis


@click.command("doctor")
@click.argument("source", required=False)
@options.roots
@options.packs
@options.as_json
def command(as_json: bool, **choices: Any) -> int:
    """Tell whether installed skills are whole, however they got there.

    With SOURCE, they are judged against it; otherwise against the record, or by their stamps.
    """
    with output.progress("Examining"):
        result = skillpress.diagnose(**choices)
    output.report(result, _lines(result), as_json)
    return 0 if result.healthy else 1


def _lines(result: Diagnosis) -> Iterator[str]:
    faulty = [verdict for verdict in result.skills if verdict.state != "complete"]
    for verdict in faulty:
        yield f"{output.short(verdict.root / verdict.name)}: {verdict.state}: {verdict.problem}"
        yield f"  {verdict.repair}"
    for name, root, problem, repair in result.remarks:
        yield from (f"{output.short(root / name)}: note: {problem}", f"  {repair}")
    total = count(len(result.skills), "skill")
    if not result.skills:
        yield "No skill here has a record or a stamp. Give a SOURCE to judge against."
    else:
        yield f"Not whole: {len(faulty)} of {total}." if faulty else f"Healthy: {total}."
