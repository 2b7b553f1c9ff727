"""Where the readers of a generated README get Skillpress itself."""

from skillpress.shell import command

_REPOSITORY_LABELS = ("repository", "source", "source code")
# uv downloads that Python where the system has an older one.
_INSTALL_COMMAND = "uv tool install --python 3.15"


def how_to_get_skillpress() -> str:
    """A sentence of Markdown. It names no package, since anyone could register that name."""
    from importlib.metadata import distributions

    urls = {}
    for distribution in distributions(name="skillpress"):
        for entry in distribution.metadata.get_all("Project-URL") or ():
            label, _, url = entry.partition(",")
            urls[label.strip().lower()] = url.strip()
    for label in _REPOSITORY_LABELS:
        if label in urls:
            return f"To get Skillpress, run `{_INSTALL_COMMAND} {command(f'git+{urls[label]}')}`."
    if urls:
        return f"Get Skillpress from <{next(iter(urls.values()))}>."
    return f"To get Skillpress, run `{_INSTALL_COMMAND} .` in a clone of its own repository."
