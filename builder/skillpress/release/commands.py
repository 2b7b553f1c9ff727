"""The install commands that we print. Each must work exactly as printed."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

from skillpress import agents
from skillpress.address import Address, stored_address
from skillpress.bundle.contents import Bundle
from skillpress.collection.plugins import plugin_name
from skillpress.release.index import PLUGINS, Index
from skillpress.release.source_layout import SourceLayout, source_layout
from skillpress.release.version import parse_version
from skillpress.shell import command
from skillpress.templates import powershell_string
from skillpress.tree import paths

# Windows cuts a command at 8,191 characters, and npx adds its own paths.
_LONGEST_COMMAND = 7000
_MOST_WITHOUT_WILDCARD = 3
_RESERVED_MARKETPLACES = re.compile(
    r"""(?=.*(claude|anthropic)) .* (official|plugins|marketplace|community|-for-|agent-skills) .*
    | claudeai-.* | (knowledge-work|financial-services|first-party)-plugins
    | agent-skills | life-sciences | healthcare | inline | builtin | skills-dir""",
    re.VERBOSE,
)


def marketplace_name(collection: str) -> str:
    """The collection's name, unless Claude Code keeps that for Anthropic's marketplaces."""
    if not _RESERVED_MARKETPLACES.fullmatch(collection):
        return collection
    words = [word for word in collection.split("-") if not re.search("claude|anthropic", word)]
    return "-".join([*words, "packs"])


@dataclass(frozen=True)
class Commands:
    index: Index
    address: str | None
    """Where the release is published. With None, the commands run from a checkout."""
    agent: str = "claude-code"
    in_place: Bundle | None = None
    """The source, if users install from its own layout. It has no install scripts."""

    def npx_list(self, *, latest: bool = False) -> str:
        return f"{self._npx_add(latest=latest)}{self._npx_depth} --list"

    def npx(self, skills: Collection[str], *, latest: bool = False) -> list[str]:
        start = f"{self._npx_add(latest=latest)}{self._npx_depth} {self._destination}"
        has_others = bool(self._layout and self._layout.has_other_skills)
        return self._npx_lines(start, skills, has_others=has_others)

    def npx_from_site(self, site: str, skills: Collection[str]) -> list[str]:
        """`site` is a word of the command as it stands, so that it can be a placeholder."""
        start = f"npx skills add {site} --agent {self.agent}"
        return self._npx_lines(start, skills, has_others=False)

    def skillpress(self, name: str, option: str = "--pack", *, latest: bool = False) -> str:
        source = self.address or "."
        if self.address and self.index.tag and not latest:
            source += f"#{self.index.tag}"
        return f"{command('skillpress', 'install', source)} {self._choice(name, option)}"

    def script(self, name: str, option: str = "--pack", *, latest: bool = False) -> str:
        choice, ref = self._choice(name, option), self._ref(latest=latest)
        if not self.address:
            return f"sh install.sh {choice}"
        if raw := self._raw_url("install.sh", ref):
            # Through a pipe, a failed download would look like a success.
            return f'f=$(mktemp) && {command("curl", "-fsSL", raw)} -o "$f" && sh "$f" {choice}'
        return f'{self._clone(ref)} && sh "$d/install.sh" {choice}'

    def powershell(self, name: str, option: str = "--pack", *, latest: bool = False) -> str:
        """Always a script block, since Windows refuses to run a .ps1 file by default."""
        choice, ref = self._choice(name, option), self._ref(latest=latest)
        if not self.address:
            return f"{_script_block('Get-Content -Raw install.ps1 -ea Stop')} --from . {choice}"
        if raw := self._raw_url("install.ps1", ref):
            return f"{_script_block(f'irm {powershell_string(raw)}')} {choice}"
        branch = f"--branch {powershell_string(ref)} " if ref else ""
        script = _script_block('Get-Content -Raw -LiteralPath "$d/install.ps1" -ea Stop')
        return (
            "$d = Join-Path ([IO.Path]::GetTempPath()) (New-Guid); "
            f"git -c advice.detachedHead=false clone -q --depth 1 {branch}"
            f"{powershell_string(self._clone_url())} $d; {script} {choice}"
        )

    def claude(self, pack: str, *, latest: bool = False) -> list[str]:
        """Empty in place, unless the source's own marketplace offers the pack's skills."""
        plugins = [self.plugin(pack)]
        if self._layout:
            plugins = self._layout.plugins_for(pack, self.index.packs[pack].skills)
        if not plugins:
            return []
        ref = self._ref(latest=latest)
        add = "claude plugin marketplace add"
        place = self._place
        if place and (url := _marketplace_url(place)):
            first = f"{add} {command(f'{url}#{ref}' if ref else url)}"
        elif place:
            # Claude Code goes on reading a marketplace from its folder, so the clone must stay.
            kept = f"mkdir -p ~/.claude && d=$(mktemp -d ~/.claude/{self.index.name}.XXXXXX)"
            first = f'{self._clone(ref, kept)} && {add} "$d"'
        else:
            first = f"{add} ./"
        return [first, *(command("claude", "plugin", "install", plugin) for plugin in plugins)]

    def other_clients(self, pack: str, *, latest: bool = False) -> dict[str, list[str]]:
        """By client, for a pack with a plugin folder. They run in a checkout, which must stay.

        The checkout decides the version, so `latest` changes nothing.
        """
        name = self._plugin_name(pack)
        plugin = command(self.plugin(pack))
        return {
            "Codex": ["codex plugin marketplace add ./", f"codex plugin add {plugin}"],
            "Copilot CLI": [
                "copilot plugin marketplace add ./",
                f"copilot plugin install {plugin}",
            ],
            "Gemini CLI": [command("gemini", "extensions", "install", f"./{PLUGINS}/{name}")],
        }

    def copy(
        self, skills: Sequence[str], root: str | None = None, *, latest: bool = False
    ) -> list[str]:
        """Into `root`, or else the agent's user root. Only in place does it make its own checkout."""
        root = root or agents.table()[self.agent].user_root
        if self._layout:
            clone = [self._clone(self._ref(latest=latest))] if self.address else []
            top = '"$d"' if self.address else "."
            return [*clone, f"mkdir -p {root}", *_copy_folders(self._layout, skills, top, root)]
        # Into the root and never onto ROOT/NAME, where a second run would nest the folder.
        return [f"mkdir -p {root}", *_lines("cp -R", skills, f" {root}/")]

    def plugin(self, pack: str) -> str:
        return f"{self._plugin_name(pack)}@{self.marketplace}"

    @property
    def marketplace(self) -> str:
        return marketplace_name(self.index.name)

    @property
    def offers_latest(self) -> bool:
        """Not for a prerelease, whose repository may have no stable version yet."""
        version = self.index.version
        return bool(self.address) and (version is None or parse_version(version).stable)

    @property
    def npx_can_update(self) -> bool:
        """It cannot from a temporary clone."""
        return self._place is not None and _skills_cli_takes_ref(self._place)

    @property
    def claude_can_update(self) -> bool:
        """It does not pull a clone that we made for it."""
        return self._place is not None and _marketplace_url(self._place) is not None

    @property
    def _layout(self) -> SourceLayout | None:
        return source_layout(self.in_place) if self.in_place else None

    @property
    def _npx_depth(self) -> str:
        return " --full-depth" if self._layout and self._layout.needs_deep_search else ""

    @property
    def _place(self) -> Address | None:
        return stored_address(self.address) if self.address else None

    def _plugin_name(self, pack: str) -> str:
        plugin = self.index.plugins.get(pack)
        return plugin.name if plugin else plugin_name(self.index, pack)

    def _ref(self, *, latest: bool) -> str | None:
        return self.index.latest_ref if latest else self.index.tag

    @property
    def _destination(self) -> str:
        # In a checkout, the current project would be the checkout itself.
        return f"--agent {self.agent}{'' if self.address else ' --global'}"

    def _choice(self, name: str, option: str) -> str:
        return f"{self._destination} {option} {name}"

    def _npx_lines(self, start: str, skills: Collection[str], *, has_others: bool) -> list[str]:
        if not skills:
            return []
        is_everything = len(skills) == len(self.index.skills) and not has_others
        # "*" passes over internal skills.
        if is_everything and not any(skill.internal for skill in self.index.skills.values()):
            return [f"{start} {command('--skill', '*')}"]
        return list(_lines(start, [f"--skill {name}" for name in skills], ""))

    def _npx_add(self, *, latest: bool) -> str:
        place = self._place
        if place is None:
            return "npx skills add ."
        ref = self._ref(latest=latest)
        if _skills_cli_takes_ref(place):
            return command("npx", "skills", "add", str(replace(place, ref=ref)))
        if not ref and place.local_path:
            return command("npx", "skills", "add", self._clone_url())
        return f'{self._clone(ref)} && npx skills add "$d"'

    def _clone(self, ref: str | None, folder: str = "d=$(mktemp -d)") -> str:
        options = ["-q", "--depth", "1", *(["--branch", ref] if ref else [])]
        clone = command(
            "git", "-c", "advice.detachedHead=false", "clone", *options, self._clone_url()
        )
        return f'{folder} && {clone} "$d"'

    def _clone_url(self) -> str:
        path = self._place and self._place.local_path
        return path.as_uri() if path else str(self.address)

    def _raw_url(self, file: str, ref: str | None) -> str | None:
        # An SSH address suggests a private repository, which serves no raw files to strangers.
        place = self._place
        if not place or not place.is_forge or place.scheme != "https":
            return None
        name = quote(ref or "HEAD")
        if place.host != "github.com":
            return f"https://gitlab.com/{place.repository}/-/raw/{name}/{file}"
        if ref:
            name = f"refs/{'tags' if ref == self.index.tag else 'heads'}/{name}"
        return f"https://raw.githubusercontent.com/{place.repository}/{name}/{file}"


def _script_block(reader: str) -> str:
    return f"& ([scriptblock]::Create(({reader})))"


def _copy_folders(
    layout: SourceLayout, skills: Sequence[str], top: str, root: str
) -> Iterator[str]:
    """With -L, since a symlink that leaves its skill would be dead in the copy."""
    by_parent = defaultdict(list)
    for name in skills:
        folder, home = layout.folders[name], f"{root}/{command(name)}"
        if not folder:  # cp would take .git along.
            yield f"mkdir -p {home} && git -C {top} archive HEAD | tar -xf - -C {home}"
        elif paths.basename(folder) != name:
            yield f"mkdir -p {home} && cp -RL {top}/{command(folder)}/. {home}/"
        else:
            by_parent[paths.parent(folder)].append(name)
    words = []
    for parent, names in by_parent.items():
        if parent and len(names) > _MOST_WITHOUT_WILDCARD and layout.holds_only(parent, set(names)):
            words.append(f"{top}/{command(parent)}/*")
        else:
            words += [f"{top}/{command(layout.folders[name])}" for name in names]
    if words:
        yield from _lines("cp -RL", words, f" {root}/")


def _skills_cli_takes_ref(place: Address) -> bool:
    """The Skills CLI reads #REF only after these. It takes other web addresses for sites."""
    if place.label.startswith("git@"):
        return True
    if place.scheme == "https" and (place.is_forge or "/_git/" in place.repository):
        return True
    return place.has_git_ending and place.label.startswith(("http://", "https://", "ssh://"))


def _marketplace_url(place: Address) -> str | None:
    """The address in a form that Claude Code clones, if there is one."""
    if place.is_forge and place.scheme == "https":
        return f"{place.public_url}.git"
    if place.has_git_ending and (place.is_web or place.label.startswith("git@")):
        return place.label
    return None


def _lines(start: str, words: Sequence[str], end: str) -> Iterator[str]:
    line = start
    for word in words:
        if len(line) + len(word) > _LONGEST_COMMAND:
            yield line + end
            line = start
        line += f" {word}"
    yield line + end
