import click

import skillpress
from skillpress.cli import options, output
from skillpress.errors import count


@click.command("verify")
@click.argument("source")
@options.allowed_signers
@options.as_json
def command(source: str, allowed_signers: str | None, as_json: bool) -> None:
    """Check a release's digests, stamps and signature."""
    with output.progress("Verifying"):
        result = skillpress.verify_source(source, allowed_signers=allowed_signers)
    signature = f"signed by {result.signer}" if result.signer else "signature not checked"
    line = f"{result.name} {result.version} is intact: {count(result.files, 'file')}, {signature}."
    output.report(result, [line], as_json)
