"""What waits for review, and since when. Nothing here writes to the vault."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from fedmem.errors import FedmemError
from fedmem.inbox import drop_box
from fedmem.inbox.files import is_archived, is_leftover, read_files
from fedmem.output import Safe
from fedmem.vault import layout, logs, personas
from fedmem.vault.logs import Event, parse_events
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.suggestions import PROVENANCE, Suggestion, arrival_times, days_since, short_hash
from fedmem.vault.vault import Vault

SHORTEST_PREFIX = 4
_LISTED = ("date", "said", "domain", "project", "client", "origin_project", "destination", "tool", "symptom", "fix")


class PendingSuggestion(NamedTuple):
    suggestion: Suggestion
    since: float  # when the vault got this text, in seconds from the epoch
    deferred: bool
    quarantine: str | None  # why it is quarantined

    @property
    def days(self) -> int:
        return days_since(self.since)

    @property
    def can_batch_approve(self) -> bool:
        """Whether it may be approved in a batch."""
        each = self.suggestion
        in_doubt = self.deferred or self.quarantine or each.faults
        return (each.confidence, each.risk) == ("verified", "medium") and not in_doubt

    def data(self) -> dict[str, Any]:
        each = self.suggestion
        return {
            **{name: getattr(each, name) for name in ("id", "path", "type", "confidence", "risk", "source")},
            "text": Safe(each.exact_text),
            **{name: each.get(name) for name in (*_LISTED, *PROVENANCE)},
            **{name: each.items(name) for name in ("supersedes", "tags")},
            "captured": each.flag("captured"),
            "age_days": self.days,
            "deferred": self.deferred,
            "quarantined": self.quarantine,
            "faults": each.faults,
        }


def pending_suggestions(vault: Vault) -> list[PendingSuggestion]:
    """The inbox's files and the drop box's entries, oldest first, with the deferred ones last."""
    found_in_files = read_files(vault, vault.working_tree([layout.INBOX]))
    files = _with_free_ids(vault, [each for each in found_in_files if not is_leftover(vault, each)])
    entries = drop_box.peek(vault)
    by_path = arrival_times(vault, {each.path: each.content for each in files})
    moved = drop_box.arrivals(vault)
    since = drop_box.entry_arrivals(vault, entries)
    since |= {each.id: min(by_path[each.path], moved.get(each.content, by_path[each.path])) for each in files}
    deferrals = [event.fields for event in logged(vault) if event.action == logs.DEFERRED]
    deferred = {fields.get(name) for fields in deferrals for name in ("id", "digest")}
    found = [
        PendingSuggestion(each, since[each.id], not deferred.isdisjoint((each.id, each.key)), _quarantine(vault, each))
        for each in (*files, *entries)
    ]
    return sorted(found, key=lambda each: (each.deferred, each.since, each.suggestion.id))


def logged(vault: Vault) -> list[Event]:
    """The review log, as it is on disk."""
    file = vault.root / layout.REVIEW_LOG
    return parse_events(file.read_text("utf-8-sig", "replace") if file.is_file() else "")


def named(among: list[PendingSuggestion], name: str) -> PendingSuggestion | None:
    """The suggestion with this id, start of an id, or path."""
    found = [each for each in among if name == each.suggestion.id] or [
        each
        for each in among
        if name in (each.suggestion.path, layout.stem(each.suggestion.path), each.suggestion.get("id"))
        or (len(name) >= SHORTEST_PREFIX and each.suggestion.id.startswith(name))
    ]
    if len(found) > 1:
        ids = ", ".join(each.suggestion.id for each in found[:5])
        raise FedmemError(f"`{name}` could be any of {len(found)} suggestions", f"Give a whole id: {ids}.")
    return found[0] if found else None


def matching(
    among: list[PendingSuggestion], filters: Mapping[str, str | None], owners: ScopeIndex
) -> list[PendingSuggestion]:
    """Those whose type, confidence, risk, source, project, domain or client is as `filters` say."""

    def has(suggestion: Suggestion, field: str, wanted: str) -> bool:
        values = getattr(suggestion, field, None) or suggestion.get(field) or ""
        implied = owners.project_clients.get(layout.name_key(suggestion.project or ""), ()) if field == "client" else ()
        return layout.name_key(wanted) in (*map(layout.name_key, values.split(",")), *implied)

    return [
        each for each in among if all(has(each.suggestion, name, value) for name, value in filters.items() if value)
    ]


def _with_free_ids(vault: Vault, found: list[Suggestion]) -> list[Suggestion]:
    """A hand-written file may claim an id that another has, in the inbox or in the archive."""
    claims = Counter(each.id for each in found)
    return [
        each._replace(id=f"{each.id}-{short_hash(each.path, each.content)[:6]}")
        if claims[each.id] > 1 or is_archived(vault, each.id)
        else each
        for each in found
    ]


def _quarantine(vault: Vault, suggestion: Suggestion) -> str | None:
    reason = personas.quarantine_reason(vault.config.personas, suggestion.get("machine"), suggestion.get("persona"))
    marked = (suggestion.get("status") or "").lower() == "quarantined"
    return reason or ("it was quarantined when it was suggested" if marked else None)
