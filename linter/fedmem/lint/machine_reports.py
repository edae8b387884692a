"""Findings for programs to read: as JSON, SARIF, GitHub annotations or a GitLab report."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from fedmem.lint.model import Finding, Rule
from fedmem.vault.cache import digest

_SECURITY_FAMILIES = ("secret/", "hidden/", "policy/")


def render(findings: Sequence[Finding], output_format: str, prefix: str) -> str:
    """Return a report. `prefix` is the vault's folder within its repository."""
    if output_format == "github":
        return "\n".join(_github_command(finding, prefix) for finding in findings)
    if output_format == "gitlab":
        return json.dumps(_gitlab_report(findings, prefix), ensure_ascii=False)
    if output_format == "sarif":
        return json.dumps(_sarif_report(findings, prefix), ensure_ascii=False)
    return json.dumps(_json_report(findings), ensure_ascii=False)


def _json_report(findings: Sequence[Finding]) -> dict[str, Any]:
    return {"version": 1, "findings": [_json_finding(finding) for finding in findings]}


def _json_finding(finding: Finding) -> dict[str, Any]:
    related = None
    if finding.related:
        related = {"path": finding.related.path, "line": finding.related.line}
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "message": finding.message,
        "remedy": finding.remedy,
        "length": finding.length,
        "related": related,
        "commit": finding.commit,
        "fixable": finding.fix is not None,
    }


def _github_command(finding: Finding, prefix: str) -> str:
    """Return a workflow command, which GitHub shows as an annotation beside the line."""
    file = _github_property(prefix + finding.path)
    title = _github_property(finding.rule)
    text = _github_text(f"{finding.path}:{finding.line}: {_description(finding)}")
    return f"::{finding.severity} file={file},line={finding.line},col={finding.column},title={title}::{text}"


def _github_text(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _github_property(text: str) -> str:
    return _github_text(text).replace(":", "%3A").replace(",", "%2C")


def _gitlab_report(findings: Sequence[Finding], prefix: str) -> list[dict[str, Any]]:
    """Return a GitLab Code Quality report."""
    issues = []
    for finding, fingerprint in _with_fingerprints(findings):
        issue = {
            "type": "issue",
            "check_name": finding.rule,
            "description": _description(finding),
            "categories": ["Security" if finding.rule.startswith(_SECURITY_FAMILIES) else "Clarity"],
            "severity": "major" if finding.severity == "error" else "minor",
            "fingerprint": fingerprint,
            "location": {"path": prefix + finding.path, "lines": {"begin": finding.line, "end": finding.line}},
        }
        issues.append(issue)
    return issues


def _sarif_report(findings: Sequence[Finding], prefix: str) -> dict[str, Any]:
    from importlib.metadata import version

    from fedmem.lint.catalog import RULES  # `lint` starts git before it loads the rules.

    rule_ids = sorted({finding.rule for finding in findings})
    results = []
    for finding, fingerprint in _with_fingerprints(findings):
        region = {
            "startLine": finding.line,
            "startColumn": finding.column,
            "endColumn": finding.column + finding.length,
        }
        related = []
        if finding.related:
            related.append(_sarif_location(prefix + finding.related.path, {"startLine": finding.related.line}))
        result = {
            "ruleId": finding.rule,
            "ruleIndex": rule_ids.index(finding.rule),
            "level": finding.severity,
            "message": {"text": _description(finding)},
            "locations": [_sarif_location(prefix + finding.path, region)],
            "relatedLocations": related,
            "partialFingerprints": {"fedmem/v1": fingerprint},
        }
        results.append(result)

    rules = [_sarif_rule(RULES[rule_id]) for rule_id in rule_ids]
    tool = {"driver": {"name": "fedmem", "version": version("fedmem"), "rules": rules}}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": tool, "columnKind": "unicodeCodePoints", "results": results}],
    }


def _sarif_rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.why},
        "help": {"text": f"{rule.why} See `fedmem explain {rule.id}`."},
        "defaultConfiguration": {"level": rule.severity},
    }


def _sarif_location(path: str, region: dict[str, int]) -> dict[str, Any]:
    artifact = {"uri": quote(path, errors="replace"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _description(finding: Finding) -> str:
    return f"{finding.message}{finding.commit_remark}. {finding.remedy}"


def _with_fingerprints(findings: Sequence[Finding]) -> Iterator[tuple[Finding, str]]:
    """Pair each finding with an id that is unique in the report, and that stays the same when lines move."""
    seen: Counter[tuple[str | None, ...]] = Counter()
    for finding in findings:
        key = (finding.rule, finding.path, finding.message, finding.commit)
        seen[key] += 1
        yield finding, digest((key, seen[key]))[:32]
