"""Whether the skills in a root are whole, however they got there."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from skillpress import agents, limits
from skillpress.address import Address
from skillpress.collection.discovery import ENTRY, Found
from skillpress.collection.skill import read_skill
from skillpress.collection.toml_file import TomlFile
from skillpress.disk import read_file
from skillpress.errors import SkillpressError
from skillpress.install.changes import InstallRequest, after_install, as_known_in, copied_skill
from skillpress.install.ownership import Ownership, classify, displaces
from skillpress.install.plan import is_dropped, make_plan, retirement
from skillpress.install.policy import POLICY
from skillpress.install.record import InstalledCollection, InstalledSkill
from skillpress.install.root import Root, SkillFolder
from skillpress.install.roots import find_project
from skillpress.install.skills_cli_lock import locked_skills
from skillpress.install.stamps import stamps_of
from skillpress.links import real_path
from skillpress.release.version import Version
from skillpress.shell import command
from skillpress.sources.source import Source
from skillpress.tree import paths

State = Literal["complete", "absent", "incomplete", "drifted", "conflicting", "legacy"]


@dataclass(frozen=True)
class Verdict:
    name: str
    root: Path
    state: State
    version: str | None
    collection: str | None
    problem: str | None = None
    repair: str | None = None


class Remark(NamedTuple):
    """Worth knowing, but no fault of the install."""

    name: str
    root: Path
    problem: str
    repair: str


def examine(
    root: Root, source: Source | None, packs: Sequence[str], project: Path
) -> list[Verdict]:
    """Judge against the source if there is one; else against the record, then by stamps."""
    if source:
        return list(_against_source(root, as_known_in(root, source), packs, project))
    verdicts = [v for name in root.record for v in _against_record(root, name, project)]
    judged = {verdict.name for verdict in verdicts}
    sources = {name: locked.source for name, locked in locked_skills(project).items()}
    return [*verdicts, *_by_stamps(root, judged, sources)]


def shadowed(root: Root, project: Path) -> Iterator[Remark]:
    """Skills of a project's root that hide a user's skill of the same name."""
    here = real_path(root.path)
    readers = [a for a in agents.table().values() if real_path(project / a.project_root) == here]
    user_roots = {real_path(folder) for agent in readers if (folder := agent.user_folder())}
    user_roots.discard(here)
    for user_root in filter(Path.is_dir, sorted(user_roots)):
        for name in root.names:
            hidden = user_root / name
            if (hidden / ENTRY).exists() and real_path(hidden) != real_path(here / name):
                yield Remark(name, root.path, f"it shadows {hidden}", _move_out(hidden))


def _against_record(root: Root, collection: str, project: Path) -> Iterator[Verdict]:
    installed = root.record[collection]
    reinstall = _sync(root, collection, project) or _reinstall(root, installed)
    for name, expected in installed.skills.items():
        folder = root.folder(name)
        state, problem = _compare(folder, expected, installed.stamp, installed.version)
        repair = _forced_if_needed(reinstall, classify(root, name, None)) if problem else None
        version = folder.stamp(installed.stamp) if folder else None
        yield Verdict(name, root.path, state, version, collection, problem, repair)
    for name in installed.retired:
        if name not in root.owners and (folder := root.folder(name)) and folder.is_skill:
            version, out = folder.stamp(installed.stamp), _move_out(folder.path)
            yield Verdict(name, root.path, "legacy", version, collection, "it is retired", out)


def _against_source(
    root: Root, source: Source, packs: Sequence[str], project: Path
) -> Iterator[Verdict]:
    index, installed = source.index, root.record.get(source.index.name)
    present = [name for name in root.names if (f := root.folder(name)) and not f.is_leftover]
    expected = index.skills.keys() & {*present, *(installed.skills if installed else ())}
    if not packs and not expected:
        packs = index.default_packs
    needed = index.select(packs, expected)
    source.release.load(needed)
    unrecorded = {name for name in expected if root.owners.get(name) != index.name}
    request = InstallRequest(project, packs, sorted(unrecorded - set(index.select(packs))))
    install = _install_that_works(root, source, request)
    needers = {other: name for name in needed for other in index.skills[name].requires}
    for name in needed:
        folder = root.folder(name)
        state, problem = _compare(folder, _expected(root, source, name), index.stamp, index.version)
        if state == "absent" and name in needers:
            problem = f"it is missing, and {needers[name]} requires it"
        if (owner := root.owners.get(name, index.name)) != index.name:
            state, problem = "conflicting", f"it belongs to the collection {owner}"
        repair = _forced_if_needed(install, classify(root, name, source)) if problem else None
        version = folder.stamp(index.stamp) if folder else None
        yield Verdict(name, root.path, state, version, index.name, problem, repair)
    for name in present:
        folder = root.folder(name)
        if (
            folder
            and root.owners.get(name, index.name) == index.name
            and is_dropped(folder, source)
        ):
            ownership = classify(root, name, source)
            repair = _move_out(folder.path) if ownership.holds_users_work else install
            problem, version = f"it is {retirement(source, name)}", folder.stamp(index.stamp)
            yield Verdict(name, root.path, "legacy", version, index.name, problem, repair)


def _expected(root: Root, source: Source, name: str) -> InstalledSkill:
    recorded, folder = root.recorded(name), root.folder(name)
    if recorded and recorded.link:
        return recorded
    skill = copied_skill(source, name)
    if recorded or folder is None:
        return skill
    # The Skills CLI never installs some files.
    skipped = set(filter(paths.skills_cli_skips, folder.missing(skill.files)))
    return skill._replace(files={p: sum for p, sum in skill.files.items() if p not in skipped})


def _install_that_works(root: Root, source: Source, request: InstallRequest) -> str:
    """One command for all that the request covers. The plan tells whether it needs --force."""
    index, installed = source.index, root.record.get(source.index.name)
    is_held = _holds(root, source)
    if installed and not request.packs and not request.skills:
        if is_held and (sync := _sync(root, index.name, request.project)):
            return sync
        packs = [pack for pack in installed.packs if pack in index.packs]
        skills = [skill for skill in installed.requested if skill in index.skills]
        request = replace(request, packs=packs, skills=skills)
    request = replace(request, symlink=bool(installed and installed.linked))
    # A ref would become the pin, so one is named only if the user asked about other content.
    address = replace(source.address, ref=None) if is_held else source.address
    install = _install(root, address, request)
    needed = index.select(request.packs, request.skills)
    rivals = sorted({root.owners.get(name, index.name) for name in needed} - {index.name})
    if rivals:
        removals = [command("skillpress", "uninstall", r, "--root", str(root.path)) for r in rivals]
        return " && ".join(f"{step} --force" for step in (*removals, install))
    try:
        is_blocked = bool(
            make_plan(root, [after_install(root, source, request)], force=False).blockers
        )
    except SkillpressError:
        if not displaces(root, source):
            removal = command("skillpress", "uninstall", index.name, "--root", str(root.path))
            return f"{removal} --force && {install.removesuffix(' --symlink')} --force"
        is_blocked = True
    return f"{install} --force" if is_blocked else install


def _holds(root: Root, source: Source) -> bool:
    installed = root.record.get(source.index.name)
    return installed is not None and installed.digest == source.index.digest


def _sync(root: Root, collection: str, project: Path) -> str | None:
    """The repair for a collection that the project's policy keeps in this root."""
    if not (project / POLICY).is_file():
        return None
    file = TomlFile(read_file(project / POLICY, limits.MIB), "policy", POLICY)
    if file.problems or collection not in file.document.get("collections", {}):
        return None
    if file.document.get("profiles"):  # Without the profile in use, `sync` would change packs.
        return None
    known = [name for name in file.document["agents"] if name.lower() in agents.table()]
    if real_path(root.path) not in map(real_path, agents.roots_of(known, project, user=False)):
        return None
    if find_project(Path.cwd()) == project:
        return command("skillpress", "sync")
    return command("skillpress", "-C", str(project), "sync")


def _forced_if_needed(install: str, ownership: Ownership) -> str:
    if ownership.holds_users_work and not install.endswith(" --force"):
        return f"{install} --force"
    return install


def _compare(
    folder: SkillFolder | None, expected: InstalledSkill, key: str, version: str | None
) -> tuple[State, str | None]:
    """How a folder differs from what it should be, whoever's it is."""
    if folder is None:
        return "absent", "it is missing"
    if folder.link and not folder.is_folder:
        return "absent", f"its link to {folder.link} is broken"
    if expected.link:
        if not folder.link or Path(folder.link) != Path(expected.link):
            return "conflicting", f"it is no longer a link to {expected.link}"
        return ("complete", None) if folder.is_skill else ("incomplete", f"it lacks {ENTRY}")
    if not folder.is_folder:
        return "conflicting", "it is a file, not a folder"
    differing, missing = folder.edited(expected.files), folder.missing(expected.files)
    if version and ENTRY in differing and folder.frontmatter and folder.stamp(key) != version:
        if folder.stamp(key) is None:
            return "conflicting", f"it has no stamp `{key}`, so it may be another skill"
        return "drifted", f"its stamp is {folder.stamp(key)}, not {version}"
    if differing:
        return "drifted", f"edited: {', '.join(differing)}"
    if missing:
        state: State = "absent" if len(missing) == len(expected.files) else "incomplete"
        return state, f"missing: {', '.join(missing)}"
    if plain := folder.not_executable(expected):
        return "incomplete", f"not executable: {', '.join(plain)}"
    if broken := [p for p in folder.broken_scripts(expected.crlf_scripts) if p in expected.files]:
        return "incomplete", _crlf_problem(broken)
    return "complete", None


def _crlf_problem(scripts: Sequence[str]) -> str:
    return f"cannot start with CRLF line ends, as git's autocrlf writes: {', '.join(scripts)}"


def _by_stamps(root: Root, judged: set[str], sources: Mapping[str, str]) -> Iterator[Verdict]:
    """With no record and no source, nothing proves a folder unedited, so repairs back it up."""
    families: dict[str, dict[str, Version]] = defaultdict(dict)
    unstamped = {}
    for name in root.names:
        folder = None if name in judged else root.folder(name)
        if folder and folder.link and not folder.path.exists():
            problem, repair = (
                f"its link to {folder.link} is broken",
                command("rm", str(folder.path)),
            )
            yield Verdict(name, root.path, "absent", None, None, problem, repair)
        elif folder and folder.is_skill:
            if stamp := next(stamps_of(folder), None):
                families[stamp[0]][name] = stamp[1]
            else:
                unstamped[name] = folder
    family_of_source = {}
    for collection, members in families.items():
        source = next((sources[name] for name in members if name in sources), "SOURCE")
        family_of_source[source] = collection
        yield from _by_family(root, collection, members, source)
    for name, folder in unstamped.items():
        if family := family_of_source.get(sources.get(name, "")):
            problem = f"it has no stamp, unlike the other skills of {family}"
            repair = f"{_install_skill(root, sources[name], name)} --force"
            yield Verdict(name, root.path, "conflicting", None, family, problem, repair)
        elif folder.frontmatter is None:
            problem = f"its {ENTRY} is unreadable"
            yield Verdict(name, root.path, "incomplete", None, None, problem, _mend(folder))


def _by_family(
    root: Root, collection: str, members: Mapping[str, Version], source: str
) -> Iterator[Verdict]:
    installed = root.record.get(collection)
    leader = max(members, key=members.__getitem__)
    newest = (installed and installed.version) or members[leader].text
    for name, version in members.items():
        folder = root.folder(name)
        if version.text != newest:
            problem = f"its stamp is {version}, but other skills of {collection} have {newest}"
            # Installing any skill moves them all. This one may have been retired since.
            install = (
                _reinstall(root, installed) if installed else _install_skill(root, source, leader)
            )
            repair = f"{install} --force"
            yield Verdict(name, root.path, "drifted", version.text, collection, problem, repair)
        elif folder and (broken := folder.broken_scripts()):
            problem, repair = _crlf_problem(broken), _install_skill(root, source, name)
            yield Verdict(name, root.path, "incomplete", newest, collection, problem, repair)
        else:
            yield Verdict(name, root.path, "complete", newest, collection)


def _mend(folder: SkillFolder) -> str:
    """`check --fix` where quotes are all that the skill lacks. Otherwise it can only go."""
    if ENTRY in folder.tree and read_skill(folder.tree, Found(ENTRY, ""), "").frontmatter:
        return command("skillpress", "check", "--fix", str(real_path(folder.path)))
    return _move_out(folder.path)


def _reinstall(root: Root, installed: InstalledCollection) -> str:
    """With no ref, `install` stays at the recorded commit and leaves the pin as it is."""
    address = installed.address(root.path)
    request = InstallRequest(
        root.path, list(installed.packs), installed.requested, installed.linked
    )
    return _install(root, address, request)


def _install_skill(root: Root, source: str, skill: str) -> str:
    return _install(root, Address(source), InstallRequest(root.path, skills=[skill]))


def _install(root: Root, address: Address, request: InstallRequest) -> str:
    words = ["skillpress", "install", str(address), "--root", str(root.path)]
    if request.packs:
        words += ["--pack", ",".join(request.packs)]
    if request.skills:
        words += ["--skill", ",".join(request.skills)]
    if request.symlink:
        words.append("--symlink")
    return command(*words)


def _move_out(skill: Path) -> str:
    names = (f"{skill.name}.old{number or ''}" for number in count())
    free = next(path for path in map(skill.parent.with_name, names) if not path.exists())
    return command("mv", "-n", str(skill), str(free))
