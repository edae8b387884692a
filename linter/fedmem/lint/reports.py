"""Printing findings: as text for people, or in one of the formats of `machine_reports`."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import click

from fedmem.lint import machine_reports
from fedmem.lint.model import Finding, Location
from fedmem.output import Safe, echo, plural
from fedmem.scan.sanitize import sanitize
from fedmem.scan.secrets import mask_secrets
from fedmem.vault.snapshot import Snapshot

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab")

_MAX_EXCERPTS = 100  # A longer report has one line for each finding, and excerpts only for its first errors.
_EXCERPT_WIDTH = 110
_MAX_UNDERLINE = 80
_CONTEXT_BEFORE_UNDERLINE = 25  # in a line that is too long to show from its start
_COLOURS = {"error": "red", "warning": "yellow"}


SnapshotOf = Callable[[Sequence[str]], Snapshot]  # It is given the paths that will be read, and may hold only those.


class _Excerpt(NamedTuple):
    before: str
    underlined: str
    after: str


def show(
    findings: Sequence[Finding], output_format: str, prefix: str, snapshot_of: SnapshotOf, strict: bool = False
) -> int:
    """Print a report, and return the exit code.

    `prefix` is the vault's folder within its repository. `snapshot_of` is called only if excerpts are shown.
    """
    report = _render(_sanitized(findings), output_format, prefix, snapshot_of)
    if report:
        echo(Safe(report))  # Its parts were sanitised before colours and JSON's escapes were added.
    has_failed = any(strict or finding.severity == "error" for finding in findings)
    return 1 if has_failed else 0


def _render(findings: Sequence[Finding], output_format: str, prefix: str, snapshot_of: SnapshotOf) -> str:
    if output_format == "text":
        return "\n".join([*_full_text(findings, snapshot_of), _summary(findings)])
    if output_format == "concise":
        return "\n".join([*_concise_text(findings), _summary(findings)])
    return machine_reports.render(findings, output_format, prefix)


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


def _full_text(findings: Sequence[Finding], snapshot_of: SnapshotOf) -> Iterator[str]:
    if len(findings) > _MAX_EXCERPTS:
        errors = [finding for finding in findings if finding.severity == "error"]
        warnings = [finding for finding in findings if finding.severity != "error"]
        yield from _concise_text(warnings + errors[_MAX_EXCERPTS:])
        yield ""
        findings = errors[:_MAX_EXCERPTS]

    @cache
    def snapshot() -> Snapshot:
        return snapshot_of(sorted({finding.path for finding in findings if finding.path}))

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
    return f"{finding.path}:{finding.line}:{finding.column}{finding.commit_remark}"


def _blue(text: str) -> str:
    return click.style(text, fg="blue")
