"""Rules for the generated blocks of the README."""

from collections.abc import Iterator
from contextlib import suppress

from skillpress.bundle.contents import Bundle
from skillpress.checks.rule import Fault, rule
from skillpress.collection.frontmatter import FrontmatterError
from skillpress.errors import SkillpressError
from skillpress.release.version_file import version_in
from skillpress.tree import symlinks

# Other rules report a broken skill or version file. Until then, no block can be judged.
_REPORTED_ELSEWHERE = (SkillpressError, FrontmatterError)


def _version(bundle: Bundle) -> str | None:
    path = bundle.collection.manifest.version_from
    return version_in(bundle.collection.tree, path).text if path else None


def _may_have_blocks(bundle: Bundle) -> bool:
    """Spares most checks the import of all that writes a release."""
    tree = bundle.collection.tree
    names = (path for path in tree.modes if path.lower() == "readme.md")
    files = filter(None, (symlinks.follow_to_file(tree, name) for name in names))
    return any(b"skillpress:" in tree.read(path).lower() for path in files)


def _rewrite(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    from skillpress.release.readme_blocks import find_blocks, readme_edits

    with suppress(*_REPORTED_ELSEWHERE):
        if find_blocks(bundle):
            yield from readme_edits(bundle, _version(bundle)).items()


@rule("warning", "Users pick skills and copy commands from the README's blocks.", fix=_rewrite)
def stale_readme(bundle: Bundle) -> Iterator[Fault]:
    if not _may_have_blocks(bundle):
        return
    from skillpress.release.readme_blocks import UnpairedMarker, find_blocks, stale_blocks

    try:
        if not find_blocks(bundle):
            return
    except UnpairedMarker as error:
        yield Fault(error.path, error.line, error.fault, error.advice)
        return
    with suppress(*_REPORTED_ELSEWHERE):
        for block, _ in stale_blocks(bundle, _version(bundle)):
            yield Fault(
                block.path,
                bundle.line(block.path, block.start),
                f"the skillpress:{block.kind} block is out of date",
                "Run `skillpress check --fix`.",
            )
