"""The layout of the picture of packs, their skills, and what those require."""

from collections import Counter
from typing import NamedTuple

from skillpress.release.index import Index

_ROW = 34
_MOST_SKILLS = 36
_LETTER = 7.6
_GAP = 100
_REACH = 130


class Box(NamedTuple):
    label: str
    x: float
    y: float
    width: float
    skill: str | None = None


class Edge(NamedTuple):
    path: str
    ends: str
    """The names at both ends, for highlighting."""


class Graph(NamedTuple):
    width: float
    height: float
    packs: list[Box]
    skills: list[Box]
    memberships: list[Edge]
    requirements: list[Edge]
    is_whole: bool


def lay_out(index: Index) -> Graph:
    shown = _most_connected(index)
    rows: dict[str, str] = {}
    members = {}
    drawn = {name: pack for name, pack in index.packs.items() if not shown.isdisjoint(pack.skills)}
    drawn = drawn or dict(index.packs)
    for name, pack in drawn.items():
        members[name] = [skill for skill in pack.skills if skill in shown]
        rows.update((skill, skill) for skill in members[name])
        if rest := len(pack.skills) - len(members[name]):
            rows[f"+{name}"] = f"{rest} {'more' if members[name] else 'skill' + 's' * (rest > 1)}"
            members[name].append(f"+{name}")
    pack_width, skill_width = (_width(list(labels)) for labels in (drawn, rows.values()))
    left, height = pack_width + _GAP, _ROW * max(len(rows), len(drawn))
    y_of = {key: _ROW * (number + 0.5) for number, key in enumerate(rows)}
    packs, memberships, y = [], [], -_ROW / 2
    for number, (name, keys) in enumerate(members.items()):
        middle = sum(y_of[key] for key in keys) / len(keys) if keys else 0
        y = round(min(max(middle, y + _ROW), height - _ROW * (len(members) - number - 0.5)))
        packs.append(Box(name, 1, y, pack_width))
        for key in keys:
            bend = left - _GAP / 2
            curve = f"M{pack_width + 1} {y}C{bend} {y} {bend} {y_of[key]} {left} {y_of[key]}"
            memberships.append(Edge(curve, f"pack:{name} {key}"))
    right = left + skill_width
    requirements = [
        Edge(_arc(right, y_of[name], y_of[other], height), f"{name} {other}")
        for name in rows
        for other in (index.skills[name].requires if name in shown else ())
        if other in y_of
    ]
    skills = [
        Box(label, left, y_of[key], skill_width, key if key in shown else None)
        for key, label in rows.items()
    ]
    width = right + (_REACH if requirements else 2)
    is_whole = len(shown) == len(index.skills)
    return Graph(width, height, packs, skills, memberships, requirements, is_whole)


def _most_connected(index: Index) -> set[str]:
    if len(index.skills) <= _MOST_SKILLS:
        return set(index.skills)
    links = Counter(
        end
        for name, skill in index.skills.items()
        for other in skill.requires
        for end in (name, other)
    )
    return {name for name, _ in links.most_common(_MOST_SKILLS)}


def _width(labels: list[str]) -> int:
    return round(max(map(len, labels), default=0) * _LETTER + 28)


def _arc(x: float, start: float, end: float, height: float) -> str:
    reach = round(x + 24 + _REACH * (abs(end - start) / height) ** 0.7)
    # Out below the middle and in above it, so that two skills can require each other.
    return f"M{x} {start + 5}C{reach} {start + 5} {reach} {end - 4} {x + 3} {end - 4}"
