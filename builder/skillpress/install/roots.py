"""Which roots a command acts on."""

import errno
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillpress import agents, limits
from skillpress.collection.discovery import ENTRY, folder_matcher
from skillpress.collection.manifest import MANIFEST, read_manifest
from skillpress.disk import read_file
from skillpress.errors import SkillpressError
from skillpress.install.policy import POLICY, read_policy
from skillpress.install.record import RECORD, STATE
from skillpress.links import is_link, leaves, real_path
from skillpress.shell import command
from skillpress.tree import paths


@dataclass(frozen=True)
class Roots:
    """Roots by agent or by folder. With neither, commands look for those in use."""

    agents: Sequence[str] = ()
    folders: Sequence[str | Path] = ()
    user: bool = False
    """The agents' roots of the user, not of the project."""

    def named(self, start: Path) -> list[Path]:
        """Agents' roots are those of the project around `start`; folders are relative to it."""
        project, folders = find_project(start), self._folders(start)
        roots = _distinct([*agents.roots_of(self.agents, project, user=self.user), *folders])
        for root in roots:
            _require_folder_or_nothing(root)
            if is_source_folder(root):
                raise own_source(root)
        return roots

    def named_or(self, start: Path, is_in_use: Callable[[Path], bool]) -> list[Path]:
        if self.agents or self.folders:
            return self.named(start)
        project = find_project(start)
        usual = agents.user_roots() if self.user else [project / r for r in agents.project_roots()]
        return _distinct(root for root in usual if is_in_use(root) and not is_source_folder(root))

    def named_or_usual(self, start: Path) -> list[Path]:
        """Where to install: as named, or else as the policy says, or else where skills are."""
        if self.agents or self.folders:
            return self.named(start)
        project = find_project(start)
        if self.user:
            roots = self.named_or(start, Path.is_dir)
        elif (project / POLICY).is_file():
            roots = Roots(read_policy(project).agents).named(start)
        else:
            roots = existing_roots(project)
        if not roots:
            raise _no_root_chosen()
        return roots

    def astray(self, roots: Iterable[Path], start: Path) -> list[Path]:
        """The roots that the project, and not the user, points elsewhere. They are only read."""
        if self.user:
            return []
        project = find_project(start)
        chosen = {real_path(folder) for folder in self._folders(start)}
        return [root for root in roots if leaves(root, project) and real_path(root) not in chosen]

    def _folders(self, start: Path) -> list[Path]:
        for folder in self.folders:
            if "\0" in str(folder):
                raise SkillpressError(f"the root {str(folder)!r} holds a NUL", "Correct the path.")
        return [start / agents.expand_home(Path(folder)) for folder in self.folders]


def existing_roots(project: Path) -> list[Path]:
    """The roots that a project evidently installs to. A plain `skills` may be its own work."""
    evident = {a.project_root for a in agents.table().values() if a.project_root.startswith(".")}
    return _distinct(
        root
        for place in agents.project_roots()
        if (root := project / place).is_dir()
        and (place in evident or is_managed(root))
        and not is_source_folder(root)
    )


def agents_of(roots: Sequence[Path], project: Path) -> list[str]:
    """One agent's name for each root that some agent has in the project."""
    names = agents.usual_names()
    by_real_path = {real_path(project / place): name for place, name in names.items()}
    by_path = {project / place: name for place, name in names.items()}
    found = (by_path.get(root) or by_real_path.get(real_path(root)) for root in roots)
    return sorted({name for name in found if name})


def _no_root_chosen() -> SkillpressError:
    present = agents.on_this_machine()
    if present:
        hint = f"This machine has {', '.join(present)}: try `--agent {','.join(present)}`."
    else:
        hint = "No agent was found on this machine; usual ones are claude-code and codex."
    return SkillpressError("no root was chosen", f"Give --agent NAME or --root DIR. {hint}")


def _require_folder_or_nothing(root: Path) -> None:
    try:
        root.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise SkillpressError(
                f"{root} leads into a loop of links", "Replace one of them with a real folder."
            ) from None
    if root.exists() and not root.is_dir():
        raise SkillpressError(f"{root} is not a folder", "Choose another root.")


def links_out(root: Path) -> SkillpressError:
    return SkillpressError(
        f"{root} links out of the project, to {real_path(root)}",
        "Replace the link with a real folder. If you do mean to change that place, name it with "
        f"`{command('--root', str(real_path(root)))}` in install, upgrade or uninstall.",
    )


def find_project(start: Path) -> Path:
    """The nearest folder upwards with a policy, a record or `.git`; or else `start`."""
    home = real_path(Path.home())
    for folder in (start, *start.parents):
        if folder == home:  # Its roots are the user's own, and no project's.
            break
        if os.path.lexists(folder / ".git") or (folder / POLICY).is_file():
            return folder
        if any(os.path.isfile(f"{folder}/{root}/{RECORD}") for root in agents.project_roots()):
            return folder
    return start


def is_managed(root: Path) -> bool:
    return (root / STATE).is_dir()


def holds_skills(root: Path) -> bool:
    if not root.is_dir():
        return False
    return is_managed(root) or any(is_link(p) or (p / ENTRY).exists() for p in root.iterdir())


def own_source(root: Path) -> SkillpressError:
    return SkillpressError(
        f"{root} is a collection's own source, and is never a root", "Choose another agent or root."
    )


def is_source_folder(root: Path) -> bool:
    root = real_path(root)
    for project in (up for up in (root, *root.parents) if (up / MANIFEST).is_file()):
        patterns = read_manifest(read_file(project / MANIFEST, limits.FILE_BYTES)).skill_folders
        relative = paths.resolve("", root.relative_to(project).as_posix())
        around = [up for up in paths.lineage(relative) if up or not relative]
        if any(map(folder_matcher(patterns), around)):
            return True
        if relative and any(map(folder_matcher([*map(paths.parent, patterns)]), [relative])):
            return True
    return False


def _distinct(roots: Iterable[Path]) -> list[Path]:
    by_real_path: dict[Path, Path] = {}
    for root in roots:
        real = real_path(root)
        by_real_path.setdefault(real, root)
        if root == real and not root.exists():  # It cannot be made through a dangling link.
            by_real_path[real] = root
    return list(by_real_path.values())
