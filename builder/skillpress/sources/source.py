"""What an address holds, as one value."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from skillpress.address import Address
from skillpress.errors import SkillpressError
from skillpress.release.index import INDEX, Index
from skillpress.release.release import Release
from skillpress.release.version import try_version
from skillpress.sources.history import History, Tag

if TYPE_CHECKING:
    from skillpress.checks.rule import Finding

Kind = Literal["published", "in-place", "plain"]


@dataclass(frozen=True)
class Source:
    address: Address
    kind: Kind
    """A plain source has no version. It is known by its address and commit."""
    release: Release
    ref: str | None
    """The tag, branch or commit that it was read from."""
    commit: str | None
    history: Callable[[], History | None]
    """The repository's releases. A checkout is asked for them only when they are needed."""
    folders: Mapping[str, str] = field(default_factory=dict)
    """Where a skill lies, if not at the top under its name."""
    unusable: Sequence[Finding] = ()
    """Why skills were left out."""
    is_named: bool = True
    """Whether it states its name. If not, the name is only a label."""
    selected: Sequence[str] = ()
    """The skills that the address itself names, as the URL of a skill's folder does."""
    unlisted: Sequence[str] = ()
    """A plain source's skills that it does not offer. They are in no pack."""

    def __str__(self) -> str:
        return str(self.address)

    @property
    def index(self) -> Index:
        return self.release.index

    @property
    def offered(self) -> Release:
        """Without the unlisted skills, for whatever passes the source on to others."""
        if not self.unlisted:
            return self.release
        hidden = set(self.unlisted)
        skills = {name: skill for name, skill in self.index.skills.items() if name not in hidden}
        return self.release.part(replace(self.index, skills=skills))

    def labelled(self, name: str) -> Source:
        return replace(self, release=replace(self.release, index=replace(self.index, name=name)))

    def versioned(self) -> Release:
        if self.kind == "plain":
            raise SkillpressError(
                f"{self} is not a release: it has no {INDEX}",
                "Name what `skillpress release` or `skillpress build` wrote.",
            )
        return self.release

    def local_folder(self, skill: str) -> Path | None:
        """Where a skill lies on disk, if the source is a folder."""
        if self.address.kind != "folder":
            return None
        return Path(self.address.location, self.folders.get(skill, skill))

    def tags(self) -> list[Tag]:
        """Every release of the same collection that this source has, highest first."""
        history = self.history()
        if not history or (self.kind == "plain" and not history.may_have_releases()):
            return []
        return list(history.of(self.index.name).tags())

    def release_of(self, version: str) -> Release | None:
        """Another release of the same collection, if this source has it."""
        wanted = try_version(version)
        history = self.history() if wanted else None
        if not wanted or not history:
            return None
        tag = history.of(self.index.name).find(wanted)
        return history.open(tag) if tag else None
