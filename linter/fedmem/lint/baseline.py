"""Findings that a vault has accepted for now. They are known by their text, so moving lines changes nothing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

from fedmem.guards.secrets import redact
from fedmem.lint.model import TOP, Finding
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.snapshot import Snapshot

_HEADING = "# Findings that `fedmem lint` does not report. `fedmem lint --write-baseline` writes this file.\n"


def fingerprints(snapshot: Snapshot, findings: Iterable[Finding]) -> Iterator[tuple[Finding, str]]:
    """Each finding with a digest of its rule, file, message and line's text."""

    @lru_cache(maxsize=1)
    def rows(path: str) -> list[str]:
        return (snapshot.text(path) or "").split("\n")

    for finding in findings:
        whole_file = finding.commit or ((finding.line, finding.column) == TOP and not finding.length)
        source = "" if whole_file else "".join(rows(finding.path)[finding.line - 1 : finding.line]).strip()
        yield finding, digest((finding.rule, finding.path, re.sub(r"\d", "", finding.message), source))[:16]


def render(snapshot: Snapshot, findings: Iterable[Finding]) -> bytes:
    rows = sorted(
        f"{quote(redact(each.path), errors='replace')} {each.rule} {mark}\n"
        for each, mark in fingerprints(snapshot, findings)
    )
    return (_HEADING + "".join(rows)).encode()


def without_baselined(snapshot: Snapshot, findings: list[Finding]) -> list[Finding]:
    """Each row of the baseline accepts one finding, so a second one like it is reported."""
    rows = [row.split() for row in (snapshot.text(layout.BASELINE) or "").split("\n")]
    accepted = Counter(row[2] for row in rows if len(row) == 3)
    if not accepted:
        return findings
    left = []
    for finding, mark in fingerprints(snapshot, findings):
        accepted[mark] -= 1
        if accepted[mark] < 0:
            left.append(finding)
    return left
