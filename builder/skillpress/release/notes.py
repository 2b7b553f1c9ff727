"""A diff in words, for the terminal, a pull request, the tag and the changelog."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillpress.errors import count
from skillpress.release.diff import Behaviour, Delta, Diff, PluginChange
from skillpress.release.release import Release
from skillpress.templates import markdown_text, render

CHANGELOG = "CHANGELOG.md"
_CHANGELOG_TITLE = b"# Changelog\n"
_COMMITS = "Commits to skills"
_COMMITS_SECTION = re.compile(
    rf"^#+ {_COMMITS}[ \t\r]*$(?:\s*^[-*] .*(?:\n[ \t]+\S.*)*)*\s*", re.MULTILINE
)
_MOST_COMMITS = 20
_LONGEST_SUBJECT = 100
_MOST_NAMES = 5
_MOST_FILES = 2
_PLUGIN_POWERS = {
    "hooks": "hooks on",
    "mcpServers": "MCP server",
    "lspServers": "LSP server",
    "executables": "executable",
}


class Line(NamedTuple):
    subject: str
    """The name of a skill, pack or plugin, if any."""
    text: str = ""
    new_name: str = ""

    def plain(self) -> str:
        text = f"now {self.new_name}" if self.new_name else self.text
        return " ".join(": ".join(filter(None, (self.subject, text))).split())

    def markdown(self) -> str:
        subject = f"`{self.subject}`" if self.subject else ""
        text = f"now `{self.new_name}`" if self.new_name else markdown_text(self.text)
        return "- " + ": ".join(filter(None, (subject, text)))


Section = tuple[str, Sequence[Line]]


def sections(diff: Diff, *, files: bool = False) -> list[Section]:
    """What a user must know, the most pressing first. With `files`, every file is named."""
    removed = [
        *map(Line, diff.removed),
        *(Line(pack, "the pack, not its skills") for pack in diff.packs.removed),
        *(Line(plugin, "the plugin") for plugin in diff.plugins.removed),
        *(Line(pack, f"the pack loses {', '.join(lost)}") for pack, lost in diff.losses.items()),
    ]
    needs = diff.requirements.items()
    every: list[Section] = [
        ("Removed", removed),
        ("Renamed", [Line(old, new_name=new) for old, new in diff.renamed.items()]),
        ("Added", [Line(name) for name in diff.added]),
        ("Changes to what agents do", [*_powers(diff, files), *_plugin_powers(diff, files)]),
        ("Requirements", [Line(name, _requirements(delta)) for name, delta in needs]),
        ("Changed", list(_changes(diff, files))),
        ("Plugins", list(_plugins(diff, files))),
        ("Packs", list(_packs(diff))),
        ("Collection", [Line("", text) for text in diff.settings]),
    ]
    return [(title, lines) for title, lines in every if lines]


def as_text(diff: Diff, *, files: bool = False) -> Iterator[str]:
    for title, lines in sections(diff, files=files):
        yield f"{title}:"
        yield from (f"  {line.plain()}" for line in lines)


def as_markdown(
    diff: Diff, words: str = "", commits: Sequence[str] = (), *, files: bool = False
) -> str:
    """Release notes. The maintainer's own words are Markdown, go first and are not repeated."""
    generated = sections(diff, files=files)
    if commits:
        generated.insert(0, (_COMMITS, _commit_lines(commits)))
    said = _headings_by_line(words)
    fresh = []
    for title, lines in generated:
        if unsaid := [line.markdown() for line in lines if not _is_said(line, title, said)]:
            fresh.append((title, unsaid))
    if not fresh and (generated or "No changes." in said):
        return f"{words.strip()}\n"
    changes = render("changes.md", sections=fresh)
    return f"{words.strip()}\n\n{changes}" if words.strip() else changes


def without_commits(text: str) -> str:
    """Words without their generated list of commits, which a separate target must not see."""
    return _COMMITS_SECTION.sub("", text)


def changelog(version: str, notes: str, previous: Release | None) -> bytes:
    earlier = previous.tree.read(CHANGELOG) if previous and CHANGELOG in previous.sums else b""
    entry = f"\n## {version}\n\n{notes}".encode()
    return _CHANGELOG_TITLE + entry + earlier.removeprefix(_CHANGELOG_TITLE)


def _headings_by_line(words: str) -> dict[str, set[str]]:
    headings, heading = defaultdict(set), ""
    for line in words.splitlines():
        if line.startswith("#"):
            heading = line.strip("# ")
        headings[line.strip()].add(heading)
    return dict(headings)


def _is_said(line: Line, title: str, said: dict[str, set[str]]) -> bool:
    headings = said.get(line.markdown(), set())
    if line.text or line.new_name:
        return bool(headings)
    return title in headings  # A bare name takes its meaning from its heading.


def _commit_lines(commits: Sequence[str]) -> list[Line]:
    subjects = list(dict.fromkeys(subject for subject in commits if subject.strip()))
    lines = [
        Line("", text if len(text) <= _LONGEST_SUBJECT else f"{text[:_LONGEST_SUBJECT]}...")
        for text in subjects[-_MOST_COMMITS:]
    ]
    if len(subjects) > len(lines):
        lines.append(Line("", f"and {count(len(subjects) - len(lines), 'earlier commit')}"))
    return lines


def _powers(diff: Diff, files: bool) -> Iterator[Line]:
    executables: dict[tuple[str, str], list[str]] = defaultdict(list)
    shared: dict[str, list[str]] = defaultdict(list)
    for change in diff.behaviour:
        if change.aspect == "executable":
            path, what = change.new or change.old, _executable_change(change)
            if change.skill in diff.shared.get(path, ()) and not files:
                shared[f"{what} {path}"].append(change.skill)
            else:
                executables[change.skill, what].append(path)
        elif change.aspect != "description":
            yield Line(change.skill, _setting_change(change))
    for (skill, what), paths in executables.items():
        yield Line(skill, f"{what} {', '.join(paths) if files else _some(paths)}")
    for text, skills in shared.items():
        yield Line("", f"{text}, in {_some(skills)}")


def _plugin_powers(diff: Diff, files: bool) -> Iterator[Line]:
    for change in diff.plugin_changes:
        for kind, delta in change.powers.items():
            for verb, names in zip(("adds", "drops", "changes"), delta, strict=True):
                if names:
                    listed = (
                        _some(names) if kind == "executables" and not files else ", ".join(names)
                    )
                    yield Line(change.name, f"the plugin {verb} {_PLUGIN_POWERS[kind]} {listed}")


def _executable_change(change: Behaviour) -> str:
    if change.old and change.new:
        return "changed executable"
    return "new executable" if change.new else "no longer executable"


def _setting_change(change: Behaviour) -> str:
    _, aspect, old, new = change
    if aspect != "hooks":
        return f"{aspect} was {old or 'not set'}, and is now {new or 'not set'}"
    if not new:
        return "no longer has hooks"
    return f"{'changed' if old else 'new'} hooks on {new}"


def _requirements(delta: Delta) -> str:
    parts = (("no longer requires", delta.removed), ("now requires", delta.added))
    return "; ".join(f"{verb} {', '.join(names)}" for verb, names in parts if names)


def _changes(diff: Diff, files: bool) -> Iterator[Line]:
    """A line for each skill with changes of its own, then one for each shared file."""
    reworded = {change.skill for change in diff.behaviour if change.aspect == "description"}
    shared: dict[tuple[str, str], list[str]] = defaultdict(list)
    for skill, delta in diff.files.items():
        parts = []
        for verb, paths in zip(("adds", "drops", "changes"), delta, strict=True):
            own = []
            for path in paths:
                if files or skill not in diff.shared.get(path, ()):
                    own.append(path)
                else:
                    shared[path, verb].append(skill)
            if own:
                parts.append(f"{verb} {_files(own, files)}")
        if skill in reworded:
            parts.append("new description")
        if parts:
            yield Line(skill, "; ".join(parts))
    told = {(b.skill, b.new or b.old) for b in diff.behaviour if b.aspect == "executable"}
    outcomes = {"adds": "is new in", "drops": "is gone from", "changes": "changes in"}
    for (path, verb), skills in sorted(shared.items()):
        if any((skill, path) not in told for skill in skills):
            yield Line("", f"{path} {outcomes[verb]} {_some(skills)}")


def _files(paths: Sequence[str], name_all: bool) -> str:
    return ", ".join(paths) if name_all or len(paths) <= _MOST_FILES else count(len(paths), "file")


def _plugins(diff: Diff, files: bool) -> Iterator[Line]:
    added = set(diff.plugins.added)
    for change in diff.plugin_changes:
        if change.name in added:
            yield Line(
                change.name, f"new, at {change.new_version}" if change.new_version else "new"
            )
            continue
        parts = [_versions(change)]
        for verb, paths in zip(("adds", "drops", "changes"), change.files, strict=True):
            if paths:
                parts.append(f"{verb} {_files(paths, files)}")
        yield Line(change.name, "; ".join(parts))


def _versions(change: PluginChange) -> str:
    old, new = change.old_version, change.new_version
    if old and new and old != new:
        return f"{old} to {new}"
    return f"changed since {old}" if old else "changed"


def _packs(diff: Diff) -> Iterator[Line]:
    yield from (Line(name, "new") for name in diff.packs.added)
    yield from (Line(name, "new description") for name in diff.packs.changed)
    for name, delta in diff.members.items():
        if delta.added:
            yield Line(name, f"gains {_some(delta.added)}")


def _some(names: Sequence[str]) -> str:
    listed = ", ".join(names[:_MOST_NAMES])
    return f"{listed} and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else listed
