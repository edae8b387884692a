"""What review-log.md says was decided. Lines in the guide's older shapes are passed over."""

from collections.abc import Iterable

from fedmem.vault.logs import Event

APPROVED, PROMOTED, REJECTED, DEFERRED = "approved", "promoted", "rejected", "deferred"
CONFIRMED, WRONG = "confirmed", "wrong"  # said of a note, by a person
ACCEPTING = (APPROVED, PROMOTED)
VERDICTS = (*ACCEPTING, REJECTED, DEFERRED)


def grouped(events: Iterable[Event], field: str) -> dict[str, list[Event]]:
    """The events for each value of a field, such as a suggestion's `id` or `digest`, oldest first."""
    groups: dict[str, list[Event]] = {}
    for event in sorted(events, key=lambda event: event.time):
        if value := event.fields.get(field):
            groups.setdefault(value, []).append(event)
    return groups


def turned_down(events: Iterable[Event]) -> bool:
    """Whether the last word among these events, oldest first, is against."""
    words = [event.action for event in events if event.action != DEFERRED]
    return bool(words) and words[-1] in (REJECTED, WRONG)
