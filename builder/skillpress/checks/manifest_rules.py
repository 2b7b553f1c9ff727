"""Rules on the manifest, and on what it says of packs and skills."""

from collections.abc import Iterator

from skillpress.bundle.contents import Bundle
from skillpress.checks.rule import RULES, Fault, rule
from skillpress.collection import packs
from skillpress.collection.discovery import has_match
from skillpress.collection.manifest import MANIFEST, Manifest
from skillpress.errors import suggestion
from skillpress.tree import paths


def _manifest_fault(
    manifest: Manifest, keys: tuple[str, ...], item: str | None, message: str, remedy: str
) -> Fault:
    return Fault(MANIFEST, manifest.line(*keys, item=item), message, remedy)


@rule("error", "The manifest must follow its schema, and name rules that exist.", essential=True)
def invalid_manifest(bundle: Bundle) -> Iterator[Fault]:
    manifest = bundle.collection.manifest
    if manifest.file:
        for problem in manifest.file.problems:
            yield Fault(MANIFEST, *problem)
    for entry in manifest.ignore:
        name = entry.partition(":")[0].strip()
        if name not in RULES:
            remedy = suggestion(name, RULES) + "`skillpress rules` lists them."
            yield _manifest_fault(
                manifest, ("check", "ignore"), entry, f'there is no rule "{name}"', remedy
            )
        elif RULES[name].essential:
            message = f'the rule "{name}" cannot be ignored'
            remedy = "Correct the fault, or list the skill under `exclude`."
            yield _manifest_fault(manifest, ("check", "ignore"), entry, message, remedy)


@rule("error", "A release needs at least one skill, or a plugin with parts.", essential=True)
def no_skills(bundle: Bundle) -> Iterator[Fault]:
    manifest = bundle.collection.manifest
    if any(plugin.parts for plugin in bundle.plugins.values()):
        return
    if not bundle.contents and manifest.file is None:
        remedy = "Name a folder of skills, or start a collection with `skillpress init`."
        yield Fault(".", 1, "there is no SKILL.md here", remedy)
    elif not bundle.contents:
        remedy = "Add one with `skillpress new NAME`, or correct `skills` in the manifest."
        message = f"there is no skill to release in {', '.join(manifest.skill_folders) or '.'}"
        yield _manifest_fault(manifest, ("collection", "skills"), None, message, remedy)


@rule("error", "A mistyped entry of `skills` or `shared` would silently leave files out.")
def missing_folder(bundle: Bundle) -> Iterator[Fault]:
    manifest, tree = bundle.collection.manifest, bundle.collection.tree
    if manifest.file is None:
        return
    listed = {
        "skills": manifest.skill_folders if bundle.contents else (),
        "shared": manifest.shared,
    }
    for key, patterns in listed.items():
        for pattern in patterns:
            if not has_match(tree, pattern):
                remedy = "Correct or remove the entry; git must not ignore the folder."
                yield _manifest_fault(
                    manifest, ("collection", key), pattern, f"{pattern} has no files", remedy
                )


@rule("error", "A pack or a [skills] table names a skill that does not ship.")
def unknown_skill(bundle: Bundle) -> Iterator[Fault]:
    manifest, skills = bundle.collection.manifest, bundle.collection.skills
    named_by = packs.matcher(skills)
    missing: list[tuple[tuple[str, ...], str]] = []
    for name, pack in manifest.packs.items():
        missing += [(("packs", name, "skills"), s) for s in pack.skills if not named_by(s)]
    internal = {skill.name for skill in bundle.collection.found}
    for name, declared in manifest.skills.items():
        if name in skills:
            for key, others in (("requires", declared.requires), ("suggests", declared.suggests)):
                missing += [(("skills", name, key), s) for s in others if s not in skills]
        elif name not in internal:
            missing.append((("skills", name), name))
    for keys, name in missing:
        message = f'`{".".join(keys)}` names "{name}", and no such skill ships'
        remedy = suggestion(name, skills) + "Correct the name or remove it."
        yield _manifest_fault(manifest, keys, name, message, remedy)


@rule("error", "With packs declared, a skill in none of them would never be installed.")
def no_pack(bundle: Bundle) -> Iterator[Fault]:
    collection = bundle.collection
    if not collection.manifest.packs:
        return
    packed = {name for pack in collection.packs.values() for name in pack.skills}
    for name, skill in collection.skills.items():
        if name not in packed:
            remedy = f"Add it to a pack in {MANIFEST}, or list it under `exclude`."
            yield Fault(skill.entry, 1, f'the skill "{name}" is in no pack', remedy)


@rule("error", "A pack that lists its skills must list all that they require or link to.")
def incomplete_pack(bundle: Bundle) -> Iterator[Fault]:
    manifest = bundle.collection.manifest
    if not manifest.packs:
        return
    for pack_name, pack in bundle.collection.packs.items():
        if not manifest.packs[pack_name].skills:
            continue  # A plugin's folder decides its skills, and the index adds what they require.
        members = set(pack.skills)
        for name in pack.skills:
            for other in bundle.requires(name):
                if other in members:
                    continue
                linking = bundle.contents[name].linked_skills.get(other)
                why = f"which {linking} links to" if linking else f'which "{name}" requires'
                message = f'the pack "{pack_name}" lacks "{other}", {why}'
                keys = ("packs", pack_name, "skills")
                yield _manifest_fault(manifest, keys, name, message, f'Add "{other}" to the pack.')


@rule("error", "`default-packs` may name only packs that exist.")
def unknown_pack(bundle: Bundle) -> Iterator[Fault]:
    manifest, known = bundle.collection.manifest, bundle.collection.packs
    for name in manifest.default_packs:
        if name in known:
            continue
        remedy = suggestion(name, known) + "Correct the name or remove it."
        message = f'the default pack "{name}" does not exist'
        yield _manifest_fault(manifest, ("collection", "default-packs"), name, message, remedy)


@rule("error", "Declared children must be exactly the files `subskills/NAME/SKILL-MAIN.md`.")
def children_mismatch(bundle: Bundle) -> Iterator[Fault]:
    manifest = bundle.collection.manifest
    for name, declared in manifest.skills.items():
        if declared.children is None or name not in bundle.contents:
            continue
        contents, keys = bundle.contents[name], ("skills", name, "children")
        for child in sorted(set(declared.children) ^ set(contents.children)):
            file = paths.join(contents.skill.folder, f"subskills/{child}/SKILL-MAIN.md")
            if child in declared.children:
                message, remedy = f'the child "{child}" has no file', f"Write {file} or remove it."
            else:
                message, remedy = f"{file} is not a declared child", f'Add "{child}" to `children`.'
            yield _manifest_fault(manifest, keys, child, message, remedy)


@rule("error", "A declared activation must be what the skill's own files tell the clients.")
def activation_mismatch(bundle: Bundle) -> Iterator[Fault]:
    manifest = bundle.collection.manifest
    settings = (
        "`disable-model-invocation: true` in SKILL.md, or "
        "`policy.allow_implicit_invocation: false` in agents/openai.yaml"
    )
    for name, declaration in manifest.skills.items():
        declared = declaration.activation
        if declared and name in bundle.contents and (actual := bundle.activation(name)) != declared:
            message = f'"{name}" is declared {declared}, but its files make it {actual}'
            remedy = f"{'Set' if declared == 'explicit' else 'Remove'} {settings}."
            yield _manifest_fault(manifest, ("skills", name, "activation"), None, message, remedy)


@rule("error", "A retired skill's replacement must ship, or be retired for one that does.")
def unknown_replacement(bundle: Bundle) -> Iterator[Fault]:
    manifest, skills = bundle.collection.manifest, bundle.collection.skills
    for name, (replacement, _) in manifest.legacy.items():
        if replacement and name in skills:
            message = f'"{name}" is noted as replaced, but still ships'
            remedy = f"Run `skillpress retire {name}`, or remove `replaced-by`."
        elif replacement and replacement not in skills and replacement not in manifest.legacy:
            message = f'the replacement "{replacement}" does not exist'
            remedy = suggestion(replacement, skills) + "Correct the name or remove it."
        else:
            continue
        yield _manifest_fault(manifest, ("legacy", name, "replaced-by"), None, message, remedy)
