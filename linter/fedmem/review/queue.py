"""Reviewing one item at a time: what comes next, what each action does to it, and undo."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.inbox.neighbours import Neighbour
from fedmem.inbox.pending import Filters, PendingSuggestion, matching
from fedmem.review import destinations, editing, notes, pairs, verdicts
from fedmem.review.approval import Choice, CoreFull, Written, day_of
from fedmem.review.batch import Outcome, approve_all
from fedmem.review.items import DisputeItem, Item, ListItem, ListRow, NoteItem, PairItem, SuggestionItem
from fedmem.review.neighbourhood import Approved, Nearby, Neighbourhood, approved_so_far, without_copies
from fedmem.review.notes import Recalled
from fedmem.review.pairs import Pair
from fedmem.review.promotion import promote_due
from fedmem.review.superseding import OtherReaders
from fedmem.review.transaction import Preview, Transaction
from fedmem.vault.disputes import Dispute, disputed_text, disputes
from fedmem.vault.layout import name_key
from fedmem.vault.logs import APPROVED, CONFIRMED, DEFERRED, DROPPED, PROMOTED, REJECTED, REPLACED, RETIRED, WRONG
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import Suggestion

_MAX_LIST_ROWS = 20
_MAX_LIST_SEARCH = 50  # A list is made of what is plain among this many, so that a crowded inbox does not delay it.
_MAX_LISTED_CHARACTERS = 240


class _State(NamedTuple):
    """Everything that undo restores."""

    upcoming: list[PendingSuggestion]
    outcomes: list[Outcome]
    plan: Plan
    approved: list[Approved]
    shows_lists: bool = True
    listed: frozenset[str] = frozenset()  # The suggestions that were in a list, or were found not to be plain.
    closing_done: int = 0  # How many of the notes and pairs at the end have been dealt with.
    compared: tuple[str, ...] = ()  # The keys of the close pairs that a person saw, and kept by approving.


class ReviewQueue:
    """The items that wait for a person: lists of plain suggestions, each other one, notes to confirm, and pairs.

    Creating a queue promotes the suggestions that are due. Each action takes the item that `current` returned.
    A verdict is on disk when its method returns, and the queue has then moved on to the next item.
    """

    def __init__(self, transaction: Transaction, filters: Filters) -> None:
        self._transaction = transaction
        self._vault = transaction.vault
        self._committed = transaction.committed
        # The notes and pairs at the end are looked for when they are needed. A filtered review has none.
        self._closing: list[Dispute | Recalled | Pair] | None = [] if any(filters.values()) else None
        self._choices: dict[str, Choice] = {}
        self._history: list[_State] = []
        self._offered_pairs: list[str] = []

        promoted = []
        waiting = []
        for result in promote_due(transaction):
            if result.path:
                promoted.append(Outcome(result.pending.suggestion.id, PROMOTED, path=result.path))
            else:
                waiting.append(result.pending)
        transaction.save()

        self._suggestions = [pending.suggestion for pending in waiting]
        self._keys = {suggestion.id: suggestion.key for suggestion in self._suggestions}
        upcoming = sorted(matching(waiting, filters, self._committed.scope_index), key=_place_in_queue)
        self.promoted_count = len(promoted)
        self._total = len(upcoming)
        self._state = _State(upcoming, promoted, transaction.plan, approved_so_far(transaction))

    # The current item

    @property
    def is_empty(self) -> bool:
        return not self._state.upcoming and self._closing_item() is None

    @property
    def outcomes(self) -> list[Outcome]:
        """What has been promoted or decided so far."""
        return self._state.outcomes

    def current(self) -> Item | None:
        """Return the item to decide next, or None after the last.

        The first time that a suggestion with an invalid saved draft comes up, this raises FedmemError to say so.
        """
        if not self._state.upcoming:
            item = self._closing_item()
            if isinstance(item, PairItem):
                self._offered_pairs.append(item.pair.key)
            return item
        if self._state.shows_lists:
            rows = self._plain_rows()
            if len(rows) > 1:
                return ListItem(rows, waiting=len(self._state.upcoming))
            self._state = self._state._replace(shows_lists=False)
        return self._suggestion_item(*self._oldest_of_topic())

    def look_ahead(self) -> Suggestion | None:
        """Do the next page's searches while a person reads this one. Return the next suggestion, if there is one."""
        if len(self._state.upcoming) < 2:
            self._closing_entries()
            return None
        suggestion = self._state.upcoming[1].suggestion
        self._committed.neighbours.of(suggestion)
        return suggestion

    def _waiting(self) -> list[Suggestion]:
        """Return all that is still in the inbox, including what was skipped, deferred or filtered out."""
        gone = {outcome.name for outcome in self.outcomes if outcome.action != DEFERRED}
        return [suggestion for suggestion in self._suggestions if suggestion.id not in gone]

    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self._committed, self._state.plan, without_copies(self._waiting()), self._state.approved)

    def _oldest_of_topic(self) -> tuple[PendingSuggestion, list[Nearby]]:
        """Move the first suggestion's close neighbours to the front too. Return the oldest, with its neighbours."""
        neighbourhood = self._neighbourhood()
        while True:
            first, *rest = self._state.upcoming
            neighbours = neighbourhood.of(self._choice(first.suggestion).edited or first.suggestion)
            close = {each.path for each in neighbours if each.is_close and each.place == "inbox"}
            topic = [first]
            others = []
            for pending in rest:
                if pending.suggestion.path in close and pending.deferred == first.deferred:
                    topic.append(pending)
                else:
                    others.append(pending)
            topic.sort(key=_age)
            self._state = self._state._replace(upcoming=topic + others)
            if topic[0] is first:
                return first, neighbours

    def _suggestion_item(self, pending: PendingSuggestion, neighbours: list[Nearby]) -> SuggestionItem:
        suggestion = pending.suggestion
        choice = self._choice(suggestion)
        preview = None
        error = None
        try:
            preview = self._preview(suggestion, choice)
        except FedmemError as refusal:
            error = refusal
        repeats = self._exact_repeats(suggestion)
        return SuggestionItem(
            pending=pending,
            edited=choice.edited,
            number=self._total - len(self._state.upcoming) + 1,
            total=self._total,
            day=day_of(suggestion),
            neighbours=[each for each in neighbours if each.suggestion not in repeats],
            repeats=repeats,
            audience=destinations.audience(self._committed, preview.result.path) if preview else "",
            replaces=list(preview.result.replaces) if preview else [],
            preview=preview,
            error=error,
        )

    def _preview(self, suggestion: Suggestion, choice: Choice) -> Preview[Written]:
        to = choice.to or destinations.for_every_project(self._committed, choice.edited or suggestion)
        choice = choice._replace(to=to)
        return self._transaction.preview(partial(verdicts.approve, self._committed, suggestion, choice, ""))

    def _exact_repeats(self, suggestion: Suggestion) -> list[Suggestion]:
        if suggestion.type == "tool_pattern" or not suggestion.text:  # Each report of a pattern counts.
            return []
        key = self._keys[suggestion.id]
        return [other for other in self._waiting() if self._keys[other.id] == key and other.id != suggestion.id]

    def _choice(self, suggestion: Suggestion) -> Choice:
        """Return the person's changes to a suggestion, starting from the draft of an earlier review if there is one."""
        if suggestion.id not in self._choices:
            self._choices[suggestion.id] = Choice()  # This stays if the draft is invalid, so it is reported only once.
            draft = editing.read_draft(self._vault, suggestion)
            if draft:
                self._choices[suggestion.id] = Choice(edited=editing.from_text(suggestion, draft))
        return self._choices[suggestion.id]

    def _plain_rows(self) -> list[ListRow]:
        neighbourhood = self._neighbourhood()
        listed = self._state.listed
        candidates = [each for each in self._state.upcoming if each.suggestion.id not in listed and _is_plain(each)]
        rows = []
        not_plain = set()
        for pending in candidates[:_MAX_LIST_SEARCH]:
            suggestion = pending.suggestion
            to = self._default_destination(suggestion)
            is_changed = self._choices.get(suggestion.id, Choice()).to or editing.read_draft(self._vault, suggestion)
            neighbours = neighbourhood.of(suggestion)
            # A decision often reverses another in quite different words, so with any neighbour it gets its own page.
            needs_comparing = any(each.is_close or suggestion.type == "decision" for each in neighbours)
            if not to or is_changed or needs_comparing or self._exact_repeats(suggestion):
                not_plain.add(suggestion.id)
                continue
            rows.append(ListRow(pending, destinations.audience(self._committed, to), next(iter(neighbours), None)))
            if len(rows) == _MAX_LIST_ROWS:
                break
        self._state = self._state._replace(listed=listed | not_plain)
        return rows

    def _default_destination(self, suggestion: Suggestion) -> str | None:
        try:
            return destinations.destination(self._committed, suggestion)
        except FedmemError:
            return None

    def _closing_entries(self) -> list[Dispute | Recalled | Pair]:
        if self._closing is None:
            committed = self._committed
            self._closing = [*disputes(committed.head), *notes.most_recalled(committed)]
            self._closing += pairs.not_yet_offered(committed)
        return self._closing

    def _closing_item(self) -> DisputeItem | NoteItem | PairItem | None:
        """Return the next note or pair, skipping any that this review has already retired, in whole or in part."""
        neighbourhood = self._neighbourhood()
        for entry in self._closing_entries()[self._state.closing_done :]:
            if isinstance(entry, Dispute):
                text = disputed_text(self._committed.head, entry)
                if neighbourhood.is_current(entry.path, text):
                    return DisputeItem(entry, text)
            elif isinstance(entry, Recalled):
                text = self._committed.head.note(entry.path).body.strip()
                if neighbourhood.is_current(entry.path, text):
                    return NoteItem(path=entry.path, recalls=entry.recalls, text=text)
            elif all(neighbourhood.is_current(memory.path, memory.text) for memory in entry):
                return PairItem(entry)
            self._state = self._state._replace(closing_done=self._state.closing_done + 1)
        return None

    # Verdicts

    def approve(self, item: SuggestionItem, repeats: Sequence[Nearby] = ()) -> Outcome:
        """Write exactly what the item's preview shows, and drop the waiting neighbours that repeat it."""
        if item.preview is None:
            raise FedmemError("it cannot be approved as it is", "Edit it, or choose another destination.")
        waiting = [each.suggestion for each in repeats if each.place == "inbox" and each.suggestion]
        return self._keep_approval(item, item.preview, waiting)

    def replace(self, item: SuggestionItem, neighbours: Sequence[Nearby]) -> Outcome:
        """Approve a suggestion as the replacement of some neighbours, and drop those that make the same change."""
        suggestion = item.pending.suggestion
        choice = self._choice(suggestion)
        replacing = choice._replace(supersedes=tuple(neighbour.reference for neighbour in neighbours))
        try:
            preview = self._preview(suggestion, replacing)
        except CoreFull:
            self._choices[suggestion.id] = replacing  # The file to shorten then comes without the old entry.
            raise
        except OtherReaders as refusal:
            if not refusal.place or choice.to == refusal.place:
                raise
            self._choices[suggestion.id] = choice._replace(to=refusal.place)
            raise FedmemError(
                "The old one has other readers, so this now goes where that one is",
                "See who will be served it, and replace it again to confirm.",
            ) from None
        repeats = [each.suggestion for each in item.repeats_when_replacing(neighbours) if each.suggestion]
        return self._keep_approval(item, preview, repeats)

    def _keep_approval(self, item: SuggestionItem, preview: Preview[Written], repeats: list[Suggestion]) -> Outcome:
        suggestion = item.pending.suggestion
        shown = item.edited or suggestion
        written = self._transaction.keep(preview)
        outcomes = [Outcome(suggestion.id, APPROVED, path=written.path, remark=written.remark)]
        archived = {edit.path for edit in preview.edits if edit.after is None} - {suggestion.path}
        outcomes += [Outcome(old.id, REPLACED) for old in self._suggestions if old.path in archived]
        outcomes += self._drop_all([each for each in item.repeats + repeats if each.path not in archived], written.path)

        beside = [each for each in item.neighbours if each.is_close and each.place != "inbox"]
        neighbourhood = Neighbourhood(self._committed, self._transaction.plan, [])
        kept = [each for each in beside if neighbourhood.is_current(each.path, each.text)]
        compared = [pairs.pair_key(shown.text, each.text) for each in kept]
        self._advance(outcomes, approved=[Approved(shown, written.path)], compared=compared)
        return outcomes[0]

    def drop(self, item: SuggestionItem, original: Nearby) -> Outcome:
        """Archive a suggestion as a repeat of one of its neighbours."""
        outcomes = self._drop_all([item.pending.suggestion], original.path)
        self._advance(outcomes + self._drop_all(item.repeats, original.path))
        return outcomes[0]

    def _drop_all(self, suggestions: list[Suggestion], original: str) -> list[Outcome]:
        for suggestion in suggestions:
            self._add(partial(verdicts.drop, self._committed, suggestion, original))
        return [Outcome(suggestion.id, DROPPED, remark=f"It repeats {original}.") for suggestion in suggestions]

    def reject(self, item: SuggestionItem) -> Outcome:
        suggestions = [item.pending.suggestion, *item.repeats]
        for suggestion in suggestions:
            self._add(partial(verdicts.reject, self._committed, suggestion, ""))
        outcomes = [Outcome(suggestion.id, REJECTED) for suggestion in suggestions]
        self._advance(outcomes)
        return outcomes[0]

    def defer(self, item: SuggestionItem) -> Outcome:
        suggestion = item.pending.suggestion
        self._add(partial(verdicts.defer, self._committed, suggestion, ""))
        return self._record(Outcome(suggestion.id, DEFERRED))

    def approve_ticked(self, seen: Sequence[ListRow], ticked: set[str]) -> list[Outcome]:
        """Approve the ticked rows of a list, and return their outcomes. The other rows come up again one by one."""
        chosen = [row.pending for row in seen if row.pending.suggestion.id in ticked]
        outcomes = []
        approved = []
        for pending, outcome in zip(chosen, approve_all(self._transaction, chosen), strict=True):
            if not outcome.error:
                outcomes.append(outcome)
                approved.append(Approved(pending.suggestion, outcome.path))
        self._save(outcomes, approved)
        self._state = self._state._replace(listed=self._state.listed | {row.pending.suggestion.id for row in seen})
        return outcomes

    def show_lists(self, wanted: bool) -> None:
        """Go on with lists of the plain suggestions that are left, or with one suggestion at a time."""
        self._state = self._state._replace(shows_lists=wanted, listed=frozenset())

    def confirm(self, item: NoteItem | DisputeItem) -> Outcome:
        return self._judge(item, CONFIRMED)

    def mark_wrong(self, item: NoteItem | DisputeItem) -> Outcome:
        return self._judge(item, WRONG)

    def _judge(self, item: NoteItem | DisputeItem, verdict: str) -> Outcome:
        name = item.dispute.name if item.kind == "dispute" else item.path
        self._add(partial(notes.judge, self._committed, name, verdict, ""))
        return self._record(Outcome(name, verdict))

    def keep_only(self, kept: Neighbour, other: Neighbour) -> Outcome:
        """Retire one memory of a pair."""
        self._add(partial(pairs.keep_only, self._committed, kept, other))
        return self._record(Outcome(other.path, RETIRED))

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
        for key, choice in self._choices.items():
            self._choices[key] = choice._replace(consolidated=None, supersedes=())
        return True

    def close(self) -> list[Outcome]:
        """Drop any action that was interrupted halfway, record which pairs were seen, and return the outcomes."""
        self._transaction.plan = self._state.plan
        keys = list(dict.fromkeys([*self._state.compared, *self._offered_pairs]))
        with suppress(FedmemError):  # A pair that comes up again is no reason to lose the verdicts.
            self._transaction.add(partial(pairs.record_offered, keys))
        return self.outcomes

    def _add(self, change: Callable[[Plan], object]) -> None:
        """Keep one part of an action. If it is refused, so are the parts before it."""
        try:
            self._transaction.add(change)
        except FedmemError:
            self._transaction.plan = self._state.plan
            raise

    def _record(self, outcome: Outcome) -> Outcome:
        self._advance([outcome])
        return outcome

    def _advance(
        self, outcomes: list[Outcome], approved: Sequence[Approved] = (), compared: Sequence[str] = ()
    ) -> None:
        """Save the changes, and take the current item off the queue, whether or not it was decided."""
        before = self._state
        self._save(outcomes, approved)
        if before.upcoming:
            upcoming = [pending for pending in self._state.upcoming if pending is not before.upcoming[0]]
            self._state = self._state._replace(upcoming=upcoming, compared=(*before.compared, *compared))
        else:
            self._state = self._state._replace(closing_done=before.closing_done + 1)

    def _save(self, outcomes: list[Outcome], approved: Sequence[Approved]) -> None:
        """Write the changes as one step that can be undone, and take what they decided off the queue."""
        self._transaction.save()
        state = self._state
        decided = {outcome.name for outcome in outcomes}
        self._history.append(state)
        self._state = state._replace(
            upcoming=[pending for pending in state.upcoming if pending.suggestion.id not in decided],
            outcomes=state.outcomes + outcomes,
            plan=self._transaction.plan,
            approved=[*state.approved, *approved],
        )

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

    def destinations(self, item: SuggestionItem) -> list[str]:
        """Return the usual destinations that a suggestion may go to, for a person to pick from."""
        return destinations.offered(self._committed, item.edited or item.pending.suggestion)

    def set_destination(self, item: SuggestionItem, to: str) -> None:
        """Choose the folder or note that an approval writes to. An empty `to` keeps the present one."""
        suggestion = item.pending.suggestion
        choice = self._choice(suggestion)
        self._choices[suggestion.id] = Choice(to=to or choice.to, edited=choice.edited)


def _place_in_queue(pending: PendingSuggestion) -> tuple[bool, str, str, tuple[str, float, str]]:
    """Suggestions are grouped by their project or client and then by domain. The deferred ones come last."""
    suggestion = pending.suggestion
    return pending.deferred, name_key(suggestion.owner), name_key(suggestion.get("domain") or ""), _age(pending)


def _age(pending: PendingSuggestion) -> tuple[str, float, str]:
    return day_of(pending.suggestion), pending.since, pending.suggestion.id


def _is_plain(pending: PendingSuggestion) -> bool:
    """Return whether a row in a list can show all that a person needs to know of a suggestion."""
    suggestion = pending.suggestion
    if pending.deferred or pending.quarantine or suggestion.problems or suggestion.risk == "high":
        return False
    if suggestion.type in ("skill", "tool_pattern") or suggestion.items("supersedes") or suggestion.get("destination"):
        return False
    if destinations.was_said_for_every_project(suggestion):
        return False
    return len(suggestion.text) <= _MAX_LISTED_CHARACTERS and "\n" not in suggestion.text
