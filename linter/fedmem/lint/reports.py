"""Printing findings: as text for people, and as JSON, SARIF, GitHub and GitLab reports for programs."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote

import click

from fedmem.lint.catalog import RULES
from fedmem.lint.model import Finding, Location, Rule
from fedmem.output import Safe, echo, plural
from fedmem.scan.sanitize import sanitize
from fedmem.scan.secrets import mask_secrets
from fedmem.vault.cache import digest
from fedmem.vault.snapshot import Snapshot

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab")

_MAX_EXCERPTS = 100  # A longer report has one line for each finding, and excerpts only for its first errors.
_EXCERPT_WIDTH = 110
_MAX_UNDERLINE = 80
_CONTEXT_BEFORE_UNDERLINE = 25  # in a line that is too long to show from its start
_COLOURS = {"error": "red", "warning": "yellow"}
_SECURITY_FAMILIES = ("secret/", "hidden/", "policy/")


class _Excerpt(NamedTuple):
    before: str
    underlined: str
    after: str


def show(
    findings: Sequence[Finding], output_format: str, prefix: str, snapshot: Callable[[], Snapshot], strict: bool = False
) -> int:
    """Print a report, and return the exit code.

    `prefix` is the vault's folder within its repository. `snapshot` is called only if excerpts are shown.
    """
    report = _render(_sanitized(findings), output_format, prefix, snapshot)
    if report:
        echo(Safe(report))  # Its parts were sanitised before colours and JSON's escapes were added.
    has_failed = any(strict or finding.severity == "error" for finding in findings)
    return 1 if has_failed else 0


def _render(findings: Sequence[Finding], output_format: str, prefix: str, snapshot: Callable[[], Snapshot]) -> str:
    if output_format == "text":
        return "\n".join([*_full_text(findings, cache(snapshot)), _summary(findings)])
    if output_format == "concise":
        return "\n".join([*_concise_text(findings), _summary(findings)])
    if output_format == "github":
        return "\n".join(_github_command(finding, prefix) for finding in findings)
    if output_format == "gitlab":
        return json.dumps(_gitlab_report(findings, prefix), ensure_ascii=False)
    if output_format == "sarif":
        return json.dumps(_sarif_report(findings, prefix), ensure_ascii=False)
    return json.dumps(_json_report(findings), ensure_ascii=False)


def _sanitized(findings: Sequence[Finding]) -> Sequence[Finding]:
    """Return the findings with secrets redacted, and with newlines and control characters spelt out."""
    texts: set[str] = set()
    for finding in findings:
        texts.update((finding.path, finding.message, finding.remedy))
        if finding.related:
            texts.add(finding.related.path)

    # There is nearly always nothing to change. With thousands of findings, one scan shows that much sooner than many.
    joined = "\n".join(texts)
    has_newlines = joined.count("\n") >= len(texts)
    if not has_newlines and sanitize(joined) == joined:
        return findings

    safe = {text: sanitize(text).replace("\n", "\\n") for text in texts}
    sanitized = []
    for finding in findings:
        if finding.related:
            finding = finding._replace(related=Location(safe[finding.related.path], finding.related.line))
        finding = finding._replace(path=safe[finding.path], message=safe[finding.message], remedy=safe[finding.remedy])
        sanitized.append(finding)
    return sanitized


# Text for people


def _summary(findings: Sequence[Finding]) -> str:
    if not findings:
        return "No findings."
    severities = Counter(finding.severity for finding in findings)
    counts = []
    if severities["error"]:
        counts.append(plural(severities["error"], "error"))
    if severities["warning"]:
        counts.append(plural(severities["warning"], "warning"))
    summary = f"Found {' and '.join(counts)}."

    fixable = sum(1 for finding in findings if finding.fix)
    if fixable:
        summary += f" {fixable:,} fixable with `--fix`."
    return summary


def _concise_text(findings: Sequence[Finding]) -> Iterator[str]:
    labels = {severity: click.style(severity, fg=colour, bold=True) for severity, colour in _COLOURS.items()}
    for finding in findings:
        yield f"{_where(finding)}: {labels[finding.severity]}[{finding.rule}] {finding.message}. {finding.remedy}"


def _full_text(findings: Sequence[Finding], snapshot: Callable[[], Snapshot]) -> Iterator[str]:
    if len(findings) > _MAX_EXCERPTS:
        errors = [finding for finding in findings if finding.severity == "error"]
        warnings = [finding for finding in findings if finding.severity != "error"]
        yield from _concise_text(warnings + errors[_MAX_EXCERPTS:])
        yield ""
        findings = errors[:_MAX_EXCERPTS]

    @lru_cache(maxsize=1)  # Findings are sorted by file.
    def read_lines(path: str) -> list[str]:
        return mask_secrets(snapshot().text(path) or "").split("\n")

    for finding in findings:
        yield from _with_excerpt(finding, finding.source_line(read_lines))
        yield ""


def _with_excerpt(finding: Finding, source_line: str) -> Iterator[str]:
    colour = _COLOURS[finding.severity]
    gutter = " " * len(str(finding.line))
    label = click.style(f"{finding.severity}[{finding.rule}]", fg=colour, bold=True)
    yield label + click.style(f": {finding.message}", bold=True)
    yield f"{gutter}{_blue('-->')} {_where(finding)}"
    if source_line.strip():
        excerpt = _excerpt(source_line, finding)
        indent = " " * _display_width(excerpt.before)
        carets = "^" * max(_display_width(excerpt.underlined), 1)
        yield f"{_blue(f'{finding.line} |')} {excerpt.before}{excerpt.underlined}{excerpt.after}"
        yield f"{gutter}{_blue(' |')} {indent}{click.style(carets, fg=colour)}"
    if finding.related:
        yield f"{gutter} {_blue('= see:')} {finding.related.path}:{finding.related.line}"
    yield f"{gutter} {_blue('= help:')} {finding.remedy}"


def _excerpt(source_line: str, finding: Finding) -> _Excerpt:
    """Split a line around the finding's text, and cut it to fit a screen."""
    start = finding.column - 1
    end = start + min(finding.length or 1, _MAX_UNDERLINE)
    left = 0
    if end > _EXCERPT_WIDTH:
        left = max(start - _CONTEXT_BEFORE_UNDERLINE, 0)
    right = left + _EXCERPT_WIDTH

    before = source_line[left:start]
    if left > 0:
        before = "..." + before
    after = source_line[end:right]
    if len(source_line) > right:
        after += "..."
    return _Excerpt(_printable(before), _printable(source_line[start:end]), _printable(after))


def _printable(text: str) -> str:
    return sanitize(text).replace("\t", " ")


def _display_width(text: str) -> int:
    """Return how many terminal cells a text takes."""
    width = 0
    for character in text:
        if not unicodedata.combining(character):
            is_wide = unicodedata.east_asian_width(character) in ("W", "F")
            width += 2 if is_wide else 1
    return width


def _where(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}:{finding.column}{_commit_suffix(finding)}"


def _commit_suffix(finding: Finding) -> str:
    return f" (commit {finding.commit[:10]})" if finding.commit else ""


def _blue(text: str) -> str:
    return click.style(text, fg="blue")


# Reports for programs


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
    return f"{finding.message}{_commit_suffix(finding)}. {finding.remedy}"


def _with_fingerprints(findings: Sequence[Finding]) -> Iterator[tuple[Finding, str]]:
    """Pair each finding with an id that is unique in the report, and that stays the same when lines move."""
    seen: Counter[tuple[str | None, ...]] = Counter()
    for finding in findings:
        key = (finding.rule, finding.path, finding.message, finding.commit)
        seen[key] += 1
        yield finding, digest((key, seen[key]))[:32]
