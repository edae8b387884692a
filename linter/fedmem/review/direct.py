"""`fedmem remember`, and committing a single change without a review, which `fedmem forget` does too."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from fedmem.actor import Actor
from fedmem.errors import Refusal
from fedmem.git import commits
from fedmem.inbox.duplicates import Duplicates
from fedmem.inbox.propose import Draft, suggestion_from
from fedmem.policy.commit import commit_paths
from fedmem.policy.ratify import undo_unless_signed
from fedmem.review.approval import Choice, Written, plan_memory
from fedmem.review.committed import CommittedVault
from fedmem.review.destinations import mentioned_clients
from fedmem.review.journal import Journal
from fedmem.review.superseding import Predecessor, predecessors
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
    replaces: tuple[str, ...] = ()  # Each file or entry that it retired, in words for a person.
    remark: str = ""  # Why it is not shared, if it was for no project or client.

    @property
    def message(self) -> str:
        if self.outcome == "known":
            return f"Nothing was added: {self.path} already says this."
        lines = [f"Remembered in {self.path}."]
        lines += [f"It replaces {old}." for old in self.replaces]
        if self.remark:
            lines.append(self.remark)
        return "\n".join(lines)


def remember(vault: Vault, actor: Actor, draft: Draft, to: str | None, *, is_scope_named: bool) -> Remembered:
    """Write a draft as approved memory, as review would, and commit it."""
    with vault.lock():
        transaction = begin(vault, actor)
        committed = transaction.committed
        suggestion = suggestion_from(draft, committed.scope_index)
        retired = predecessors(committed, Plan(vault.root), suggestion, [], suggestion.items("supersedes"))
        if retired and not is_scope_named:
            suggestion = suggestion_from(_in_scope_of(committed, retired[0], draft), committed.scope_index)
        repeated = None if retired or to else Duplicates(vault).decided(suggestion)
        if repeated and repeated.status == "known":
            return Remembered("known", repeated.path, commit=None)
        change = partial(_plan_approval, committed, suggestion, to, retired)
        written, commit = commit_change(transaction, actor, change, "Remember one thing")

    remark = ""
    is_unplaced = not (to or retired or suggestion.owner)
    if is_unplaced and (clients := mentioned_clients(committed.scope_index, suggestion)):
        remark = f"It names work for {min(clients)}, so it is not shared. To share it, leave that name out."
    return Remembered("added", written.path, commit, written.replaces, remark)


def _in_scope_of(committed: CommittedVault, old: Predecessor, draft: Draft) -> Draft:
    """Return a draft for the project or client of a memory that it supersedes."""
    ownership = committed.scope_index.ownership_of(old.header)
    if ownership.projects:
        return draft._replace(project=min(ownership.projects), client=None)
    return draft._replace(project=None, client=min(ownership.clients, default=None))


def _plan_approval(
    committed: CommittedVault, suggestion: Suggestion, to: str | None, retired: list[Predecessor], plan: Plan
) -> Written:
    written = plan_memory(plan, committed, suggestion, Choice(to=to), committed.person, retired)
    log_verdict(plan, APPROVED, suggestion, to=written.path, by=committed.person)
    return written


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
