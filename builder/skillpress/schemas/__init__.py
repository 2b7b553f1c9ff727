"""The JSON Schemas of every file that Skillpress reads, and what a document gets wrong."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import fastjsonschema

from skillpress.errors import SkillpressError, suggestion

if TYPE_CHECKING:
    from jsonschema import ValidationError


_TYPE_WORDS = {
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "a map",
    "integer": "a whole number",
    "null": "empty",
}

KeyPath = tuple[str | int, ...]


class Violation(NamedTuple):
    path: KeyPath
    keyword: str
    message: str
    remedy: str


@cache
def load(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())
    return schema


@cache
def _acceptor(name: str) -> Callable[[object], object]:
    accept: Callable[[object], object] = fastjsonschema.compile(
        load(name), use_default=False, detailed_exceptions=False
    )
    return accept


def violations(name: str, document: object) -> list[Violation]:
    """Everything that the named schema finds wrong with the document."""
    # The compiled schema accepts quickly but stops at the first fault. jsonschema finds them all,
    # at a cost that only faulty documents should pay.
    try:
        _acceptor(name)(document)
    except fastjsonschema.JsonSchemaValueException:
        from jsonschema import Draft7Validator

        errors = Draft7Validator(load(name)).iter_errors(document)
        return list(dict.fromkeys(found for error in errors for found in _explain(error)))
    return []


def read_json(name: str, data: bytes, place: str, remedy: str) -> dict[str, Any]:
    """Parse a file that Skillpress wrote, refusing a damaged one or one of a later format."""
    try:
        document: dict[str, Any] = json.loads(data)
        require_known_format(name, document, place)
        found = violations(name, document)  # It too can run out of stack on deep nesting.
    except (ValueError, RecursionError) as error:
        raise SkillpressError(f"{place} is damaged: {error}", remedy) from None
    if found:
        raise SkillpressError(f"{place} is damaged", remedy, [fault.message for fault in found])
    return document


def write_json(document: object) -> bytes:
    return json.dumps(document, indent=2, check_circular=False).encode() + b"\n"


def newest_format(name: str) -> int:
    """Each stored file has a number of its own. Its schema lists those that can be read."""
    return int(max(load(name)["properties"]["format"]["enum"]))


def require_known_format(name: str, document: object, place: str) -> None:
    number = document.get("format") if isinstance(document, dict) else None
    newest = newest_format(name)
    if isinstance(number, int) and number > newest:
        raise SkillpressError(
            f"{place} has format {number}, which is newer than this Skillpress reads ({newest})",
            "Upgrade Skillpress.",
        )


def _explain(error: ValidationError) -> Iterator[Violation]:
    path: KeyPath = tuple(error.absolute_path)
    keyword = str(error.validator)
    schema: Any = error.schema
    value: Any = error.instance
    expected: Any = error.validator_value
    if keyword == "additionalProperties":
        known = schema["properties"]
        for key in (key for key in value if key not in known):
            remedy = suggestion(key, known) + f"The keys here are: {', '.join(known)}."
            yield Violation((*path, key), keyword, f"{_label((*path, key))} is unknown", remedy)
    elif keyword == "required":
        for key in (key for key in expected if key not in value):
            miscased = [other for other in value if other.lower() == key]
            remedy = f"Write `{miscased[0]}` in lowercase." if miscased else f"Add `{key}`."
            yield Violation((*path, key), keyword, f"{_label((*path, key))} is missing", remedy)
    else:
        if "propertyNames" in error.schema_path:
            path = (*path, value)
        demand, remedy = _demand(keyword, expected, value, schema)
        yield Violation(path, keyword, f"{_label(path)} {demand}", remedy)


def _demand(keyword: str, expected: Any, value: Any, schema: Any) -> tuple[str, str]:
    if keyword == "type":
        kinds = [expected] if isinstance(expected, str) else expected
        words = " or ".join(_TYPE_WORDS[kind] for kind in kinds)
        return f"must be {words}", "Put it in quotes." if "string" in kinds else f"Make it {words}."
    if keyword == "maxLength":
        return f"has {len(value):,} characters, and the limit is {expected:,}", "Shorten it."
    if keyword in ("minLength", "minItems"):
        return "is empty", "Fill it in."
    if keyword == "enum":
        allowed = " or ".join(map(json.dumps, expected))
        return f"must be {allowed}", f"Set it to {allowed}."
    return "is not valid", f"Use {schema['title']}."


def _label(path: KeyPath) -> str:
    return f"`{'.'.join(key for key in path if isinstance(key, str))}`" if path else "the file"
