"""A release over MCP, following the skills extension. Read-only."""

import json
import mimetypes
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from mcp.extensions.skills.server import Skills
from mcp.extensions.skills.types import (
    GetSkillRequestParams,
    GetSkillResult,
    ListSkillsRequestParams,
    ListSkillsResult,
    Skill,
    SkillResource,
)
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.resources import BinaryResource, Resource, TextResource
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS

from skillpress.collection import frontmatter
from skillpress.collection.discovery import ENTRY
from skillpress.release.release import Release
from skillpress.tree.files import as_text

# Python's own table, since the system's differs from one machine to the next.
_TYPES = {**mimetypes.MimeTypes().types_map[True], ".md": "text/markdown"}


def skills_server(release: Release, names: Sequence[str]) -> MCPServer:
    # The SDK's own catalog would list a nested SKILL.md as a skill, and refuses YAML aliases.
    release.load(names)
    entries = {_uri(name, ENTRY): _entry(release, name) for name in names}

    async def list_skills(context: Any, params: ListSkillsRequestParams) -> ListSkillsResult:
        return ListSkillsResult(skills=list(entries.values()))

    async def get_skill(context: Any, params: GetSkillRequestParams) -> GetSkillResult:
        if params.uri not in entries:
            raise MCPError(code=INVALID_PARAMS, message=f"There is no skill at {params.uri}")
        return GetSkillResult(skill=entries[params.uri])

    index = release.index
    server = MCPServer(
        index.name,
        version=index.version or "",
        instructions=index.description or None,
        extensions=[Skills(list_skills=list_skills, get_skill=get_skill)],
        log_level="WARNING",
    )
    for name in names:
        for place, file in release.skill_files(name).items():
            server.add_resource(_resource(release, name, place, file.data))
    return server


def _uri(name: str, place: str) -> str:
    # Hosts build these from links, so only what a URI cannot hold is escaped.
    return f"skill://{name}/" + quote(place, safe="/!$&'()*+,;=:@")


def _entry(release: Release, name: str) -> Skill:
    fields = frontmatter.parse_or_none(release.instructions(name))
    sums = release.skill_sums(name)
    return Skill(
        uri=_uri(name, ENTRY),
        # JSON has no NaN or infinity.
        frontmatter=json.loads(json.dumps(fields.fields if fields else {}), parse_constant=str),
        resources=[
            SkillResource(
                uri=_uri(name, place), digest=f"sha256:{sums[place]}", size=len(file.data)
            )
            for place, file in release.skill_files(name).items()
        ],
    )


def _resource(release: Release, name: str, place: str, data: bytes) -> Resource:
    about: dict[str, Any] = {"uri": _uri(name, place), "name": f"{name}/{place}"}
    if place == ENTRY:
        about.update(name=name, description=release.index.skills[name].description)
    kind = _TYPES.get("." + place.rpartition(".")[2].lower())
    text = as_text(data)
    if text is None:
        return BinaryResource(data=data, mime_type=kind or "application/octet-stream", **about)
    return TextResource(text=text, mime_type=kind or "text/plain", **about)
