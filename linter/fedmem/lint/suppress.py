"""Findings that a vault has accepted for now. They are known by their text, so moving lines changes nothing."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

from fedmem.lint.allows import Allow
from fedmem.lint.catalog import RULES
from fedmem.lint.model import TOP, Finding, in_order, names_rule
from fedmem.lint.rules import settings
from fedmem.lint.view import View
from fedmem.scan.secrets import redact
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.layout import glob_matcher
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


def render_baseline(snapshot: Snapshot, findings: Iterable[Finding]) -> bytes:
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


# What must hold of any file in the repository, memory or not.
_SAFETY = ("secret/", "hidden/", "size/", "layout/encoding", "layout/unreadable", "layout/symlink", "layout/name")
_BINDING_IN_INBOX = ("secret/", "hidden/", "size/file")  # an oversized file is one that could not be scanned
_MAX_MARKERS = 20  # for one line
_TEMPLATE_FOLDERS = frozenset({"templates", "_templates"})


def is_binding(finding: Finding) -> bool:
    """Whether no setting, marker or baseline can silence it: agents could write those in the inbox."""
    rule = finding.rule
    return rule.startswith("policy/") or (rule.startswith(_BINDING_IN_INBOX) and layout.in_inbox(finding.path))


def decide(view: View, observed: Iterable[Finding], *, baseline: bool = True) -> list[Finding]:
    binding: list[Finding] = []
    others: list[Finding] = []
    for finding in dict.fromkeys(observed):
        (binding if is_binding(finding) else others).append(finding)
    others = in_order(_as_configured(view, _in_place(view, _not_allowed(view, others))))
    return in_order(binding + (without_baselined(view.snapshot, others) if baseline else others))


def _not_allowed(view: View, findings: list[Finding]) -> Iterator[Finding]:
    paths = {finding.path for finding in findings}
    marked = {**view.facts_of(paths), **view.focused}
    allows = {path: list(map(Allow._make, facts.allows)) for path, facts in marked.items() if facts.allows}
    by_line: dict[tuple[str, int], list[Allow]] = {}
    for path, markers in allows.items():
        for allow in markers:
            for line in range(allow.first, allow.last + 1):
                by_line.setdefault((path, line), []).append(allow)
    used: set[tuple[str, Allow]] = set()
    for finding in findings:
        near = by_line.get((finding.path, finding.line), ())[:_MAX_MARKERS]
        covering = [allow for allow in near if names_rule(allow.rules, finding.rule)]
        used.update((finding.path, allow) for allow in covering)
        if not covering:
            yield finding
    for path in filter(view.in_focus, allows):
        for allow in allows[path]:
            if not allow.in_code:
                yield from settings.check_allow(path, allow, (path, allow) in used, RULES)


def _in_place(view: View, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Templates are not notes yet, the archive is history, and an agent's slip must not block a person."""
    templates = _template_folder(view)
    for finding in findings:
        path, rule = finding.path, finding.rule
        if path.startswith(f"{layout.ARCHIVE}/") and not rule.startswith((*_SAFETY, "inbox/", "pack/", "layout/")):
            continue
        if rule.startswith("frontmatter/") and (
            layout.in_inbox(path)
            or (templates and path.startswith(templates))
            or not _TEMPLATE_FOLDERS.isdisjoint(path.lower().split("/")[:-1])
        ):
            continue
        lenient = path.startswith((f"{layout.INBOX}/", f"{layout.ARCHIVED_INBOX}/")) and path in view.snapshot
        yield finding._replace(severity="warning") if lenient and not rule.startswith(_BINDING_IN_INBOX) else finding


def _as_configured(view: View, findings: Iterable[Finding]) -> Iterator[Finding]:
    excluded = glob_matcher(*view.config.lint.exclude)
    chosen = view.config.lint.severity
    for finding in findings:
        severity = chosen and (chosen.get(finding.rule) or chosen.get(finding.rule.partition("/")[0]))
        if severity != "off" and not excluded(finding.path):
            yield finding._replace(severity=severity) if severity else finding


def _template_folder(view: View) -> str | None:
    try:
        folder = json.loads(view.snapshot.text(".obsidian/templates.json") or "{}")["folder"].strip("/")
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    return f"{folder}/"
