"""The archive's logs. Each event is one line, so that two clones merge a log by union.

    - 2027-01-02T09:30:00Z approved id=3f9c1a to="20-domains/a b.md"

Agents cannot write to the archive. Each event that they report waits in its own file in the inbox, until a review
adds it to the log.

A log that grows large gives its oldest lines to numbered parts, such as session-log-0001.md. Readers read them all.
"""

import codecs
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from fedmem.vault import layout
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Snapshot

# The review log's actions on a suggestion.
APPROVED = "approved"
PROMOTED = "promoted"
REJECTED = "rejected"
DEFERRED = "deferred"
ACCEPTING = (APPROVED, PROMOTED)
VERDICTS = (*ACCEPTING, REJECTED, DEFERRED)

# The review log's actions on a note, which only a person takes.
CONFIRMED = "confirmed"
WRONG = "wrong"
RETIRED = "retired"  # Of two memories that were alike, the other one was kept.
COMPARED = "compared"  # A person was shown two memories side by side.

# These take a suggestion out of the inbox without judging it.
DROPPED = "dropped"  # It repeats a memory or another suggestion.
REPLACED = "replaced"  # A suggestion that reverses it was approved first.

# The log for each kind of event that agents report. A report file's name starts with its kind.
REPORTED = {"pack": layout.PACK_USAGE_LOG, "session": layout.SESSION_LOG}
ALL = (layout.REVIEW_LOG, *REPORTED.values())

_LINE = r"(?m)^- (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z) ([a-z_-]+)((?: .*)?)$"
_FIELD = r' ([a-z_]+)=("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"|[^\s"]+)'


class Event(NamedTuple):
    time: str
    action: str
    fields: Mapping[str, str]

    @property
    def line(self) -> str:
        """Return the event's line, without empty fields. No value can end the line or add a field."""
        line = f"- {self.time} {self.action}"
        for name, value in self.fields.items():
            if value:
                line += f" {name}={_quote(value)}"
        return line


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_events(text: str, only_action: str | None = None) -> list[Event]:
    """Return the events in a log, skipping other lines such as its heading."""
    events = []
    for time, action, rest in re.findall(_LINE, text):
        if only_action and action != only_action:
            continue
        fields = {name: _unquote(value) for name, value in re.findall(_FIELD, rest)}
        events.append(Event(time, action, fields))
    return events


def group_by_field(events: Iterable[Event], field: str) -> dict[str, list[Event]]:
    """Group events by a field, such as a suggestion's `id` or `digest`. Each group is oldest first."""
    groups: dict[str, list[Event]] = {}
    for event in _oldest_first(events):
        value = event.fields.get(field)
        if value:
            groups.setdefault(value, []).append(event)
    return groups


def repeated_events(text: str, field: str) -> dict[str, list[Event]]:
    """Do what `group_by_field` does, for only the values that several events share. Few lines need to be parsed."""
    value = re.compile(rf' {field}="?([^\s"]*)')
    counts = Counter(value.findall(text))
    repeated = {written for written, count in counts.items() if count > 1}
    if not repeated:
        return {}
    lines = [line for line in text.split("\n") if not repeated.isdisjoint(value.findall(line))]
    groups = group_by_field(parse_events("\n".join(lines)), field)
    return {key: events for key, events in groups.items() if len(events) > 1}


def was_rejected(events: Iterable[Event]) -> bool:
    """Tell whether the last of these events, deferrals aside, rejects a suggestion or marks a note as wrong."""
    actions = [event.action for event in events if event.action != DEFERRED]
    return bool(actions) and actions[-1] in (REJECTED, WRONG)


def report(root: Path, kind: str, event: Event) -> None:
    """Write an event to a new report file in the inbox. The caller must have checked its text for secrets."""
    report_id = os.urandom(6).hex()
    event = event._replace(fields={**event.fields, "report": report_id})
    plan = Plan(root)
    plan.create(f"{layout.REPORTS}/{kind}-{report_id}.log", f"{event.line}\n".encode())
    plan.apply()


def reports(snapshot: Snapshot, kind: str) -> list[str]:
    """Return the report files of one kind that wait in the inbox."""
    prefix = f"{layout.REPORTS}/{kind}-"
    return [path for path in snapshot.under(layout.REPORTS) if path.startswith(prefix)]


def without_prompts(data: bytes) -> bytes:
    """Remove the `task` field from a session report. Release 0.1.0 put the start of the first prompt there."""
    text = data.decode(errors="surrogateescape")
    text = re.sub(_FIELD, lambda field: "" if field[1] == "task" else field[0], text)
    return text.encode(errors="surrogateescape")


def part_path(log: str, number: int) -> str:
    stem, _, extension = log.rpartition(".")
    return f"{stem}-{number:04}.{extension}"


def part_number(log: str, path: str) -> int | None:
    """Return which numbered part of a log a path is, or None if it is not one."""
    stem, _, extension = log.rpartition(".")
    if not path.startswith(stem):
        return None
    match = re.fullmatch(rf"-([0-9]{{4,}})\.{extension}", path.removeprefix(stem))
    return int(match[1]) if match else None


def is_log(path: str) -> bool:
    """Tell whether a path is one of the logs, or a numbered part of one."""
    return any(files_of(log, [path]) for log in ALL)


def files_of(log: str, paths: Iterable[str]) -> list[str]:
    """Return those of `paths` that hold a log's events, oldest first: its numbered parts, and then the log itself."""
    paths = list(paths)
    files = sorted(path for path in paths if part_number(log, path) is not None)
    if log in paths:
        files.append(log)
    return files


def files_on_disk(root: Path, log: str) -> list[str]:
    """Return the files that hold a log's events in the vault at `root`, oldest first."""
    files = (root / layout.ARCHIVE).glob("*.*")
    return files_of(log, [f"{layout.ARCHIVE}/{file.name}" for file in files if file.is_file()])


def read_whole(plan: Plan, log: str) -> bytes:
    """Return a log with all of its parts, as a plan would leave them."""
    assert plan.root is not None
    paths = files_of(log, {*files_on_disk(plan.root, log), *plan.paths})
    contents = [plan.read(path) or b"" for path in paths]
    return b"\n".join(data.removeprefix(codecs.BOM_UTF8) for data in contents)


def reported_events(snapshot: Snapshot, kind: str) -> list[Event]:
    """Return the events of one kind, from its log and from the waiting reports, each once and oldest first."""
    events_by_line = {}
    for path in [*files_of(REPORTED[kind], snapshot.under(layout.ARCHIVE)), *reports(snapshot, kind)]:
        for event in parse_events(snapshot.text(path) or ""):
            events_by_line[event.line] = event
    return _oldest_first(events_by_line.values())


def _oldest_first(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: event.time)


def _quote(value: str) -> str:
    if re.fullmatch(r"[\w./:@+,-]+", value):
        return value
    return json.dumps(value, ensure_ascii=not value.isprintable())


def _unquote(written: str) -> str:
    value: str = json.loads(written) if written.startswith('"') else written
    return value
