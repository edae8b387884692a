"""Promotion: a verified, low-risk suggestion that has waited long enough becomes an unverified note by itself."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.inbox.duplicates import Duplicates
from fedmem.inbox.pending import PendingSuggestion, pending_suggestions
from fedmem.output import plural
from fedmem.review import destinations, verdicts
from fedmem.review.approval import AUTOMATIC, Choice, Written, plan_memory
from fedmem.review.committed import CommittedVault
from fedmem.review.neighbourhood import Approved, Neighbourhood, approved_so_far, without_copies
from fedmem.review.transaction import Transaction
from fedmem.vault import layout, skills, tool_patterns
from fedmem.vault.plan import Plan
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.suggestions import Suggestion


class PromotionResult(NamedTuple):
    """The note that a suggestion becomes, or else the reason why it goes on waiting."""

    pending: PendingSuggestion
    path: str | None = None
    reason: str = ""


def promote_due(transaction: Transaction) -> list[PromotionResult]:
    """Add the promotion of each suggestion that is due to a review."""

    def promote(suggestion: Suggestion, to: str) -> Written:
        return transaction.add(partial(verdicts.promote, transaction.committed, suggestion, to))

    return _promote_each(transaction.committed, promote, transaction.plan, approved_so_far(transaction))


def preview_promotions(committed: CommittedVault) -> list[PromotionResult]:
    """Return what `promote_due` would do. Nothing is written."""

    def check(suggestion: Suggestion, to: str) -> Written:
        plan = Plan(committed.vault.root)
        written = plan_memory(plan, committed, suggestion, Choice(to=to), AUTOMATIC)
        committed.require_unmodified(plan.edits)
        committed.require_no_errors(plan, plan.edits)
        return written

    return _promote_each(committed, check, Plan(committed.vault.root), [])


def disabled_reason(committed: CommittedVault) -> str | None:
    """Return why promotion is off, if it is. An uncommitted setting can switch it off, but never on."""
    for config in (committed.config, committed.vault.config):
        if config.policy.mode == "adversarial":
            return "promotion is off in adversarial mode"
        if not config.inbox.auto_promote:
            return "promotion is off: `inbox.auto_promote` is false"
    return None


def _promote_each(
    committed: CommittedVault, promote: Callable[[Suggestion, str], Written], plan: Plan, approved: list[Approved]
) -> list[PromotionResult]:
    duplicates = Duplicates(committed.vault)
    promoted_keys = set()
    results = []
    waiting = pending_suggestions(committed.vault)
    neighbourhood = Neighbourhood(committed, plan, without_copies([each.suggestion for each in waiting]), approved)
    for pending in waiting:
        suggestion = pending.suggestion
        try:
            to = _destination_if_due(committed, pending)
            if suggestion.key in promoted_keys or duplicates.decided(suggestion):
                raise Refusal("it repeats what is already known, or was turned down")
            if reason := neighbourhood.reason_to_hold(suggestion):
                raise Refusal(reason)
            written = promote(suggestion, to)
        except FedmemError as error:
            results.append(PromotionResult(pending, reason=error.message))
        else:
            promoted_keys.add(suggestion.key)
            results.append(PromotionResult(pending, path=written.path))
    return results


def _destination_if_due(committed: CommittedVault, pending: PendingSuggestion) -> str:
    """Return the folder that a suggestion is promoted to. Raises Refusal, with the reason, if it must wait."""
    suggestion = pending.suggestion
    reason = (
        disabled_reason(committed) or _trust_problem(pending) or _content_problem(committed.scope_index, suggestion)
    )
    if reason:
        raise Refusal(reason)
    to = _destination(committed, suggestion)
    days_left = _days_to_wait(committed, suggestion) - pending.days
    if days_left > 0:
        raise Refusal(f"it is due in {plural(days_left, 'day')}")
    return to


def _trust_problem(pending: PendingSuggestion) -> str | None:
    """Return why a suggestion is not trusted enough to be promoted, or None if it is."""
    suggestion = pending.suggestion
    if pending.quarantine:
        return f"it is quarantined: {pending.quarantine}"
    if pending.deferred:
        return "a person deferred it"
    if suggestion.problems:
        return "; ".join(suggestion.problems)
    if suggestion.risk == "high":
        return "its risk is high, so it needs explicit approval"
    if suggestion.flag("captured"):
        return "it was captured from a conversation or an agent's files, and nobody checked it"
    if suggestion.confidence != "verified":
        return f"its confidence is {suggestion.confidence}, so it needs explicit approval"
    if suggestion.risk == "medium":
        return "its risk is medium, so it waits for lazy approval"
    return None


def _content_problem(scope_index: ScopeIndex, suggestion: Suggestion) -> str | None:
    """Return why only a person may approve a suggestion of this type or scope, or None if it may be promoted."""
    if suggestion.type == "decision":
        return "only a person can approve a decision"
    if suggestion.type == "tool_pattern":
        return "agents apply a tool's fix without asking, so a person must approve it"
    if suggestion.items("supersedes"):
        return "it supersedes something"
    if destinations.is_private(suggestion):
        return "it is private"
    if suggestion.get("client") and not suggestion.project:
        return "it is for a client's own folder"
    if len(destinations.projects_of(suggestion)) > 1:
        return "it came from another project than the one that it is for"
    if scope_index.names["client"] and not suggestion.project:
        return "the vault has clients, and its origin is unknown"
    if destinations.mentioned_clients(scope_index, suggestion) - destinations.clients_of(scope_index, suggestion):
        return "it mentions a client that is not its project's"
    return None


def _destination(committed: CommittedVault, suggestion: Suggestion) -> str:
    """Return a folder in the suggestion's project. Without a project, it is a domain or the published skills."""
    destinations.domains_of(committed.scope_index, suggestion)  # This refuses a domain that does not exist.
    confined = suggestion._replace(fields={**suggestion.fields, "project": suggestion.project})
    to = destinations.destination(committed, confined)
    file = destinations.file_in(to)
    kind = layout.kind_of(file)

    allowed_folders = (layout.PROJECTS,) if suggestion.project else (layout.DOMAINS, skills.PUBLISHED)
    if not to.startswith(allowed_folders) or kind not in ("note", "skill") or tool_patterns.is_ledger(file):
        raise Refusal(f"it would go to {to}, where only a person adds notes")
    if to != file:
        return to

    # It gets only the folder that it asks for. A file name of its choosing could take links meant for another note.
    folder = to.rpartition("/")[0]
    if to in committed.head or layout.kind_of(destinations.file_in(folder)) != kind:
        raise Refusal(f"it asks for the file {to}, which only a person can approve")
    return folder


def _days_to_wait(committed: CommittedVault, suggestion: Suggestion) -> int:
    """A suggestion's own `ttl_days`, like an uncommitted setting, can only lengthen the vault's wait."""
    vault_days = max(committed.config.inbox.ttl_days, committed.vault.config.inbox.ttl_days)
    own_days = int(suggestion.get("ttl_days") or 0)
    return max(vault_days, own_days)
