"""Listing the memory in scope, newest first, as it is now or as it held on a day."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from fedmem.index.filters import Filter
from fedmem.index.reader import Reader, Title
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
        notes = _held_on(reader, notes, on.isoformat(), wanted._replace(types=()))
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


def _held_on(reader: Reader, notes: list[ListedNote], day: str, every_type: Filter) -> list[ListedNote]:
    """A note holds from its date until its successor's. If none is known, it held until it was last changed."""
    begun = [note for note in notes if note.date <= day]
    replaced = [note.path for note in begun if note.status == "superseded"]
    if not replaced:
        return begun
    graph = Decisions(reader.headers(every_type).values())
    days = reader.dates(graph.headers.values())
    last_changed = reader.commit_days(replaced)
    ended = set()
    for path in replaced:
        ends = [days[successor] for successor in graph.retired_by(path)]
        if min(ends, default=last_changed.get(path, reader.today).isoformat()) <= day:
            ended.add(path)
    return [note for note in begun if note.path not in ended]
