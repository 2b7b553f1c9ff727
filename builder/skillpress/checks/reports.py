"""Findings and rules in the forms that other programs read."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from skillpress import schemas
from skillpress.checks.rule import Finding
from skillpress.checks.run import all_rules
from skillpress.git import worktree
from skillpress.tree import paths


def write_sarif(file: Path, findings: Sequence[Finding], project: Path) -> None:
    prefix = repository_prefix(project)
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.reason},
            "fullDescription": {"text": rule.reason},
            "help": {
                "text": rule.reason + (" `skillpress check --fix` repairs it." if rule.fix else "")
            },
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in all_rules()
    ]
    results = [
        {
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": {"text": f"{finding.message}. {finding.remedy}"},
            "locations": [{"physicalLocation": _location(finding, prefix)}],
        }
        for finding in findings
    ]
    document = {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": {"name": "skillpress", "rules": rules}}, "results": results}],
    }
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(schemas.write_json(document))


def _location(finding: Finding, prefix: str) -> dict[str, object]:
    uri = quote(paths.join(prefix, finding.path), errors="surrogateescape")
    return {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.line}}


def github_annotation(finding: Finding, prefix: str) -> str:
    def escape(text: str, more: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in f"%\r\n{more}" else c for c in text)

    file = escape(paths.join(prefix, finding.path), ":,")
    text = escape(f"{finding.message}\n{finding.remedy}")
    return f"::{finding.severity} file={file},line={finding.line},title={finding.rule}::{text}"


def rule_reference() -> str:
    from skillpress.templates import render

    return render("rules.md", rules=all_rules())


def repository_prefix(project: Path) -> str:
    """GitHub wants paths from the top of the repository."""
    top = worktree.top_folder(project) or project.resolve()
    return paths.resolve("", project.resolve().relative_to(top).as_posix())
