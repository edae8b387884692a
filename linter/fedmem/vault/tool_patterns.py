"""A tool's ledger: one line for each approved report, so that two clones merge it by union.

A symptom's count and tier follow from its lines. The guide's form, one symptom in the frontmatter, is read too.
"""

from typing import NamedTuple

from fedmem.vault import layout
from fedmem.vault.logs import Event, parse_events
from fedmem.vault.note import Note
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.suggestions import wording

FOLDER = "tool-patterns"
OBSERVED, AUTO_FIX, ROOT_CAUSE_PENDING, RESOLVED = "observed", "auto_fix", "root_cause_pending", "resolved"

_UNSET = ("null", "pendente", "não especificado")


class Symptom(NamedTuple):
    path: str
    tool: str
    symptom: str
    seen: int
    stated: str  # the status that the ledger gives it last
    fix: str
    reports: frozenset[str]
    last_time: str  # of its last line; empty if it has only the frontmatter

    @property
    def status(self) -> str:
        return RESOLVED if self.stated == RESOLVED else tier(self.seen)


def tier(count: int) -> str:
    return OBSERVED if count < 2 else AUTO_FIX if count == 2 else ROOT_CAUSE_PENDING


def is_ledger(path: str) -> bool:
    """Besides the shared ledgers, a client or project has its own for what was seen in its work."""
    parts = path.split("/")
    own = len(parts) == 4 and parts[0] in (layout.CLIENTS, layout.PROJECTS) and parts[2] == FOLDER
    return layout.kind_of(path) == "tool-pattern" or (own and layout.is_note(path) and parts[3].lower() != "readme.md")


def symptoms(ledger: Note) -> dict[str, Symptom]:
    """By the `wording` of each symptom."""
    blank = Symptom(ledger.path, ledger.get("tool") or layout.stem(ledger.path), "", 0, "", "", frozenset(), "")
    found = {wording(first.symptom): first} if (first := _in_frontmatter(ledger, blank)) else {}
    for event in parse_events(ledger.body):
        if text := event.fields.get("symptom"):
            found[wording(text)] = _after(found.get(wording(text), blank._replace(symptom=text)), event)
    return found


def symptoms_in(snapshot: Snapshot) -> list[Symptom]:
    ledgers = sorted(path for path in snapshot if FOLDER in path and is_ledger(path))
    return [each for path in ledgers for each in symptoms(snapshot.note(path)).values()]


def _in_frontmatter(ledger: Note, blank: Symptom) -> Symptom | None:
    count, fix = ledger.get("occurrences") or "", ledger.get("fix") or ""
    if not (count or ledger.get("symptom")):
        return None
    return blank._replace(
        symptom=ledger.get("symptom") or "",
        seen=_number(count) or 1,
        stated=(ledger.get("status") or "").lower(),
        fix="" if fix.lower().startswith(_UNSET) else fix,
    )


def _after(before: Symptom, event: Event) -> Symptom:
    """A report counts once, even if two clones each wrote its line."""
    report = event.fields.get("report")
    is_new = report is not None and report not in before.reports
    return before._replace(
        seen=max(len(before.reports) + is_new, before.seen, _number(event.fields.get("seen", ""))),
        stated=event.action,
        fix=event.fields.get("fix") or before.fix,
        reports=before.reports | {report} if report else before.reports,
        last_time=event.time,
    )


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0
