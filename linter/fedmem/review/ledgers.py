"""Planning changes to tool-pattern ledgers. Lines are only added, so no symptom or root cause is overwritten."""

from collections.abc import Iterable

from fedmem.errors import FedmemError
from fedmem.markdown.edits import append_text, render_note
from fedmem.review.entries import read_note
from fedmem.vault import layout, tool_patterns
from fedmem.vault.logs import Event, now
from fedmem.vault.note import set_field
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import Suggestion, wording
from fedmem.vault.tool_patterns import RESOLVED, Symptom, tier

_EXPLANATION = (
    "One line for each report, and a symptom's last line gives its status. "
    "From `auto_fix` on, apply its latest fix without asking.\n\n"
)


def plan_report(plan: Plan, path: str, report: Suggestion, day: str) -> Symptom:
    """Add a report to the ledger at `path`, unless it is there already. Return its symptom, with the new count."""
    if plan.read(path) is None:
        tool = report.get("tool") or ""
        plan.write(path, render_note({"tool": tool}, f"# Tool patterns: {tool}\n\n{_EXPLANATION}"))

    text = report.get("symptom") or report.text
    known = tool_patterns.symptoms(read_note(plan, path)).get(wording(text))
    if known and report.id in known.reports:
        return known

    seen = known.seen + 1 if known else 1
    _add_line(
        plan,
        path,
        time=f"{day}T00:00:00Z",
        status=tier(seen),
        symptom=text,
        seen=seen,
        fix=report.get("fix") or "",
        note=report.text if report.text != text else "",
        source=report.source,
        report=report.id,
    )
    return tool_patterns.symptoms(read_note(plan, path))[wording(text)]


def plan_recount(plan: Plan, symptoms: Iterable[Symptom]) -> None:
    """Correct each status that lags behind its count, as happens after two clones each added a report."""
    for known in symptoms:
        if known.last_time and known.stated != known.status:
            _add_line(
                plan, known.path, time=known.last_time, status=known.status, symptom=known.symptom, seen=known.seen
            )


def plan_resolution(plan: Plan, symptoms: Iterable[Symptom], tool: str, words: str, cause: str) -> Symptom:
    """Close the one open symptom of a tool that contains `words`. `tool` may also be a ledger's path."""
    matches = _open_symptoms(symptoms, tool, words)
    if not matches:
        raise FedmemError(f"`{tool}` has no such open symptoms")
    if len(matches) > 1:
        listing = "".join(f"\n  {match.path}: {match.symptom}" for match in matches)
        remedy = f"Name its ledger's path, or give some of its words with --symptom:{listing}"
        raise FedmemError(f"`{tool}` has {len(matches)} such open symptoms", remedy)

    match = matches[0]
    _add_line(plan, match.path, time=now(), status=RESOLVED, symptom=match.symptom, seen=match.seen, root_cause=cause)
    return match


def _open_symptoms(symptoms: Iterable[Symptom], tool: str, words: str) -> list[Symptom]:
    """Return a tool's open symptoms that are exactly `words`, or failing that, those that contain them."""
    wanted = wording(words)
    partial_matches = []
    for known in symptoms:
        is_this_tool = tool == known.path or layout.slug(tool) == layout.slug(known.tool)
        if is_this_tool and known.status != RESOLVED and wanted in wording(known.symptom):
            partial_matches.append(known)
    exact_matches = [known for known in partial_matches if wording(known.symptom) == wanted]
    return exact_matches or partial_matches


def _add_line(plan: Plan, path: str, *, time: str, status: str, symptom: str, seen: int, **details: str) -> None:
    data = plan.read(path) or b""
    # A ledger may describe one symptom in its frontmatter. Agents read that first, so it is kept up to date.
    in_frontmatter = read_note(plan, path).get("symptom") or ""
    if wording(in_frontmatter) == wording(symptom):
        data = set_field(path, data, "occurrences", seen)
        data = set_field(path, data, "status", status)
    event = Event(time, status, {"seen": str(seen), "symptom": symptom, **details})
    plan.write(path, append_text(data, event.line))
