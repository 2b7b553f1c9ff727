"""skillpress status"""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpress.collection.discovery import ENTRY
from skillpress.install import transaction
from skillpress.install.root import Root
from skillpress.install.roots import Roots, holds_skills
from skillpress.install.stamps import stamps_of
from skillpress.links import real_path


@dataclass(frozen=True)
class CollectionStatus:
    name: str
    version: str | None
    source: str
    packs: Sequence[str]
    skills: Sequence[str]
    symlink: bool
    commit: str | None = None


@dataclass(frozen=True)
class RootStatus:
    root: Path
    collections: Sequence[CollectionStatus]
    others: Mapping[str, str | None]
    """Skills that Skillpress did not install, each with its stamp if it has one."""


def root_status(roots: Roots | None = None, *, project: str | Path = ".") -> list[RootStatus]:
    """What is installed."""
    folder, roots = Path(project).resolve(), roots or Roots()
    paths = roots.named_or(folder, holds_skills)
    with transaction.holding(paths, roots.astray(paths, folder)) as held:
        return [_status(root) for root in held]


def global_roots_beside(shown: Sequence[RootStatus]) -> list[Path]:
    """The user's other roots that hold skills, which agents load in every project."""
    seen = {real_path(status.root) for status in shown}
    in_use = Roots(user=True).named_or(Path.cwd(), _visibly_holds_skills)
    return [root for root in in_use if real_path(root) not in seen]


def _visibly_holds_skills(root: Path) -> bool:
    return any(glob.iglob(f"*/{ENTRY}", root_dir=root))


def _status(root: Root) -> RootStatus:
    collections = [
        CollectionStatus(
            name,
            c.version,
            str(c.address(root.path)),
            list(c.packs),
            list(c.skills),
            c.linked,
            c.commit,
        )
        for name, c in root.record.items()
    ]
    others = {
        name: next((f"{collection} {version}" for collection, version in stamps_of(folder)), None)
        for name in root.names
        if name not in root.owners and (folder := root.folder(name)) and folder.is_skill
    }
    return RootStatus(root.path, collections, others)
