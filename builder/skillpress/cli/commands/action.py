from pathlib import Path

import click

import skillpress
from skillpress.cli import options, output
from skillpress.cli.commands import check, diff
from skillpress.cli.commands.release import report_release


@click.command("action")
@click.option("--version", metavar="VERSION", help="As for `release`; by default the pushed tag.")
@options.repo
@click.option("--strict", is_flag=True, help="Fail a check on warnings too.")
@click.option("--sign", is_flag=True, help="Sign the tag with git's signing settings.")
@click.option("--allow-breaking", is_flag=True, help="Insist on a version too small for a break.")
@click.option("--github-release", is_flag=True, help="Also write what a GitHub release needs.")
@click.pass_context
def command(
    ctx: click.Context,
    /,
    version: str | None,
    repo: str | None,
    strict: bool,
    github_release: bool,
    **choices: bool,
) -> int:
    """Do what the current GitHub Actions event calls for.

    A tag or a published release with the collection's tag prefix is released, as is any other
    event but a pull request when --version is given. Otherwise the collection is checked, and its
    diff is the job's summary.
    """
    from skillpress.workflows import github

    event = github.current_event(version or None)
    if event.version:
        result = github.release_for(event, repo or None, **choices)
        report_release(result, as_json=False)
        if github_release:
            github.prepare_github_release(result, repo or None)
        return 0
    output.notify([event.notice] if event.notice else [])
    code: int = ctx.invoke(check.command, folder=Path(), strict=strict)
    try:
        summary = "\n".join(diff.markdown_lines(skillpress.diff_sources(repo=repo or None)))
    except skillpress.SkillpressError as error:
        # A pull request from a fork has no credentials for a private target.
        output.notify([f"there is no diff: {error}"])
        summary = "The changes since the latest release could not be worked out; see the log."
    github.add_summary(summary)
    return code
