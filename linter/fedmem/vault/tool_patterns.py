"""A tool's ledger of known problems. It has one line for each approved report, so that clones merge it by union.

A symptom's count and tier follow from its lines. A ledger with a single symptom in its frontmatter is read too.
"""

from collections.abc import Iterable
from typing import NamedTuple

from fedmem.vault import layout
from fedmem.vault.logs import Event, parse_events
from fedmem.vault.note import Note
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.suggestions import wording

FOLDER = "tool-patterns"

OBSERVED = "observed"
AUTO_FIX = "auto_fix"
ROOT_CAUSE_PENDING = "root_cause_pending"
RESOLVED = "resolved"

_NO_FIX_YET = ("null", "pendente", "não especificado")
_MAX_COUNT_DIGITS = 9


class Symptom(NamedTuple):
    path: str
    tool: str
    symptom: str
    seen: int = 0
    stated: str = ""  # the last status that the ledger gives it
    fix: str = ""
    reports: frozenset[str] = frozenset()
    last_time: str = ""  # the time of its last line; empty if it is only in the frontmatter

    @property
    def status(self) -> str:
        return RESOLVED if self.stated == RESOLVED else tier(self.seen)


def tier(count: int) -> str:
    """Return the status of an unresolved symptom that was seen `count` times."""
    if count < 2:
        return OBSERVED
    if count == 2:
        return AUTO_FIX
    return ROOT_CAUSE_PENDING


def is_ledger(path: str) -> bool:
    """Tell whether a path is a shared ledger, or one that a client or project has for what was seen in its work."""
    if FOLDER not in path.lower():
        return False
    if layout.kind_of(path) == "tool-pattern":
        return True
    parts = path.split("/")
    if len(parts) != 4 or not layout.is_note(path):
        return False
    top_folder, _, folder, file_name = parts
    return top_folder in (layout.CLIENTS, layout.PROJECTS) and folder == FOLDER and file_name.lower() != "readme.md"


def ledgers_among(paths: Iterable[str]) -> list[str]:
    """Return the sorted paths of the ledgers. Looking for the folder's name first is quicker in a large vault."""
    return sorted(path for path in paths if FOLDER in path.lower() and is_ledger(path))


def symptoms(ledger: Note) -> dict[str, Symptom]:
    """Return a ledger's symptoms, each under the `wording` of its text."""
    tool = ledger.get("tool") or layout.stem(ledger.path)
    found = {}

    first = _symptom_in_frontmatter(ledger, tool)
    if first:
        found[wording(first.symptom)] = first

    for event in parse_events(ledger.body):
        text = event.fields.get("symptom")
        if text:
            key = wording(text)
            before = found.get(key) or Symptom(ledger.path, tool, text)
            found[key] = _apply_event(before, event)
    return found


def symptoms_in(snapshot: Snapshot) -> list[Symptom]:
    """Return the symptoms of every ledger."""
    found: list[Symptom] = []
    for path in ledgers_among(snapshot):
        found += symptoms(snapshot.note(path)).values()
    return found


def _symptom_in_frontmatter(ledger: Note, tool: str) -> Symptom | None:
    text = ledger.get("symptom") or ""
    occurrences = ledger.get("occurrences") or ""
    if not text and not occurrences:
        return None
    fix = ledger.get("fix") or ""
    if fix.lower().startswith(_NO_FIX_YET):
        fix = ""
    status = ledger.get("status") or ""
    return Symptom(ledger.path, tool, text, seen=_parse_count(occurrences) or 1, stated=status.lower(), fix=fix)


def _apply_event(before: Symptom, event: Event) -> Symptom:
    """Return a symptom as one more line leaves it. A report counts once, even if two clones each wrote its line."""
    reports = before.reports
    report = event.fields.get("report")
    if report:
        reports = reports | {report}
    stated_count = _parse_count(event.fields.get("seen", ""))
    return before._replace(
        seen=max(len(reports), before.seen, stated_count),
        stated=event.action,
        fix=event.fields.get("fix") or before.fix,
        reports=reports,
        last_time=event.time,
    )


def _parse_count(text: str) -> int:
    if text.isdecimal() and len(text) <= _MAX_COUNT_DIGITS:
        return int(text)
    return 0
