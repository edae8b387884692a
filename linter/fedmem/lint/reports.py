"""Findings as text for people, and in the formats that programs read."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote

import click

from fedmem.lint.model import TOP, Finding
from fedmem.scan.sanitize import sanitize
from fedmem.scan.secrets import find_secrets, mask
from fedmem.vault.cache import digest
from fedmem.vault.snapshot import Snapshot

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab")


def show(
    findings: Sequence[Finding], output_format: str, prefix: str, snapshot: Callable[[], Snapshot], strict: bool = False
) -> int:
    """Print the report, and return the exit code."""
    if output_format in ("text", "concise") and not findings:
        print("No findings.")
    elif report := _render(_cleaned(findings), output_format, prefix, snapshot):
        from fedmem.output import Safe, echo

        echo(Safe(report))
    return int(any(strict or finding.severity == "error" for finding in findings))


def _render(findings: Sequence[Finding], output_format: str, prefix: str, snapshot: Callable[[], Snapshot]) -> str:
    """`snapshot` is asked for only if excerpts are shown."""
    if output_format in ("text", "concise"):
        rows = full(findings, cache(snapshot)) if output_format == "text" else concise(findings)
        return "\n".join([*rows, summary(findings)])

    import json

    if output_format == "github":
        return "\n".join(as_github(findings, prefix))
    if output_format == "json":
        return json.dumps(as_json(findings), ensure_ascii=False)
    report = as_sarif if output_format == "sarif" else as_gitlab
    return json.dumps(report(findings, prefix), ensure_ascii=False)


def _cleaned(findings: Sequence[Finding]) -> list[Finding]:
    from fedmem.scan.sanitize import sanitize

    @cache
    def line(text: str) -> str:
        return sanitize(text).replace("\n", "\\n")

    def cleaned(each: Finding) -> Finding:
        related = each.related and (line(each.related[0]), each.related[1])
        return each._replace(
            path=line(each.path), message=line(each.message), remedy=line(each.remedy), related=related
        )

    # Nearly always there is nothing to clean, which one pass over everything shows much sooner than one for each.
    texts = {text for each in findings for text in (each.path, each.message, each.remedy, *(each.related or ())[:1])}
    joined = "\n".join(texts)
    return list(findings if joined.count("\n") < len(texts) and sanitize(joined) == joined else map(cleaned, findings))


MAX_EXCERPTS = 100  # a longer report has one line a finding, and excerpts only for its first errors
_EXCERPT_WIDTH = 110
_COLOURS = {"error": "red", "warning": "yellow"}


def concise(findings: Sequence[Finding]) -> Iterator[str]:
    labels = {severity: click.style(severity, fg=colour, bold=True) for severity, colour in _COLOURS.items()}
    for each in findings:
        yield f"{_where(each)}: {labels[each.severity]}[{each.rule}] {each.message}. {each.remedy}"


def full(findings: Sequence[Finding], snapshot: Callable[[], Snapshot]) -> Iterator[str]:
    if len(findings) > MAX_EXCERPTS:
        errors = [each for each in findings if each.severity == "error"]
        yield from concise([each for each in findings if each.severity != "error"] + errors[MAX_EXCERPTS:])
        yield ""
        findings = errors[:MAX_EXCERPTS]

    @lru_cache(maxsize=1)
    def rows(path: str) -> list[str]:
        text = snapshot().text(path) or ""
        return mask(text, find_secrets(text)).split("\n")

    for each in findings:
        colour, gutter = _COLOURS[each.severity], " " * len(str(each.line))
        yield click.style(f"{each.severity}[{each.rule}]", fg=colour, bold=True) + click.style(
            f": {each.message}", bold=True
        )
        yield f"{gutter}{_dim('-->')} {_where(each)}"
        whole_file = (each.line, each.column) == TOP and not each.length
        row = "" if each.commit or whole_file else "".join(rows(each.path)[each.line - 1 : each.line])
        if row.strip():
            before, cause, after = _pieces(row, each)
            yield f"{_dim(f'{each.line} |')} {before}{cause}{after}"
            yield f"{gutter}{_dim(' |')} {' ' * _width(before)}{click.style('^' * max(_width(cause), 1), fg=colour)}"
        if each.related:
            yield f"{gutter} {_dim('= see:')} {each.related[0]}:{each.related[1]}"
        yield f"{gutter} {_dim('= help:')} {each.remedy}"
        yield ""


def summary(findings: Sequence[Finding]) -> str:
    if not findings:
        return "No findings."
    errors = sum(each.severity == "error" for each in findings)
    counts = [(errors, "error"), (len(findings) - errors, "warning")]
    text = " and ".join(f"{count:,} {name}{'s' * (count > 1)}" for count, name in counts if count)
    fixable = sum(each.fix is not None for each in findings)
    return f"Found {text}." + (f" `fedmem lint --fix` mends {fixable:,}." if fixable else "")


def _where(finding: Finding) -> str:
    commit = f" (commit {finding.commit[:10]})" if finding.commit else ""
    return f"{finding.path}:{finding.line}:{finding.column}{commit}"


def _dim(text: str) -> str:
    return click.style(text, fg="blue")


def _pieces(row: str, finding: Finding) -> tuple[str, ...]:
    """The line before, at and after the cause, cut to fit a screen."""
    start = finding.column - 1
    end = start + min(finding.length or 1, _EXCERPT_WIDTH - 30)
    left = 0 if end <= _EXCERPT_WIDTH else max(start - 25, 0)
    right = left + _EXCERPT_WIDTH
    pieces = ("..." * (left > 0) + row[left:start], row[start:end], row[end:right] + "..." * (len(row) > right))
    return tuple(sanitize(piece).replace("\t", " ") for piece in pieces)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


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
