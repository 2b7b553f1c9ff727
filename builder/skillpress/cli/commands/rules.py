import click

from skillpress.cli import options, output


@click.command("rules")
@options.as_json
def command(as_json: bool) -> None:
    """Print the rule reference."""
    from skillpress.checks.reports import rule_reference
    from skillpress.checks.run import all_rules

    rules = [
        {
            **{key: getattr(rule, key) for key in ("name", "severity", "reason", "essential")},
            "fix": bool(rule.fix),
        }
        for rule in all_rules()
    ]
    output.report({"rules": rules}, rule_reference().splitlines(), as_json)
