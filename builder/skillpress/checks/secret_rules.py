"""Rules against shipping credentials. No message repeats one."""

import re
from collections.abc import Iterator

from skillpress.bundle.contents import Bundle
from skillpress.checks.rule import Fault, rule
from skillpress.credentials import find_secrets
from skillpress.tree import paths

_TEMPLATE_WORDS = {
    "example",
    "sample",
    "template",
    "dist",
    "defaults",
    "tpl",
    "tmpl",
    "schema",
    "md",
}


@rule(
    "error",
    "A release often goes from a private repository to a public one, and its tag is for ever. "
    "This finds private keys and the tokens of GitHub, GitLab, AWS, Slack, Stripe, npm, "
    "Anthropic and OpenAI, in code blocks too. Placeholders pass.",
)
def secret(bundle: Bundle) -> Iterator[Fault]:
    for source in bundle.sources:
        data = bundle.collection.tree.read(source)
        for start, _, kind in find_secrets(data):
            remedy = "Remove it and revoke it, or list the file under `exclude`."
            yield Fault(source, bundle.line(source, start), f"this looks like {kind}", remedy)


@rule(
    "error",
    "`.env`, `NAME.env` and `.envrc` hold credentials. Templates such as `.env.example` pass.",
)
def env_file(bundle: Bundle) -> Iterator[Fault]:
    for source in bundle.sources:
        if ".env" in source.lower():
            name = paths.basename(source).lower()
            is_environment = name.endswith((".env", ".envrc")) or name.startswith(
                (".env.", ".envrc.")
            )
            if is_environment and _TEMPLATE_WORDS.isdisjoint(re.split("[._-]", name)):
                remedy = "Delete it, list it under `exclude`, or name a template .env.example."
                yield Fault(source, 1, "an environment file would be published", remedy)
