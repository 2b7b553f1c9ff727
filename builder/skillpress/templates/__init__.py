"""The Jinja templates of generated files, and the filters that keep users' text as text."""

import json
import re
import traceback
from collections.abc import Mapping, MutableMapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from skillpress.errors import SkillpressError, count

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#$@\x00-\x1f\x7f]")
_LIST_MARKER = re.compile(r"(?=[-+=])|\d+(?=[.)](?: |$))")


def markdown_text(text: str) -> str:
    """The text on one line, with nothing that Markdown would act on."""
    line = _MARKUP.sub(
        lambda found: f"\\{found[0]}" * found[0].isprintable(), " ".join(text.split())
    )
    marker = _LIST_MARKER.match(line)
    return f"{line[: marker.end()]}\\{line[marker.end() :]}" if marker else line


def shell_string(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def powershell_string(text: str) -> str:
    # PowerShell takes typographic quotes for quotes too.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def toml_string(text: str) -> str:
    """On one line, and valid in YAML as well."""
    printable = "".join(c for c in " ".join(text.split()) if c.isprintable())
    return json.dumps(printable, ensure_ascii=False)


def render(template: str, /, **values: Any) -> str:
    return _built_in().get_template(f"{template}.j2").render(values)


def asset(name: str) -> bytes:
    return (Path(__file__).parent / name).read_bytes()


def render_override(
    template: str, overrides: Mapping[str, str], folder: str, /, **values: Any
) -> str:
    """Render a collection's own template, which may extend ours as "skillpress/NAME.j2"."""

    def load(name: str) -> tuple[str, str, None] | None:
        return (overrides[name], f"{folder}/{name}", None) if name in overrides else None

    loader = jinja2.ChoiceLoader(
        [jinja2.FunctionLoader(load), jinja2.PrefixLoader({"skillpress": _files()})]
    )
    environment = _environment(ImmutableSandboxedEnvironment, loader)
    try:
        return environment.get_template(template).render(values)
    except Exception as error:  # A template is a program, and can raise anything.
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"{f.filename}:{f.lineno}" for f in frames if f.filename.startswith(folder)]
        raise SkillpressError(
            f"{places[-1] if places else f'{folder}/{template}'}: the template failed: {error}",
            f"Correct it. It may use: {', '.join(sorted(values))}.",
        ) from None


def _files() -> jinja2.BaseLoader:
    return jinja2.FileSystemLoader(Path(__file__).parent)


class _BuiltIn(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        # Jinja's own is a ChainMap, which is slow to copy, and each page copies it several times.
        return {**self.globals, **(d or {})}


@cache
def _built_in() -> jinja2.Environment:
    return _environment(_BuiltIn, _files())


def _environment(kind: type[jinja2.Environment], loader: jinja2.BaseLoader) -> jinja2.Environment:
    environment = kind(
        loader=loader,
        undefined=jinja2.StrictUndefined,
        autoescape=jinja2.select_autoescape(["html.j2"], default_for_string=False),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(
        md=markdown_text, sh=shell_string, ps=powershell_string, toml=toml_string, count_of=count
    )
    return environment
