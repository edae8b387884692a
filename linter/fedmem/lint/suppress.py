"""Deciding which findings are reported, and how severe each one is."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from fedmem.lint.baseline import without_baselined
from fedmem.lint.catalog import RULES
from fedmem.lint.facts import Allow
from fedmem.lint.model import Finding, Location, family_of, in_order, names_rule
from fedmem.lint.rules.settings import check_allow
from fedmem.lint.view import View
from fedmem.vault import layout
from fedmem.vault.record_paths import is_record_template

OBSIDIAN_TEMPLATE_SETTINGS = ".obsidian/templates.json"

_CHECKED_IN_ARCHIVE = ("secret/", "hidden/", "size/", "layout/", "inbox/", "pack/")
_MANDATORY_IN_INBOX = ("secret/", "hidden/", "size/file")  # An oversized file could not be scanned for secrets.
_ABOUT_UNWRITTEN_PARTS = ("frontmatter/", "decision/", "pack/", "skill/")
# Empty frontmatter and then a heading, each of which may be missing.
_BLANK_NOTE = r"(?:---\s+---\s*)?(?:#+(?: [^\n]*)?|[^\n]+\n=+)?"
_MAX_ALLOWS_PER_LINE = 20


def is_mandatory(finding: Finding) -> bool:
    """Return whether a finding is reported whatever the allow comments, the settings and the baseline say.

    That holds for the write policy, and for unsafe content in the inbox, where an agent could add an allow comment.
    """
    if finding.rule.startswith("policy/"):
        return True
    return finding.rule.startswith(_MANDATORY_IN_INBOX) and layout.in_inbox(finding.path)


def apply_suppressions(view: View, findings: Iterable[Finding], *, baseline: bool) -> list[Finding]:
    """Return the findings to report, in order, without duplicates and with their final severity."""
    mandatory = []
    optional = []
    for finding in dict.fromkeys(findings):
        if is_mandatory(finding):
            mandatory.append(finding)
        else:
            optional.append(finding)

    remaining = _apply_allows(view, optional)
    remaining = _apply_folder_exemptions(view, remaining)
    remaining = _without_blank_notes(view, remaining)
    remaining = _apply_settings(view, remaining)
    reported = in_order(remaining)
    if baseline:
        reported = without_baselined(view.snapshot, reported)
    return in_order(mandatory + reported)


def _apply_allows(view: View, findings: list[Finding]) -> Iterator[Finding]:
    """Drop the findings that an allow comment covers, and add findings for comments that are unused or malformed."""
    facts_by_path = view.facts_of({finding.path for finding in findings}) | view.focused
    allows_by_path = {path: facts.allows for path, facts in facts_by_path.items() if facts.allows}
    allows_by_line = _index_by_line(allows_by_path)

    used: set[tuple[str, Allow]] = set()
    for finding in findings:
        if finding.path not in allows_by_path:
            yield finding
            continue
        candidates = allows_by_line.get(Location(finding.path, finding.line), [])
        is_allowed = False
        for allow in candidates[:_MAX_ALLOWS_PER_LINE]:
            if names_rule(allow.rules, finding.rule):
                used.add((finding.path, allow))
                is_allowed = True
        if not is_allowed:
            yield finding

    for path, allows in allows_by_path.items():
        for allow in allows:
            if view.in_focus(path) and not allow.in_code:
                yield from check_allow(path, allow, is_used=(path, allow) in used, rule_ids=RULES)


def _index_by_line(allows_by_path: dict[str, Sequence[Allow]]) -> dict[Location, list[Allow]]:
    allows_by_line: dict[Location, list[Allow]] = {}
    for path, allows in allows_by_path.items():
        for allow in allows:
            for line in range(allow.first_line, allow.last_line + 1):
                allows_by_line.setdefault(Location(path, line), []).append(allow)
    return allows_by_line


def _apply_folder_exemptions(view: View, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Drop or soften the findings in the archive, the inbox and templates, none of which is served as memory."""
    template_folder = _obsidian_template_folder(view)
    for finding in findings:
        path = finding.path
        rule = finding.rule
        if path.startswith(f"{layout.ARCHIVE}/") and not rule.startswith(_CHECKED_IN_ARCHIVE):
            continue
        if rule.startswith("frontmatter/") and (layout.in_inbox(path) or _is_template(path, template_folder)):
            continue
        if rule.startswith(("frontmatter/", "link/", "scope/unknown")) and is_record_template(path):
            continue
        is_suggestion = path.startswith((f"{layout.INBOX}/", f"{layout.ARCHIVED_INBOX}/")) and path in view.snapshot
        if is_suggestion and not rule.startswith(_MANDATORY_IN_INBOX):
            finding = finding._replace(severity="warning")  # An agent's mistake must not block a person's commit.
        yield finding


def _without_blank_notes(view: View, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Drop the errors about what a note lacks while it is empty or has only a title.

    An editor saves a new note before anything is typed, and an error there would stop an automatic backup.
    """
    for finding in findings:
        may_be_unwritten = finding.rule.startswith(_ABOUT_UNWRITTEN_PARTS) and (
            finding.severity == "error" or finding.rule == "decision/status"
        )
        if not may_be_unwritten or not _is_blank_note(view, finding.path):
            yield finding


def _is_blank_note(view: View, path: str) -> bool:
    if not layout.is_note(path) or not view.snapshot.is_file(path) or not view.facts(path).parsed_ok:
        return False
    return re.fullmatch(_BLANK_NOTE, view.text(path).strip()) is not None


def _obsidian_template_folder(view: View) -> str | None:
    """Return the template folder that is set in Obsidian, with a final slash."""
    try:
        settings = json.loads(view.snapshot.text(OBSIDIAN_TEMPLATE_SETTINGS) or "{}")
        folder = settings["folder"].strip("/")
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    return f"{folder}/"


def _is_template(path: str, obsidian_folder: str | None) -> bool:
    if obsidian_folder and path.startswith(obsidian_folder):
        return True
    return layout.in_templates(path)


def _apply_settings(view: View, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Apply `lint.exclude` and `lint.severity`."""
    is_excluded = layout.glob_matcher(*view.config.lint.exclude)
    severities = view.config.lint.severity
    for finding in findings:
        severity = severities.get(finding.rule) or severities.get(family_of(finding.rule))
        if severity == "off" or is_excluded(finding.path):
            continue
        if severity:
            finding = finding._replace(severity=severity)
        yield finding
