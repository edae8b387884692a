"""What the review queue asks a person to decide. The screen has one kind of page for each kind of item."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from fedmem.errors import FedmemError
from fedmem.inbox.pending import PendingSuggestion
from fedmem.review.approval import CoreFull, Written
from fedmem.review.neighbourhood import Nearby
from fedmem.review.pairs import Pair
from fedmem.review.same_change import make_same_change
from fedmem.review.transaction import Preview
from fedmem.vault.disputes import Dispute
from fedmem.vault.suggestions import Suggestion


class SuggestionItem(NamedTuple):
    """A suggestion, with what approving it would do. Either `preview` or `error` is set."""

    pending: PendingSuggestion
    edited: Suggestion | None  # The suggestion with the person's edits, if they made any.
    number: int  # It is suggestion `number` of `total`.
    total: int
    day: str  # When it was said.
    neighbours: list[Nearby]
    repeats: list[Suggestion]  # Those that wait with the very same words. They share its verdict.
    audience: str  # Who will be served it. This is empty if it cannot be approved.
    replaces: list[str]  # What approving it takes out of force.
    preview: Preview[Written] | None
    error: FedmemError | None
    kind: Literal["suggestion"] = "suggestion"

    @property
    def text_to_consolidate(self) -> str | None:
        """If the suggestion does not fit into a core memory file, this is that file for a person to shorten."""
        return self.error.draft if isinstance(self.error, CoreFull) else None

    def repeats_when_replacing(self, replaced: Sequence[Nearby]) -> list[Nearby]:
        """Return the close, waiting neighbours that make the same change to the replaced ones as this does."""
        text = (self.edited or self.pending.suggestion).text
        repeats = []
        for neighbour in self.close_and_waiting:
            if neighbour not in replaced and any(make_same_change(old.text, text, neighbour.text) for old in replaced):
                repeats.append(neighbour)
        return repeats

    def repeats_when_keeping(self, picked: Sequence[Nearby]) -> list[Nearby]:
        """Return the picked neighbours if they all wait, and otherwise the nearest close one that does."""
        if all(neighbour.place == "inbox" for neighbour in picked):
            return list(picked)
        return self.close_and_waiting[:1]

    @property
    def close_and_waiting(self) -> list[Nearby]:
        return [each for each in self.neighbours if each.is_close and each.place == "inbox"]


class ListRow(NamedTuple):
    pending: PendingSuggestion
    audience: str
    related: Nearby | None  # Its nearest neighbour, which is not a close one.


class ListItem(NamedTuple):
    """Plain suggestions, which a person may tick off together. None has a close neighbour."""

    rows: list[ListRow]
    waiting: int
    kind: Literal["list"] = "list"


class PairItem(NamedTuple):
    """Two memories that look like repeats or opposites."""

    pair: Pair
    kind: Literal["pair"] = "pair"


class NoteItem(NamedTuple):
    """An unverified note that agents often recall, for a person to confirm or mark wrong."""

    path: str
    recalls: int
    text: str
    kind: Literal["note"] = "note"


class DisputeItem(NamedTuple):
    """A memory whose suggestion got different verdicts on two machines, for a person to keep or withdraw."""

    dispute: Dispute
    text: str
    kind: Literal["dispute"] = "dispute"


Item = SuggestionItem | ListItem | NoteItem | DisputeItem | PairItem
