"""Findings for a terminal."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import click

from fedmem.guards.display import clean
from fedmem.guards.secrets import find_secrets, mask
from fedmem.lint.model import TOP, Finding
from fedmem.vault.snapshot import Snapshot

MOST_EXCERPTS = 100  # a longer report has one line a finding, and excerpts only for its first errors
_EXCERPT_WIDTH = 110
_COLOURS = {"error": "red", "warning": "yellow"}


def concise(findings: Sequence[Finding]) -> Iterator[str]:
    labels = {severity: click.style(severity, fg=colour, bold=True) for severity, colour in _COLOURS.items()}
    for each in findings:
        yield f"{_where(each)}: {labels[each.severity]}[{each.rule}] {each.message}. {each.remedy}"


def full(findings: Sequence[Finding], snapshot: Callable[[], Snapshot]) -> Iterator[str]:
    if len(findings) > MOST_EXCERPTS:
        errors = [each for each in findings if each.severity == "error"]
        yield from concise([each for each in findings if each.severity != "error"] + errors[MOST_EXCERPTS:])
        yield ""
        findings = errors[:MOST_EXCERPTS]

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
    return tuple(clean(piece).replace("\t", " ") for piece in pieces)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
