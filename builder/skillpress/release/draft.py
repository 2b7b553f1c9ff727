"""The steps that make a release from a checked bundle, for every command that needs one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from skillpress.bundle.contents import Bundle
from skillpress.collection.manifest import Legacy
from skillpress.release.build import Home, build_skills
from skillpress.release.diff import Diff, compare
from skillpress.release.memory import remembering
from skillpress.release.notes import as_markdown, changelog
from skillpress.release.plugin_versions import with_own_versions
from skillpress.release.plugins import with_plugin_folders
from skillpress.release.release import Release


@dataclass(frozen=True)
class Draft:
    """Each step builds on those above it, and runs only when it is asked for."""

    bundle: Bundle
    version: str | None
    """With None, nothing is stamped."""
    home: Home = field(default_factory=Home)
    previous: Release | None = None
    words: str = ""
    """The maintainer's own notes."""
    commits: Sequence[str] = ()
    """In place, the subjects of the commits that touched a skill, oldest first."""

    @cached_property
    def indexed(self) -> Release:
        """The skills and the index, which is all that comparing and installing need."""
        built = with_own_versions(build_skills(self.bundle, self.version, self.home), self.previous)
        return remembering(built, self.previous, self.bundle.collection.private_names)

    @cached_property
    def skills(self) -> Release:
        """With the plugins' folders, which only a separate release has."""
        if not self.bundle.plugins or self.version is None or self.home.in_place:
            return self.indexed
        return with_plugin_folders(self.indexed, self.bundle)

    @cached_property
    def remembered(self) -> dict[str, Legacy]:
        """The retired skills that the manifest does not note."""
        stated = self.bundle.collection.manifest.legacy
        return {name: e for name, e in self.indexed.index.legacy.items() if name not in stated}

    @cached_property
    def diff(self) -> Diff:
        return compare(self.previous, self.indexed)

    @cached_property
    def notes(self) -> str:
        return as_markdown(self.diff, self.words, self.commits)

    @cached_property
    def release(self) -> Release:
        from skillpress.release.generated import complete, read_extras

        history = changelog(str(self.version), self.notes, self.previous)
        extras = read_extras(self.bundle.collection.tree, history, bundle=self.bundle)
        return complete(self.skills, extras)
