"""The rule by which a verified, low-risk suggestion becomes an unverified note with no person's word."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.inbox.duplicates import Duplicates
from fedmem.inbox.pending import PendingSuggestion
from fedmem.review import destinations, verdicts
from fedmem.review.approval import AUTOMATIC, Choice, plan_memory
from fedmem.review.committed import CommittedVault
from fedmem.review.session import ReviewSession
from fedmem.vault import layout, skills, tool_patterns
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import Suggestion


class PromotionResult(NamedTuple):
    waiting: PendingSuggestion
    path: str | None  # the note that it becomes
    reason: str = ""  # otherwise, why it waits


def promote_due(desk: ReviewSession, among: list[PendingSuggestion]) -> list[PromotionResult]:
    """Keep on the desk the promotion of each suggestion that is due."""
    return list(_prospects(desk.memory, among, desk))


def preview_promotions(memory: CommittedVault, among: list[PendingSuggestion]) -> list[PromotionResult]:
    """What `promote_due` would do. Nothing is written."""
    return list(_prospects(memory, among, None))


def switched_off(memory: CommittedVault) -> str | None:
    """Either the committed settings or those on disk can switch it off. Only the committed ones switch it on."""
    for config in (memory.config, memory.vault.config):
        if config.policy.mode == "adversarial":
            return "promotion is off in adversarial mode"
        if not config.inbox.auto_promote:
            return "promotion is off: `inbox.auto_promote` is false"
    return None


def _prospects(
    memory: CommittedVault, among: list[PendingSuggestion], desk: ReviewSession | None
) -> Iterator[PromotionResult]:
    duplicates, off, promoted = Duplicates(memory.vault), switched_off(memory), set[str]()
    for each in among:
        suggestion = each.suggestion
        try:
            if reason := off or _needs_a_person(each) or _out_of_bounds(memory, suggestion):
                raise Refusal(reason)
            to = _destination(memory, suggestion)
            if (left := _wait(memory, suggestion) - each.days) > 0:
                raise Refusal(f"it is due in {left} day{'s' * (left > 1)}")
            if suggestion.key in promoted or duplicates.decided(suggestion):
                raise Refusal("it repeats what is already known, or was turned down")
            path = desk.do(partial(verdicts.promote, memory, suggestion, to)).path if desk else _dry(memory, each, to)
        except FedmemError as error:
            yield PromotionResult(each, None, error.message)
        else:
            promoted.add(suggestion.key)
            yield PromotionResult(each, path)


def _dry(memory: CommittedVault, each: PendingSuggestion, to: str) -> str:
    plan = Plan(memory.vault.root)
    written = plan_memory(plan, memory, each.suggestion, Choice(to), AUTOMATIC)
    memory.require_committed(plan.edits)
    memory.require_sound(plan, plan.edits)
    return written.path


def _needs_a_person(each: PendingSuggestion) -> str | None:
    suggestion = each.suggestion
    reasons = {
        f"it is quarantined: {each.quarantine}": each.quarantine,
        "a person deferred it": each.deferred,
        "; ".join(suggestion.faults): suggestion.faults,
        "its risk is high, so it needs explicit approval": suggestion.risk == "high",
        f"its confidence is {suggestion.confidence}, so it needs explicit approval": suggestion.confidence
        != "verified",
        "its risk is medium, so it waits for lazy approval": suggestion.risk == "medium",
        "a pattern captured it, and nobody checked it": suggestion.flag("captured"),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _out_of_bounds(memory: CommittedVault, suggestion: Suggestion) -> str | None:
    owners, project = memory.owners, suggestion.project
    names = {layout.name_key(name) for field in ("project", "origin_project") if (name := suggestion.get(field))}
    others = destinations.mentioned_clients(owners, suggestion) - destinations.clients_of(owners, suggestion)
    reasons = {
        "a decision is a person's to make": suggestion.type == "decision",
        "agents apply a tool's fix unasked, so a person approves it": suggestion.type == "tool_pattern",
        "it supersedes something": suggestion.items("supersedes"),
        "it is private": destinations.is_private(suggestion),
        "it is for a client's own folder": suggestion.get("client") and not project,
        "it came from another project than the one that it is for": len(names) > 1,
        "the vault has clients, and its origin is unknown": owners.names["client"] and not project,
        "it mentions a client that is not its project's": others,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _destination(memory: CommittedVault, suggestion: Suggestion) -> str:
    """A new file in the project that it came from; without one, in a domain or among the published skills."""
    confined = suggestion._replace(fields={**suggestion.fields, "project": suggestion.project})
    destinations.domains_of(memory.owners, suggestion)
    to = destinations.destination(memory, confined)
    file = destinations.file_in(to)
    homes = (layout.PROJECTS,) if suggestion.project else (layout.DOMAINS, skills.PUBLISHED)
    if not to.startswith(homes) or layout.kind_of(file) not in ("note", "skill") or tool_patterns.is_ledger(file):
        raise Refusal(f"it would go to {to}, where only a person adds")
    if to != file:
        return to
    folder = to.rpartition("/")[0]  # a name of its own choosing could take links that are meant for another note
    if to in memory.head or layout.kind_of(destinations.file_in(folder)) != layout.kind_of(file):
        raise Refusal(f"it asks for the file {to}, which only a person grants")
    return folder


def _wait(memory: CommittedVault, suggestion: Suggestion) -> int:
    """A suggestion can only lengthen its wait."""
    days: list[int] = [config.inbox.ttl_days for config in (memory.config, memory.vault.config)]
    return max(*days, int(suggestion.get("ttl_days") or 0))
