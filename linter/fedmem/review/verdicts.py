"""Review actions on a suggestion. Each plans the memory to write, a line in the log, and the move to the archive."""

import re
from collections.abc import Sequence

from fedmem import limits
from fedmem.errors import Refusal
from fedmem.inbox.files import decode, parse_bytes
from fedmem.inbox.pending import review_log_after
from fedmem.markdown.edits import append_text
from fedmem.review import destinations, superseding
from fedmem.review.approval import AUTOMATIC, Choice, Written, plan_memory
from fedmem.review.committed import CommittedVault
from fedmem.scan.hidden import find_hidden
from fedmem.scan.sanitize import sanitize
from fedmem.scan.scanner import rewrite
from fedmem.vault import layout, logs
from fedmem.vault.decision_records import has_same_readers
from fedmem.vault.logs import APPROVED, DEFERRED, DROPPED, PROMOTED, REJECTED, REPLACED, Event, now
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import Suggestion, archive_path, is_suggestion_file, path_for

_MAX_LOGGED_CHARACTERS = 300


def approve(committed: CommittedVault, suggestion: Suggestion, choice: Choice, reason: str, plan: Plan) -> Written:
    """Write a suggestion as memory, with a person's changes. The archive keeps it as it was suggested."""
    shown = choice.edited or suggestion
    claimed, claimed_waiting = _follow_suggestions(plan, shown.items("supersedes"))
    chosen, chosen_waiting = _follow_suggestions(plan, choice.supersedes)
    shown = shown._replace(fields={**shown.fields, "supersedes": claimed})
    retired = superseding.predecessors(committed, plan, shown, claimed, chosen)
    written = plan_memory(plan, committed, shown, choice, committed.person, retired)

    edited = "yes" if choice.edited else ""
    log_verdict(plan, APPROVED, suggestion, to=written.path, by=committed.person, edited=edited, reason=reason)
    _archive_suggestion(plan, suggestion)
    for old in {old.path: old for old in claimed_waiting + chosen_waiting}.values():
        if old.path == suggestion.path:
            raise Refusal("it cannot supersede itself", "Name another suggestion or note.")
        _require_same_readers(committed, old, shown, written.path)
        log_verdict(plan, REPLACED, old, successor=suggestion.id, by=committed.person)
        _archive_suggestion(plan, old)
        written = written._replace(replaces=(*written.replaces, f"“{old.title}” in the inbox"))
    return written


def _follow_suggestions(plan: Plan, references: Sequence[str]) -> tuple[list[str], list[Suggestion]]:
    """Return the references that name memory, and the waiting suggestions that the other references name.

    A reference to an approved suggestion is changed to name what it became. One to a rejected suggestion is dropped.
    """
    to_memory = []
    waiting = []
    for reference in references:
        path = path_for(reference) if re.fullmatch(r"[0-9a-f]{12}", reference) else reference
        if not is_suggestion_file(path):
            to_memory.append(reference)
        elif (data := plan.read(path)) is not None:
            waiting += parse_bytes(path, data)
        elif (data := plan.read(archive_path(layout.stem(path)))) is not None:
            to_memory += _what_it_became(plan, parse_bytes(path, data))
        else:
            to_memory.append(reference)
    return to_memory, waiting


def _what_it_became(plan: Plan, archived: list[Suggestion]) -> list[str]:
    """Return a reference to the memory that each archived suggestion became, if it was accepted."""
    events = review_log_after(plan)
    paths = {event.fields.get("id"): event.fields.get("to") for event in events if event.action in logs.ACCEPTING}
    references = []
    for old in archived:
        path = paths.get(old.id)
        if path:
            references.append(superseding.entry_reference(path, old.text))
    return references


def _require_same_readers(committed: CommittedVault, old: Suggestion, new: Suggestion, new_path: str) -> None:
    if (old.project, old.get("client")) == (new.project, new.get("client")):
        return
    old_ownership = destinations.ownership_of(committed, destinations.destination(committed, old))
    if not has_same_readers(old_ownership, destinations.ownership_of(committed, new_path)):
        message = f"it cannot supersede {old.path}, which is for a different project or client"
        raise Refusal(message, "Give each its own verdict.")


def drop(committed: CommittedVault, suggestion: Suggestion, original: str, plan: Plan) -> None:
    """Archive a suggestion as a repeat of the note or suggestion at `original`. This counts as no rejection."""
    log_verdict(plan, DROPPED, suggestion, to=original, by=committed.person)
    _archive_suggestion(plan, suggestion)


def promote(committed: CommittedVault, suggestion: Suggestion, to: str, plan: Plan) -> Written:
    """Write a suggestion as an unverified note that no person approved."""
    written = plan_memory(plan, committed, suggestion, Choice(to=to), AUTOMATIC)
    log_verdict(plan, PROMOTED, suggestion, to=written.path)
    _archive_suggestion(plan, suggestion)
    return written


def reject(committed: CommittedVault, suggestion: Suggestion, reason: str, plan: Plan) -> None:
    """Archive a suggestion. If the same text is suggested again, it is skipped."""
    log_verdict(plan, REJECTED, suggestion, by=committed.person, reason=reason)
    _archive_suggestion(plan, suggestion)


def defer(committed: CommittedVault, suggestion: Suggestion, reason: str, plan: Plan) -> None:
    """Leave a suggestion in the inbox, and stop it from being promoted."""
    log_verdict(plan, DEFERRED, suggestion, by=committed.person, reason=reason)


def plan_log_line(plan: Plan, action: str, **fields: str) -> None:
    """Add a line to the review log."""
    values = {}
    for name, value in fields.items():
        safe_value = _without_hidden_text(sanitize(value))
        values[name] = safe_value[:_MAX_LOGGED_CHARACTERS]
    log = plan.read(layout.REVIEW_LOG) or b"# Review log\n\n"
    plan.write(layout.REVIEW_LOG, append_text(log, Event(now(), action, values).line))


def plan_archive(plan: Plan, path: str, name: str) -> None:
    """Move a file to the archive. Its bytes are kept unless they are unsafe, so two clones that both move it agree."""
    data = plan.read(path) or b""
    decoded = decode(data)
    safe_text = _without_hidden_text(decoded.text)
    if decoded.was_redacted or safe_text != decoded.text or not _is_utf8_text(data):
        data = safe_text.encode()
    plan.create(archive_path(name), data)
    plan.write(path, None)


def log_verdict(plan: Plan, action: str, suggestion: Suggestion, **details: str) -> None:
    """Add a line about a suggestion to the review log."""
    plan_log_line(
        plan, action, id=suggestion.id, source=suggestion.source, type=suggestion.type, **details, digest=suggestion.key
    )


def _archive_suggestion(plan: Plan, suggestion: Suggestion) -> None:
    limit = f"{limits.MAX_NOTE_BYTES:,} bytes"
    if suggestion.path == layout.DROP_BOX:  # It was appended during this review, or the box is too large to read.
        raise Refusal("it is still in the drop box", f"Run the review again. The box holds up to {limit}.")
    data = plan.read(suggestion.path)
    if data and len(data) > limits.MAX_NOTE_BYTES:
        raise Refusal(f"{suggestion.path} is past the limit of {limit}", "Shorten it, or move it out of the vault.")
    if data is None or not _still_holds(data, suggestion):
        raise Refusal(f"{suggestion.path} changed since it was read", "Review it again.")
    plan_archive(plan, suggestion.path, suggestion.id)


def _still_holds(data: bytes, suggestion: Suggestion) -> bool:
    """Return whether a file has exactly the suggestion that was reviewed."""
    current = parse_bytes(suggestion.path, data)
    return len(current) == 1 and current[0].fields == suggestion.fields and current[0].text == suggestion.text


def _is_utf8_text(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in data


def _without_hidden_text(text: str) -> str:
    # Taking hidden text out can join the pieces around it into more.
    while hidden := find_hidden(text):
        text = rewrite(text, hidden, lambda _: "(hidden text removed)")
    return text
