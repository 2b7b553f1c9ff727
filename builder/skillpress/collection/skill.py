"""One skill of a collection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from skillpress import schemas
from skillpress.collection import frontmatter, quoting, yaml12
from skillpress.collection.discovery import Found
from skillpress.collection.frontmatter import Frontmatter, FrontmatterError
from skillpress.collection.quoting import Quoted
from skillpress.tree import paths, symlinks
from skillpress.tree.files import Tree

CODEX_SETTINGS = "agents/openai.yaml"
# A release has files of these names beside the skills, and Claude Code gives skills/ a meaning.
RESERVED_NAMES = ("license", "sha256sums", "skills")


@dataclass(frozen=True)
class Skill:
    name: str
    """The frontmatter's name, or the folder's where that is unusable."""
    folder: str
    folder_name: str
    entry: str
    frontmatter: Frontmatter | None
    """Parsed after quotes were added to the values in `misquoted`."""
    misquoted: Sequence[Quoted] = ()
    error: FrontmatterError | None = None

    def field(self, dotted: str) -> object:
        return self.frontmatter.get(dotted) if self.frontmatter else None

    @property
    def description(self) -> str:
        return str(self.field("description") or "").strip()

    @cached_property
    def schema_violations(self) -> list[schemas.Violation]:
        if self.frontmatter is None:
            return []
        # Clients treat an empty field as absent, and trim the description.
        fields = {key: value for key, value in self.frontmatter.fields.items() if value is not None}
        if isinstance(fields.get("description"), str):
            fields["description"] = self.description
        return list(schemas.violations("frontmatter", fields))

    @property
    def internal(self) -> bool:
        # The Skills CLI heeds only the boolean, but the specification asks for text in `metadata`.
        mark = self.field("metadata.internal")
        return mark is True or (isinstance(mark, str) and mark.strip().lower() == "true")

    @property
    def names(self) -> set[str]:
        """The names an installed copy can have: the folder's (cp -R) or its own (Skills CLI)."""
        return {self.name, self.folder_name}


def read_skill(tree: Tree, found: Found, top_name: str) -> Skill:
    folder_name = paths.basename(found.seen_as) or top_name
    try:
        document, misquoted = _read_as_meant(_entry_bytes(tree, found.entry))
    except FrontmatterError as error:
        return Skill(folder_name, found.folder, folder_name, found.entry, None, error=error)
    name = document.fields.get("name")
    usable = name if isinstance(name, str) and name else folder_name
    return Skill(usable, found.folder, folder_name, found.entry, document, misquoted)


def _entry_bytes(tree: Tree, entry: str) -> bytes:
    target = symlinks.follow_to_file(tree, entry)
    if target is None:
        raise FrontmatterError(
            "no-frontmatter", 1, "the symlink leads to no file of the project", "Use a real file."
        )
    return tree.read(target)


def _read_as_meant(data: bytes) -> tuple[Frontmatter, list[Quoted]]:
    parts = frontmatter.split(data)
    try:
        document = frontmatter.read(parts)
        if not _may_be_misread(document):
            return document, []
    except FrontmatterError:
        pass
    yaml, misquoted = quoting.quote_values(parts.yaml)
    return frontmatter.read(replace(parts, yaml=yaml)), misquoted


def _may_be_misread(document: Frontmatter) -> bool:
    yaml = document.parts.yaml
    values = (document.fields.get(key, "") for key in quoting.text_fields())
    return "#" in yaml or ": &" in yaml or not all(isinstance(value, str) for value in values)


def codex_forbids_implicit_use(settings: bytes) -> bool:
    """Whether agents/openai.yaml turns implicit use off. Codex ignores an unreadable file."""
    try:
        value = yaml12.parse(settings.decode("utf-8-sig")).value
        return value["policy"]["allow_implicit_invocation"] is False
    except yaml12.YamlError, UnicodeDecodeError, KeyError, TypeError:
        return False
