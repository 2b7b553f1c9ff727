"""Rules on what stops a script from starting on the user's machine."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from skillpress.bundle import markdown
from skillpress.bundle.contents import Bundle, Contents
from skillpress.checks import imports
from skillpress.checks.ignoring import ignore_matcher
from skillpress.checks.named_scripts import Mention, Script, named_scripts
from skillpress.checks.rule import RULES, Fault, rule
from skillpress.tree import paths
from skillpress.tree.files import EXECUTABLE, File

_OPENS_A_SPAN = re.compile(rb'[\s(*!]`"?\Z')
_OPENS_A_LINE = re.compile(rb'(?:(?<!\\)(?<!\\\r)\n[ \t]*(?:\$ )?|&& )"?\Z')
_AFTER_RUN = re.compile(rb'(?i)\b(?:run|execute):? `"?\Z')
# A dash or several spaces after a path start its description in a list of files.
_ARGUMENT = re.compile(rb'"? (?:--?\w|[\w"\'$<\[./~\\{])')
_AFTER_INTERPRETER = re.compile(rb"""\b(?:node|python3?|uv run)(?: -\S+)* ["']?(?:<[\w -]+>)?\Z""")
_AFTER_OTHER_RUNTIME = re.compile(rb"\b(?:bun|deno|tsx|k6|osascript|mongosh)\b[^\n`]*\Z")
_DECLARING_FILE = re.compile(
    r"(?:requirements[^/]*(?:/[^/]+)?\.(?:txt|in)|pyproject\.toml|package\.json|Pipfile|setup\.\w+"
    r"|environment\.ya?ml|deno\.jsonc?|Dockerfile|Makefile|\.sh|\.ps1)\Z"
)
# Comments, which hold PEP 723's metadata too, docstrings, and advice on what to install.
_SCRIPT_NOTES = re.compile(
    rb'(?m)^[ \t]*(?:#|//|/?\*).*|"""[\s\S]*?"""|\b(?:install|uv add|--with)\b.*'
)


def _direct_run(bundle: Bundle, script: Script) -> Mention | None:
    """The first place where the script itself is the command."""
    for mention in script.mentions:
        if b"/" not in mention.written:
            continue
        has_arguments = _ARGUMENT.match(mention.after)
        is_command = mention.written.startswith((b"./", b"$", b"{"))
        if _OPENS_A_SPAN.search(mention.before):
            if has_arguments or (is_command and _AFTER_RUN.search(mention.before)):
                return mention
        elif (has_arguments or is_command) and _OPENS_A_LINE.search(mention.before):
            blocks = bundle.markup(mention.source).code_blocks
            if any(start <= mention.offset < end for start, end in blocks):
                return mention
    return None


def _names_its_interpreter(data: bytes, path: str) -> bool:
    """A shell runs a file without `#!` as a shell script, and a binary needs none."""
    return data.startswith(b"#!") or path.endswith((".sh", ".bash")) or b"\0" in data


def _unstartable(bundle: Bundle) -> Iterator[tuple[Script, Mention]]:
    tree = bundle.collection.tree
    for script in named_scripts(bundle):
        is_executable = tree.modes[script.source] == EXECUTABLE
        if is_executable and _names_its_interpreter(tree.read(script.source), script.source):
            continue
        if not script.is_sample and (mention := _direct_run(bundle, script)):
            yield script, mention


def _set_execute_bits(bundle: Bundle) -> Iterator[tuple[str, File]]:
    for script, _ in _unstartable(bundle):
        data = bundle.collection.tree.read(script.source)
        if _names_its_interpreter(data, script.source):
            yield script.source, File(data, executable=True)


@rule(
    "warning",
    "A script that the text runs directly needs its execute bit and a `#!` line. The fix sets "
    "the bit.",
    fix=_set_execute_bits,
)
def script_not_executable(bundle: Bundle) -> Iterator[Fault]:
    for script, mention in _unstartable(bundle):
        if _names_its_interpreter(bundle.collection.tree.read(script.source), script.source):
            lack = "execute bit"
            remedy = "Run `skillpress check --fix`, or on Windows `git add --chmod=+x` on it."
        else:
            lack = "#! line"
            remedy = "Start the file with one, or put its interpreter in front of the command."
        place = f"{mention.source}:{bundle.line(mention.source, mention.offset)}"
        yield Fault(script.source, 1, f"{place} runs this script, which has no {lack}", remedy)


def _starts_in_the_skill(bundle: Bundle, script: Script) -> bool:
    if any(_AFTER_INTERPRETER.search(mention.before) for mention in script.mentions):
        return not script.is_sample or any(
            script.installed_path in mention.written.decode() for mention in script.mentions
        )
    if script.is_sample:
        return False
    return "scripts" in script.installed_path.split("/") or _direct_run(bundle, script) is not None


def _untyped_scripts(bundle: Bundle) -> Iterator[tuple[Script, str]]:
    """One script for each folder that lacks a package.json, with the module type that it needs."""
    seen = set()
    for script in named_scripts(bundle):
        if not script.installed_path.endswith(".js") or not _starts_in_the_skill(bundle, script):
            continue
        folder = paths.parent(script.installed_path)
        settings = (paths.join(up, "package.json") for up in (*paths.lineage(folder), ""))
        if any(path in script.contents.sources for path in settings):
            continue
        data = bundle.collection.tree.read(script.source)
        usages = [data.partition(b"\n")[0], *(mention.before for mention in script.mentions)]
        if any(map(_AFTER_OTHER_RUNTIME.search, usages)):
            continue
        needed = imports.module_type(data)
        if needed and (paths.parent(script.source), needed) not in seen:
            seen.add((paths.parent(script.source), needed))
            yield script, needed


def _safe_package_file(bundle: Bundle, script: Script, needed: str) -> str | None:
    """Where a package.json can be added that ships, and breaks no other file."""
    tree, folder = bundle.collection.tree, paths.parent(script.source)
    path = paths.join(folder, "package.json")
    is_own = script.source == paths.join(script.contents.skill.folder, script.installed_path)
    if not is_own or not folder or path in tree or bundle.collection.is_excluded(path):
        return None
    shipped = set(script.contents.sources.values())
    scripts = (other for other in tree.below(folder) if other.endswith(".js") and other in shipped)
    if any(imports.module_type(tree.read(other)) not in (needed, None) for other in scripts):
        return None
    return path


def _state_module_types(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    is_ignored = ignore_matcher(bundle)
    for script, needed in _untyped_scripts(bundle):
        path = _safe_package_file(bundle, script, needed)
        if path and not is_ignored(RULES["module-type"], script.source):
            yield path, f'{{\n  "type": "{needed}"\n}}\n'.encode()


@rule(
    "warning",
    "Node.js takes a `.js` file's module type from the nearest package.json, which is the user's "
    "if the skill has none. The fix adds one beside the script, if the files there agree.",
    fix=_state_module_types,
)
def module_type(bundle: Bundle) -> Iterator[Fault]:
    for script, needed in _untyped_scripts(bundle):
        if needed == "commonjs":
            message = 'this CommonJS script fails in a project with "type": "module"'
            remedy = "Rename it to .cjs"
        else:
            message = 'this ES module fails in a project with "type": "commonjs"'
            remedy = "Rename it to .mjs"
        if _safe_package_file(bundle, script, needed):
            remedy += ", or run `skillpress check --fix` to add a package.json beside it"
        yield Fault(script.source, 1, message, f"{remedy}.")


class _Dependencies:
    """What one skill has, declares or mentions."""

    def __init__(self, bundle: Bundle, contents: Contents) -> None:
        self.tree, self.contents = bundle.collection.tree, contents

    def lacking(self, script: Script) -> list[tuple[str, int]]:
        """Each package that the script imports and nothing speaks of, with its line."""
        data = self.tree.read(script.source)

        def is_unknown(*packages: str) -> bool:
            if _names_any(self._text, packages):
                return False
            return not _names_any(_normalised(b"\n".join(_SCRIPT_NOTES.findall(data))), packages)

        def is_unknown_module(module: str) -> bool:
            return module not in self._modules and is_unknown(*imports.python_packages(module))

        if script.installed_path.endswith((".js", ".mjs", ".cjs")):
            return [found for found in imports.javascript_imports(data) if is_unknown(found[0])]
        # A script that extends its search path may import from anywhere.
        if script.installed_path.endswith(".py") and b"sys.path" not in data:
            found = imports.python_imports(data, is_unknown_module)
            return [(imports.python_packages(module)[0], line) for module, line in found]
        return []

    @cached_property
    def _modules(self) -> set[str]:
        files = (path for path in self.contents.sources if path.endswith(".py"))
        return {part for path in files for part in path.removesuffix(".py").split("/")}

    @cached_property
    def _text(self) -> bytes:
        declaring = [
            self.tree.read(source)
            for path, source in self.contents.sources.items()
            if markdown.is_markdown(path) or _DECLARING_FILE.search(path)
        ]
        return _normalised(b"\n".join(declaring))


def _normalised(text: bytes) -> bytes:
    return text.lower().replace(b"_", b"-")


def _names_any(text: bytes, packages: tuple[str, ...]) -> bool:
    names = (re.escape(_normalised(package.encode())) for package in packages)
    # The name comes first in the pattern, because a fixed start is found much faster.
    return any(re.search(rb"%s(?<![a-z]%s)(?![a-z])" % (name, name), text) for name in names)


@rule(
    "warning",
    "A script that the text names imports a package that nothing in the skill declares or "
    "mentions, so it fails wherever that is not installed.",
)
def undeclared_import(bundle: Bundle) -> Iterator[Fault]:
    started = (script for script in named_scripts(bundle) if _starts_in_the_skill(bundle, script))
    for name, scripts in groupby(started, key=lambda script: script.contents.skill.name):
        dependencies = _Dependencies(bundle, bundle.contents[name])
        places: dict[str, tuple[str, int]] = {}
        for script in scripts:
            for package, line in dependencies.lacking(script):
                places.setdefault(package, (script.source, line))
        if places:
            source, line = next(iter(places.values()))
            message = f'scripts of "{name}" need {", ".join(places)}, which nothing declares'
            remedy = "Say what to install in SKILL.md, a requirements.txt or a package.json."
            yield Fault(source, line, message, remedy)
