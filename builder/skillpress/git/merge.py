"""Git's three-way merge of one text, outside any repository."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from skillpress.git.process import Git

# Longer than git's own, so that a text about conflicts is not taken for one.
_MARKER_SIZE = 41
_CONFLICT = re.compile(
    rb"^<{%d} mine\n(.*?)^={%d}\n(.*?)^>{%d} theirs$" % ((_MARKER_SIZE,) * 3),
    re.MULTILINE | re.DOTALL,
)
# Up to this, the exit code is the number of conflicts.
_MOST_CONFLICTS = 127


class Conflict(NamedTuple):
    mine: bytes
    theirs: bytes


class MergedText(NamedTuple):
    data: bytes | None
    """None if the sides conflict."""
    conflicts: Sequence[Conflict] = ()


def merge_text(mine: bytes, base: bytes, theirs: bytes) -> MergedText:
    """For texts with LF line ends."""
    with tempfile.TemporaryDirectory() as folder:
        sides = {"mine": mine, "base": base, "theirs": theirs}
        for name, data in sides.items():
            Path(folder, name).write_bytes(data)
        git = Git(Path(folder), settings=[("merge.conflictStyle", "merge")])
        with git.start("merge-file", "-p", f"--marker-size={_MARKER_SIZE}", *sides) as process:
            output, log = process.communicate()
    if not 0 <= process.returncode <= _MOST_CONFLICTS:
        raise git.failure("merge-file", log)
    if process.returncode:
        return MergedText(None, [Conflict(*sides) for sides in _CONFLICT.findall(output)])
    return MergedText(output)
