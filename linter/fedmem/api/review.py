"""Listing the suggestions that wait, reviewing them, and promoting those that are due."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fedmem.api.memory import Memory, Notify, ignore_message

if TYPE_CHECKING:
    from fedmem.inbox.neighbours import Neighbour
    from fedmem.inbox.pending import PendingSuggestion
    from fedmem.review.notes import Recalled
    from fedmem.review.promotion import PromotionResult
    from fedmem.review.session import ReviewSession


def list_pending(memory: Memory, **filters: str | None) -> list[PendingSuggestion]:
    """Return the suggestions that wait for review. `filters` are named like the options of `fedmem review`."""
    from fedmem.inbox.pending import matching, pending_suggestions
    from fedmem.review.committed import CommittedVault

    memory.access.require_person("review suggestions")
    waiting = pending_suggestions(memory.vault)
    if not any(filters.values()):
        return waiting
    return matching(waiting, filters, CommittedVault(memory.vault).scope_index)


def neighbours_of(memory: Memory, suggestions: Iterable[PendingSuggestion]) -> list[list[Neighbour]]:
    """Return for each suggestion the nearest memories and other waiting suggestions, up to three."""
    from fedmem.inbox.neighbours import neighbours_of_each
    from fedmem.inbox.pending import pending_suggestions

    memory.access.require_person("review suggestions")
    waiting = [pending.suggestion for pending in pending_suggestions(memory.vault)]
    return neighbours_of_each(memory.vault, memory.access, [each.suggestion for each in suggestions], waiting)


def notes_to_confirm(memory: Memory) -> list[Recalled]:
    """Return the unverified notes that were recalled most."""
    from fedmem.review.committed import CommittedVault
    from fedmem.review.notes import most_recalled

    memory.access.require_person("review suggestions")
    return most_recalled(CommittedVault(memory.vault))


def dispute_notice(memory: Memory) -> str:
    """Return a line about the suggestions that got different verdicts on two machines, or an empty string."""
    from fedmem.vault import disputes

    count = len(disputes.disputes(memory.vault.commit()))
    if not count:
        return ""
    return f"{disputes.summary(count)}. Run `fedmem review` to decide."


def finish_interrupted_review(memory: Memory) -> str:
    """Commit what an interrupted review had decided. Return a summary of it, which is empty if there was nothing."""
    from fedmem.review.direct import finish_interrupted

    memory.access.require_person("review suggestions")
    with memory.vault.lock():
        return finish_interrupted(memory.vault, memory.access.actor)


@contextmanager
def open_review(memory: Memory, notify: Notify = ignore_message) -> Iterator[ReviewSession]:
    """Open a review. What is decided in the block is committed when the block ends."""
    from fedmem.review.session import start_session

    memory.access.require_person("review suggestions")
    with start_session(memory.vault, memory.access.actor, notify) as session:
        yield session


def promote_due(
    memory: Memory, *, dry_run: bool = False, notify: Notify = ignore_message
) -> tuple[list[PromotionResult], ReviewSession | None]:
    """Promote the suggestions that are due. Return each one's result, and the review if one was opened."""
    from fedmem.review import promotion
    from fedmem.review.committed import CommittedVault

    memory.access.require_person("promote suggestions")
    committed = CommittedVault(memory.vault)
    if dry_run or promotion.disabled_reason(committed):
        return promotion.preview_promotions(committed), None
    with open_review(memory, notify) as session:
        results = session.promote_due()
    return results, session
