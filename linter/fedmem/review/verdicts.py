"""Planning a verdict on a suggestion: the memory that it makes, its line in the log, and its move to the archive."""

from fedmem import limits
from fedmem.errors import Refusal
from fedmem.inbox.files import parse_bytes, readable
from fedmem.markdown.edits import append_text
from fedmem.review.approval import AUTOMATIC, Choice, Written, plan_memory
from fedmem.review.committed import CommittedVault
from fedmem.scan.hidden import find_hidden
from fedmem.scan.sanitize import sanitize
from fedmem.scan.scanner import rewrite
from fedmem.vault import layout
from fedmem.vault.logs import APPROVED, DEFERRED, PROMOTED, REJECTED, Event, now
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import Suggestion, archive_path

_VALUE_CHARACTERS = 300
_LIMIT = f"{limits.NOTE_BYTES:,} bytes"
_REMOVED = "(hidden text removed)"


def approve(memory: CommittedVault, suggestion: Suggestion, choice: Choice, plan: Plan) -> Written:
    written = plan_memory(plan, memory, choice.edited or suggestion, choice, memory.person)
    _log_verdict(plan, APPROVED, suggestion, to=written.path, by=memory.person, edited="yes" * bool(choice.edited))
    _archive(plan, suggestion)
    return written


def promote(memory: CommittedVault, suggestion: Suggestion, to: str, plan: Plan) -> Written:
    written = plan_memory(plan, memory, suggestion, Choice(to), AUTOMATIC)
    _log_verdict(plan, PROMOTED, suggestion, to=written.path)
    _archive(plan, suggestion)
    return written


def reject(memory: CommittedVault, suggestion: Suggestion, reason: str, plan: Plan) -> None:
    _log_verdict(plan, REJECTED, suggestion, by=memory.person, reason=reason)
    _archive(plan, suggestion)


def defer(memory: CommittedVault, suggestion: Suggestion, reason: str, plan: Plan) -> None:
    """It stays where it is, and will not promote itself."""
    _log_verdict(plan, DEFERRED, suggestion, by=memory.person, reason=reason)


def log(plan: Plan, action: str, **fields: str) -> None:
    values = {name: _without_hidden(sanitize(value))[:_VALUE_CHARACTERS] for name, value in fields.items()}
    event = Event(now(), action, values)
    plan.write(layout.REVIEW_LOG, append_text(plan.read(layout.REVIEW_LOG) or b"# Review log\n\n", event.line))


def plan_archive(plan: Plan, path: str, name: str) -> None:
    """Move a file unchanged, so that two clones that both move it agree. Only what is unsafe to keep is taken out."""
    data = plan.read(path) or b""
    written, defused = readable(data)
    text = _without_hidden(written)
    is_utf8 = data.decode(errors="ignore").encode() == data and b"\0" not in data
    plan.create(archive_path(name), data if is_utf8 and text == written and not defused else text.encode())
    plan.write(path, None)


def _without_hidden(text: str) -> str:
    while hidden := find_hidden(text):
        text = rewrite(text, hidden, lambda _: _REMOVED)
    return text


def _log_verdict(plan: Plan, action: str, suggestion: Suggestion, **more: str) -> None:
    log(plan, action, id=suggestion.id, source=suggestion.source, type=suggestion.type, **more, digest=suggestion.key)


def _archive(plan: Plan, suggestion: Suggestion) -> None:
    if suggestion.path == layout.DROP_BOX:  # it was appended during this sitting, or the box is too large to read
        raise Refusal("it is still in the drop box", f"Run the review again. The box holds up to {_LIMIT}.")
    data = plan.read(suggestion.path)
    if data and len(data) > limits.NOTE_BYTES:
        raise Refusal(f"{suggestion.path} is past the limit of {_LIMIT}", "Shorten it, or move it out of the vault.")
    as_it_is = parse_bytes(suggestion.path, data) if data is not None else []
    if [(each.fields, each.text) for each in as_it_is] != [(suggestion.fields, suggestion.text)]:
        raise Refusal(f"{suggestion.path} changed since it was read", "Review it again.")
    plan_archive(plan, suggestion.path, suggestion.id)
