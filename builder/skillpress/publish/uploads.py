"""Why claude.ai would refuse the zip file of a skill."""

from collections import defaultdict
from collections.abc import Iterator

from skillpress.collection import frontmatter
from skillpress.collection.discovery import ENTRY
from skillpress.errors import count
from skillpress.release.release import Release

_ALLOWED_FIELDS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_RESERVED_WORDS = ("anthropic", "claude")


def upload_notices(release: Release) -> list[str]:
    """One notice for each cause, with the skills that have it."""
    release.tree.load(f"{name}/{ENTRY}" for name in release.index.skills)
    refused = defaultdict(list)
    for name in release.index.skills:
        for cause, label in _refusals(release, name):
            refused[cause].append(label)
    return [
        f"claude.ai would refuse {count(len(labels), 'skill')} with {cause}: {', '.join(labels)}"
        for cause, labels in refused.items()
    ]


def _refusals(release: Release, name: str) -> Iterator[tuple[str, str]]:
    description = release.index.skills[name].description
    if "<" in description or ">" in description:
        yield "an angle bracket in the description", name
    for word in _RESERVED_WORDS:
        if word in name:
            yield f'"{word}" in the name', name
    document = frontmatter.parse_or_none(release.instructions(name))
    if document and (others := sorted(map(str, document.fields.keys() - _ALLOWED_FIELDS))):
        yield "fields outside the specification", f"{name} ({' '.join(others)})"
