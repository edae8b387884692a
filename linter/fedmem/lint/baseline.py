"""The baseline: a committed list of findings that the vault accepts for now.

Each row is `PATH RULE FINGERPRINT`, and accepts one finding. The fingerprint is a digest of the text that the finding
points at, so it stays the same when lines move or a message is reworded.

The first release wrote fingerprints without the `v2:` prefix, and they include the message. They are still read.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from typing import NamedTuple
from urllib.parse import quote

from fedmem.lint.model import Finding
from fedmem.scan.secrets import redact
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.snapshot import Snapshot

_HEADING = "# Findings that `fedmem lint` does not report. `fedmem lint --write-baseline` writes this file.\n"
_V2_PREFIX = "v2:"
_DIGEST_LENGTH = 16

# These rules' messages are still those of the first release, so a v1 row must match exactly. Otherwise the row of a
# secret that was removed would accept a new secret in the same file. Take a rule out of here before you reword it.
_RULES_WITH_V1_WORDING = (
    "secret/",
    "hidden/",
    "link/missing",
    "link/fragment",
    "layout/missing",
    "layout/merge-marker",
    "pack/missing-path",
    "pack/outside",
    "scope/unknown",
    "decision/unknown-reference",
)

_ReadLines = Callable[[str], list[str]]


class _Row(NamedTuple):
    path: str  # as `_encode_path` gives it
    rule: str
    fingerprint: str


def render_baseline(snapshot: Snapshot, findings: Iterable[Finding]) -> bytes:
    """Return the contents of a baseline that accepts these findings."""
    read_lines = _line_reader(snapshot)
    rows = []
    for finding in findings:
        rows.append(f"{_encode_path(finding.path)} {finding.rule} {_fingerprint(read_lines, finding)}\n")
    return (_HEADING + "".join(sorted(rows))).encode()


def without_baselined(snapshot: Snapshot, findings: list[Finding]) -> list[Finding]:
    """Return the findings that the snapshot's baseline does not accept."""
    unused: Counter[str] = Counter()
    v1_rows = []
    for row in _read_rows(snapshot):
        if row.fingerprint.startswith(_V2_PREFIX):
            unused[row.fingerprint] += 1
        else:
            v1_rows.append(row)

    read_lines = _line_reader(snapshot)
    findings = _drop_matches(findings, unused, partial(_fingerprint, read_lines))
    return _without_v1_rows(findings, v1_rows, read_lines)


def _without_v1_rows(findings: list[Finding], rows: list[_Row], read_lines: _ReadLines) -> list[Finding]:
    """Match rows exactly where possible. A row that is left over then accepts one finding of its file and rule.

    If the message has been reworded, the file and the rule are all that can still be read from a row.
    """
    unused = Counter(row.fingerprint for row in rows)
    findings = _drop_matches(findings, unused, partial(_v1_fingerprint, read_lines))

    left_over: Counter[str] = Counter()
    for row in set(rows):
        if not row.rule.startswith(_RULES_WITH_V1_WORDING):
            left_over[f"{row.path} {row.rule}"] += unused[row.fingerprint]
    encode_path = cache(_encode_path)
    return _drop_matches(findings, left_over, lambda finding: f"{encode_path(finding.path)} {finding.rule}")


def _drop_matches(findings: list[Finding], unused: Counter[str], key_of: Callable[[Finding], str]) -> list[Finding]:
    """Return the findings whose key is not in `unused`. Each match uses up one count there."""
    if not unused.total():
        return findings
    unmatched = []
    for finding in findings:
        key = key_of(finding)
        if unused[key] > 0:
            unused[key] -= 1
        else:
            unmatched.append(finding)
    return unmatched


def _read_rows(snapshot: Snapshot) -> list[_Row]:
    rows = []
    for line in (snapshot.text(layout.BASELINE) or "").split("\n"):
        words = line.split()
        if len(words) == len(_Row._fields):
            rows.append(_Row._make(words))
    return rows


def _encode_path(path: str) -> str:
    return quote(redact(path), errors="replace")


def _fingerprint(read_lines: _ReadLines, finding: Finding) -> str:
    line = finding.source_line(read_lines)
    start = finding.column - 1
    underlined = line[start : start + finding.length]
    parts = (finding.rule, finding.path, line.strip(), underlined, finding.subject)
    return _V2_PREFIX + digest(parts)[:_DIGEST_LENGTH]


def _v1_fingerprint(read_lines: _ReadLines, finding: Finding) -> str:
    message_without_numbers = re.sub(r"\d", "", finding.message)
    parts = (finding.rule, finding.path, message_without_numbers, finding.source_line(read_lines).strip())
    return digest(parts)[:_DIGEST_LENGTH]


def _line_reader(snapshot: Snapshot) -> _ReadLines:
    @lru_cache(maxsize=1)  # Findings are sorted by file.
    def read_lines(path: str) -> list[str]:
        return (snapshot.text(path) or "").split("\n")

    return read_lines
