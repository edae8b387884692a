"""Review from flags. An order that is refused holds up no other, and one that was already carried out is no fault."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.inbox.pending import SHORTEST_PREFIX, PendingSuggestion, logged, matching, named, pending_suggestions
from fedmem.review import editing, notes, verdicts
from fedmem.review.approval import Choice
from fedmem.review.session import ReviewSession
from fedmem.vault.logs import APPROVED, CONFIRMED, DEFERRED, REJECTED, VERDICTS, WRONG
from fedmem.vault.plan import Plan
from fedmem.vault.tool_patterns import RESOLVED


class Batch(NamedTuple):
    approve: Sequence[str] = ()
    approve_lazy: bool = False
    reject: Sequence[str] = ()
    defer: Sequence[str] = ()
    confirm: Sequence[str] = ()
    wrong: Sequence[str] = ()
    publish: Sequence[str] = ()
    deprecate: Sequence[str] = ()
    resolve: str | None = None
    # How to carry them out:
    to: str | None = None
    text: str | None = None
    settings: Sequence[str] = ()
    reason: str | None = None
    symptom: str | None = None
    cause: str | None = None

    @property
    def are_given(self) -> bool:
        return any(self[: self._fields.index("to")])

    def require_consistent(self) -> None:
        if (self.to or self.settings) and not self.approve:
            raise FedmemError("--to and --set go with --approve ID")
        if self.text is not None and (len(self.approve) != 1 or self.approve_lazy):
            raise FedmemError("--text goes with --approve and one ID")
        if bool(self.resolve) != bool(self.cause) or (self.symptom and not self.resolve):
            raise FedmemError("--resolve TOOL and --cause TEXT go together")


class Outcome(NamedTuple):
    name: str
    action: str
    path: str = ""
    remark: str = ""
    error: FedmemError | None = None


def apply_batch(desk: ReviewSession, orders: Batch, filters: Mapping[str, str | None]) -> list[Outcome]:
    return [*_on_suggestions(desk, orders, filters), *_on_memory(desk, orders)]


def approve_all(desk: ReviewSession, batch: list[PendingSuggestion]) -> list[Outcome]:
    return [_tried(each.suggestion.id, APPROVED, partial(_approve, desk, each, Batch())) for each in batch]


def _on_suggestions(desk: ReviewSession, orders: Batch, filters: Mapping[str, str | None]) -> Iterator[Outcome]:
    among = pending_suggestions(desk.vault)
    wanted: dict[str, dict[str, PendingSuggestion]] = {}
    for action, names in ((APPROVED, orders.approve), (REJECTED, orders.reject), (DEFERRED, orders.defer)):
        for name in names:
            try:
                if found := named(among, name):
                    wanted.setdefault(found.suggestion.id, {})[action] = found
                else:
                    yield _already(desk, name, action)
            except FedmemError as error:
                yield Outcome(name, action, error=error)
    for name, actions in wanted.items():
        (action, each), *others = actions.items()
        if others:
            yield Outcome(name, action, error=FedmemError("it was given two different verdicts", "Give it one."))
        else:
            yield _tried(name, action, partial(_decide, desk, each, action, orders))
    if orders.approve_lazy:
        lazy = [
            each
            for each in matching(among, filters, desk.memory.owners)
            if each.can_batch_approve and each.suggestion.id not in wanted
        ]
        yield from approve_all(desk, lazy)


def _on_memory(desk: ReviewSession, orders: Batch) -> Iterator[Outcome]:
    def outcome(name: str, action: str, change: Callable[[Plan], str]) -> Outcome:
        return _tried(name, action, lambda: (desk.do(change), ""))

    memory = desk.memory
    for action, names in ((CONFIRMED, orders.confirm), (WRONG, orders.wrong)):
        for name in names:
            yield outcome(name, action, partial(notes.judge_note, memory, name, action, orders.reason or ""))
    for stage, names in (("deprecated", orders.deprecate), ("published", orders.publish)):
        for name in names:
            yield outcome(name, stage, partial(notes.move_skill, memory, name, stage))
    if tool := orders.resolve:
        change = partial(notes.resolve_symptom, memory, tool, orders.symptom or "", orders.cause or "")
        yield outcome(tool, RESOLVED, change)


def _decide(desk: ReviewSession, each: PendingSuggestion, action: str, orders: Batch) -> tuple[str, str]:
    if action == APPROVED:
        return _approve(desk, each, orders)
    if action == DEFERRED and each.deferred and not orders.reason:
        return "", "It was already deferred."
    verdict = verdicts.reject if action == REJECTED else verdicts.defer
    desk.do(partial(verdict, desk.memory, each.suggestion, orders.reason or ""))
    return "", ""


def _approve(desk: ReviewSession, each: PendingSuggestion, orders: Batch) -> tuple[str, str]:
    is_edited = orders.text is not None or orders.settings
    edited = editing.with_changes(each.suggestion, orders.text, orders.settings) if is_edited else None
    return desk.do(partial(verdicts.approve, desk.memory, each.suggestion, Choice(orders.to, edited)))


def _tried(name: str, action: str, job: Callable[[], tuple[str, str]]) -> Outcome:
    try:
        return Outcome(name, action, *job())
    except FedmemError as error:
        return Outcome(name, action, error=error)


def _already(desk: ReviewSession, name: str, action: str) -> Outcome:
    decided = [each for each in logged(desk.vault) if each.action in VERDICTS and each.action != DEFERRED]
    found = [each for each in decided if len(name) >= SHORTEST_PREFIX and each.fields.get("id", "").startswith(name)]
    if not found:
        raise FedmemError("no such suggestion is waiting", "`fedmem review --list` shows the ids.")
    last, path = found[-1], found[-1].fields.get("to", "")
    if last.action != action:
        remedy = f"It is {path} now: use --confirm or --wrong on that." if path else "It is in 99-archive/inbox/."
        raise Refusal(f"it was already {last.action}", remedy)
    return Outcome(name, action, path, f"It was already {action}.")
