"""The commands that a page's install box chooses from."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from skillpress import agents
from skillpress.publish.site.catalog import Edition
from skillpress.release.commands import Commands

# The page's script fills these in.
AGENT, ROOT, USER_ROOT, SITE = "@AGENT@", "@ROOT@", "@USER_ROOT@", "@SITE@"

_SKILL = "@SKILL@"
_WHERE = f"Installs into {ROOT} in the current folder."
_COPIES = f"Copies into {USER_ROOT}, and overwrites files of the same name."
METHODS = {
    "npx": {"label": "Skills CLI", "hint": f"{_WHERE} Needs Node.js 26."},
    "site": {
        "label": "Skills CLI, from this site",
        "hint": f"{_WHERE} Needs Node.js 26.",
    },
    "skillpress": {
        "label": "Skillpress",
        "hint": f"{_WHERE} Keeps your edits and files, and can upgrade and uninstall.",
    },
    "shell": {"label": "Shell script", "hint": f"{_WHERE} Needs neither Node nor Python."},
    "powershell": {
        "label": "PowerShell",
        "hint": f"{_WHERE} For Windows PowerShell 5.1 and PowerShell 7.",
    },
    "claude": {
        "label": "Claude Code plugin",
        "hint": "Installs the pack as a plugin of Claude Code, for all of your projects.",
    },
    "clone": {"label": "Copy by hand", "hint": _COPIES},
    "copy": {"label": "Copy by hand", "hint": f"Run it in a checkout of this release. {_COPIES}"},
}

Offer = dict[str, dict[str, str]]
"""By method, the command for "latest" and for "exact", where it has them."""


class Shown(NamedTuple):
    """What the box says without JavaScript."""

    command: str
    hint: str
    pinned: str | None = None
    """The command for this exact version, if `command` follows the latest."""
    lacks_address: bool = False


class InstallBox:
    usual_agent = "claude-code"

    def __init__(self, edition: Edition, repository: str | None, url: str | None) -> None:
        index = edition.release.index
        self.url = url
        self.site = url.rstrip("/") if url else "SITE_ADDRESS"
        self._edition, self._index = edition, index
        self._commands = Commands(index, index.url or repository, AGENT, edition.release.in_place)
        if not index.version:
            self._versions = ["latest"]
        elif edition.is_latest and edition.stable:
            self._versions = ["latest", "exact"]
        else:
            self._versions = ["exact"]

    def for_pack(self, name: str) -> Offer:
        return self._offer(self._index.packs[name].skills, "--pack", name)

    def for_skill(self, name: str) -> Offer:
        skills = self._index.with_requirements([name])
        # In place, each skill has a folder of its own to copy from.
        if len(skills) > 1 or self._commands.in_place:
            return self._offer(skills, "--skill", name)
        return {
            method: {version: text.replace(_SKILL, name) for version, text in way.items()}
            for method, way in self._for_lone_skill.items()
        }

    @cached_property
    def _for_lone_skill(self) -> Offer:
        """Most skills require no other, and their commands differ only in the name."""
        return self._offer([_SKILL], "--skill", _SKILL)

    def without_script(self, offer: Offer) -> Shown:
        if not offer:
            return Shown("", "This installs only as a plugin, from a repository of the collection.")
        method = next(name for name in METHODS if name in offer)
        first, *others = map(self._filled, offer[method].values())
        hint = f"For Claude Code. {self._filled(METHODS[method]['hint'])}"
        return Shown(first, hint, others[0] if others else None, method == "site" and not self.url)

    def _filled(self, text: str) -> str:
        agent = agents.table()[self.usual_agent]
        text = text.replace(AGENT, agent.name).replace(ROOT, agent.project_root)
        return text.replace(USER_ROOT, agent.user_root).replace(SITE, self.site)

    def _offer(self, skills: Sequence[str], option: str, name: str) -> Offer:
        offer: Offer = {}
        for version in self._versions:
            methods = self._methods(skills, option, name, latest=version == "latest")
            for method, lines in methods.items():
                if lines:
                    offer.setdefault(method, {})[version] = "\n".join(lines)
        return offer

    def _methods(
        self, skills: Sequence[str], option: str, name: str, *, latest: bool
    ) -> dict[str, list[str]]:
        commands = self._commands
        site = SITE if latest else f"{SITE}/{self._edition.home}".rstrip("/")
        found = {"site": commands.npx_from_site(site, skills)}
        if not commands.address:  # Every other method needs a repository that a visitor can get.
            if skills:
                # A site's index knows no packs, so Skillpress takes the same list of skills.
                found["skillpress"] = [
                    line.replace("npx skills add", "skillpress install", 1)
                    for line in found["site"]
                ]
            return found
        if self._index.version and option == "--pack":
            found["claude"] = commands.claude(name, latest=latest)
        if not skills:
            return found
        found["npx"] = commands.npx(skills, latest=latest)
        found["skillpress"] = [commands.skillpress(name, option, latest=latest)]
        if not self._index.version:
            return found
        if commands.in_place:
            found["clone"] = commands.copy(skills, USER_ROOT, latest=latest)
            return found
        found["shell"] = [commands.script(name, option, latest=latest)]
        found["powershell"] = [commands.powershell(name, option, latest=latest)]
        if not latest:
            found["copy"] = commands.copy(skills, USER_ROOT)
        return found
