"""Whether a suggestion is already waiting, known or rejected. Only what its own project may see is compared."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from fedmem.access import Access
from fedmem.actor import AGENT
from fedmem.errors import FedmemError
from fedmem.inbox import drop_box
from fedmem.inbox.files import files_on_disk, parse_bytes
from fedmem.index.query import MAX_CHARACTERS, parse
from fedmem.index.reader import IS_MANUAL
from fedmem.recall.ranking import rank, snippet, with_marks
from fedmem.vault import layout, logs
from fedmem.vault.logs import Event, parse_events
from fedmem.vault.suggestions import OWNERS, Suggestion, wording
from fedmem.vault.vault import Vault

if TYPE_CHECKING:
    from fedmem.index.reader import Reader

Match = tuple[Literal["waiting", "known", "rejected"], str, str]  # what it is, a suggestion's id, and a path

_PHRASE_WORDS = 12  # enough to pick out a few notes
_CANDIDATES = 20
_DIGEST = re.compile(rb'\ndigest: "?([0-9a-f]{12})')


class Duplicates:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._readers: dict[tuple[str | None, str | None], Reader | None] = {}

    def find(self, suggestion: Suggestion) -> Match | None:
        if suggestion.type != "tool_pattern":  # each report counts, however often the same thing is seen
            for other in filter(None, map(self._waiting_with, _keys(suggestion))):
                return "waiting", other.id, other.path
        return self.decided(suggestion)

    def decided(self, suggestion: Suggestion) -> Match | None:
        histories = [events for key in _keys(suggestion) if (events := self._history(key))]
        for events in filter(logs.turned_down, histories):
            return "rejected", events[-1].fields.get("id", ""), ""
        became = [event.fields.get("to", "") for events in histories for event in events]
        path = None if suggestion.type == "tool_pattern" else self._known(suggestion, became)
        return ("known", "", path) if path else None

    def add(self, suggestion: Suggestion) -> None:
        self._parsed.setdefault(suggestion.key, suggestion)

    def _known(self, suggestion: Suggestion, became: list[str]) -> str | None:
        """A served note that says it, or that it `became` in an earlier review, perhaps in other words."""
        reader = self.reader(suggestion)
        if reader is None:
            return None
        edited = [path for path in became if path not in (layout.MEMORY, layout.USER)]
        if edited and (found := reader.documents_at(edited)):
            return found[0].path
        from fedmem.index.query import Term

        phrase = Term(" ".join(suggestion.text.split()[:_PHRASE_WORDS])).phrase
        query = f"FROM words CROSS JOIN files ON files.id = words.rowid WHERE words MATCH ? AND {reader.admits()}"
        rows = reader.store.rows(f"SELECT path {query} LIMIT {_CANDIDATES}", (phrase,))
        notes = reader.documents_at([path for (path,) in rows]) if rows else []
        return next((note.path for note in notes if _says(note.text, suggestion.text)), None)

    def reader(self, suggestion: Suggestion) -> Reader | None:
        """What an agent with this suggestion's scope is served. None if that scope is not committed yet."""
        from fedmem.index.reader import reader_for

        scope = project, client = suggestion.project, suggestion.get("client")
        if scope not in self._readers:
            try:
                self._readers[scope] = reader_for(self._vault, Access(AGENT), project=project, client=client)
            except FedmemError:
                self._readers[scope] = None
        return self._readers[scope]

    def _history(self, key: str) -> list[Event]:
        if key.encode() not in self._log:
            return []
        rows = [row.decode(errors="replace") for row in self._log.splitlines() if key.encode() in row]
        return logs.grouped(parse_events("\n".join(rows)), "digest").get(key, [])

    @cached_property
    def _log(self) -> bytes:
        file = self._vault.root / layout.REVIEW_LOG
        return file.read_bytes() if file.is_file() else b""

    def _waiting_with(self, key: str) -> Suggestion | None:
        """A `digest` field spares parsing every file, but anyone may have edited the text under it."""
        if key not in self._parsed:
            for path, data in self._files.pop(key, {}).items() | self._files.pop("", {}).items():
                self._parsed |= {each.key: each for each in parse_bytes(path, data)}
        return self._parsed.get(key)

    @cached_property
    def _parsed(self) -> dict[str, Suggestion]:
        return {each.key: each for each in drop_box.peek(self._vault)}

    @cached_property
    def _files(self) -> dict[str, dict[str, bytes]]:
        """The inbox's files, by the digest that each states."""
        found: dict[str, dict[str, bytes]] = {}
        for path, data in files_on_disk(self._vault):
            stated = _DIGEST.search(data)
            found.setdefault(stated[1].decode() if stated else "", {})[path] = data
        return found


def _keys(suggestion: Suggestion) -> list[str]:
    """Its own, and that of the same text said for everyone."""
    shared = {name: value for name, value in suggestion.fields.items() if name not in OWNERS}
    return list(dict.fromkeys((suggestion.key, suggestion._replace(fields=shared).key)))


def _says(note: str, text: str) -> bool:
    """Whether whole sentences of a note are this text: "do not use X" does not say "use X"."""
    rows = [re.sub(r"^\s*(?:[-*+§]|#+|\d+[.)]) +", "\n\n", row) for row in note.split("\n")]
    said = " ¶ ".join(map(wording, re.split(r"\n\s*\n", "\n".join(rows))))
    whole = rf"(?:^|[.!?。¶] ){re.escape(wording(text))}(?:[.!。](?: |$)| ¶|$)"
    return wording(note) == wording(text) or bool(re.search(whole, said))


_SHOWN = 3
_TERMS = 6  # the longest words tell most, and each word costs a query
_SNIPPET_CHARACTERS = 160
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|avoid|without|não|nunca|sem)\b|n['’]t\b")


class Similar(NamedTuple):
    path: str
    excerpt: str
    may_conflict: bool  # it is a decision too, or only one of the two has a negation, or their numbers differ


def similar_to(suggestion: Suggestion, duplicates: Duplicates) -> list[Similar]:
    """The served notes in its scope that share at least half of its main words. Looking counts as no recall."""
    reader = duplicates.reader(suggestion)
    words = parse(suggestion.text[:MAX_CHARACTERS].replace('"', " ").replace("*", " "))
    terms = sorted(words, key=lambda term: -len(term.text))[:_TERMS]
    found = []
    for each in rank(reader, terms, _SHOWN, only=(f"NOT {IS_MANUAL}", ())).notes if reader and terms else ():
        shared = len(each.passage.terms)
        if 2 * shared >= max(len(terms), 3) or shared == len(terms):
            excerpt = with_marks(snippet(each.marked, _SNIPPET_CHARACTERS), "", "")
            both_decide = suggestion.type == each.document.kind == "decision"
            found.append(Similar(each.document.source, excerpt, both_decide or _differ(suggestion.text, excerpt)))
    return found


def _differ(one: str, other: str) -> bool:
    mine, theirs = (set(re.findall(r"\d+", text)) for text in (one, other))
    return bool(_NEGATION.search(one)) != bool(_NEGATION.search(other)) or bool(mine and theirs and mine - theirs)
