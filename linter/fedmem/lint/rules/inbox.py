"""Suggestions and their verdicts. These are warnings: an agent's mistake must never block a person's commit."""

from collections.abc import Iterator

from fedmem.lint.model import TOP, Finding, Rule
from fedmem.lint.view import File, View
from fedmem.vault import layout, logs
from fedmem.vault.logs import Event, parse_events
from fedmem.vault.suggestions import is_suggestion_file

_FILE = "90-inbox/3f9c1a2b4c5d.md"
_TEXT = (
    "---\nid: 3f9c1a2b4c5d\ndate: 2026-03-15\nsource: codex\ntype: fact\nconfidence: {}\nrisk: low\n---\n"
    "Deploys take ten minutes.\n"
)
_NOTE = "20-domains/engineering/deploys.md"
_APPROVED = f"- 2026-03-16T09:00:00Z approved id=3f9c1a2b4c5d to={_NOTE}\n"
_REJECTED = "- 2026-03-16T10:00:00Z rejected id=3f9c1a2b4c5d\n"

MALFORMED = Rule(
    "inbox/malformed",
    "warning",
    "A suggestion, or an entry in the drop box, cannot be read in full.",
    "Review still shows it, but it never promotes itself.",
    bad={_FILE: _TEXT.format("certain")},
    good={_FILE: _TEXT.format("verified")},
)
STALE = Rule(
    "inbox/stale",
    "warning",
    "Suggestions have waited longer than `inbox.stale_days`.",
    "No agent is served a suggestion. The wait counts from when the vault got its text, not from its `date`.",
)
OPPOSED = Rule(
    "inbox/opposite-verdicts",
    "warning",
    "One suggestion was accepted and also rejected, or became two notes.",
    "Two clones reviewed it, and git merged both verdicts without a conflict. What was accepted is being served.",
    bad={layout.REVIEW_LOG: _APPROVED + _REJECTED, _NOTE: "Deploys take ten minutes.\n"},
    good={layout.REVIEW_LOG: _APPROVED, _NOTE: "Deploys take ten minutes.\n"},
)
RULES = [MALFORMED, STALE, OPPOSED]

_REMEDY = "Mend it, or settle it with `fedmem review`."


def check_file(file: File) -> Iterator[Finding]:
    if file.path == layout.DROP_BOX:
        yield from _drop_box(file)
    elif is_suggestion_file(file.path):
        yield from _suggestion(file)


def check_vault(view: View) -> Iterator[Finding]:
    yield from _long_waits(view)
    if view.in_focus(layout.REVIEW_LOG) and layout.REVIEW_LOG in view.snapshot:
        yield from _opposite_verdicts(view)


def _drop_box(file: File) -> Iterator[Finding]:
    from fedmem.vault.suggestion_parser import completed, parse_entries, preamble_length
    from fedmem.vault.suggestions import Suggestion

    data = file.text.encode()
    length = preamble_length(data)
    for entry in parse_entries(data[length:].decode(), data.count(b"\n", 0, length) + 1):
        for fault in completed(Suggestion("", file.path, entry.fields, entry.text, entry.faults)).faults:
            yield MALFORMED.at(file.path, (entry.line, 1), f"in this entry, {fault}", _REMEDY)


def _suggestion(file: File) -> Iterator[Finding]:
    from fedmem.vault.schemas import schema
    from fedmem.vault.suggestion_parser import parse_file

    for each in parse_file(file.path, file.text):
        for fault in each.faults:
            place = file.note.place(fault.split("`")[1]) if file.note and fault.startswith("`") else TOP
            yield MALFORMED.at(file.path, place, f"in this suggestion, {fault}", _REMEDY)
        missing = [f"`{name}`" for name in schema("suggestion")["required"] if name not in each.fields]
        if missing and not each.faults and each.fields.get("id") == each.id:
            yield MALFORMED.at(file.path, TOP, f"this suggestion has no {', '.join(missing)}", _REMEDY)


def _long_waits(view: View) -> Iterator[Finding]:
    """One finding, at the oldest: a neglected inbox should not bury the rest of the report."""
    paths = [path for path in view.snapshot.under(layout.INBOX) if is_suggestion_file(path)]
    if view.focus is not None or not paths:  # no commit makes a suggestion older
        return
    from fedmem.vault.suggestions import arrival_times, days_since

    since = arrival_times(view.vault, {path: view.snapshot.ids[path] for path in paths})
    limit = view.config.inbox.stale_days
    if stale := sorted((when, path) for path, when in since.items() if days_since(when) > limit):
        others = f", and {len(stale) - 1} more have waited over {limit}" if len(stale) > 1 else ""
        message = f"this suggestion has waited {days_since(stale[0][0])} days{others}"
        yield STALE.at(stale[0][1], TOP, message, "Run `fedmem review`.")


def _opposite_verdicts(view: View) -> Iterator[Finding]:
    text = view.text(layout.REVIEW_LOG)
    for name, events in logs.grouped(parse_events(text), "id").items():
        if len(events) == 1:
            continue
        notes = _unsettled_notes(view, events)
        if notes and any(event.action == logs.REJECTED for event in events):
            message = f"suggestion {name} was rejected, and also accepted as {notes[0]}"
        elif len(notes) > 1:
            message = f"suggestion {name} became both {notes[0]} and {notes[1]}"
        else:
            continue
        line = text.count("\n", 0, max(text.rfind(f" id={name}"), 0)) + 1
        remedy = f"Run `fedmem review --confirm {notes[0]}` to keep that, or --wrong to withdraw it."
        yield OPPOSED.at(layout.REVIEW_LOG, (line, 1), message, remedy, related=(notes[0], 1))


def _unsettled_notes(view: View, events: list[Event]) -> list[str]:
    """The notes that it became, unless a person has had the last word or they are gone."""
    if events[-1].action in (logs.CONFIRMED, logs.WRONG):
        return []
    became = {event.fields.get("to", "") for event in events if event.action in logs.ACCEPTING}
    return sorted(path for path in became if path in view.snapshot)
