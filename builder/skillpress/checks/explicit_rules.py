"""Claude Code and Codex each have their own setting for a skill that only the user may start."""

from collections.abc import Iterator

from skillpress.bundle.contents import Bundle, Contents
from skillpress.checks.additions import appended, with_field
from skillpress.checks.rule import Fault, rule
from skillpress.collection.skill import CODEX_SETTINGS, codex_forbids_implicit_use
from skillpress.tree import paths, symlinks
from skillpress.tree.files import as_text

_CLAUDE_KEY = "disable-model-invocation"
_CODEX_POLICY = "policy:\n  allow_implicit_invocation: false\n"


def _codex_settings(bundle: Bundle, contents: Contents) -> bytes:
    source = contents.sources.get(CODEX_SETTINGS)
    return bundle.collection.tree.read(source) if source else b""


def _implicit_in_codex(bundle: Bundle) -> Iterator[Contents]:
    for contents in bundle.checked.values():
        if contents.skill.field(_CLAUDE_KEY) is not True:
            continue
        if contents.skill.field("user-invocable") is False:
            continue  # never-invoked reports this, and the author may drop either field.
        if not codex_forbids_implicit_use(_codex_settings(bundle, contents)):
            yield contents


def _implicit_in_claude_code(bundle: Bundle) -> Iterator[Contents]:
    """Leaves out skills that Claude Code's setting would break: it stops calls by other skills."""
    declarations = bundle.collection.manifest.skills.values()
    required = {name for declaration in declarations for name in declaration.requires}
    for name, contents in bundle.checked.items():
        skill = contents.skill
        if skill.frontmatter is None or skill.field(_CLAUDE_KEY) is not None:
            continue
        if name in required or skill.field("user-invocable") is False:
            continue
        if bundle.activation(name) == "explicit":
            yield contents


def _add_missing_setting(bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    tree = bundle.collection.tree
    for contents in _implicit_in_codex(bundle):
        path = paths.join(contents.skill.folder, CODEX_SETTINGS)
        if CODEX_SETTINGS in contents.sources:
            is_writable = symlinks.follow_to_file(tree, path) == path
        else:
            is_taken = path in tree or paths.parent(path) in tree
            is_writable = not is_taken and not bundle.collection.is_excluded(path)
        text = as_text(_codex_settings(bundle, contents))
        if is_writable and text is not None:
            meaning: dict[str, object] = {"policy": {"allow_implicit_invocation": False}}
            if settings := appended(text, _CODEX_POLICY, meaning):
                yield path, settings.encode()
    for contents in _implicit_in_claude_code(bundle):
        if data := with_field(bundle, contents.skill, _CLAUDE_KEY, True):
            yield contents.skill.entry, data


@rule(
    "warning",
    "Claude Code reads only `disable-model-invocation`, and Codex only "
    "`policy.allow_implicit_invocation` in agents/openai.yaml. With just one of them, the other "
    "client starts the skill by itself. A skill that another requires may stay open in Claude Code.",
    fix=_add_missing_setting,
)
def half_explicit(bundle: Bundle) -> Iterator[Fault]:
    for contents in _implicit_in_codex(bundle):
        skill = contents.skill
        yield Fault(
            skill.entry,
            skill.frontmatter.line(_CLAUDE_KEY) if skill.frontmatter else 1,
            "this skill is explicit-only in Claude Code, but Codex may start it by itself",
            f"Set `policy.allow_implicit_invocation: false` in {CODEX_SETTINGS}, "
            "or run `skillpress check --fix`.",
        )
    for contents in _implicit_in_claude_code(bundle):
        yield Fault(
            contents.skill.entry,
            1,
            "this skill is explicit-only in Codex, but Claude Code may start it by itself",
            f"Add `{_CLAUDE_KEY}: true`, or run `skillpress check --fix`.",
        )
