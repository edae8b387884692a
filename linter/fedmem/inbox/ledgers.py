"""Planning changes to tool-pattern ledgers. Lines are only added, so no symptom or root cause is overwritten."""

from collections.abc import Iterable

from fedmem.errors import FedmemError
from fedmem.vault import layout, tool_patterns
from fedmem.vault.edits import append_text, render_note, set_field
from fedmem.vault.entry_bytes import lenient_text
from fedmem.vault.logs import Event, now
from fedmem.vault.note import Note
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import Suggestion, wording
from fedmem.vault.tool_patterns import RESOLVED, Symptom, tier

_EXPLANATION = (
    "One line for each report, and a symptom's last line gives its status. "
    "From `auto_fix` on, apply its latest fix without asking.\n\n"
)


def plan_report(plan: Plan, path: str, report: Suggestion, day: str) -> Symptom:
    """Count a report. Returns its symptom as it then stands."""
    tool, text = report.get("tool") or "", report.get("symptom") or report.text
    if plan.read(path) is None:
        plan.write(path, render_note({"tool": tool}, f"# Tool patterns: {tool}\n\n{_EXPLANATION}"))
    known = _symptoms(plan, path).get(wording(text))
    if known is None or report.id not in known.reports:
        seen = known.seen + 1 if known else 1
        more = {"fix": report.get("fix") or "", "note": report.text if report.text != text else ""}
        _add(plan, path, f"{day}T00:00:00Z", tier(seen), text, seen, **more, source=report.source, report=report.id)
    return _symptoms(plan, path)[wording(text)]


def plan_recount(plan: Plan, known: Iterable[Symptom]) -> None:
    """When two clones each counted a report, the merged ledger's last line is a tier behind."""
    for each in known:
        if each.last_time and each.stated != each.status:
            _add(plan, each.path, each.last_time, each.status, each.symptom, each.seen)


def plan_resolution(plan: Plan, known: Iterable[Symptom], tool: str, part: str, cause: str) -> Symptom:
    """Close the one open symptom of a tool, or of a ledger's path, that has `part` in it."""
    of_tool = [each for each in known if tool == each.path or layout.slug(tool) == layout.slug(each.tool)]
    found = [each for each in of_tool if each.status != RESOLVED and wording(part) in wording(each.symptom)]
    found = [each for each in found if wording(part) == wording(each.symptom)] or found
    if len(found) != 1:
        listing = "".join(f"\n  {each.path}: {each.symptom}" for each in found)
        remedy = f"Name its ledger's path, or give some of its words with --symptom:{listing}" if found else ""
        raise FedmemError(f"`{tool}` has {len(found) or 'no'} such open symptoms", remedy)
    _add(plan, found[0].path, now(), RESOLVED, found[0].symptom, found[0].seen, root_cause=cause)
    return found[0]


def _add(plan: Plan, path: str, time: str, status: str, symptom: str, seen: int, **more: str) -> None:
    ledger, data = _ledger(plan, path), plan.read(path) or b""
    if wording(ledger.get("symptom") or "") == wording(symptom):  # the guide's form, which agents read first
        data = set_field(path, set_field(path, data, "occurrences", seen), "status", status)
    plan.write(path, append_text(data, Event(time, status, {"seen": str(seen), "symptom": symptom, **more}).line))


def _symptoms(plan: Plan, path: str) -> dict[str, Symptom]:
    return tool_patterns.symptoms(_ledger(plan, path))


def _ledger(plan: Plan, path: str) -> Note:
    return Note(path, lenient_text(plan.read(path) or b""))
