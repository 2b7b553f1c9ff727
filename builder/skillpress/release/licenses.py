"""The licence and the third-party notices that ship with a release."""

import re
from collections.abc import Mapping

from skillpress.release.release import Release
from skillpress.tree import paths

LICENSE = "LICENSE"

_FOLDER = "LICENSES"
_MAIN_LICENSE = re.compile(r"(?i)(licen[cs]e|copying)(\.(md|txt|rst))?")
# In small letters only a text file counts, since license_check.py is no notice.
_LEGAL_FILE = re.compile(
    r"""(LICEN[CS]E|COPYING|NOTICE|THIRD[-_]PARTY) [^/]*
    | (?i: (licen[cs]e|copying|notice|third[-_]?party) [\w-]* (\.(md|txt|rst))? )""",
    re.VERBOSE,
)


def is_legal(path: str) -> bool:
    return paths.is_within(path, _FOLDER) or _LEGAL_FILE.fullmatch(path) is not None


def license_and_notices(files: Mapping[str, bytes]) -> tuple[bytes | None, dict[str, bytes]]:
    """The text that ships as LICENSE, and the other files, which keep their paths."""
    notices = dict(files)
    candidates = sorted(filter(_MAIN_LICENSE.fullmatch, files))
    if not candidates:
        return None, notices
    main = next((path for path in candidates if path.upper() == LICENSE), candidates[-1])
    return notices.pop(main), notices


def released_notices(release: Release) -> dict[str, bytes]:
    found = [path for path in release.sums if is_legal(path) and path != LICENSE]
    return {path: release.tree.read(path) for path in found}
