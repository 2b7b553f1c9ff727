"""Rules on the files that a skill or a plugin ships."""

import re
from collections.abc import Iterator, Mapping

from skillpress import limits
from skillpress.bundle import markdown
from skillpress.bundle.contents import Bundle
from skillpress.bundle.path_owners import fold_case
from skillpress.checks.link_rules import broken_links, sharing_remedy
from skillpress.checks.rule import Fault, rule
from skillpress.collection.discovery import ENTRY
from skillpress.tree import paths, symlinks
from skillpress.tree.files import SUBMODULE, SYMLINK, with_lf
from skillpress.tree.globs import folder_matcher

_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*]|[. ](?:/|$)|/(?i:con|prn|aux|nul|com[1-9]|lpt[1-9])(?:[./]|$)'
)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1"


def _shipped(bundle: Bundle) -> Iterator[tuple[str, str]]:
    for contents in bundle.checked.values():
        yield from contents.sources.items()


def _folders(bundle: Bundle) -> Iterator[tuple[str, Mapping[str, str]]]:
    """The name and the sources of each skill and each plugin."""
    for name, contents in bundle.checked.items():
        yield name, contents.sources
    for plugin in bundle.plugins.values():
        yield plugin.plugin.name, plugin.sources


def _crlf_scripts(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    for source in bundle.sources:
        data = bundle.collection.tree.read(source)
        if data.startswith(b"#!") and data.partition(b"\n")[0].endswith(b"\r"):
            yield source, data


def _use_lf(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    for source, data in _crlf_scripts(bundle):
        if b"\0" not in data:  # A script can carry a binary payload.
            yield source, with_lf(data)


@rule(
    "error",
    "A backslash, a control character, bytes that are not UTF-8 or a `.git` folder in a path "
    "would break git, the checksums or an installer.",
    essential=True,
)
def unsafe_path(bundle: Bundle) -> Iterator[Fault]:
    for contents in bundle.contents.values():
        if ENTRY not in contents.sources:
            remedy = "Make it a real file, or a link into a skill or a shared folder."
            yield Fault(contents.skill.entry, 1, f"{ENTRY} leads out of what ships", remedy)
    for _, sources in _folders(bundle):
        for installed_path, source in sources.items():
            if paths.is_unsafe(installed_path):
                message = f"the path {installed_path!r} cannot be installed safely"
                yield Fault(source, 1, message, "Rename it.")


@rule("error", 'Windows refuses `<>:"|?*`, a final dot or space, and device names such as `aux`.')
def illegal_path(bundle: Bundle) -> Iterator[Fault]:
    for name, sources in _folders(bundle):
        for installed_path, source in sources.items():
            if _NOT_ON_WINDOWS.search(f"/{name}/{installed_path}"):
                remedy = "Git could not check the release out there. Rename it."
                yield Fault(
                    source, 1, f"the path {name}/{installed_path} is illegal on Windows", remedy
                )


@rule("error", "Windows and macOS take paths that differ only in case or accents' form for one.")
def path_collision(bundle: Bundle) -> Iterator[Fault]:
    for _, sources in _folders(bundle):
        spellings: dict[str, str] = {}
        for installed_path, source in sources.items():
            while (
                installed_path
                and spellings.get(folded := fold_case(installed_path)) != installed_path
            ):
                first = spellings.setdefault(folded, installed_path)
                if first != installed_path:
                    message = f"{installed_path} and {first} are one path on Windows and macOS"
                    yield Fault(source, 1, message, "Rename one of them.")
                installed_path = paths.parent(installed_path)


@rule("error", "A symlink ships as its content, which must be in a skill or a shared folder.")
def bad_symlink(bundle: Bundle) -> Iterator[Fault]:
    message_if_dead = "the symlink is broken, circular or leaves the project"
    replace = "Replace it with the content, or with a relative link into the project."
    for broken in broken_links(bundle, "symlink"):
        if broken.target is None:
            yield Fault(broken.path, 1, message_if_dead, replace)
        else:
            message = f"the symlink leads to {broken.target}, which does not ship"
            yield Fault(broken.path, 1, message, sharing_remedy(bundle, broken.target))
    for path in _in_place_of_a_skill(bundle, SYMLINK):
        if symlinks.follow(bundle.collection.tree, path) is None:
            yield Fault(path, 1, message_if_dead, replace)


@rule("error", "Installers do not fetch submodules, so the folder would arrive empty.")
def submodule(bundle: Bundle) -> Iterator[Fault]:
    inside = [broken.path for broken in broken_links(bundle, "submodule")]
    for path in (*inside, *_in_place_of_a_skill(bundle, SUBMODULE)):
        remedy = "Commit its files here, or list it under `exclude`."
        yield Fault(path, 1, "this folder is another git repository", remedy)


def _in_place_of_a_skill(bundle: Bundle, mode: int) -> Iterator[str]:
    collection = bundle.collection
    matches = folder_matcher(collection.manifest.skill_folders)
    for path in [path for path, other in collection.tree.modes.items() if other == mode]:
        is_listed = matches(path) or ("/" in path and matches(paths.parent(path)))
        if is_listed and not (collection.is_excluded(path) or collection.is_excluded(f"{path}/")):
            yield path


@rule("error", "The Skills CLI never fetches Git LFS content, so users would get the pointer.")
def lfs_pointer(bundle: Bundle) -> Iterator[Fault]:
    for source in bundle.sources:
        if bundle.collection.tree.read(source).startswith(_LFS_POINTER):
            remedy = "Commit the file itself (`git lfs untrack`), or list it under `exclude`."
            yield Fault(source, 1, "this is a Git LFS pointer, not the content", remedy)


@rule(
    "error",
    "With CR at the end of its `#!` line, a script does not start on Linux or macOS. The fix "
    "gives it LF line ends.",
    fix=_use_lf,
)
def crlf_shebang(bundle: Bundle) -> Iterator[Fault]:
    for source, _ in _crlf_scripts(bundle):
        remedy = "The script would not start. Save it with LF, or run `skillpress check --fix`."
        yield Fault(source, 1, "the #! line ends in CR", remedy)


@rule("error", "Past 5 MiB, a Markdown file's links are neither checked nor rewritten.")
def huge_markdown(bundle: Bundle) -> Iterator[Fault]:
    for source in bundle.sources:
        is_huge = len(bundle.collection.tree.read(source)) > limits.MARKDOWN_BYTES
        if is_huge and markdown.is_markdown(source):
            message = f"the file passes the limit of {limits.MARKDOWN_BYTES >> 20} MiB for Markdown"
            yield Fault(source, 1, message, "Split it.")


@rule("warning", "Codex loads a SKILL.md inside a skill as a skill of its own; others do not.")
def nested_skill(bundle: Bundle) -> Iterator[Fault]:
    for installed_path, source in _shipped(bundle):
        if installed_path.endswith(f"/{ENTRY}"):
            remedy = "Move it out to be a skill, or rename it; a child's file is SKILL-MAIN.md."
            yield Fault(source, 1, "this SKILL.md is inside another skill", remedy)


@rule("warning", "The Skills CLI leaves out `metadata.json`, `__pycache__` and `__pypackages__`.")
def skipped_file(bundle: Bundle) -> Iterator[Fault]:
    for installed_path, source in _shipped(bundle):
        if paths.skills_cli_skips(installed_path):
            remedy = "Rename it if the skill needs it, or else list it under `exclude`."
            yield Fault(source, 1, "the Skills CLI does not install this file", remedy)
