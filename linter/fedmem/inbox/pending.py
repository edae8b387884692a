"""Listing, finding and filtering the suggestions that wait for review. Nothing here writes to the vault."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from fedmem.errors import FedmemError
from fedmem.git.history import first_to_match
from fedmem.inbox import drop_box
from fedmem.inbox.files import is_archived, is_leftover, read_files
from fedmem.output import Safe
from fedmem.policy.config_in_force import config_in_force
from fedmem.vault import layout, logs, personas
from fedmem.vault.logs import Event, parse_events
from fedmem.vault.plan import Plan
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.suggestions import PROVENANCE, Suggestion, changed_on_disk, days_since, held_since, short_hash
from fedmem.vault.vault import Vault

# Maps a field (type, confidence, risk, source, project, domain or client) to the value that it must have, if any.
Filters = Mapping[str, str | None]

_MIN_ID_PREFIX = 4
_MAX_IDS_SHOWN = 5
_JSON_FIELDS = (
    "date",
    "said",
    "session",
    "imported_from",
    "domain",
    "project",
    "client",
    "origin_project",
    "destination",
    "tool",
    "symptom",
    "fix",
    *PROVENANCE,
)


class PendingSuggestion(NamedTuple):
    """A suggestion that waits for review."""

    suggestion: Suggestion
    since: float  # When this clone got this text, in seconds from the epoch.
    deferred: bool
    quarantine: str | None  # Why it is quarantined, if it is.

    @property
    def days(self) -> int:
        """The number of whole days that it has waited."""
        return days_since(self.since)

    @property
    def can_batch_approve(self) -> bool:
        """Whether a person may approve it together with others, without opening it."""
        if self.deferred or self.quarantine or self.suggestion.problems:
            return False
        return self.suggestion.confidence == "verified" and self.suggestion.risk == "medium"

    def data(self) -> dict[str, Any]:
        """Return it as `fedmem review --list --format json` prints it."""
        suggestion = self.suggestion
        return {
            "id": suggestion.id,
            "path": suggestion.path,
            "type": suggestion.type,
            "confidence": suggestion.confidence,
            "risk": suggestion.risk,
            "source": suggestion.source,
            "text": Safe(suggestion.exact_text),
            **{name: suggestion.get(name) for name in _JSON_FIELDS},
            "supersedes": suggestion.items("supersedes"),
            "tags": suggestion.items("tags"),
            "captured": suggestion.flag("captured"),
            "age_days": self.days,
            "deferred": self.deferred,
            "quarantined": self.quarantine,
            "faults": suggestion.problems,
        }


def pending_suggestions(vault: Vault) -> list[PendingSuggestion]:
    """Return the suggestions in the inbox's files and in the drop box, oldest first, with the deferred ones last."""
    in_files = read_files(vault, vault.working_tree([layout.INBOX]))
    in_files = [suggestion for suggestion in in_files if not is_leftover(vault, suggestion)]
    in_files = _with_unique_ids(vault, in_files)
    in_drop_box = drop_box.peek(vault)
    arrivals = drop_box.entry_arrivals(vault, in_drop_box) | _file_arrivals(vault, in_files)
    deferred = _deferred_ids_and_digests(vault)
    settings = config_in_force(vault).personas
    before_personas = _waiting_before_personas(vault, settings, in_files + in_drop_box)

    found = [
        PendingSuggestion(
            suggestion,
            since=arrivals[suggestion.id],
            deferred=suggestion.id in deferred or suggestion.key in deferred,
            quarantine=_quarantine_reason(settings, suggestion, predates_personas=suggestion.id in before_personas),
        )
        for suggestion in in_files + in_drop_box
    ]
    return sorted(found, key=lambda pending: (pending.deferred, pending.since, pending.suggestion.id))


def read_review_log(vault: Vault, action: str | None = None) -> list[Event]:
    """Return the events in the review log and its numbered parts, as they are on disk: all, or those of one action."""
    return parse_events(review_log_text(Plan(vault.root)), action)


def review_log_after(plan: Plan) -> list[Event]:
    """Return the events in the review log and its numbered parts, as a plan would leave them."""
    return parse_events(review_log_text(plan))


def review_log_text(plan: Plan) -> str:
    return logs.read_whole(plan, layout.REVIEW_LOG).decode(errors="replace").replace("\r\n", "\n")


def _with_unique_ids(vault: Vault, suggestions: list[Suggestion]) -> list[Suggestion]:
    """Add a suffix to each id that is taken. A hand-written file may claim one from the inbox or the archive."""
    claims = Counter(suggestion.id for suggestion in suggestions)
    unique = []
    for suggestion in suggestions:
        if claims[suggestion.id] > 1 or is_archived(vault, suggestion.id):
            suffix = short_hash(suggestion.path, suggestion.content)[:6]
            unique.append(suggestion._replace(id=f"{suggestion.id}-{suffix}"))
        else:
            unique.append(suggestion)
    return unique


def _file_arrivals(vault: Vault, suggestions: list[Suggestion]) -> dict[str, float]:
    """Map each id to when its file arrived, or to when the drop box had its text if that was earlier."""
    by_path = held_since(vault, {suggestion.path: suggestion.content for suggestion in suggestions})
    in_drop_box = drop_box.saved_arrivals(vault)
    arrivals = {}
    for suggestion in suggestions:
        arrival = by_path[suggestion.path]
        arrivals[suggestion.id] = min(arrival, in_drop_box.get(suggestion.content, arrival))
    return arrivals


def _deferred_ids_and_digests(vault: Vault) -> set[str | None]:
    deferred = set()
    for event in read_review_log(vault, logs.DEFERRED):
        deferred.add(event.fields.get("id"))
        deferred.add(event.fields.get("digest"))
    return deferred


def _waiting_before_personas(vault: Vault, settings: personas.Personas, suggestions: list[Suggestion]) -> set[str]:
    """Return the ids of the suggestions that were waiting when personas were first set, and so could name none."""
    nameless = [suggestion for suggestion in suggestions if not suggestion.get("persona")]
    if not nameless or not settings:
        return set()

    set_at = changed_on_disk(vault, layout.CONFIG)
    committed_then: Mapping[str, str] = {}
    if vault.repository and (commit := first_to_match(vault.git, vault.prefix + layout.CONFIG, "^[^#]*personas")):
        set_at = min(set_at, commit.time + 1)  # A commit's time is rounded down to a second.
        committed_then = vault.commit(commit.id, [layout.INBOX]).ids

    in_drop_box = drop_box.saved_arrivals(vault)
    ids = set()
    for suggestion in nameless:
        written_at = in_drop_box.get(suggestion.content) or changed_on_disk(vault, suggestion.path)
        if written_at < set_at or committed_then.get(suggestion.path) == suggestion.content:
            ids.add(suggestion.id)
    return ids


def _quarantine_reason(settings: personas.Personas, suggestion: Suggestion, *, predates_personas: bool) -> str | None:
    reason = personas.quarantine_reason(settings, suggestion.get("machine"), suggestion.get("persona"))
    if reason and not predates_personas:
        return reason
    status = suggestion.get("status") or ""
    if status.lower() == "quarantined":
        return "it was quarantined when it was suggested"
    return None


def find_pending(candidates: list[PendingSuggestion], name: str) -> PendingSuggestion | None:
    """Return the suggestion with this id, start of an id, or path. Raises FedmemError if several match."""
    found = [pending for pending in candidates if pending.suggestion.id == name]
    if not found:
        found = [pending for pending in candidates if _is_called(pending.suggestion, name)]
    if len(found) > 1:
        ids = ", ".join(pending.suggestion.id for pending in found[:_MAX_IDS_SHOWN])
        raise FedmemError(f"`{name}` could be any of {len(found)} suggestions", f"Give a whole id: {ids}.")
    return found[0] if found else None


def is_id_prefix(name: str, suggestion_id: str) -> bool:
    """Return whether `name` is enough of the start of an id to stand for it."""
    return len(name) >= _MIN_ID_PREFIX and suggestion_id.lower().startswith(name.lower())


def _is_called(suggestion: Suggestion, name: str) -> bool:
    names = (suggestion.path, layout.stem(suggestion.path), suggestion.get("id"))
    return name in names or is_id_prefix(name, suggestion.id)


def matching(candidates: list[PendingSuggestion], filters: Filters, scope_index: ScopeIndex) -> list[PendingSuggestion]:
    """Return the suggestions that pass every filter."""
    return [pending for pending in candidates if _passes(pending.suggestion, filters, scope_index)]


def _passes(suggestion: Suggestion, filters: Filters, scope_index: ScopeIndex) -> bool:
    for field, wanted in filters.items():
        if not wanted:
            continue
        # Where a field has a property, such as `risk` or `project`, the property supplies its default.
        value = getattr(suggestion, field, None) or suggestion.get(field) or ""
        keys = {layout.name_key(name) for name in value.split(",")}
        if field == "client":
            keys |= scope_index.clients_of(suggestion.project or "")
        if layout.name_key(wanted) not in keys:
            return False
    return True
