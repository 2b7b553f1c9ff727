"""The types of rules and findings, and the registry of rules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from skillpress.bundle.contents import Bundle
from skillpress.tree.files import File

Severity = Literal["error", "warning"]


class Fault(NamedTuple):
    path: str
    line: int
    message: str
    remedy: str
    minor: bool = False
    """Only a warning here, even under a rule whose findings are errors."""


Finder = Callable[[Bundle], Iterable[Fault]]
Fixer = Callable[[Bundle], Iterable[tuple[str, bytes | File]]]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    reason: str
    find: Finder
    fix: Fixer | None
    """Gives the new bytes of each file that it can repair or add, as a File to set its mode too."""
    essential: bool
    """No release can be made without it, so it cannot be ignored."""


@dataclass(frozen=True, order=True)
class Finding:
    path: str
    line: int
    rule: str
    severity: Severity
    message: str
    remedy: str

    def __str__(self) -> str:
        heading = f"{self.path}:{self.line}: {self.severity}: {self.message} [{self.rule}]"
        return f"{heading}\n  {self.remedy}"


RULES: dict[str, Rule] = {}


def rule(
    severity: Severity, reason: str, *, fix: Fixer | None = None, essential: bool = False
) -> Callable[[Finder], Finder]:
    """Register a function as the rule of the same name."""

    def register(find: Finder) -> Finder:
        name = find.__name__.replace("_", "-")
        RULES[name] = Rule(name, severity, reason, find, fix, essential)
        return find

    return register
