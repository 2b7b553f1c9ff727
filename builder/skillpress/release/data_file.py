"""A JSON or TOML file, with the place of each string value among its bytes."""

import json
import re
import tomllib
from functools import cached_property
from typing import Any

from skillpress.collection.toml_file import parse_toml

Keys = tuple[str | int, ...]

_JSON_STRING = re.compile(rb'(?P<assigned>:\s*+)?(?P<string>"(?:[^"\\]|\\.)*+")')
_TOML_STRING = re.compile(
    rb"""\#[^\n]*+  # A comment may hold quotes.
    | (?P<assigned> =[ \t]*+ )?
      (?P<string> "{3} (?: [^"\\] | \\. | "(?!"") )*+ "{3,5}
                | '{3} (?: [^'] | '(?!'') )*+ '{3,5}
                | " (?: [^"\\] | \\. )*+ "
                | ' [^']*+ ' )""",
    re.VERBOSE | re.DOTALL,
)


class DataFile:
    """Raises ValueError or RecursionError for bytes that are not valid."""

    def __init__(self, data: bytes, *, is_json: bool) -> None:
        self._data = data
        self._is_json = is_json
        text = data.decode("utf-8-sig")
        self._document = json.loads(text) if is_json else parse_toml(text)

    def get(self, *keys: str | int) -> Any:
        return _lookup(self._document, keys)

    def span(self, keys: Keys) -> tuple[int, int]:
        """The bytes between the quotes of the string that is assigned to these keys."""
        start, end = map(int, _lookup(self._spans, keys).split())
        quotes = 3 if self._data.startswith((b'"""', b"'''"), start) else 1
        return start + quotes, end - quotes

    @cached_property
    def _spans(self) -> Any:
        """The document, with each assigned string replaced by its own offsets.

        No parser gives offsets. This way the real one still decides which key a string has.
        """

        def offsets(token: re.Match[bytes]) -> bytes:
            if not token["assigned"]:
                return token[0]
            return token["assigned"] + b'"%d %d"' % token.span("string")

        if self._is_json:
            return json.loads(_JSON_STRING.sub(offsets, self._data).decode("utf-8-sig"))
        return tomllib.loads(_TOML_STRING.sub(offsets, self._data).decode("utf-8-sig"))


def _lookup(value: Any, keys: Keys) -> Any:
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int):
            value = value[key]
        else:
            return None
    return value
