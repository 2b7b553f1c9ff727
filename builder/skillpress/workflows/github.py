"""What a GitHub Actions job tells us, and what we tell it."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from skillpress.address import stored_address
from skillpress.collection.manifest import MANIFEST
from skillpress.errors import SkillpressError
from skillpress.release.choice import is_step
from skillpress.release.version import Version, parse_version, split_tag
from skillpress.sources.resolve import Sources
from skillpress.tree.project import read_project
from skillpress.workflows.build import write_archives
from skillpress.workflows.own_source import source_or_target
from skillpress.workflows.project import valid_manifest
from skillpress.workflows.release import Released, publish_release

# GitHub drops a step's summary if it is larger than 1 MiB.
_SUMMARY_CHARACTERS = 250_000
_SKIPPED_TAG = (
    "the tag {} is not a version with this collection's `tag-prefix`, so nothing is released. "
    "To release it anyway, give the version in the action's `version` input"
)


class Event(NamedTuple):
    version: str | None
    """What to release, or None to check only."""
    notes: str = ""
    notice: str = ""
    """Why the event's tag is not released."""


def current_event(version: str | None) -> Event:
    name = os.environ.get("GITHUB_EVENT_NAME", "")
    if name.startswith("pull_request") or name == "merge_group":
        return Event(None)
    tag = (
        os.environ.get("GITHUB_REF_NAME", "") if os.environ.get("GITHUB_REF_TYPE") == "tag" else ""
    )
    notes = ""
    if name == "release":
        payload = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        if payload["release"].get("draft") or payload.get("action") in ("deleted", "unpublished"):
            return Event(None)
        tag, notes = payload["release"]["tag_name"], payload["release"].get("body") or ""
    notes, found = notes.replace("\r\n", "\n"), split_tag(tag)
    if found and not _is_release_tag(*found):
        # Only an exact version overrules the tag, and the notes are another package's.
        exact_version = None if is_step(version) else version
        return Event(exact_version, notice="" if exact_version else _SKIPPED_TAG.format(tag))
    if tag and not found and not version:
        return Event(None, notice=_SKIPPED_TAG.format(tag))
    return Event(version or (found[1].text if found else None), notes)


def _is_release_tag(prefix: str, version: Version) -> bool:
    """Whether a pushed tag names a version of this collection."""
    if "." not in version.text:  # An alias such as v2, or a build number.
        return False
    manifest = valid_manifest(read_project(Path.cwd()).tree, Path.cwd())
    if prefix == manifest.tag_prefix or manifest.in_place:
        return prefix == manifest.tag_prefix
    # The source's tags need not be spelled as the target's.
    if re.fullmatch(rf"{re.escape(manifest.name)}[-@/]+v?", prefix):
        return True
    return {prefix, manifest.tag_prefix} == {"v", ""}


def release_for(event: Event, repo: str | None, *, sign: bool, allow_breaking: bool) -> Released:
    project = Path.cwd()
    manifest = valid_manifest(read_project(project).tree, project)
    if not (repo or manifest.repository or manifest.in_place):
        raise SkillpressError(
            "no target repository is named, so the release would be lost with the runner",
            f"Set `in-place` or `repository` under [publish] in {MANIFEST}, "
            "or the action's `repository` input.",
        )
    result = publish_release(
        event.version, repo=repo, notes=event.notes, sign=sign, allow_breaking=allow_breaking
    )
    _record(result)
    return result


def prepare_github_release(result: Released, repo: str | None) -> None:
    """Write the archives, and tell the action's next step what to give `gh`."""
    address = stored_address(result.repository)
    if address.local_path:
        raise SkillpressError(
            f"{result.tag} is in {result.repository}, which cannot have a GitHub release",
            "Publish to a repository on GitHub, or leave out `github-release`.",
        )
    project = Path.cwd()
    folder = Path(tempfile.mkdtemp(prefix="archives-", dir=os.environ.get("RUNNER_TEMP")), "out")
    with Sources(project) as sources:
        source = source_or_target(sources, result.version, project, repo)
        write_archives(source.versioned(), folder)
    _set_outputs(
        {
            "archives": str(folder),
            "repository": f"{address.host}/{address.repository}",
            "prerelease": str(not parse_version(result.version).stable).lower(),
        }
    )


def _record(result: Released) -> None:
    handle, notes_file = tempfile.mkstemp(".md", "notes-", os.environ.get("RUNNER_TEMP"))
    with open(handle, "wb") as stream:
        stream.write(result.notes.encode())
    outputs = {
        "version": result.version,
        "tag": result.tag,
        "released": str(result.outcome == "published").lower(),
        "notes-file": notes_file,
    }
    _set_outputs(outputs)
    add_summary(f"## {result.name} {result.version}: {result.outcome}\n\n{result.notes}")


def _set_outputs(outputs: dict[str, str]) -> None:
    _append("GITHUB_OUTPUT", "\n".join(f"{key}={value}" for key, value in outputs.items()))


def add_summary(markdown: str) -> None:
    cut = "\n\nThe rest is too long for a summary." * (len(markdown) > _SUMMARY_CHARACTERS)
    _append("GITHUB_STEP_SUMMARY", markdown[:_SUMMARY_CHARACTERS] + cut)


def _append(variable: str, text: str) -> None:
    if file := os.environ.get(variable):
        with open(file, "ab") as stream:
            stream.write(f"{text}\n".encode())
