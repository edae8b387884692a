"""The archive's logs: one line an event, so that two clones merge them by union.

    - 2027-01-02T09:30:00Z approved id=3f9c1a to="20-domains/a b.md"

Agents cannot write to the archive. What they report waits in the inbox, a file each, until review folds it in.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from fedmem.vault import layout
from fedmem.vault.snapshot import Snapshot

REPORTED = {"pack": layout.PACK_USAGE_LOG, "session": layout.SESSION_LOG}  # a report's name starts with its key

_LINE = r"(?m)^- (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z) ([a-z_-]+)((?: .*)?)$"
_PAIR = r' ([a-z_]+)=("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"|[^\s"]+)'


class Event(NamedTuple):
    time: str
    action: str
    fields: Mapping[str, str]

    @property
    def line(self) -> str:
        """No value can end the line or add a field."""
        pairs = "".join(f" {name}={_quote(value)}" for name, value in self.fields.items() if value)
        return f"- {self.time} {self.action}{pairs}"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_events(text: str) -> list[Event]:
    """The events in a log. Other lines, such as its heading, are passed over."""
    return [
        Event(
            time, action, {name: json.loads(text) if text[0] == '"' else text for name, text in re.findall(_PAIR, rest)}
        )
        for time, action, rest in re.findall(_LINE, text)
    ]


def reports(snapshot: Snapshot, kind: str) -> list[str]:
    """The waiting report files for one of the REPORTED logs."""
    return [path for path in snapshot.under(layout.REPORTS) if path.startswith(f"{layout.REPORTS}/{kind}-")]


def reported_events(snapshot: Snapshot, kind: str) -> list[Event]:
    """A REPORTED log with the reports that still wait, oldest first, each event once."""
    texts = [snapshot.text(path) or "" for path in (REPORTED[kind], *reports(snapshot, kind))]
    events = {event.line: event for text in texts for event in parse_events(text)}
    return sorted(events.values(), key=lambda event: event.time)


def report(root: Path, kind: str, event: Event) -> None:
    """Leave an event in the inbox. The caller has checked its text for secrets."""
    from fedmem.vault.plan import Plan

    name = os.urandom(6).hex()
    plan = Plan(root)
    line = event._replace(fields={**event.fields, "report": name}).line
    plan.create(f"{layout.REPORTS}/{kind}-{name}.log", f"{line}\n".encode())
    plan.apply()


def _quote(value: str) -> str:
    if re.fullmatch(r"[\w./:@+,-]+", value):
        return value
    return json.dumps(value, ensure_ascii=not value.isprintable())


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
