"""Applying review actions that are all known in advance, as the flags of `fedmem review` give them.

An action that is refused does not hold up the others, and repeating one that was already applied is not an error.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.inbox.pending import (
    Filters,
    PendingSuggestion,
    find_pending,
    is_id_prefix,
    matching,
    pending_suggestions,
    read_review_log,
)
from fedmem.review import editing, notes, verdicts
from fedmem.review.approval import Choice
from fedmem.review.neighbourhood import Neighbourhood, approved_so_far
from fedmem.review.transaction import Transaction
from fedmem.vault.logs import APPROVED, CONFIRMED, DEFERRED, DROPPED, PROMOTED, REJECTED, REPLACED, WRONG
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import archive_path
from fedmem.vault.tool_patterns import RESOLVED
from fedmem.vault.vault import Vault

# The outcome of a suggestion that `--approve-lazy` left waiting, because it has a close neighbour.
HELD = "held"


class Batch(NamedTuple):
    """The actions to apply. The fields are named like the options of `fedmem review`."""

    # Actions on suggestions
    approve: Sequence[str] = ()
    approve_lazy: bool = False
    reject: Sequence[str] = ()
    defer: Sequence[str] = ()
    # Actions on existing memory
    confirm: Sequence[str] = ()
    wrong: Sequence[str] = ()
    publish: Sequence[str] = ()
    deprecate: Sequence[str] = ()
    resolve: str | None = None
    # Details of those actions
    to: str | None = None
    supersedes: Sequence[str] = ()
    text: str | None = None
    settings: Sequence[str] = ()
    reason: str | None = None
    symptom: str | None = None
    cause: str | None = None


class Outcome(NamedTuple):
    """The result of one action. If `error` is set, the action was not applied."""

    name: str  # The suggestion, note, skill or tool that it was for.
    action: str
    path: str = ""
    remark: str = ""
    error: FedmemError | None = None


def apply_batch(transaction: Transaction, batch: Batch, filters: Filters) -> list[Outcome]:
    """Apply every action, and return their outcomes. `filters` narrow down only `approve_lazy`."""
    outcomes = _apply_to_suggestions(transaction, batch, filters)
    outcomes += _apply_to_memory(transaction, batch)
    return outcomes


def approve_all(transaction: Transaction, suggestions: list[PendingSuggestion]) -> list[Outcome]:
    """Approve each suggestion as it is."""
    return [_give_verdict(transaction, pending, APPROVED, Batch()) for pending in suggestions]


def _apply_to_suggestions(transaction: Transaction, batch: Batch, filters: Filters) -> list[Outcome]:
    waiting = pending_suggestions(transaction.vault)
    batch = batch._replace(supersedes=[_as_reference(waiting, name) for name in batch.supersedes])
    names_by_action = {APPROVED: batch.approve, REJECTED: batch.reject, DEFERRED: batch.defer}

    outcomes = []
    actions_by_id: dict[str, list[str]] = {}
    for action, names in names_by_action.items():
        for name in names:
            try:
                pending = find_pending(waiting, name)
                if pending:
                    actions_by_id.setdefault(pending.suggestion.id, []).append(action)
                else:
                    outcomes.append(_earlier_outcome(transaction.vault, name, action))
            except FedmemError as error:
                outcomes.append(Outcome(name, action, error=error))

    waiting_by_id = {pending.suggestion.id: pending for pending in waiting}
    for suggestion_id, actions in actions_by_id.items():
        if len(set(actions)) > 1:
            conflict = FedmemError("it was given two different verdicts", "Give it one.")
            outcomes.append(Outcome(suggestion_id, actions[0], error=conflict))
        else:
            outcomes.append(_give_verdict(transaction, waiting_by_id[suggestion_id], actions[0], batch))

    if batch.approve_lazy:
        outcomes += _approve_lazily(transaction, waiting, set(actions_by_id), filters)
    return outcomes


def _as_reference(waiting: list[PendingSuggestion], name: str) -> str:
    """Turn the start of a waiting suggestion's id into its path, and leave any other reference as it is."""
    pending = find_pending(waiting, name)
    return pending.suggestion.path if pending else name


def _approve_lazily(
    transaction: Transaction, waiting: list[PendingSuggestion], named: set[str], filters: Filters
) -> list[Outcome]:
    """Approve the verified, medium-risk suggestions that got no verdict by name and have no close neighbour."""
    committed = transaction.committed
    changed = set(transaction.plan.paths)
    waiting = [pending for pending in waiting if archive_path(pending.suggestion.id) not in changed]
    suggestions = [pending.suggestion for pending in waiting]
    neighbourhood = Neighbourhood(committed, transaction.plan, suggestions, approved_so_far(transaction))

    plain = []
    held = []
    for pending in matching(waiting, filters, committed.scope_index):
        suggestion = pending.suggestion
        if suggestion.id in named or not pending.can_batch_approve:
            continue
        reason = neighbourhood.reason_to_hold(suggestion)
        if reason:
            held.append(Outcome(suggestion.id, HELD, remark=f"It still waits: {reason}."))
        else:
            plain.append(pending)
    return approve_all(transaction, plain) + held


def _give_verdict(transaction: Transaction, pending: PendingSuggestion, action: str, batch: Batch) -> Outcome:
    committed = transaction.committed
    suggestion = pending.suggestion
    reason = batch.reason or ""
    if action == DEFERRED and pending.deferred and not reason:
        return Outcome(suggestion.id, action, remark="It was already deferred.")
    try:
        if action == APPROVED:
            edited = editing.with_saved_changes(transaction.vault, suggestion, batch.text, batch.settings)
            choice = Choice(to=batch.to, edited=edited, supersedes=tuple(batch.supersedes))
            written = transaction.add(partial(verdicts.approve, committed, suggestion, choice, reason))
            return Outcome(suggestion.id, action, path=written.path, remark=written.remark)
        verdict = {REJECTED: verdicts.reject, DEFERRED: verdicts.defer}[action]
        transaction.add(partial(verdict, committed, suggestion, reason))
        return Outcome(suggestion.id, action)
    except FedmemError as error:
        return Outcome(suggestion.id, action, error=error)


def _earlier_outcome(vault: Vault, name: str, action: str) -> Outcome:
    """Look up a suggestion that no longer waits. Raises FedmemError unless it already got this same verdict."""
    last = None
    for event in read_review_log(vault):
        is_final = event.action in (APPROVED, PROMOTED, REJECTED, DROPPED, REPLACED)
        if is_final and is_id_prefix(name, event.fields.get("id", "")):
            last = event
    if last is None:
        raise FedmemError("no such suggestion is waiting", "`fedmem review --list` shows the ids.")

    path = "" if last.action == DROPPED else last.fields.get("to", "")
    if last.action != action:
        remedy = f"It is {path} now: use --confirm or --wrong on that." if path else "It is in 99-archive/inbox/."
        raise Refusal(f"it was already {last.action}", remedy)
    return Outcome(name, action, path=path, remark=f"It was already {action}.")


def _apply_to_memory(transaction: Transaction, batch: Batch) -> list[Outcome]:
    committed = transaction.committed
    reason = batch.reason or ""
    outcomes = []

    def apply(name: str, action: str, change: Callable[[Plan], str]) -> None:
        try:
            outcomes.append(Outcome(name, action, path=transaction.add(change)))
        except FedmemError as error:
            outcomes.append(Outcome(name, action, error=error))

    for name in batch.confirm:
        apply(name, CONFIRMED, partial(notes.judge, committed, name, CONFIRMED, reason))
    for name in batch.wrong:
        apply(name, WRONG, partial(notes.judge, committed, name, WRONG, reason))
    for name in batch.deprecate:
        apply(name, "deprecated", partial(notes.move_skill, committed, name, "deprecated", reason))
    for name in batch.publish:
        apply(name, "published", partial(notes.move_skill, committed, name, "published", reason))
    if batch.resolve:
        change = partial(notes.resolve_symptom, committed, batch.resolve, batch.symptom or "", batch.cause or "")
        apply(batch.resolve, RESOLVED, change)
    return outcomes
