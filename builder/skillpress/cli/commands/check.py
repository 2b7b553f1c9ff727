from pathlib import Path

import click

import skillpress
from skillpress.cli import options, output
from skillpress.errors import count


@click.command("check")
@click.argument("folder", default=".", type=click.Path(exists=True, path_type=Path))
@click.option("--fix", is_flag=True, help="Repair what can be repaired safely.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--since", metavar="REF", help="Judge only what the changes since REF can affect.")
@click.option("--sarif", metavar="FILE", type=click.Path(path_type=Path), help="Also write SARIF.")
@options.dry_run
@options.as_json
def command(
    folder: Path,
    fix: bool,
    strict: bool,
    since: str | None,
    sarif: Path | None,
    dry_run: bool,
    as_json: bool,
) -> int:
    """Validate the working tree, with or without a manifest."""
    folder = folder.parent if folder.name.lower() == "skill.md" and folder.is_file() else folder
    with output.progress("Checking"):
        result = skillpress.check_collection(folder, fix=fix, since=since, dry_run=dry_run)
    if sarif:
        from skillpress.checks.reports import write_sarif

        write_sarif(sarif, result.findings, folder)
    errors = sum(finding.severity == "error" for finding in result.findings)
    totals = f"{count(errors, 'error')}, {count(len(result.findings) - errors, 'warning')}"
    lines = [
        *(f"{'Would fix' if dry_run else 'Fixed'} {path}" for path in result.fixed),
        *(f"{path} will be published with the skills that name it" for path in result.included),
        *output.format_backup(result.backup),
        *output.finding_lines(result.findings, folder),
        f"Checked {count(result.skills, 'skill')}: {totals}.",
    ]
    output.notify(result.notices)
    output.annotate(result.findings, folder, as_json)
    output.report(result, lines, as_json)
    return 0 if result.passes(strict=strict) else 1
