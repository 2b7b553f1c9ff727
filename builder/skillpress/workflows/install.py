"""skillpress install"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillpress.address import Address, parse_address
from skillpress.errors import SkillpressError
from skillpress.install.changes import CollectionChange, InstallRequest, after_install, as_known_in
from skillpress.install.policy import POLICY, PolicyEntry, policy_bytes
from skillpress.install.root import Root
from skillpress.install.roots import Roots, agents_of, find_project
from skillpress.sources.pin import open_pinned
from skillpress.sources.resolve import Sources
from skillpress.sources.signers import read_signers
from skillpress.sources.source import Source
from skillpress.workflows.installed import following_renames, previous_reader, recorded_pin
from skillpress.workflows.root_changes import RootChange, change_roots, require_apart
from skillpress.workflows.sync import lock_project, sync_roots
from skillpress.workflows.team import Team


def install_skills(
    source: str,
    roots: Roots | None = None,
    *,
    packs: Sequence[str] = (),
    skills: Sequence[str] = (),
    symlink: bool = False,
    save: bool = False,
    allowed_signers: str | Path | None = None,
    force: bool = False,
    project: str | Path = ".",
    dry_run: bool = False,
) -> list[RootChange]:
    """Install packs, or skills with all that they require. With neither, the default packs.

    An installed collection stays at its commit unless the source states a ref.
    """
    start, roots = Path(project).resolve(), roots or Roots()
    folder = find_project(start)
    if save and (roots.user or roots.folders or symlink):
        raise SkillpressError(
            "a policy installs copies for a project's agents",
            "With --save, leave out --global, --root and --symlink.",
        )
    signers = read_signers(start, allowed_signers)
    request = InstallRequest(folder, packs, skills, symlink, signers, force)
    with lock_project(folder, dry_run=dry_run, saves=save), Sources(folder) as sources:
        paths = roots.named_or_usual(start)
        address = sources.settle(parse_address(source, start))
        if save:
            team = _team_with_agents(folder, sources, roots, paths)
            signers_file = _in_project(start / allowed_signers, folder) if allowed_signers else None
            _save(team, sources, source, address, request, signers_file)
            return sync_roots(team, team.extend_entries, force=force, dry_run=dry_run)

        def changes_for(root: Root) -> list[CollectionChange]:
            opened = as_known_in(root, _open_for(root, address, sources))
            require_apart(opened, [root.path])
            name = opened.index.name
            previous = previous_reader(sources, root, name)
            if name in root.record:
                opened = following_renames(opened, set(root.record[name].skills), previous)
            chosen = replace(_completed(request, opened), previous=previous)
            return [after_install(root, opened, chosen)]

        astray = roots.astray(paths, start)
        return change_roots(paths, astray, changes_for, force=force, dry_run=dry_run)


def _open_for(root: Root, address: Address, sources: Sources) -> Source:
    from_there = [n for n, c in root.record.items() if c.address(root.path).same_place(address)]
    if address.ref or address.kind != "repository" or not from_there:
        return sources.open(address)
    # With several collections in one repository, only the repository knows which one is meant.
    name = from_there[0] if len(from_there) == 1 else sources.open(address).index.name
    if name not in from_there:
        return sources.open(address)
    source = open_pinned(sources, address, name, recorded_pin(root.record[name]))
    return _with_selection(source, address, sources)


def _with_selection(source: Source, address: Address, sources: Sources) -> Source:
    """A source at its pinned commit, with the skills that an address names in it."""
    if not address.folder and not address.skill:
        return source
    return replace(source, selected=sources.open(replace(address, ref=source.commit)).selected)


def _completed(request: InstallRequest, source: Source) -> InstallRequest:
    """The request with what `*`, the address and silence stand for."""
    index = source.index
    if "*" in request.skills:
        public = [name for name, skill in index.skills.items() if not skill.internal]
        public = [name for name in public if name not in source.unlisted]
        return replace(request, skills=[*public, *(s for s in request.skills if s != "*")])
    if request.packs or request.skills:
        return request
    if source.selected:
        return replace(request, skills=source.selected)
    return replace(request, packs=index.default_packs)


def _team_with_agents(project: Path, sources: Sources, roots: Roots, paths: Sequence[Path]) -> Team:
    from skillpress.install.policy_edits import NEW_POLICY, with_agents

    named = [part.strip().lower() for listed in roots.agents for part in listed.split(",")]
    if not (project / POLICY).exists():
        return Team(project, sources, with_agents(NEW_POLICY, named or agents_of(paths, project)))
    team = Team(project, sources)
    if set(named) <= set(team.policy.agents):
        return team
    return Team(project, sources, with_agents(policy_bytes(project), [*team.policy.agents, *named]))


def _save(
    team: Team,
    sources: Sources,
    typed: str,
    address: Address,
    request: InstallRequest,
    signers_file: str | None,
) -> None:
    """Add the request to the policy, with all that the roots hold of the collection already."""
    held = [Root(path) for path in team.roots]
    name = next((n for n in team.policy.collections if team.address(n).same_place(address)), None)
    if name and not address.ref:
        source = _with_selection(team.source(name), address, sources)
    else:
        source = sources.open(address, name) if name else _open_for(held[0], address, sources)
        source = source if name else as_known_in(held[0], source)
    if name is None and source.index.name in team.policy.collections:
        raise SkillpressError(
            f'{POLICY} has another collection named "{source.index.name}"',
            "Run `skillpress sync` first, or add this one to it by hand under another name.",
        )
    entry = team.policy.collections[name] if name else PolicyEntry("", None, with_defaults=False)
    if name is None or address.ref:
        entry = replace(entry, source=_portable_source(typed, address, source, team.project))
    name = source.index.name
    asks_for_defaults = not (request.packs or request.skills or source.selected)
    packs, skills = list(entry.packs), list(entry.skills)
    if not asks_for_defaults:
        chosen = _completed(request, source)
        packs += chosen.packs
        skills += chosen.skills
    with_defaults = entry.with_defaults or asks_for_defaults
    for installed in (root.record[name] for root in held if name in root.record):
        if not installed.synced:
            packs += [
                p
                for p in installed.packs
                if not with_defaults or p not in source.index.default_packs
            ]
            skills += installed.requested
    team.set_entry(
        name,
        PolicyEntry(entry.source, signers_file or entry.signers_file, with_defaults, packs, skills),
    )
    team.move(name, source)


def _portable_source(typed: str, address: Address, source: Source, project: Path) -> str:
    """As a colleague can use it: with no credentials, and a path from the project's top."""
    place = source.address.label
    if address.local_path:
        place = _in_project(address.local_path, project)
    elif f"https://github.com/{typed.partition('#')[0]}.git" == place:
        place = typed.partition("#")[0]
    return f"{place}#{source.ref}" if address.ref else place


def _in_project(path: Path, project: Path) -> str:
    path = Path(os.path.abspath(path))
    return (
        f"./{path.relative_to(project).as_posix()}" if path.is_relative_to(project) else str(path)
    )
