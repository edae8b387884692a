"""Statistics about past reviews and tool reports, for `fedmem status`."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from functools import partial
from typing import NamedTuple

from fedmem.inbox.pending import review_log_text
from fedmem.markdown.dates import date_or_none
from fedmem.vault import layout, logs, tool_patterns
from fedmem.vault.cache import digest
from fedmem.vault.plan import Plan
from fedmem.vault.tool_patterns import Symptom
from fedmem.vault.vault import Vault

_LEDGER_FOLDERS = (
    layout.TOOL_PATTERNS,
    f"{layout.CLIENTS}/*/{tool_patterns.FOLDER}",
    f"{layout.PROJECTS}/*/{tool_patterns.FOLDER}",
)


class Verdict(NamedTuple):
    day: date
    source: str
    action: str  # "approved", "promoted", "rejected" or "deferred"


class Rate(NamedTuple):
    """What became of one source's suggestions."""

    source: str
    approved: int
    promoted: int
    rejected: int

    @property
    def approved_share(self) -> float | None:
        """The fraction approved, of those that a person judged. Promoted suggestions do not count."""
        judged = self.approved + self.rejected
        return self.approved / judged if judged else None


def verdicts(vault: Vault) -> list[Verdict]:
    """Return the last verdict on each suggestion, oldest first. One that two clones logged counts once."""
    log = review_log_text(Plan(vault.root))
    rows = vault.cache.memo("verdicts", digest(log), partial(_last_verdicts, log))
    return [Verdict(date.fromordinal(day), source, action) for day, source, action in rows]


def _last_verdicts(log: str) -> list[tuple[int, str, str]]:
    """Return the fields of each Verdict in a form that the cache can store."""
    logged = [event for event in logs.parse_events(log) if event.action in logs.VERDICTS]
    found = []
    for events in logs.group_by_field(logged, "id").values():
        final = [event for event in events if event.action != logs.DEFERRED]
        last = final[-1] if final else events[-1]
        day = date_or_none(last.time)
        if day:
            found.append((day.toordinal(), last.fields.get("source", "unknown"), last.action))
    return sorted(found)


def rates_by_source(found: Iterable[Verdict]) -> list[Rate]:
    """Count the verdicts of each source, in order of the sources' names."""
    counts = Counter((verdict.source, verdict.action) for verdict in found)
    sources = sorted({source for source, _ in counts})
    return [
        Rate(
            source,
            approved=counts[source, logs.APPROVED],
            promoted=counts[source, logs.PROMOTED],
            rejected=counts[source, logs.REJECTED],
        )
        for source in sources
    ]


def needing_root_cause(vault: Vault) -> list[Symptom]:
    """Return the tool symptoms that were reported so often that someone should find their cause."""
    folders = []
    for pattern in _LEDGER_FOLDERS:
        folders += [folder.relative_to(vault.root).as_posix() for folder in vault.root.glob(pattern)]
    if not folders:
        return []
    symptoms = tool_patterns.symptoms_in(vault.working_tree(folders))
    return [symptom for symptom in symptoms if symptom.status == tool_patterns.ROOT_CAUSE_PENDING]
