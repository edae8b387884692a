"""Comparing a suggestion with the inbox, the review log and memory. Only what its own project may see is compared."""

import re
from functools import cached_property
from typing import Literal, NamedTuple

from fedmem.access import Access
from fedmem.actor import AGENT
from fedmem.errors import FedmemError
from fedmem.inbox import drop_box
from fedmem.inbox.files import files_on_disk, parse_bytes
from fedmem.index.filters import Filter
from fedmem.index.query import Term
from fedmem.index.reader import Reader, reader_for
from fedmem.markdown.blocks import line_item
from fedmem.vault import layout, logs
from fedmem.vault.logs import Event, parse_events
from fedmem.vault.plan import Plan
from fedmem.vault.suggestions import OWNERS, Suggestion, without_bullet, wording
from fedmem.vault.vault import Vault

_PHRASE_WORDS = 12  # This many are enough to pick out a few notes.
_MAX_CANDIDATES = 20
_DIGEST_FIELD = re.compile(rb'\ndigest: "?([0-9a-f]{12})')
_NO_DIGEST = ""
_HEADING_OR_SECTION_SIGN = re.compile(r"\s*(?:§|#+) +")


class Match(NamedTuple):
    """What a suggestion repeats."""

    status: Literal["waiting", "known", "rejected"]
    id: str  # The earlier suggestion's id. It is empty for a known note.
    path: str  # The file that says the same. It is empty for a rejected suggestion.


class ScopedReaders:
    """Opens one reader for each scope. Each gives what an agent there is served."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._readers: dict[tuple[str | None, str | None], Reader | None] = {}

    def of(self, suggestion: Suggestion) -> Reader | None:
        return self.of_owner(suggestion.project, suggestion.get("client"))

    def of_owner(self, project: str | None, client: str | None) -> Reader | None:
        """Return None if the project or client is not committed yet."""
        if (project, client) not in self._readers:
            try:
                self._readers[project, client] = reader_for(self._vault, Access(AGENT), project=project, client=client)
            except FedmemError:
                self._readers[project, client] = None
        return self._readers[project, client]


class Duplicates:
    """Finds what a suggestion repeats. It keeps what it reads, so one instance can check many suggestions."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._readers = ScopedReaders(vault)

    def find(self, suggestion: Suggestion) -> Match | None:
        """Return the pending suggestion, rejection or note that a suggestion repeats, if there is one."""
        if suggestion.type != "tool_pattern":  # Each report of a pattern counts, however often it is seen.
            for key in _keys(suggestion):
                pending = self._pending_with(key)
                if pending:
                    return Match("waiting", id=pending.id, path=pending.path)
        return self.decided(suggestion)

    def decided(self, suggestion: Suggestion) -> Match | None:
        """Return the rejection or the note that a suggestion repeats, if there is one."""
        destinations = []
        for key in _keys(suggestion):
            events = self._review_events(key)
            if events and logs.was_rejected(events):
                return Match("rejected", id=events[-1].fields.get("id", ""), path="")
            destinations += [event.fields.get("to", "") for event in events]
        if suggestion.type == "tool_pattern":
            return None
        path = self._note_that_says(suggestion, destinations)
        return Match("known", id="", path=path) if path else None

    def add(self, suggestion: Suggestion) -> None:
        """Count a suggestion as pending, although it is not written yet."""
        self._pending.setdefault(suggestion.key, suggestion)

    def _note_that_says(self, suggestion: Suggestion, destinations: list[str]) -> str | None:
        """Return a served note that has the suggestion's text, or that an earlier review made of it in any words."""
        reader = self._readers.of(suggestion)
        if reader is None:
            return None
        # MEMORY.md and USER.md hold many entries, so that they are served does not show that this one still is.
        own_notes = [path for path in destinations if path not in (layout.MEMORY, layout.USER)]
        still_served = reader.documents_at(own_notes)
        if still_served:
            return still_served[0].path

        opening_words = Term(" ".join(suggestion.text.split()[:_PHRASE_WORDS]))
        for document in reader.words.candidates([opening_words], Filter(), _MAX_CANDIDATES):
            if _says(document.text, without_bullet(suggestion.text)):
                return document.path
        return None

    def _review_events(self, key: str) -> list[Event]:
        """Return the review log's events for one digest, without parsing the log's other lines."""
        wanted = key.encode()
        if wanted not in self._review_log:
            return []
        lines = [line.decode(errors="replace") for line in self._review_log.splitlines() if wanted in line]
        return logs.group_by_field(parse_events("\n".join(lines)), "digest").get(key, [])

    @cached_property
    def _review_log(self) -> bytes:
        return logs.read_whole(Plan(self._vault.root), layout.REVIEW_LOG)

    def _pending_with(self, key: str) -> Suggestion | None:
        """Return the pending suggestion with this key, parsing only the files that may hold it.

        A file's `digest` field says where to look. It proves nothing, since anyone may have edited the text under it.
        """
        if key not in self._pending:
            files = self._unparsed_files.pop(key, {}) | self._unparsed_files.pop(_NO_DIGEST, {})
            for path, data in files.items():
                for suggestion in parse_bytes(path, data):
                    self._pending[suggestion.key] = suggestion
        return self._pending.get(key)

    @cached_property
    def _pending(self) -> dict[str, Suggestion]:
        """The pending suggestions that have been parsed so far, by key."""
        return {suggestion.key: suggestion for suggestion in drop_box.peek(self._vault)}

    @cached_property
    def _unparsed_files(self) -> dict[str, dict[str, bytes]]:
        """The content of the inbox's files, by the digest that each states and then by path."""
        files: dict[str, dict[str, bytes]] = {}
        for path, data in files_on_disk(self._vault):
            stated = _DIGEST_FIELD.search(data)
            key = stated[1].decode() if stated else _NO_DIGEST
            files.setdefault(key, {})[path] = data
        return files


def _keys(suggestion: Suggestion) -> list[str]:
    """Return a suggestion's key, and the key that it would have if it named no owner."""
    shared_fields = {name: value for name, value in suggestion.fields.items() if name not in OWNERS}
    shared = suggestion._replace(fields=shared_fields)
    return list(dict.fromkeys((suggestion.key, shared.key)))


def _says(note_text: str, text: str) -> bool:
    """Return whether whole sentences of a note are this text. "Do not use X" does not say "use X"."""
    wanted = wording(text)
    if wording(note_text) == wanted:
        return True
    separated = "\n".join(map(_marker_to_break, note_text.split("\n")))
    paragraphs = re.split(r"\n\s*\n", separated)
    said = " ¶ ".join(map(wording, paragraphs))
    as_whole_sentences = rf"(?:^|[.!?。¶] ){re.escape(wanted)}(?:[.!。](?: |$)| ¶|$)"
    return bool(re.search(as_whole_sentences, said))


def _marker_to_break(line: str) -> str:
    """Replace the marker of a heading, a `§` entry or a list item with a paragraph break."""
    marker = _HEADING_OR_SECTION_SIGN.match(line)
    if marker:
        return "\n\n" + line[marker.end() :]
    item = line_item(line)
    if item:
        return "\n\n" + line[item.content_start :]
    return line
