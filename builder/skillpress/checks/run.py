"""Runs the rules, and their fixes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from skillpress import parallel, progress
from skillpress.bundle.contents import Bundle
from skillpress.checks import (  # noqa: F401 - importing a module registers its rules
    call_rules,
    client_rules,
    field_rules,
    file_rules,
    form_rules,
    link_rules,
    manifest_rules,
    mention_rules,
    plugin_file_rules,
    plugin_rules,
    readme_rules,
    script_rules,
    secret_rules,
    version_rules,
)
from skillpress.checks.ignoring import ignore_matcher
from skillpress.checks.rule import RULES, Finding, Rule
from skillpress.credentials import without_secrets
from skillpress.errors import SkillpressError, abridge, count, redact
from skillpress.tree.files import EXECUTABLE, File


class ChecksFailed(SkillpressError):
    def __init__(
        self,
        findings: Sequence[Finding],
        place: str = "the collection",
        details: Sequence[str] = (),
    ) -> None:
        self.findings = findings
        errors = count(sum(finding.severity == "error" for finding in findings), "error")
        super().__init__(
            f"{place} has {errors}", "Correct that, then run the command again.", details
        )


def all_rules() -> list[Rule]:
    return sorted(RULES.values(), key=lambda rule: rule.name)


def run_checks(bundle: Bundle, *, only_essential: bool = False) -> list[Finding]:
    # The rules of one module share what they scan for, so they run in one process.
    by_module = defaultdict(list)
    for rule in RULES.values():
        if rule.essential or not only_essential:
            by_module[rule.find.__module__].append(rule)
    find, groups = partial(_findings, bundle), list(by_module.values())
    findings = set[Finding]()
    progress.report("Applying the rules...")
    for rules, found in parallel.worked_ahead(find, groups, files=len(bundle.sources)):
        findings.update(find(rules) if found is None else found)
    return sorted(findings)


def _findings(bundle: Bundle, rules: Sequence[Rule]) -> list[Finding]:
    is_ignored = ignore_matcher(bundle)
    return [
        Finding(
            fault.path,
            fault.line,
            rule.name,
            "warning" if fault.minor else rule.severity,
            abridge(without_secrets(redact(fault.message))),
            abridge(fault.remedy),
        )
        for rule in rules
        for fault in rule.find(bundle)
        if not is_ignored(rule, fault.path) and bundle.is_checked(fault.path)
    ]


def require_no_errors(findings: Sequence[Finding], details: Sequence[str] = ()) -> None:
    if any(finding.severity == "error" for finding in findings):
        raise ChecksFailed(findings, details=details)


def propose_fixes(bundle: Bundle) -> Iterator[tuple[str, File]]:
    """What each rule would make of each file. Two fixes of one file exclude each other."""
    is_ignored, tree = ignore_matcher(bundle), bundle.collection.tree
    for rule in RULES.values():
        if rule.fix is None:
            continue
        for path, content in rule.fix(bundle):
            old = File(tree.read(path), tree.modes[path] == EXECUTABLE) if path in tree else None
            new = (
                content
                if isinstance(content, File)
                else File(content, bool(old and old.executable))
            )
            new = new._replace(blob="")
            if new != old and not is_ignored(rule, path) and bundle.is_checked(path):
                yield path, new
