"""A suggestion's neighbours as they stand partway through a review: in memory, in the inbox, or just approved."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from fedmem.inbox.files import parse_bytes
from fedmem.inbox.neighbours import Neighbour
from fedmem.review import entries, superseding
from fedmem.review.approval import day_of
from fedmem.review.committed import CommittedVault
from fedmem.review.transaction import Transaction
from fedmem.vault.logs import ACCEPTING
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import Suggestion, archive_path, path_for
from fedmem.vault.trust import SERVED, trust


class Approved(NamedTuple):
    """A suggestion that this review has written as memory. It is not in the index until the review is committed."""

    suggestion: Suggestion
    path: str


def approved_so_far(transaction: Transaction) -> list[Approved]:
    """Return what a review has approved or promoted, and not yet committed."""
    plan = Plan(transaction.plan.root, transaction.plan.edits)
    approved = []
    for event in transaction.events():
        if event.action in ACCEPTING:
            suggestion_id = event.fields["id"]
            for suggestion in parse_bytes(path_for(suggestion_id), plan.read(archive_path(suggestion_id)) or b""):
                approved.append(Approved(suggestion._replace(id=suggestion_id), event.fields["to"]))
    return approved


def without_copies(suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    """Keep the first of the suggestions that have the very same words, so that copies crowd out no other neighbour."""
    by_key: dict[str, Suggestion] = {}
    for suggestion in suggestions:
        by_key.setdefault(suggestion.key, suggestion)
    return list(by_key.values())


class Nearby(NamedTuple):
    """A neighbour, with where it now is."""

    place: Literal["memory", "inbox", "review"]
    path: str
    text: str
    date: str
    is_close: bool
    suggestion: Suggestion | None  # This is None for what was memory before the review.

    @property
    def reference(self) -> str:
        """What a `supersedes` field says to replace exactly this."""
        if self.place == "inbox":
            return self.path
        return superseding.entry_reference(self.path, self.text)


class Neighbourhood:
    """What suggestions are compared with at one moment of a review. Make a new one after each verdict."""

    def __init__(
        self, committed: CommittedVault, plan: Plan, waiting: Sequence[Suggestion], approved: Sequence[Approved] = ()
    ) -> None:
        self._committed = committed
        self._plan = plan
        self._changed = set(plan.paths)
        self._approved = {each.suggestion.id: each for each in approved}
        self._others = [*waiting, *(each.suggestion for each in approved)]
        self._by_id = {other.id: other for other in self._others}

    def of(self, suggestion: Suggestion) -> list[Nearby]:
        """Return up to three neighbours, without what this review has retired.

        The nearest that is in force comes first, since that is what a suggestion would replace. The rest follow.
        """
        others = self._others
        while True:
            found = [self._placed(neighbour) for neighbour in self._committed.neighbours.of(suggestion, others)]
            retired = [each for each in found if not self.is_current(each.path, each.text)]
            retired_ids = {each.suggestion.id for each in retired if each.suggestion}
            if not retired_ids:
                current = [each for each in found if each not in retired]
                in_force = [each for each in current if each.place != "inbox"][:1]
                return in_force + [each for each in current if each not in in_force]
            others = [other for other in others if other.id not in retired_ids]

    def reason_to_hold(self, suggestion: Suggestion) -> str | None:
        """Return why no batch may take a suggestion: it has a close neighbour, which a person must compare it with."""
        if suggestion.type == "tool_pattern":  # Each report of a pattern counts, so repeats are wanted.
            return None
        for neighbour in self.of(suggestion):
            if neighbour.is_close:
                return f"it may repeat or reverse {neighbour.path}"
        return None

    def is_current(self, path: str, text: str) -> bool:
        """Return whether a text is still in force in its file, after what the review has done so far."""
        if path not in self._changed:
            return True
        plan = Plan(self._plan.root, self._plan.edits)
        if plan.read(path) is None:
            return False
        note = entries.read_note(plan, path)
        if trust(note) not in (*SERVED, "pending"):
            return False
        return superseding.is_retired_whole(note) or bool(entries.with_words(note, superseding.first_paragraph(text)))

    def _placed(self, neighbour: Neighbour) -> Nearby:
        nearby = Nearby("memory", neighbour.path, neighbour.text, neighbour.date, neighbour.is_close, suggestion=None)
        if not neighbour.suggestion_id:
            return nearby
        suggestion = self._by_id[neighbour.suggestion_id]
        nearby = nearby._replace(place="inbox", date=day_of(suggestion), suggestion=suggestion)
        if suggestion.id in self._approved:
            return nearby._replace(place="review", path=self._approved[suggestion.id].path)
        return nearby
