"""What can be told of skills that came with no record, from their stamps alone."""

import re
from collections.abc import Iterator

from skillpress.install.root import SkillFolder
from skillpress.release.version import Version, try_version

_STAMP_KEY = re.compile(r"(.+)[-_]version")
# These name the version of something else that a skill works with.
_OTHER_VERSIONS = re.compile(
    r"""(?ix) (.*[-_])? (api|spec|schema|skill|sdk|cli|lib|library|framework|runtime|engine|protocol)
    | (min|max|minimum|maximum|target|tested|supported|required|upstream) ([-_].*)?
    | android|angular|ansible|astro|bun|cuda|deno|django|docker|dotnet|electron|elixir|expo|fastapi
    | flask|flutter|go|godot|gradle|helm|ios|java|jdk|kotlin|kubernetes|k8s|laravel|macos|mysql
    | next|nextjs|node|nodejs|npm|nuxt|openapi|php|postgres|postgresql|prisma|python|pytorch|rails
    | react|react[-_]native|redis|ruby|rust|spring|spring[-_]boot|svelte|swift|tailwind|terraform
    | typescript|unity|unreal|vite|vue|wordpress|xcode"""
)


def stamps_of(folder: SkillFolder) -> Iterator[tuple[str, Version]]:
    """The collection and the version of each field that looks like a stamp."""
    fields = folder.frontmatter.fields if folder.frontmatter else {}
    for table in (fields.get("metadata"), fields):
        if not isinstance(table, dict):
            continue
        for key, value in table.items():
            named = _STAMP_KEY.fullmatch(key)
            version = try_version(value) if named and isinstance(value, str) else None
            if named and version and not _OTHER_VERSIONS.fullmatch(named[1]):
                yield named[1], version
