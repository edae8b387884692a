"""Figures about the inbox, for `fedmem status`. What waits, and for how long, is in `waiting`."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from fedmem.inbox.pending import logged
from fedmem.markdown.dates import date_or_none
from fedmem.vault import layout, logs, tool_patterns
from fedmem.vault.tool_patterns import Symptom
from fedmem.vault.vault import Vault


class Verdict(NamedTuple):
    day: date
    source: str
    action: str  # approved, promoted, rejected or deferred


class Rate(NamedTuple):
    source: str
    approved: int
    promoted: int
    rejected: int

    @property
    def share(self) -> float | None:
        """How much of what a person judged was approved. Promotion is no judgement."""
        return self.approved / (self.approved + self.rejected) if self.approved or self.rejected else None


def verdicts(vault: Vault) -> list[Verdict]:
    """The last verdict on each suggestion, oldest first. One that two clones logged counts once."""
    by_id = logs.grouped((each for each in logged(vault) if each.action in logs.VERDICTS), "id")
    final = ([each for each in events if each.action != logs.DEFERRED] or events for events in by_id.values())
    return sorted(
        Verdict(day, last.fields.get("source", "unknown"), last.action)
        for *_, last in final
        if (day := date_or_none(last.time))
    )


def rates_by_source(found: Iterable[Verdict]) -> list[Rate]:
    counts = Counter((each.source, each.action) for each in found)
    return [
        Rate(source, *(counts[source, action] for action in (*logs.ACCEPTING, logs.REJECTED)))
        for source in sorted({source for source, _ in counts})
    ]


def needing_root_cause(vault: Vault) -> list[Symptom]:
    patterns = (layout.TOOL_PATTERNS, *(f"{top}/*/{tool_patterns.FOLDER}" for top in (layout.CLIENTS, layout.PROJECTS)))
    folders = [each.relative_to(vault.root).as_posix() for pattern in patterns for each in vault.root.glob(pattern)]
    found = tool_patterns.symptoms_in(vault.working_tree(folders)) if folders else []
    return [each for each in found if each.status == tool_patterns.ROOT_CAUSE_PENDING]
