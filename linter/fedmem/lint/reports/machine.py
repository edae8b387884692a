"""Findings for programs. Hosts want paths from the repository's root, so those formats add the vault's `prefix`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from fedmem.lint.model import Finding
from fedmem.vault.cache import digest


def as_json(findings: Sequence[Finding]) -> dict[str, Any]:
    return {"version": 1, "findings": [_plain(each) for each in findings]}


def _plain(finding: Finding) -> dict[str, Any]:
    fields = finding._asdict()
    fields["related"] = finding.related and {"path": finding.related[0], "line": finding.related[1]}
    fields["fixable"] = fields.pop("fix") is not None
    return fields


def as_github(findings: Sequence[Finding], prefix: str) -> Iterator[str]:
    """Workflow commands, which GitHub shows beside the lines."""

    def data(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    def setting(text: str) -> str:
        return data(text).replace(":", "%3A").replace(",", "%2C")

    for each in findings:
        place = f"file={setting(prefix + each.path)},line={each.line},col={each.column},title={setting(each.rule)}"
        yield f"::{each.severity} {place}::{data(f'{each.path}:{each.line}: {_sentence(each)}')}"


def as_gitlab(findings: Sequence[Finding], prefix: str) -> list[dict[str, Any]]:
    """A Code Quality report."""
    return [
        {
            "type": "issue",
            "check_name": each.rule,
            "description": _sentence(each),
            "categories": ["Security" if each.rule.startswith(("secret", "hidden", "policy")) else "Clarity"],
            "severity": "major" if each.severity == "error" else "minor",
            "fingerprint": fingerprint,
            "location": {"path": prefix + each.path, "lines": {"begin": each.line, "end": each.line}},
        }
        for each, fingerprint in _fingerprinted(findings)
    ]


def as_sarif(findings: Sequence[Finding], prefix: str) -> dict[str, Any]:
    from importlib.metadata import version

    from fedmem.lint.catalog import RULES

    used = sorted({each.rule for each in findings})
    rules = [
        {
            "id": rule.id,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.why},
            "help": {"text": f"{rule.why} See `fedmem explain {rule.id}`."},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in map(RULES.__getitem__, used)
    ]

    def location(path: str, **region: int) -> dict[str, Any]:
        uri = quote(prefix + path, errors="replace")
        return {"physicalLocation": {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": region}}

    results = [
        {
            "ruleId": each.rule,
            "ruleIndex": used.index(each.rule),
            "level": each.severity,
            "message": {"text": _sentence(each)},
            "locations": [
                location(each.path, startLine=each.line, startColumn=each.column, endColumn=each.column + each.length)
            ],
            "relatedLocations": [location(each.related[0], startLine=each.related[1])] if each.related else [],
            "partialFingerprints": {"fedmem/v1": fingerprint},
        }
        for each, fingerprint in _fingerprinted(findings)
    ]
    tool = {"driver": {"name": "fedmem", "version": version("fedmem"), "rules": rules}}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": tool, "columnKind": "unicodeCodePoints", "results": results}],
    }


def _sentence(finding: Finding) -> str:
    commit = f" (commit {finding.commit[:10]})" if finding.commit else ""
    return f"{finding.message}{commit}. {finding.remedy}"


def _fingerprinted(findings: Sequence[Finding]) -> Iterator[tuple[Finding, str]]:
    """Each finding with a name that is unique, and stays when lines move."""
    seen: Counter[tuple[str | None, ...]] = Counter()
    for each in findings:
        key = (each.rule, each.path, each.message, each.commit)
        seen[key] += 1
        yield each, digest((key, seen[key]))[:32]
