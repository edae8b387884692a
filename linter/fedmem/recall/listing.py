"""Listing the memory in scope, newest first, as it is now or as it held on a day."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from fedmem.index.documents import Title
from fedmem.index.filters import Filter
from fedmem.index.reader import Reader
from fedmem.scan.sanitize import one_line
from fedmem.vault import layout
from fedmem.vault.decisions import Decisions
from fedmem.vault.note import Header
from fedmem.vault.trust import SERVED, Trust

_STARTER_NAMES = ("RULES", "MEMORY", "USER", "PROJECT", "CONTEXT")


class ListedNote(NamedTuple):
    """One line of a list. The field names are the keys in the JSON output."""

    path: str
    title: str
    type: str
    date: str
    status: Trust  # This is its status today, whichever day was asked for.
    labels: tuple[str, ...]


class Period(NamedTuple):
    """The time during which a note held."""

    since: date
    until: date | None  # This is the day on which it was replaced.

    def includes(self, day: date) -> bool:
        return self.since <= day and (self.until is None or day < self.until)


def list_notes(reader: Reader, *, types: Sequence[str] = (), on: date | None = None) -> list[ListedNote]:
    """Return the notes in scope. With `on`, a person also gets those that held then and have since been replaced."""
    trusts = SERVED
    if on and reader.access.sees_trust("superseded"):
        trusts = SERVED | {"superseded"}
    wanted = Filter(trusts=trusts, types=types, exclude_kinds=["file"], manual=False)
    headers = reader.headers(wanted)
    titles = [title for title in reader.titles(wanted) if title.path in headers and not _is_empty_starter(title)]
    days = reader.dates(headers.values())
    notes = []
    for title in sorted(titles, key=lambda title: title.path):
        path = title.path
        notes.append(ListedNote(path, title.text, type_of(headers[path]), days[path], title.status, title.labels))
    if on:
        periods = periods_in_force(reader, wanted._replace(types=()))
        notes = [note for note in notes if periods[note.path].includes(on)]
    return sorted(notes, key=lambda note: note.date, reverse=True)


def type_of(header: Header) -> str:
    """Return a note's kind, or for a plain note its own `type` if that is a plain word."""
    kind = layout.kind_of(header.path)
    stated = header.get("type") or ""
    if kind == "note" and stated and not set(stated) & set("[/"):  # A link or a path could name a withheld note.
        return one_line(stated).lower()
    return kind


def _is_empty_starter(title: Title) -> bool:
    return not title.has_text and layout.stem(title.path) in _STARTER_NAMES


def periods_in_force(reader: Reader, wanted: Filter) -> dict[str, Period]:
    """Return when each wanted note held, by its path.

    A note holds from its date until its successor's. If none is known, a replaced note held until it was last changed.
    """
    headers = reader.headers(wanted)
    days = {path: date.fromisoformat(day) for path, day in reader.dates(headers.values()).items()}
    replaced = set(reader.paths(wanted._replace(trusts=wanted.trusts - SERVED)))
    graph = Decisions(headers.values() if replaced else ())
    last_changed = reader.commit_days(replaced)
    periods = {}
    for path, day in days.items():
        until = None
        if path in replaced:
            ends = [days[successor] for successor in graph.retired_by(path)]
            until = min(ends, default=last_changed.get(path, reader.today))
        periods[path] = Period(day, until)
    return periods
