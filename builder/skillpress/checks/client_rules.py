"""Rules that hold for every client: it must get, and read, what the author wrote."""

from collections.abc import Iterator

from skillpress.bundle.contents import Bundle
from skillpress.checks import (  # noqa: F401 - importing a module registers its rules
    claude_code_rules,
    explicit_rules,
)
from skillpress.checks.rule import Fault, rule
from skillpress.collection.hidden_text import first_hidden_text
from skillpress.collection.manifest import MANIFEST
from skillpress.errors import count
from skillpress.release.context_cost import listing_tokens

# Claude Code gives the listing 1% of the context window, which is 200,000 tokens for many models.
_LISTING_TOKENS = 2000
# Windows allows 259 characters, and a project's skill root or a plugin cache takes about 80.
_LONGEST_PATH = 180


@rule(
    "error",
    "Unicode tag characters and direction overrides make a model read what no reviewer sees. "
    "Emoji, flags and right-to-left prose pass.",
)
def hidden_text(bundle: Bundle) -> Iterator[Fault]:
    for source in bundle.sources:
        if hidden := first_hidden_text(source, bundle.collection.tree.read(source)):
            message = f"{hidden.what} hides text from reviewers"
            remedy = "Remove each such character from the file. In code, write it as an escape."
            yield Fault(source, hidden.line, message, remedy)


@rule(
    "warning",
    "An agent lists all descriptions within one budget, about 2,000 tokens in Claude Code with a "
    "200,000-token model. Past it, skills lose their descriptions and are not chosen.",
)
def crowded_listing(bundle: Bundle) -> Iterator[Fault]:
    collection = bundle.collection
    listed = {
        name: (name, contents.skill.description, bundle.activation(name))
        for name, contents in bundle.contents.items()
    }
    for name, pack in collection.packs.items():
        skills = [listed[skill] for skill in pack.skills if skill in listed]
        cost = listing_tokens(skills)
        if cost > _LISTING_TOKENS:
            yield Fault(
                MANIFEST,
                collection.manifest.line("packs", name),
                f"the pack {name} takes about {cost:,} tokens to list "
                f"{count(len(skills), 'skill')}, past a listing budget of {_LISTING_TOKENS:,}",
                "With smaller models, some descriptions are dropped. "
                "Shorten them, split the pack, or make rarely used skills explicit-only.",
            )


@rule(
    "warning",
    "By default, Windows and its git refuse a path of 260 characters. "
    f"A skill's name and a path in it may take {_LONGEST_PATH}, which leaves room for the root.",
)
def long_path(bundle: Bundle) -> Iterator[Fault]:
    for name, contents in bundle.checked.items():
        room = _LONGEST_PATH - len(f"{name}/")
        too_long = [place for place in contents.sources if len(place) > room]
        if too_long:
            longest = max(too_long, key=len)
            message = (
                f"{name} has {count(len(too_long), 'path')} too long for Windows; "
                f"this one takes {len(f'{name}/{longest}')} characters before the root is added"
            )
            remedy = f"Shorten it to {_LONGEST_PATH}, or list the file under `exclude`."
            yield Fault(contents.sources[longest], 1, message, remedy)
