"""A review from start to finish, as the command line and the Python API use it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fedmem.actor import Actor
from fedmem.git.commits import require_ready
from fedmem.inbox import drop_box
from fedmem.inbox.pending import Filters
from fedmem.review.batch import Batch, Outcome, apply_batch
from fedmem.review.editing import keeping_drafts
from fedmem.review.housekeeping import run_housekeeping
from fedmem.review.promotion import PromotionResult, promote_due
from fedmem.review.queue import ReviewQueue
from fedmem.review.transaction import Transaction
from fedmem.vault.vault import Vault


class ReviewSession:
    """An open review. Get one from `start_session`."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def apply_batch(self, filters: Filters, **options: Any) -> list[Outcome]:
        """Apply actions that are all known in advance. `options` are the fields of `Batch`."""
        return apply_batch(self._transaction, Batch(**options), filters)

    def queue(self, filters: Filters) -> ReviewQueue:
        """Promote what is due, and return the rest for a person to decide one at a time."""
        return ReviewQueue(self._transaction, filters)

    def promote_due(self) -> list[PromotionResult]:
        """Promote the suggestions that are due, and return the result for every one that was waiting."""
        return promote_due(self._transaction)

    @property
    def commit(self) -> str | None:
        """The id of the review's commit, once the review has ended. It is None if nothing changed."""
        return self._transaction.commit_id

    @property
    def summary(self) -> str:
        """What was decided, such as "2 approved, 1 rejected"."""
        return self._transaction.summary()


@contextmanager
def start_session(vault: Vault, actor: Actor, notify: Callable[[str], None]) -> Iterator[ReviewSession]:
    """Lock the vault, tidy the inbox and yield a review. It is committed when the block ends without an error."""
    with vault.lock(), keeping_drafts(vault, notify):
        require_ready(vault.git)
        transaction = Transaction(vault)
        drop_box.empty(vault)
        for problem in run_housekeeping(transaction):
            notify(f"fedmem: {problem}")
        yield ReviewSession(transaction)
        transaction.commit(actor)
