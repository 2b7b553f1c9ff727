"""What a collection's entry in the record should become."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from skillpress.collection.hidden_text import first_hidden_text
from skillpress.errors import SkillpressError
from skillpress.install.ownership import Owner, classify, displaces, is_source_of
from skillpress.install.record import InstalledCollection, InstalledSkill, portable
from skillpress.install.root import Root, is_crlf_script
from skillpress.release.release import Release
from skillpress.sources.signers import signer_of
from skillpress.sources.source import Source

_MOST_PLUGIN_NOTICES = 5


@dataclass(frozen=True)
class InstallRequest:
    project: Path
    packs: Sequence[str] = ()
    skills: Sequence[str] = ()
    symlink: bool = False
    signers: str | None = None
    force: bool = False
    exact: bool = False
    """These packs and no others, as a policy wants."""
    keeps_edits: bool = True
    previous: Callable[[], Release | None] = lambda: None


@dataclass(frozen=True)
class CollectionChange:
    name: str
    after: InstalledCollection | None
    source: Source | None = None
    exact: bool = False
    """Touches nothing that the record does not own."""
    notices: Sequence[str] = ()
    keeps_edits: bool = True
    """Whether the user's edits may stay, or be merged. `sync` tolerates none."""
    previous: Callable[[], Release | None] = lambda: None
    """Reads the release that the root holds now, if its source still has it."""


def as_known_in(root: Root, source: Source) -> Source:
    """A plain source under the label that it has in this root, or under one that is free."""
    if source.kind != "plain":
        return source
    for name, installed in root.record.items():
        if installed.version is None and installed.address(root.path).same_place(source.address):
            return source.labelled(name)
    namesake = root.record.get(source.index.name)
    if namesake is None or source.is_named or is_source_of(namesake, root.path, source):
        return source
    if not namesake.skills.keys().isdisjoint(source.index.skills):
        return source  # A fork or a later archive, which can only take the other's place.
    from skillpress.collection.layout import slug

    with_owner = slug(f"{source.address.name_hints[1][:24]}-{source.index.name[:32]}")
    labels = (f"{with_owner}-{number}" if number > 1 else with_owner for number in count(1))
    return source.labelled(next(label for label in labels if label not in root.record))


def after_install(root: Root, source: Source, request: InstallRequest) -> CollectionChange:
    """The collection at the source's version, with what it had and what is now asked for."""
    index = source.index
    index.select(request.packs, request.skills)
    current = root.record.get(index.name)
    signers = request.signers or (current.signers if current else None)
    if current:
        _require_same_origin(root, current, source, force=request.force)
    if signers:
        signer_of(source, signers)
    choice = _Choice({name: list(index.packs[name].skills) for name in request.packs})
    choice.requested.update(request.skills)
    if not request.exact:
        if current and not displaces(root, source):
            choice.carry_over(current, source)
        choice.implied.update(_unrecorded_successors(root, source, force=request.force))
    names = choice.settle(source)
    source.release.load(names)
    # A pack's archive lacks the other packs of its release, which stay as they are.
    skills = dict(current.skills) if current and current.digest == index.digest else {}
    for name in names:
        if request.symlink:
            skills[name] = _linked_skill(source, name, root.path, request.project)
        else:
            skills[name] = copied_skill(source, name)
    after = InstalledCollection(
        source=portable(source.address.location, root.path, request.project),
        version=index.version,
        ref=source.ref,
        commit=source.commit,
        digest=index.digest,
        stamp=index.stamp,
        signers=signers,
        synced=request.exact or bool(current and current.synced),
        packs=dict(sorted(choice.packs.items())),
        requested=sorted(choice.requested),
        absent_skills=dict(sorted(choice.absent_skills.items())),
        absent_packs=sorted(choice.absent_packs),
        retired=[name for name in index.legacy if index.is_retired(name)],
        skills=skills,
    )
    notices = [f"left out a skill that clients cannot load: {f}" for f in source.unusable]
    notices += choice.notices
    notices += _hidden_text_notices(source, names, current)
    if not request.exact:
        notices += _plugin_notices(source, request.packs)
    return CollectionChange(
        index.name,
        _trimmed(after),
        source,
        request.exact,
        notices,
        request.keeps_edits,
        request.previous,
    )


def after_uninstall(
    root: Root, name: str, packs: Sequence[str], skills: Sequence[str]
) -> CollectionChange:
    current = root.record[name]
    if not packs and not skills:
        return CollectionChange(name, None)
    kept_packs = {pack: members for pack, members in current.packs.items() if pack not in packs}
    requested = [skill for skill in current.requested if skill not in skills]
    absent = {
        old: heir
        for old, heir in current.absent_skills.items()
        if old not in skills and heir not in skills
    }
    left = _trimmed(replace(current, packs=kept_packs, requested=requested, absent_skills=absent))
    notices = []
    for skill in skills:
        if left and skill in left.skills:
            users = ", ".join(_users_of(skill, left))
            if skill not in current.requested:
                remedy = "Uninstall that, and the skill goes with it."
                raise SkillpressError(f"{skill} is needed by {users}", remedy)
            notices.append(f"{skill} stays, since {users} needs it")
    return CollectionChange(name, left, notices=notices)


def copied_skill(source: Source, name: str) -> InstalledSkill:
    entry, contents = source.index.skills[name], source.release.skill_contents(name)
    return InstalledSkill(
        requires=list(entry.requires),
        files=source.release.text_sums(name),
        executables=list(entry.executables),
        link=None,
        crlf_scripts=[place for place, data in contents.items() if is_crlf_script(data)],
        digest=entry.digest,
        fingerprint=entry.fingerprint,
    )


def _hidden_text_notices(
    source: Source, names: Sequence[str], current: InstalledCollection | None
) -> Iterator[str]:
    """One for each skill that has hidden text, unless the root already holds it as it is."""
    for name in names:
        installed = current.skills.get(name) if current else None
        if installed and installed.digest == source.index.skills[name].digest:
            continue
        places = [
            f"{name}/{place}:{hidden.line} has {hidden.what}"
            for place, data in source.release.skill_contents(name).items()
            if (hidden := first_hidden_text(place, data))
        ]
        if places:
            yield f"hidden text, which an agent reads and you may not see: {'; '.join(places)}"


def _plugin_notices(source: Source, packs: Sequence[str]) -> list[str]:
    told = [(pack, text) for pack in packs if (text := source.index.beyond_skills(pack))]
    notices = [text + _plugin_command(source, pack) for pack, text in told[:_MOST_PLUGIN_NOTICES]]
    if others := [pack for pack, _ in told[_MOST_PLUGIN_NOTICES:]]:
        notices.append(f"these packs need their plugins too: {', '.join(others)}")
    return notices


def _plugin_command(source: Source, pack: str) -> str:
    from skillpress.release.commands import Commands

    index = source.index
    if source.kind == "plain" or pack not in index.plugins:
        return ""
    address = source.address.label if source.address.kind == "repository" else index.url
    lines = Commands(index, address, in_place=source.release.in_place).claude(pack)
    where = "" if address else ", in the release's folder"
    return f". For Claude Code{where}: {' && '.join(lines)}" if lines else ""


def _linked_skill(source: Source, name: str, root: Path, project: Path) -> InstalledSkill:
    folder = source.local_folder(name)
    if folder is None:
        raise SkillpressError(
            f"--symlink needs a local folder, and {source} is not one",
            "Clone or unpack it first, or leave out --symlink.",
        )
    requires = list(source.index.skills[name].requires)
    return InstalledSkill(requires, {}, [], portable(folder, root, project), [], None, None)


class _Choice:
    """The packs and skills that a root is to hold of one collection."""

    def __init__(self, packs: dict[str, list[str]]) -> None:
        self.packs = packs
        self.requested: set[str] = set()
        self.implied: set[str] = set()
        """Skills to keep. They count as requested unless a pack or a requirement brings them."""
        self.absent_skills: dict[str, str | None] = {}
        self.absent_packs: set[str] = set()
        self.notices: list[str] = []

    def carry_over(self, current: InstalledCollection, source: Source) -> None:
        index = source.index
        is_same = current.digest == index.digest
        if index.only_pack and not is_same and not current.skills.keys() <= index.skills.keys():
            raise SkillpressError(
                f"this archive holds only the pack {index.only_pack}, and the root holds more",
                "A root holds one version. Use the archive of the whole release.",
            )
        self.implied.update(filter(None, map(index.replacement, current.skills)))
        for name, members in current.packs.items():
            if name in index.packs:
                self.packs[name] = list(index.packs[name].skills)
            elif is_same:
                self.packs[name] = list(members)
            else:
                self.notices.append(
                    f"the pack {name} is gone from {index}; its remaining skills stay"
                )
                self.implied.update(members)
                self.absent_packs.add(name)
        for name in current.absent_packs:
            if name in index.packs:
                self.packs[name] = list(index.packs[name].skills)
            else:
                self.absent_packs.add(name)
        for name, replacement in current.absent_skills.items():
            if name in index.skills:
                self.requested.add(name)
            else:
                self.absent_skills[name] = index.replacement(name) or replacement
        for name in current.requested:
            if name in index.skills or is_same:
                self.requested.add(name)
            else:
                self.absent_skills[name] = index.replacement(name)
        self.requested.update(index.skills.keys() & set(self.absent_skills.values()))

    def settle(self, source: Source) -> list[str]:
        """The source's skills that the choice needs."""
        index = source.index
        wanted = self.requested.union(*self.packs.values()) & index.skills.keys()
        unexplained = (self.implied & index.skills.keys()) - set(index.with_requirements(wanted))
        self.requested |= unexplained
        return index.with_requirements(wanted | unexplained)


def _require_same_origin(
    root: Root, current: InstalledCollection, source: Source, *, force: bool
) -> None:
    index, label = source.index, source.address.label
    if displaces(root, source):
        if force:
            return
        raise SkillpressError(
            f"{root.path} holds {index.name} from another source, {current.address(root.path)}",
            f"Pass --force to back it up and replace it with the one from {label}.",
        )
    is_same_tag = current.version and current.version == index.version
    # An in-place release is built as it is read, so the same commit can give another digest.
    is_same_commit = source.commit is not None and source.commit == current.commit
    has_changed = current.digest != index.digest and not is_same_commit
    if is_same_tag and has_changed and source.address.kind != "folder":
        raise SkillpressError(
            f"the content of {index.tag} at {label} changed since it was installed",
            f"Ask its maintainer why. To accept it, run `skillpress uninstall {index.name}` first.",
        )


def _unrecorded_successors(root: Root, source: Source, *, force: bool) -> Iterator[str]:
    """What must be installed for copies that came another way to be of this version too."""
    index = source.index
    for name in root.names:
        successor = name if name in index.skills else index.replacement(name)
        folder = root.folder(name) if successor and name not in root.owners else None
        if not successor or not folder or not folder.is_skill:
            continue
        is_current = source.kind == "plain" or folder.stamp(index.stamp) == index.version
        if name == successor and is_current:
            continue
        ownership = classify(root, name, source)
        can_move = ownership.owner is Owner.US and (name != successor or not ownership.edited)
        if can_move or (force and ownership.owner is not Owner.OTHERS):
            yield successor


def _users_of(skill: str, installed: InstalledCollection) -> list[str]:
    packs = [f"the pack {pack}" for pack, members in installed.packs.items() if skill in members]
    return packs or [name for name, other in installed.skills.items() if skill in other.requires]


def _trimmed(installed: InstalledCollection) -> InstalledCollection | None:
    skills = {name: installed.skills[name] for name in installed.needed()}
    is_wanted = skills or installed.absent_skills or installed.absent_packs
    return replace(installed, skills=skills) if is_wanted else None
