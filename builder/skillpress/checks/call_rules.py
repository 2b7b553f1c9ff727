"""Rules on the skills that a skill calls."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from skillpress.bundle.contents import Bundle
from skillpress.bundle.invocations import Call, calls_by_skill
from skillpress.checks.ignoring import ignore_matcher
from skillpress.checks.rule import RULES, Fault, rule
from skillpress.collection.editable import is_editable
from skillpress.collection.manifest import MANIFEST, Declaration
from skillpress.collection.packs import with_requirements


def _undeclared_calls(bundle: Bundle) -> Iterator[list[Call]]:
    """For each skill that has any, with the instructions first."""
    manifest = bundle.collection.manifest
    if manifest.file is None or not manifest.file.document:
        return
    is_ignored = ignore_matcher(bundle)
    for name, calls in calls_by_skill(bundle, {manifest.name, *manifest.packs}).items():
        declared = {*bundle.requires(name), *manifest.skills.get(name, Declaration()).suggests}
        undeclared = [
            call
            for call in calls
            if call.called not in declared and not is_ignored(RULES["undeclared-call"], call.source)
        ]
        if undeclared:
            yield sorted(undeclared, key=lambda call: not call.is_instruction)


def _by_list(calls: Sequence[Call]) -> dict[str, list[str]]:
    """The called skills, by the list of the manifest that they belong in."""
    lists = defaultdict(list)
    for call in calls:
        lists["requires" if call.is_instruction else "suggests"].append(call.called)
    return dict(lists)


def _pack_gains(bundle: Bundle, added: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """What each pack that lists its skills would lack, once these requirements are added."""

    def requires(name: str) -> list[str]:
        return [*bundle.requires(name), *added.get(name, ())]

    gains = {}
    for name, declared in bundle.collection.manifest.packs.items():
        if declared.skills:
            members = set(bundle.collection.packs[name].skills)
            needed = with_requirements(members.intersection(added), requires)
            gains[name] = [other for other in needed if other not in members]
    return gains


def _declare_calls(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    tree = bundle.collection.tree
    additions = {calls[0].caller: _by_list(calls) for calls in _undeclared_calls(bundle)}
    if not additions or not is_editable(bundle.collection.manifest, tree):
        return
    from skillpress.collection import manifest_edits

    required = {name: lists["requires"] for name, lists in additions.items() if "requires" in lists}

    def change(document: manifest_edits.Document) -> None:
        for name, lists in additions.items():
            for key, others in lists.items():
                manifest_edits.add_to_skill(document, name, key, others)
        for pack, gained in _pack_gains(bundle, required).items():
            manifest_edits.add_to_pack(document, pack, gained)

    yield MANIFEST, manifest_edits.edit(tree.read(MANIFEST), change)


@rule(
    "warning",
    "A skill that is called as `/NAME`, `$NAME` or `PLUGIN:NAME` must be in the caller's "
    "`requires` or `suggests`. The fix takes an instruction for a requirement, which it adds to "
    "the caller's packs too, and a mention for a suggestion.",
    fix=_declare_calls,
)
def undeclared_call(bundle: Bundle) -> Iterator[Fault]:
    for calls in _undeclared_calls(bundle):
        first = calls[0]
        verbs = {"requires": "calls", "suggests": "mentions"}
        lists = _by_list(calls)
        said = " and ".join(f"{verbs[key]} {', '.join(others)}" for key, others in lists.items())
        message = f'"{first.caller}" {said}, which the manifest does not declare'
        remedy = (
            f"Add what it needs to `requires` of [skills.{first.caller}] and the rest to "
            "`suggests`, or run `skillpress check --fix`."
        )
        yield Fault(first.source, bundle.line(first.source, first.offset), message, remedy)
