"""Rules on what `include` copies into a skill."""

from collections.abc import Iterator

from skillpress.bundle.contents import Bundle
from skillpress.bundle.lacking import Lacks
from skillpress.checks.rule import Fault, rule
from skillpress.collection.editable import is_editable
from skillpress.collection.include_edits import add_includes
from skillpress.collection.manifest import MANIFEST
from skillpress.tree import paths
from skillpress.tree.files import File
from skillpress.tree.globs import gitignore_matcher


def add_proposed_includes(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    manifest, tree = bundle.collection.manifest, bundle.collection.tree
    if not is_editable(manifest, tree):
        return
    # This edits the manifest, so an ignored finding in a skill would not hold it back.
    entries = [entry.partition(":") for entry in manifest.ignore]
    is_ignored = gitignore_matcher(
        [pattern.strip() for name, _, pattern in entries if name.strip() == "missing-path"]
    )
    lacks = Lacks(bundle)
    if includes := lacks.proposals(x for x in lacks if not is_ignored(x.unresolved.source)):
        yield MANIFEST, add_includes(tree.read(MANIFEST), includes)


@rule("error", "An entry of `include` must name files that ship, and a free place.", essential=True)
def bad_include(bundle: Bundle) -> Iterator[Fault]:
    for name, contents in bundle.contents.items():
        for path, cause in contents.bad_includes:
            yield Fault(
                MANIFEST,
                bundle.collection.manifest.line("skills", name, "include"),
                f'{name} includes "{path or "."}", which {cause}',
                'Correct or remove the entry. To choose its place, write { "PATH" = "PLACE" }.',
            )


def _stale_copies(bundle: Bundle) -> Iterator[tuple[str, str]]:
    """Each copy that is missing or differs, with its original."""
    if not bundle.collection.manifest.in_place:
        return
    tree = bundle.collection.tree
    for contents in bundle.checked.values():
        for installed_path, source in contents.included.items():
            copy = paths.join(contents.skill.folder, installed_path)
            is_current = (
                copy in tree
                and tree.modes[copy] == tree.modes[source]
                and tree.read(copy) == tree.read(source)
            )
            if not is_current and not bundle.collection.is_excluded(copy):
                yield copy, source


def _refresh_copies(bundle: Bundle) -> Iterator[tuple[str, File]]:
    for copy, source in _stale_copies(bundle):
        yield copy, bundle.collection.tree.file(source)


@rule(
    "error",
    "In place, users get the skill's folder as it is, so it must hold a current copy of what it "
    "includes.",
    fix=_refresh_copies,
)
def stale_include(bundle: Bundle) -> Iterator[Fault]:
    for copy, source in _stale_copies(bundle):
        state = "differs from it" if copy in bundle.collection.tree else "is missing"
        remedy = f"Make any change in {source}, then run `skillpress check --fix` to copy it here."
        yield Fault(copy, 1, f"the copy of {source} {state}", remedy)
