"""Reviewing one item at a time: what comes next, what each action does to it, and undo."""

from functools import partial
from typing import Literal, NamedTuple

from fedmem.errors import FedmemError
from fedmem.inbox.duplicates import Duplicates, Similar, similar_to
from fedmem.inbox.pending import Filters, PendingSuggestion, matching
from fedmem.review import destinations, editing, notes, verdicts
from fedmem.review.approval import Choice, CoreFull, Written
from fedmem.review.batch import Outcome, approve_all
from fedmem.review.notes import Recalled
from fedmem.review.promotion import promote_due
from fedmem.review.transaction import Preview, Transaction
from fedmem.vault.logs import APPROVED, CONFIRMED, DEFERRED, PROMOTED, REJECTED, WRONG
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import Suggestion


class SuggestionItem(NamedTuple):
    """A suggestion, with what approving it would do. Either `preview` or `error` is set."""

    pending: PendingSuggestion
    edited: Suggestion | None  # The suggestion with the person's edits, if they made any.
    number: int  # It is suggestion `number` of `total`.
    total: int
    similar: list[Similar]
    preview: Preview[Written] | None
    error: FedmemError | None
    kind: Literal["suggestion"] = "suggestion"

    @property
    def text_to_consolidate(self) -> str | None:
        """If the suggestion does not fit into a core memory file, this is that file for a person to shorten."""
        return self.error.draft if isinstance(self.error, CoreFull) else None


class GroupItem(NamedTuple):
    """The suggestions that a person may approve all at once."""

    suggestions: list[PendingSuggestion]
    destinations: dict[str, str | None]  # By id. It is None where a person will have to choose.
    kind: Literal["batch"] = "batch"


class NoteItem(NamedTuple):
    """An unverified note that agents often recall, for a person to confirm or mark wrong."""

    path: str
    recalls: int
    text: str
    kind: Literal["note"] = "note"


# What the queue stores for each kind of item. The rest depends on earlier verdicts, and is worked out when it is shown.
_Entry = PendingSuggestion | list[PendingSuggestion] | Recalled


class _State(NamedTuple):
    """Everything that undo restores."""

    entries: list[_Entry]
    outcomes: list[Outcome]
    plan: Plan


class ReviewQueue:
    """The items that wait for a person: first a batch, then each suggestion, then the notes to confirm.

    Creating a queue promotes the suggestions that are due. Each action takes the item that `current` returned.
    A verdict is on disk when its method returns, and the queue has then moved on to the next item.
    """

    def __init__(self, transaction: Transaction, filters: Filters) -> None:
        self._transaction = transaction
        self._vault = transaction.vault
        self._committed = transaction.committed
        self._duplicates = Duplicates(self._vault)
        self._choices: dict[str, Choice] = {}
        self._history: list[_State] = []

        promoted = []
        waiting = []
        for result in promote_due(transaction):
            if result.path:
                promoted.append(Outcome(result.pending.suggestion.id, PROMOTED, path=result.path))
            else:
                waiting.append(result.pending)
        transaction.save()

        waiting = matching(waiting, filters, self._committed.scope_index)
        self.promoted_count = len(promoted)
        self._total = len(waiting)
        self._state = _State(entries=self._in_order(waiting, filters), outcomes=promoted, plan=transaction.plan)

    def _in_order(self, waiting: list[PendingSuggestion], filters: Filters) -> list[_Entry]:
        batch = []
        for pending in waiting:
            if pending.can_batch_approve and not editing.read_draft(self._vault, pending.suggestion):
                batch.append(pending)

        entries: list[_Entry] = []
        if len(batch) > 1:
            entries.append(batch)
        entries += waiting
        if not any(filters.values()):
            entries += notes.most_recalled(self._committed)
        return entries

    # The current item

    @property
    def is_empty(self) -> bool:
        return not self._state.entries

    @property
    def outcomes(self) -> list[Outcome]:
        """What has been promoted or decided so far."""
        return self._state.outcomes

    def current(self) -> SuggestionItem | GroupItem | NoteItem | None:
        """Return the item to decide next, or None after the last.

        The first time that a suggestion with an invalid saved draft comes up, this raises FedmemError to say so.
        """
        if self.is_empty:
            return None
        entry = self._state.entries[0]
        if isinstance(entry, PendingSuggestion):
            return self._suggestion_item(entry)
        if isinstance(entry, Recalled):
            text = self._committed.head.note(entry.path).body.strip()
            return NoteItem(path=entry.path, recalls=entry.recalls, text=text)
        paths = {pending.suggestion.id: self._default_destination(pending.suggestion) for pending in entry}
        return GroupItem(suggestions=entry, destinations=paths)

    def _suggestion_item(self, pending: PendingSuggestion) -> SuggestionItem:
        choice = self._choice(pending.suggestion)
        preview = None
        error = None
        try:
            preview = self._transaction.preview(partial(verdicts.approve, self._committed, pending.suggestion, choice))
        except FedmemError as refusal:
            error = refusal
        remaining = sum(isinstance(entry, PendingSuggestion) for entry in self._state.entries)
        return SuggestionItem(
            pending=pending,
            edited=choice.edited,
            number=self._total - remaining + 1,
            total=self._total,
            similar=similar_to(choice.edited or pending.suggestion, self._duplicates),
            preview=preview,
            error=error,
        )

    def _choice(self, suggestion: Suggestion) -> Choice:
        """Return the person's changes to a suggestion, starting from the draft of an earlier review if there is one."""
        if suggestion.id not in self._choices:
            self._choices[suggestion.id] = Choice()  # This stays if the draft is invalid, so it is reported only once.
            draft = editing.read_draft(self._vault, suggestion)
            if draft:
                self._choices[suggestion.id] = Choice(edited=editing.from_text(suggestion, draft))
        return self._choices[suggestion.id]

    def _default_destination(self, suggestion: Suggestion) -> str | None:
        try:
            return destinations.destination(self._committed, suggestion)
        except FedmemError:
            return None

    # Verdicts

    def approve(self, item: SuggestionItem) -> Outcome:
        """Write exactly what the item's preview shows."""
        if item.preview is None:
            raise FedmemError("it cannot be approved as it is", "Edit it, or choose another destination.")
        written = self._transaction.keep(item.preview)
        return self._record(Outcome(item.pending.suggestion.id, APPROVED, path=written.path, remark=written.alert))

    def reject(self, item: SuggestionItem) -> Outcome:
        suggestion = item.pending.suggestion
        self._transaction.add(partial(verdicts.reject, self._committed, suggestion, ""))
        return self._record(Outcome(suggestion.id, REJECTED))

    def defer(self, item: SuggestionItem) -> Outcome:
        suggestion = item.pending.suggestion
        self._transaction.add(partial(verdicts.defer, self._committed, suggestion, ""))
        return self._record(Outcome(suggestion.id, DEFERRED))

    def approve_batch(self, item: GroupItem) -> list[Outcome]:
        """Approve those that can be approved, and return their outcomes. The others come up again one by one."""
        outcomes = approve_all(self._transaction, item.suggestions)
        approved = [outcome for outcome in outcomes if not outcome.error]
        self._advance(approved)
        return approved

    def confirm(self, item: NoteItem) -> Outcome:
        self._transaction.add(partial(notes.judge_note, self._committed, item.path, CONFIRMED, ""))
        return self._record(Outcome(item.path, CONFIRMED))

    def mark_wrong(self, item: NoteItem) -> Outcome:
        self._transaction.add(partial(notes.judge_note, self._committed, item.path, WRONG, ""))
        return self._record(Outcome(item.path, WRONG))

    def skip(self) -> None:
        """Move on without deciding anything."""
        self._advance([])

    def undo(self) -> bool:
        """Go back one item, and restore the files. Return False if there is nothing to undo."""
        if not self._history:
            return False
        self._transaction.plan = self._history[-1].plan
        self._transaction.save()
        self._state = self._history.pop()
        # A consolidated file was written for the entries that the file had then, which may have just changed.
        self._choices = {key: choice._replace(consolidated=None) for key, choice in self._choices.items()}
        return True

    def close(self) -> list[Outcome]:
        """Drop any action that was interrupted halfway, and return the outcomes of the others."""
        self._transaction.plan = self._state.plan
        return self.outcomes

    def _record(self, outcome: Outcome) -> Outcome:
        self._advance([outcome])
        return outcome

    def _advance(self, outcomes: list[Outcome]) -> None:
        """Save the changes, and take the current item and any other that was just decided off the queue."""
        self._transaction.save()
        decided = {outcome.name for outcome in outcomes}
        entries = []
        for entry in self._state.entries[1:]:
            is_decided = isinstance(entry, PendingSuggestion) and entry.suggestion.id in decided
            if not is_decided:
                entries.append(entry)
        self._history.append(self._state)
        self._state = _State(entries=entries, outcomes=self.outcomes + outcomes, plan=self._transaction.plan)

    # Changes to a suggestion before it is approved

    def editable_text(self, item: SuggestionItem) -> str:
        """Return the text to open in an editor: the saved draft, or else the suggestion as it was written."""
        suggestion = item.pending.suggestion
        return editing.read_draft(self._vault, suggestion) or editing.editable_text(suggestion)

    def edit(self, item: SuggestionItem, text: str) -> None:
        """Take the edited text. It is saved as a draft even if it is invalid, in which case FedmemError is raised."""
        suggestion = item.pending.suggestion
        editing.save_draft(self._vault, suggestion, text)
        edited = editing.from_text(suggestion, text)
        self._choices[suggestion.id] = Choice(to=self._choice(suggestion).to, edited=edited)

    def consolidate(self, item: SuggestionItem, text: str | None) -> None:
        """Take a shortened `text_to_consolidate` as the whole core memory file. None discards an earlier attempt."""
        suggestion = item.pending.suggestion
        if text:
            editing.save_consolidation(self._vault, suggestion, text)
        self._choices[suggestion.id] = self._choice(suggestion)._replace(consolidated=text)

    def destinations(self) -> list[str]:
        """Return the usual destinations, for a person to pick from."""
        return destinations.offered(self._committed.scope_index)

    def set_destination(self, item: SuggestionItem, to: str) -> None:
        """Choose the folder or note that an approval writes to. An empty `to` keeps the present one."""
        suggestion = item.pending.suggestion
        choice = self._choice(suggestion)
        self._choices[suggestion.id] = Choice(to=to or choice.to, edited=choice.edited)
