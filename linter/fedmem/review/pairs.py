"""Existing memories that look like repeats or opposites. The review log records each pair, so it is offered once."""

from typing import NamedTuple

from fedmem.errors import Refusal
from fedmem.inbox.neighbours import Neighbour
from fedmem.inbox.pending import read_review_log
from fedmem.review import entries, superseding
from fedmem.review.committed import CommittedVault
from fedmem.review.verdicts import plan_log_line
from fedmem.vault import layout
from fedmem.vault.decision_records import has_same_readers
from fedmem.vault.decisions import decision_id, plan_supersede
from fedmem.vault.logs import COMPARED, RETIRED
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import short_hash, wording

_MAX_OFFERED = 5


class Pair(NamedTuple):
    newer: Neighbour
    older: Neighbour

    @property
    def key(self) -> str:
        return pair_key(self.newer.text, self.older.text)


def pair_key(one: str, other: str) -> str:
    """Return the same hash for two texts, in either order and wherever they are kept."""
    return short_hash(*sorted(wording(superseding.first_paragraph(text)) for text in (one, other)))


def not_yet_offered(committed: CommittedVault) -> list[Pair]:
    """Return the closest few pairs that nobody was shown before, in any clone."""
    offered = {event.fields.get("pair") for event in read_review_log(committed.vault, COMPARED)}
    pairs: dict[str, Pair] = {}
    for newer, older in committed.neighbours.among_memories(len(offered) + _MAX_OFFERED):
        pair = Pair(newer, older)
        if pair.key not in offered:
            pairs.setdefault(pair.key, pair)
    return list(pairs.values())[:_MAX_OFFERED]


def record_offered(keys: list[str], plan: Plan) -> None:
    for key in keys:
        plan_log_line(plan, COMPARED, pair=key)


def keep_only(committed: CommittedVault, kept: Neighbour, other: Neighbour, plan: Plan) -> None:
    """Retire one memory of a pair in favour of the other."""
    view = committed.after(plan)
    old = superseding.memory_at(view, other.path, other.text)
    kept_header = view.header(kept.path)
    kept_by = view.scope_index.ownership_of(kept_header)
    same_readers = has_same_readers(view.scope_index.ownership_of(old.header), kept_by)
    if kept.path not in view.snapshot or not (same_readers or kept_by.is_shared):
        raise Refusal(f"{other.path} has readers who are not served {kept.path}", "Keep both, or keep the other one.")

    kind = layout.kind_of(other.path)
    if old.entry:
        entries.plan_removal(plan, other.path, old.entry)
    elif kept.path == other.path:
        raise Refusal(f"both are in {other.path}, which is retired only as a whole", "Edit it by hand.")
    elif kind == "note":
        plan_supersede(plan, other.path)
    elif kind == "skill":
        raise Refusal(f"{other.path} is a skill", "Retire it with `fedmem review --deprecate`.")
    elif same_readers and layout.kind_of(kept.path) == "decision" and kept.date >= other.date:
        plan_supersede(plan, other.path)
        references = [*kept_header.items("supersedes"), decision_id(old.header)]
        entries.plan_field(plan, kept.path, "supersedes", references)
    else:  # Only a later decision supersedes a decision, so this one is withdrawn.
        entries.plan_field(plan, other.path, "status", "deprecated")
    plan_log_line(plan, RETIRED, note=other.path, kept=kept.path, by=committed.person)
