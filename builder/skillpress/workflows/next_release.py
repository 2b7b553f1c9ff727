"""The steps that `stamp` and `release` share: which version comes next, and what it changes."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillpress.bundle.contents import Bundle
from skillpress.collection import frontmatter, manifest_edits
from skillpress.collection.discovery import ENTRY
from skillpress.collection.manifest import MANIFEST
from skillpress.errors import SkillpressError
from skillpress.publish.own_repository import OwnRepository
from skillpress.publish.target import Target
from skillpress.release import changelog
from skillpress.release.changesets import require_no_pending_changesets
from skillpress.release.choice import Choice, choose_version, is_step, shortfall, written_version
from skillpress.release.draft import Draft
from skillpress.release.generated import require_no_secret
from skillpress.release.notes import without_commits
from skillpress.release.plugin_versions import stated_version
from skillpress.release.readme_blocks import readme_edits
from skillpress.release.stamp import fill, stamp_slot
from skillpress.release.version import Bump, Version
from skillpress.release.version_file import version_edits
from skillpress.sources.history import Tag
from skillpress.tree import symlinks
from skillpress.tree.files import File, overlay, tree_of


class NextRelease(NamedTuple):
    version: Version
    is_new: bool
    written: Version | None
    """What the version file says now."""
    earlier: Tag | None
    draft: Draft


def next_release(
    project: Path, asked: str | None, bundle: Bundle, home: Target | OwnRepository, words: str = ""
) -> NextRelease:
    if asked == "auto":
        require_no_pending_changesets(project, bundle.collection)
    history = home.history
    written = written_version(bundle.collection.tree, bundle.collection.manifest)
    version, is_new = _choose(asked, bundle, home, written)
    # A stable release is compared with the last stable one, and a prerelease with any.
    earlier = history.highest(
        lambda tag: tag.version < version and (tag.version.stable or not version.stable)
    )
    previous = history.open(earlier) if earlier else None
    words = words or _changelog_words(bundle, version)
    if isinstance(home, OwnRepository):
        draft = Draft(
            bundle, version.text, home.home, previous, words, home.subjects_since(earlier)
        )
    else:
        draft = Draft(bundle, version.text, home.home, previous, without_commits(words))
    return NextRelease(version, is_new, written, earlier, draft)


def judge_size(release: NextRelease, asked: str | None) -> list[str]:
    """Refuses a version that was asked for and is too small. One from a file gets a notice."""
    if release.earlier and not release.earlier.version.stable:
        return []
    version, diff = release.version, release.draft.diff
    enough = shortfall(version, diff)
    if enough is None:
        return []
    message = f"{version} is too small a step from {diff.old_version} for these breaking changes:"
    if asked not in (None, "auto"):
        remedy = f"Release {enough}, or pass --allow-breaking to insist."
        raise SkillpressError(message, remedy, diff.breaks)
    return [f"{message} {'; '.join(diff.breaks)}"]


def source_edits(draft: Draft) -> dict[str, bytes]:
    """New bytes for each file of the source that does not have the draft's version yet."""
    bundle, version = draft.bundle, str(draft.version)
    tree, manifest = bundle.collection.tree, bundle.collection.manifest
    plugins = draft.indexed.index.plugins if bundle.plugins else {}
    own_versions = {
        pack: str(entry.version) for pack, entry in plugins.items() if entry.own_version
    }
    edits = _client_edits(draft)
    # A marketplace can both gain an entry and state a version of its own.
    with_clients = overlay(tree, tree_of({path: File(data) for path, data in edits.items()}), edits)
    previous_version = draft.previous.index.version if draft.previous else None
    edits |= version_edits(
        with_clients if edits else tree, manifest, version, own_versions, previous_version
    )
    edits |= _stamp_edits(bundle, version)
    edits |= readme_edits(bundle, version)
    if manifest.changelog:
        path, old = _changelog(bundle)
        edits[path] = changelog.with_entry(old, version, draft.notes)
    if manifest.in_place and draft.remembered:
        # An in-place release has no index to remember its dropped skills in.
        path = symlinks.follow_to_file(tree, MANIFEST) or MANIFEST
        edits[path] = manifest_edits.edit(
            tree.read(path), lambda document: manifest_edits.note_legacy(document, draft.remembered)
        )
    return {p: data for p, data in edits.items() if p not in tree or tree.read(p) != data}


def plugins_need_edits(draft: Draft) -> bool:
    """Whether a plugin lacks its own next version, or a client's files."""
    for pack, entry in draft.indexed.index.plugins.items():
        stated = stated_version(draft.bundle.plugins[pack].plugin)
        if entry.own_version and stated not in (None, entry.version):
            return True
    return bool(_client_edits(draft))


def _client_edits(draft: Draft) -> dict[str, bytes]:
    manifest = draft.bundle.collection.manifest
    if not manifest.in_place or not manifest.clients:
        return {}
    from skillpress.release.clients import client_edits

    plugins = draft.indexed.index.plugins
    return client_edits(draft.bundle, lambda pack: str(plugins[pack].version))


def _choose(
    asked: str | None, bundle: Bundle, home: Target | OwnRepository, written: Version | None
) -> Choice:
    manifest = bundle.collection.manifest
    if not is_step(asked):
        return choose_version(asked, manifest, written)
    if isinstance(home, OwnRepository):
        latest = home.latest_release(written)
        if (
            latest is None and asked != "auto"
        ):  # The version file is all that there is to count from.
            return choose_version(asked, manifest, written, written)
        if asked == "auto" and latest and written not in (None, latest.version):
            _require_version_file_agreed(home, latest, written)
    else:
        latest = home.history.latest_stable()
    if latest is None:
        return choose_version(asked, manifest, written)

    def step_needed() -> Bump:
        return Draft(bundle, latest.version.text, previous=home.history.open(latest)).diff.bump

    return choose_version(asked, manifest, written, latest.version, step_needed)


def _require_version_file_agreed(own: OwnRepository, latest: Tag, written: Version | None) -> None:
    """A `version-from` that disagreed with the latest tag may count something else."""
    tagged = None
    with suppress(SkillpressError):  # The file is newer than the tag, or had no version then.
        tagged = written_version(own.history.tree(latest.object_id), own.manifest)
    if tagged not in (None, latest.version):
        path = own.manifest.version_from
        raise SkillpressError(
            f"`auto` cannot choose the version: the latest tag is {latest.name}, but {path} "
            f"held {tagged} at that tag, and holds {written} now",
            f"Set `version-from` in {MANIFEST} to a file that agrees with the tag, or state the version.",
        )


def _stamp_edits(bundle: Bundle, version: str) -> dict[str, bytes]:
    tree, manifest = bundle.collection.tree, bundle.collection.manifest
    key = manifest.stamp_key
    # In place, a new stamp would make `npx skills update` reinstall a skill that did not change.
    adds_stamps = not manifest.in_place if manifest.stamp_source is None else manifest.stamp_source
    edits = {}
    for contents in bundle.contents.values():
        path, stamp = contents.sources[ENTRY], contents.skill.field(key)
        if stamp != version and (adds_stamps or stamp is not None):
            document = contents.skill.frontmatter
            if document is None or contents.skill.misquoted:
                document = frontmatter.parse(tree.read(path))
            edits[path] = document.parts.with_yaml(fill(stamp_slot(document, key, path), version))
    return edits


def _changelog(bundle: Bundle) -> tuple[str, bytes]:
    tree, named = bundle.collection.tree, str(bundle.collection.manifest.changelog)
    path = symlinks.follow_to_file(tree, named)
    return (path, tree.read(path)) if path else (named, b"")


def _changelog_words(bundle: Bundle, version: Version) -> str:
    if bundle.collection.manifest.changelog is None:
        return ""
    path, data = _changelog(bundle)
    words = changelog.words_for(data, version.text)
    require_no_secret(words.encode(errors="replace"), path)
    return words
