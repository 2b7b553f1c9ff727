"""Versions in SemVer or PEP 440, in one order."""

import math
import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Literal

from skillpress.errors import SkillpressError

if TYPE_CHECKING:
    import semver

Bump = Literal["none", "patch", "minor", "major"]
BUMPS: tuple[Bump, ...] = ("none", "patch", "minor", "major")

_NUMBER = "(0|[1-9][0-9]*)"
_THREE_NUMBERS = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}")
_FIRST_DIGIT = re.compile(r"(?<![0-9.])[0-9]")
_SEMVER_LABELS = {"a": "alpha", "b": "beta", "rc": "rc"}
_LONGEST = 100
# In PEP 440, a version without .postN comes before all with it, and one without .devN after.
_NO_POST = -1
_NO_DEV = math.inf


class _Stage(IntEnum):
    DEVELOPMENT = 0
    """PEP 440's 1.2.0.dev1, which comes before every pre-release of 1.2.0."""
    PRERELEASE = 1
    FINAL = 2


@dataclass(frozen=True, order=True, kw_only=True)
class Version:
    """A version that sorts as its own standard says. Fields are compared from first to last.

    PEP 440's 1.2.0a1, 1.2.0b1 and 1.2.0rc1 equal SemVer's 1.2.0-alpha.1, -beta.1 and -rc.1.
    """

    epoch: int = 0
    numbers: tuple[int, ...]
    stage: _Stage = _Stage.FINAL
    prerelease: semver.Version | None = None
    """Set in the pre-release stage only, where the semver library decides the order."""
    post: int = _NO_POST
    dev: float = _NO_DEV
    text: str = field(compare=False)

    def __str__(self) -> str:
        return self.text

    @property
    def stable(self) -> bool:
        return self.stage == _Stage.FINAL and self.dev == _NO_DEV

    @property
    def breaking_step(self) -> Bump:
        return "minor" if self.numbers[0] == 0 else "major"

    def as_semver(self) -> str | None:
        """The same version as npm spells it, if it can."""
        numbers = ".".join(map(str, self.numbers))
        text = str(self.prerelease) if self.prerelease else numbers
        return text if len(self.numbers) == 3 and try_version(text) == self else None

    def as_pep440(self) -> str | None:
        """The same version as pip spells it, if it can."""
        from packaging import version as pep440

        try:
            text = str(pep440.Version(self.text))
        except pep440.InvalidVersion:
            return None
        return text if try_version(text) == self else None

    def bumped(self, bump: Bump) -> Version:
        major, minor, patch = self.numbers[:3]
        if bump == "major":
            numbers = f"{major + 1}.0.0"
        elif bump == "minor":
            numbers = f"{major}.{minor + 1}.0"
        else:
            numbers = f"{major}.{minor}.{patch + 1}"
        return parse_version(f"{self.epoch}!{numbers}" if self.epoch else numbers)

    def step_from(self, earlier: Version) -> Bump:
        if (self.epoch, self.numbers[0]) != (earlier.epoch, earlier.numbers[0]):
            return "major"
        return "minor" if self.numbers[1] != earlier.numbers[1] else "patch"


def try_version(text: str) -> Version | None:
    if len(text) > _LONGEST or not text.isascii() or not text[:1].isdecimal():
        return None
    if text.endswith(".lock"):  # Git refuses such a tag.
        return None
    # Most versions are just three numbers, and need neither library to be imported.
    if plain := _THREE_NUMBERS.fullmatch(text):
        return Version(numbers=tuple(map(int, plain.groups())), text=text)
    return _from_semver(text) or _from_pep440(text)


def parse_version(text: str, place: str = "") -> Version:
    """A version as someone typed it; a leading v is dropped."""
    version = try_version(text.strip().removeprefix("v").removeprefix("V"))
    if version is None:
        prefix = f"{place}: " if place else ""
        raise SkillpressError(
            f'{prefix}"{text}" is not a version',
            "Use SemVer (1.2.0, 1.2.0-rc.1) or PEP 440 in its normal form (1.2.0rc1).",
        )
    return version


def split_tag(tag: str) -> tuple[str, Version] | None:
    """The prefix and the version of a tag such as travel-v1.2.0."""
    for start in _FIRST_DIGIT.finditer(tag, max(len(tag) - _LONGEST, 0)):
        if version := try_version(tag[start.start() :]):
            return tag[: start.start()], version
    return None


def _from_semver(text: str) -> Version | None:
    if "-" not in text and "+" not in text:
        return None
    import semver

    try:
        parsed = semver.Version.parse(text)
    except ValueError:
        return None
    if str(parsed) != text:
        return None
    numbers = (parsed.major, parsed.minor, parsed.patch)
    if parsed.prerelease is None:
        return Version(numbers=numbers, text=text)
    return Version(numbers=numbers, stage=_Stage.PRERELEASE, prerelease=parsed, text=text)


def _from_pep440(text: str) -> Version | None:
    from packaging import version as pep440

    try:
        parsed = pep440.Version(text)
    except pep440.InvalidVersion:
        return None
    if str(parsed) != text:
        return None
    # 1.2, 1.2.0 and 1.2.0.0 are one version.
    numbers = (parsed.major, parsed.minor, parsed.micro, *parsed.release[3:])
    while len(numbers) > 3 and numbers[-1] == 0:
        numbers = numbers[:-1]
    prerelease = None
    if parsed.pre is not None:
        import semver

        stage = _Stage.PRERELEASE
        letters, number = parsed.pre
        label = f"{_SEMVER_LABELS[letters]}.{number}"
        prerelease = semver.Version(parsed.major, parsed.minor, parsed.micro, label)
    elif parsed.dev is not None and parsed.post is None:
        stage = _Stage.DEVELOPMENT
    else:
        stage = _Stage.FINAL
    return Version(
        epoch=parsed.epoch,
        numbers=numbers,
        stage=stage,
        prerelease=prerelease,
        post=_NO_POST if parsed.post is None else parsed.post,
        dev=_NO_DEV if parsed.dev is None else parsed.dev,
        text=text,
    )
