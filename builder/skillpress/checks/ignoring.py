"""The manifest's `ignore` entries."""

import re
from collections import defaultdict
from collections.abc import Callable

from skillpress.bundle.contents import Bundle
from skillpress.checks.rule import Rule
from skillpress.tree.globs import gitignore_matcher


def ignore_entry(rule_name: str, path: str) -> str:
    """The entry that silences a rule for exactly one file."""
    return f"{rule_name}:/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path)


def ignore_matcher(bundle: Bundle) -> Callable[[Rule, str], bool]:
    """Tells whether the manifest's `ignore` entries, RULE or RULE:PATTERN, silence a finding."""
    patterns = defaultdict(list)
    for entry in bundle.collection.manifest.ignore:
        name, _, pattern = entry.partition(":")
        patterns[name.strip()].append(pattern.strip())
    everywhere = {name for name, listed in patterns.items() if "" in listed}
    matchers = {name: gitignore_matcher(patterns[name]) for name in patterns.keys() - everywhere}

    def is_ignored(rule: Rule, path: str) -> bool:
        if rule.essential:
            return False
        if rule.name in everywhere:
            return True
        return rule.name in matchers and matchers[rule.name](path)

    return is_ignored
