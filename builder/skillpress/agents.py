"""The table of roots: where each agent loads skills from."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillpress.errors import SkillpressError, unknown

# Agents read these too, though no installer writes to them.
_OTHER_PROJECT_ROOTS = (".codex/skills", ".github/skills", ".kimi-code/skills")
_SHARED_FOLDER = ".agents"
# Of the agents that share a root, these are the ones to name.
_BEST_KNOWN = ("claude-code", "codex")


class Agent(NamedTuple):
    name: str
    project_root: str
    user_root: str
    home_variable: str

    def user_folder(self) -> Path | None:
        if home := os.environ.get(self.home_variable):
            return expand_home(
                Path(home, root_in_home(self.user_root, self.home_variable))
            ).absolute()
        return expand_home(Path(self.user_root)) if self.user_root else None


def root_in_home(user_root: str, variable: str) -> str:
    """The user root, from the folder that an agent's home variable names."""
    if variable == "XDG_CONFIG_HOME":
        return user_root.partition(".config/")[2]
    return "skills"


def expand_home(root: Path) -> Path:
    try:
        return root.expanduser()
    except RuntimeError, ValueError:
        raise SkillpressError(
            f"{root} starts at a home folder that is not known", "Write the path in full."
        ) from None


@cache
def table() -> dict[str, Agent]:
    rows = Path(__file__).with_name("agents.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return {agent.name: agent for agent in (Agent(*row.split("\t")) for row in rows)}


def project_roots() -> list[str]:
    return sorted({agent.project_root for agent in table().values()} | set(_OTHER_PROJECT_ROOTS))


def usual_names() -> dict[str, str]:
    """One agent's name for each project root."""
    names: dict[str, str] = {}
    for name in (*_BEST_KNOWN, *table()):
        names.setdefault(table()[name].project_root, name)
    return names


def on_this_machine() -> list[str]:
    """The agents that have a folder of their own in the user's home."""
    return [agent.name for agent in table().values() if _has_home(agent)]


def _has_home(agent: Agent) -> bool:
    root = agent.user_folder()
    if root and root.parent.name != _SHARED_FOLDER:
        return root.parent.is_dir()
    own = agent.name.removesuffix("-cli").removeprefix("github-")
    return any((Path.home() / place).is_dir() for place in (f".{own}", f".config/{own}"))


def user_roots() -> list[Path]:
    usual = {expand_home(Path(agent.user_root)) for agent in table().values() if agent.user_root}
    return sorted(usual | {root for agent in table().values() if (root := agent.user_folder())})


def roots_of(names: Iterable[str], project: Path, *, user: bool) -> list[Path]:
    """The roots of the named agents; each name may be a comma-separated list."""
    roots = []
    for name in (part.strip() for listed in names for part in listed.split(",")):
        agent = table().get(name.lower())
        if agent is None:
            raise unknown("agent", name, table(), "Skillpress")
        root = agent.user_folder() if user else project / agent.project_root
        if root is None:
            raise SkillpressError(
                f"{name} loads skills from projects only", "Leave out --global, or use --root."
            )
        roots.append(root)
    return roots
