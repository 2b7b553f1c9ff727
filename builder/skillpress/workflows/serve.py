"""skillpress serve"""

from collections.abc import Sequence
from pathlib import Path

from skillpress.errors import SkillpressError
from skillpress.sources.resolve import Sources


def serve_source(source: str, *, packs: Sequence[str] = (), project: str | Path = ".") -> None:
    """Serve a release's skills over MCP on standard input and output, until the client leaves."""
    try:
        from skillpress.publish.mcp_server import skills_server
    except ModuleNotFoundError as error:
        raise SkillpressError(
            f"serving needs the MCP SDK, and {error.name} is not installed",
            "Install Skillpress with its extra: pip install '.[mcp]' in its checkout.",
        ) from None
    folder = Path(project).resolve()
    with Sources(folder) as sources:
        release = sources.open(source).release
        server = skills_server(release, release.index.select(packs or release.index.packs))
    server.run("stdio")
