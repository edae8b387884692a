"""`fedmem remember`, and committing a single change without a review, which `fedmem forget` does too."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from fedmem.actor import Actor
from fedmem.errors import Refusal
from fedmem.git import commits
from fedmem.inbox.duplicates import Duplicates
from fedmem.inbox.propose import Draft, suggestion_from
from fedmem.policy.commit import commit_paths
from fedmem.policy.ratify import undo_unless_signed
from fedmem.review.approval import Choice, plan_memory
from fedmem.review.committed import CommittedVault
from fedmem.review.journal import Journal
from fedmem.review.superseding import predecessors
from fedmem.review.transaction import Transaction
from fedmem.review.verdicts import log_verdict
from fedmem.vault.logs import APPROVED
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import Suggestion
from fedmem.vault.vault import Vault

Result = TypeVar("Result")


class Remembered(NamedTuple):
    """What became of a text. The field names are the keys in the JSON output."""

    outcome: Literal["added", "known"]
    path: str
    commit: str | None

    @property
    def message(self) -> str:
        if self.outcome == "known":
            return f"Nothing was added: {self.path} already says this."
        return f"Remembered in {self.path}."


def remember(vault: Vault, actor: Actor, draft: Draft, to: str | None, *, is_scope_named: bool) -> Remembered:
    """Write a draft as approved memory, as review would, and commit it."""
    with vault.lock():
        transaction = begin(vault, actor)
        if draft.supersedes and not is_scope_named:
            draft = _in_scope_of_predecessor(transaction.committed, draft)
        suggestion = suggestion_from(draft, transaction.committed.scope_index)
        repeated = None if draft.supersedes or to else Duplicates(vault).decided(suggestion)
        if repeated and repeated.status == "known":
            return Remembered("known", repeated.path, commit=None)
        change = partial(_plan_approval, transaction.committed, suggestion, to)
        path, commit = commit_change(transaction, actor, change, "Remember one thing")
    return Remembered("added", path, commit)


def _in_scope_of_predecessor(committed: CommittedVault, draft: Draft) -> Draft:
    """Return a draft for the project or client of the first memory that it supersedes."""
    suggestion = suggestion_from(draft, committed.scope_index)
    with _with_remedy_for_remember():
        old = predecessors(committed, Plan(committed.vault.root), suggestion, [], suggestion.items("supersedes"))
    if not old:
        return draft
    ownership = committed.scope_index.ownership_of(old[0].header)
    if ownership.projects:
        return draft._replace(project=min(ownership.projects), client=None)
    return draft._replace(project=None, client=min(ownership.clients, default=None))


def _plan_approval(committed: CommittedVault, suggestion: Suggestion, to: str | None, plan: Plan) -> str:
    with _with_remedy_for_remember():
        path = plan_memory(plan, committed, suggestion, Choice(to=to), committed.person).path
    log_verdict(plan, APPROVED, suggestion, to=path, by=committed.person)
    return path


@contextmanager
def _with_remedy_for_remember() -> Iterator[None]:
    """Replace a remedy that is only for a suggestion that waits in the inbox."""
    try:
        yield
    except Refusal as error:
        if "reject it" in error.remedy or "(--set)" in error.remedy:
            error.remedy = "Check the text, --type, --supersedes and the scope: --project, --client, --shared or --to."
        raise


def begin(vault: Vault, actor: Actor) -> Transaction:
    """Return an empty transaction, after committing what an interrupted one had decided. Hold the vault's lock."""
    finish_interrupted(vault, actor)
    return Transaction(vault)


def finish_interrupted(vault: Vault, actor: Actor) -> str:
    """Commit what an interrupted review had decided, and return its summary, if any. Hold the vault's lock."""
    commits.require_ready(vault.git)
    if not vault.review_journal.exists():
        return ""
    transaction = Transaction(vault)
    transaction.commit(actor)
    return transaction.summary()


def commit_change(
    transaction: Transaction, actor: Actor, change: Callable[[Plan], Result], message: str
) -> tuple[Result, str | None]:
    """Make a change and commit only its files. Return its result and the commit. A refused change is undone."""
    vault = transaction.vault
    result = transaction.add(change)
    paths = transaction.plan.paths
    transaction.save()
    try:
        commit = commit_paths(vault, actor, paths, message)
        if commit:
            undo_unless_signed(vault, commit)
    except Refusal:
        transaction.plan = Plan(vault.root)
        transaction.save()
        Journal(vault).close()
        raise
    Journal(vault).close()
    return result, commit
