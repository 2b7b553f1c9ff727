"""Which files of its own directory a script needs."""

import re
from collections import defaultdict
from collections.abc import Set

from skillpress.bundle.includes import is_script
from skillpress.tree import paths
from skillpress.tree.files import Tree

_IMPORT = re.compile(
    rb"""(?mx) ^[ \t]* from [ \t] [\w. \t]++ \( [^()]*+ \)  # Python's, over several lines.
    | ^[ \t]* (?:import|from|source|\.|require|require_relative) [ \t] .*
    | \b (?:require\(|from[ ]) ["'] .*"""
)
_WORD = re.compile(rb"[\w-]+")
_PATH_COMPONENT = re.compile(rb"""["'/]([\w.-]++)(?=["'/\s]|$)""")


def find_script_dependencies(tree: Tree, script: str, siblings: Set[str]) -> set[str]:
    """`script`, and the scripts among `siblings` that it imports, directly or not.

    Empty if they also name another sibling. That may be data which they read, a dynamic import or a
    namesake in the user's project, and only the maintainer can tell.
    """
    if script not in siblings:
        return set()
    by_module = defaultdict(list)
    for path in filter(is_script, siblings):
        module = paths.basename(path.removesuffix("/__init__.py")).partition(".")[0]
        by_module[module.encode(errors="replace")].append(path)
    pending = list(siblings & {script, paths.join(paths.parent(script), "__init__.py")})
    needed, mentioned = set(pending), set[str]()
    while pending:
        data = tree.read(pending.pop())
        mentioned.update(name.decode() for name in _PATH_COMPONENT.findall(data))
        for word in _WORD.findall(b" ".join(_IMPORT.findall(data))):
            imported = by_module.pop(word, [])
            needed.update(imported)
            pending += imported
    others = {paths.inside(p, paths.parent(script)).partition("/")[0] for p in siblings - needed}
    others |= {name.partition(".")[0] for name in others if is_script(name)}
    return needed if others.isdisjoint(mentioned) else set()
