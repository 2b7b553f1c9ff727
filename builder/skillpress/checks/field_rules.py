"""Rules on the fields of the frontmatter."""

from collections import Counter
from collections.abc import Iterator

from skillpress import schemas
from skillpress.bundle.contents import Bundle
from skillpress.checks.form_rules import readable
from skillpress.checks.ignoring import ignore_entry, ignore_matcher
from skillpress.checks.rule import RULES, Fault, rule
from skillpress.collection.editable import is_editable
from skillpress.collection.manifest import MANIFEST
from skillpress.collection.skill import RESERVED_NAMES
from skillpress.errors import suggestion

# Outside the specification, but read by Claude Code, Cursor or another host.
_HOST_FIELDS = frozenset(
    {
        "agent",
        "arguments",
        "background",
        "context",
        "disallowed-tools",
        "hooks",
        "paths",
        "shell",
        "version",
        "when_to_use",
    }
)
_LONG_BODY_LINES = 500


def _against_schema(bundle: Bundle, rule_name: str) -> Iterator[Fault]:
    """The violations of the frontmatter schema that one rule reports."""
    for skill, document in readable(bundle):
        for path, keyword, message, remedy in skill.schema_violations:
            if _reporting_rule(path[0], keyword) != rule_name:
                continue
            harm = "Some clients would drop this skill. " if rule_name == "long-description" else ""
            yield Fault(skill.entry, document.line(*path), message, harm + remedy)


def _reporting_rule(field: str | int, keyword: str) -> str:
    if field == "name":
        return "invalid-name"
    if field == "description":
        return "long-description" if keyword == "maxLength" else "missing-description"
    return "invalid-field"


@rule(
    "error",
    "A name is required: 1 to 64 lowercase ASCII letters, digits and single inner hyphens. "
    "`license`, `sha256sums` and `skills` have other uses in a release.",
    essential=True,
)
def invalid_name(bundle: Bundle) -> Iterator[Fault]:
    yield from _against_schema(bundle, "invalid-name")
    for skill, document in readable(bundle):
        if skill.name in RESERVED_NAMES:
            message = f'the name "{skill.name}" has another use at the top of a release'
            yield Fault(skill.entry, document.line("name"), message, "Rename the skill.")


def _keep_names(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    """A new name would change what users have installed, and a new folder would break links."""
    manifest, tree = bundle.collection.manifest, bundle.collection.tree
    is_ignored = ignore_matcher(bundle)
    # An invalid name, or one that two skills have, has to change.
    misnamed = {fault.path for fault in invalid_name(bundle)}
    uses = Counter(skill.name for skill in bundle.collection.found)
    misnamed.update(skill.entry for skill in bundle.collection.found if uses[skill.name] > 1)
    entries = [
        ignore_entry("name-mismatch", fault.path)
        for fault in name_mismatch(bundle)
        if fault.path not in misnamed and not is_ignored(RULES["name-mismatch"], fault.path)
    ]
    entries = [entry for entry in entries if entry not in manifest.ignore]
    if entries and is_editable(manifest, tree):
        from skillpress.collection.manifest_edits import add_ignored, edit

        yield MANIFEST, edit(tree.read(MANIFEST), lambda document: add_ignored(document, entries))


@rule(
    "error",
    "The name must be that of the folder. If ignored, the skill ships under its name. The fix "
    "adds that `ignore` entry to the manifest.",
    fix=_keep_names,
)
def name_mismatch(bundle: Bundle) -> Iterator[Fault]:
    fix = "`skillpress check --fix`"
    if bundle.collection.manifest.file is None:
        fix = f"`skillpress init` and {fix}"
    for skill, document in readable(bundle):
        if skill.folder_name and skill.name != skill.folder_name:
            message = f'the name is "{skill.name}", but the folder is "{skill.folder_name}"'
            remedy = f"Rename one to match, or run {fix} to keep both and ship it under its name."
            yield Fault(skill.entry, document.line("name"), message, remedy)


@rule("error", "A root holds one folder for each name, so one skill would be lost.", essential=True)
def duplicate_name(bundle: Bundle) -> Iterator[Fault]:
    for skill in bundle.collection.found:
        first = bundle.collection.skills.get(skill.name, skill)
        if first is not skill:
            line = skill.frontmatter.line("name") if skill.frontmatter else 1
            message = f'the name "{skill.name}" is also that of {first.entry}'
            yield Fault(skill.entry, line, message, "Rename one, or list one under `exclude`.")


@rule("error", "Agents choose a skill by its description, and skip one without.", essential=True)
def missing_description(bundle: Bundle) -> Iterator[Fault]:
    return _against_schema(bundle, "missing-description")


@rule(
    "error",
    "Past 1,024 characters, counted after folding, the Skills CLI leaves a skill out of a "
    "well-known index and older versions of Codex refuse it.",
)
def long_description(bundle: Bundle) -> Iterator[Fault]:
    return _against_schema(bundle, "long-description")


@rule("error", "An optional field must have the type and the length that the schema gives it.")
def invalid_field(bundle: Bundle) -> Iterator[Fault]:
    return _against_schema(bundle, "invalid-field")


@rule("error", "With both ways in turned off, neither the user nor the model can start the skill.")
def never_invoked(bundle: Bundle) -> Iterator[Fault]:
    for skill, document in readable(bundle):
        fields = document.fields
        if fields.get("user-invocable") is False and fields.get("disable-model-invocation") is True:
            yield Fault(
                skill.entry,
                document.line("user-invocable"),
                "neither the user nor the model may invoke this skill",
                "Remove `user-invocable: false` or `disable-model-invocation: true`.",
            )


@rule("warning", "The specification makes `allowed-tools` and the values of `metadata` text.")
def non_text_value(bundle: Bundle) -> Iterator[Fault]:
    for skill, document in readable(bundle):
        if isinstance(document.fields.get("allowed-tools"), list):
            remedy = "Some clients read only text here. Write the tools on one line."
            line = document.line("allowed-tools")
            yield Fault(skill.entry, line, "`allowed-tools` is a list", remedy)
        metadata = document.fields.get("metadata")
        if not isinstance(metadata, dict):
            continue
        for key, value in metadata.items():
            if not isinstance(value, str) and not (key == "internal" and isinstance(value, bool)):
                remedy = "Some clients read only text here. Write it as one quoted value."
                line = document.line("metadata", key)
                yield Fault(skill.entry, line, f"`metadata.{key}` is not text", remedy)


@rule("warning", "No known client reads the field, and strict validators refuse it.")
def unknown_field(bundle: Bundle) -> Iterator[Fault]:
    manifest = bundle.collection.manifest
    standard = schemas.load("frontmatter")["properties"]
    known = {*standard, *_HOST_FIELDS, *manifest.extra_fields, manifest.stamp_key.partition(".")[0]}
    for skill, document in readable(bundle):
        for key in document.fields:
            if key not in known:
                remedy = "Move it under `metadata`, or list it in the manifest's `extra-fields`."
                hint = suggestion(key, standard)
                yield Fault(skill.entry, document.line(key), f"`{key}` is unknown", hint + remedy)


@rule("warning", "An agent loads all of SKILL.md at once; the specification advises 500 lines.")
def long_body(bundle: Bundle) -> Iterator[Fault]:
    for skill, document in readable(bundle):
        rest = document.parts.rest
        lines = rest.count(b"\n")  # Each line of the body follows one line break.
        if rest.endswith(b"\n"):
            lines -= 1
        if lines > _LONG_BODY_LINES:
            message = f"the body has {lines:,} lines, more than {_LONG_BODY_LINES}"
            yield Fault(skill.entry, 1, message, "Move details into files that it links to.")
