"""Finding what a suggestion may repeat or reverse: the nearest memories, and the nearest other suggestions.

Neither words nor meaning can tell a repeat from its opposite, so whoever is shown a neighbour says which it is.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from fedmem.access import Access
from fedmem.inbox.duplicates import ScopedReaders
from fedmem.index.documents import Document
from fedmem.index.embedding_model import usable_model
from fedmem.index.filters import Filter
from fedmem.index.query import parse
from fedmem.index.reader import Reader, reader_for
from fedmem.index.stems import content_stems
from fedmem.recall.ranking import Question, rank
from fedmem.vault.core_memory import LIMITS, Entry, entries
from fedmem.vault.layout import is_project_file, name_key
from fedmem.vault.scope import is_client_file
from fedmem.vault.suggestions import Suggestion
from fedmem.vault.vault import Vault
from fedmem.workers import share

if TYPE_CHECKING:
    from fedmem.index.embedding_model import Vector

_MAX_NEIGHBOURS = 3
_MAX_RANKED_NOTES = 5
_MAX_NOTES_BY_WORDS = 10  # The index orders notes only roughly, so more of these are compared.
_MAX_ENTRIES_BY_WORDS = 3  # From one note, this many entries are compared in full.
_MAX_TERMS = 8  # The longest words say most, and each word costs a query.
_MIN_WORDS = 3  # A shorter text counts as this long, or it would be close to any text that has its one word.
_MAX_CHARACTERS = 1000  # Only the start of a long text is compared.
_MAX_NEW_CHARACTERS = 20_000
_MAX_RECENT_MEMORIES = 30  # Looking for pairs among memories starts from this many of the newest.
_MIN_SUGGESTIONS_PER_PROCESS = 40
_MEMORY = Filter(manual=False, inbox=False, exclude_kinds=("file", "pack"))
# Orders and decisions on any subject have these words, so two texts that share no other are not neighbours.
_NO_SUBJECT = """
use using prefer keep make want need like go get take put add set stick switch avoid choose chose decide agree settle
remember always never ever now must instead rather forward actually
usar usamos prefira sempre nunca decidimos lembre partir agora
"""


class _Thresholds(NamedTuple):
    shown: float
    close: float


_BY_WORDS = _Thresholds(shown=0.25, close=0.45)
_BY_MEANING = _Thresholds(shown=0.42, close=0.55)
_MIN_CLOSENESS_OF_MEMORIES = 0.7  # Nobody asked for these pairs, so they must be more alike.


class Neighbour(NamedTuple):
    """A memory, or another suggestion, on the same subject as some text."""

    path: str
    text: str  # For a memory, this is the one paragraph or list item that is nearest.
    date: str
    closeness: float  # This runs from 0 to 1.
    is_close: bool  # It is probably a repeat or a reversal, and not only related.
    suggestion_id: str  # This is empty for a memory.

    def data(self) -> dict[str, str]:
        """Return it as it is printed in JSON."""
        return {"path": self.path, "text": self.text}


class _Candidate(NamedTuple):
    document: Document
    passage_start: int | None = None  # Where the passage that is closest in meaning starts, if a model compared them.


class Neighbours:
    """Finds neighbours by meaning if a model is installed, and otherwise by words. It keeps what it works out."""

    def __init__(self, vault: Vault, access: Access) -> None:
        self._vault = vault
        self._access = access
        self._readers = ScopedReaders(vault)
        self._model = usable_model()
        self._stems: dict[str, frozenset[str]] = {}
        self._entries: dict[tuple[str, str], list[Entry]] = {}  # by a note's path and its text as it is served
        self._no_subject = content_stems(_NO_SUBJECT)
        self._vectors: dict[str, Vector | None] = {}
        self._in_memory: dict[str, list[Neighbour]] = {}  # by the suggestion's key
        # These hold the texts of other suggestions.
        self._indexed: set[str] = set()
        self._texts_by_stem: dict[str, list[str]] = {}
        self._embedded: list[str] = []
        self._matrix: Vector | None = None  # It has a row for each of `_embedded`.

    def of(self, suggestion: Suggestion, others: Sequence[Suggestion] = ()) -> list[Neighbour]:
        """Return the nearest of the memories in a suggestion's scope, and of the `others` that share that scope.

        The nearest memory is always among them, however many suggestions are nearer.
        """
        key = suggestion.key
        if key not in self._in_memory:
            reader = self._readers.of(suggestion)
            self._in_memory[key] = self._among_notes(reader, suggestion.text) if reader else []
        memories = _nearest_first(self._in_memory[key])
        nearest = _nearest_first(memories + self._among_suggestions(suggestion, others))
        if memories and memories[0] not in nearest:
            nearest[-1] = memories[0]
        return nearest

    def of_each(self, suggestions: Sequence[Suggestion], others: Sequence[Suggestion]) -> list[list[Neighbour]]:
        return [self.of(suggestion, others) for suggestion in suggestions]

    def among_memories(self, limit: int) -> list[tuple[Neighbour, Neighbour]]:
        """Return pairs of memories that look like repeats or opposites, closest first. The newer of each is first."""
        self._access.require_person("compare memories")
        everything = reader_for(self._vault, self._access.for_export(), everything=True)
        days = everything.dates(everything.headers(_MEMORY).values())
        newest = sorted(days, key=days.__getitem__, reverse=True)[:_MAX_RECENT_MEMORIES]
        pairs: dict[frozenset[tuple[str, str]], tuple[Neighbour, Neighbour]] = {}
        for document in everything.documents_at(newest):
            ownership = everything.scope_index.ownership_of(document.header)
            reader = self._readers.of_owner(min(ownership.projects, default=None), min(ownership.clients, default=None))
            if reader is None:
                continue
            for text in _statements(document):
                for older in self._among_notes(reader, text):
                    members = frozenset({(document.path, text), (older.path, older.text)})
                    if len(members) == 2 and older.closeness >= _MIN_CLOSENESS_OF_MEMORIES:
                        newer = older._replace(path=document.path, text=text, date=days[document.path])
                        pairs.setdefault(members, (newer, older))
        return sorted(pairs.values(), key=lambda pair: -pair[0].closeness)[:limit]

    def _among_notes(self, reader: Reader, text: str) -> list[Neighbour]:
        """Return the entries of notes that are near a text. This does not count as recalling those notes."""
        text = text[:_MAX_CHARACTERS]
        candidates = self._candidates(reader, text)
        days = reader.dates(candidate.document.header for candidate in candidates)
        found = []
        for candidate in candidates:
            path = candidate.document.path
            for entry in self._promising_entries(candidate, text):
                closeness = self._closeness(text, entry.text)
                if closeness:
                    found.append(Neighbour(path, entry.text, days[path], *closeness, suggestion_id=""))
        return found

    def _candidates(self, reader: Reader, text: str) -> list[_Candidate]:
        """Return the notes whose entries are worth comparing with a text."""
        words = parse(text.replace('"', " ").replace("*", " "))
        terms = sorted(words, key=lambda term: -len(term.text))[:_MAX_TERMS]
        if self._model is None:
            # The entries are scored by their words afterwards, so the slower ranking of a search would add nothing.
            return [_Candidate(document) for document in reader.words.candidates(terms, _MEMORY, _MAX_NOTES_BY_WORDS)]
        ranking = rank(reader, terms, _MEMORY, _MAX_RANKED_NOTES, Question(text, _MAX_NEW_CHARACTERS))
        return [_Candidate(note.document, note.similar_passage.start) for note in ranking.notes]

    def _promising_entries(self, candidate: _Candidate, text: str) -> set[Entry]:
        """Return a note's entries that share most words with a text, and the one that is closest in meaning."""
        document = candidate.document
        all_entries = self._entries_of(document)
        by_words = sorted(all_entries, key=lambda entry: -self._shared_words(text, entry.text))
        promising = by_words[:_MAX_ENTRIES_BY_WORDS]
        if candidate.passage_start is not None:
            closest_line = document.note.body_line + document.text.count("\n", 0, candidate.passage_start)
            up_to_closest = [entry for entry in all_entries if entry.line <= closest_line]
            promising += up_to_closest[-1:]
        return set(promising)

    def _entries_of(self, document: Document) -> list[Entry]:
        """Return a note's paragraphs and list items. If its title is all that it says, that counts as one."""
        key = (document.path, document.text)
        if key not in self._entries:
            self._entries[key] = entries(document.note)
        if self._entries[key] or is_project_file(document.path) or is_client_file(document.path):
            return self._entries[key]
        return [Entry(0, document.title)]

    def _among_suggestions(self, suggestion: Suggestion, others: Sequence[Suggestion]) -> list[Neighbour]:
        owner = name_key(suggestion.owner)
        possible = self._possibly_near(suggestion.text, {other.text for other in others})
        found = []
        for other in others:
            if other.text not in possible:
                continue
            closeness = self._closeness(suggestion.text, other.text)
            if closeness and other.id != suggestion.id and name_key(other.owner) in (owner, ""):
                found.append(Neighbour(other.path, other.text, other.get("date") or "", *closeness, other.id))
        return found

    def _possibly_near(self, text: str, others: set[str]) -> set[str]:
        """Narrow down some texts in bulk, since comparing each pair of a large inbox one by one would be slow."""
        for other in others - self._indexed:
            self._index(other)
        stems = self._stems_of(text)
        shared = Counter(chain.from_iterable(self._texts_by_stem.get(stem, ()) for stem in stems))
        # A text that shares fewer words than this cannot reach the threshold, however short it is.
        min_shared = _BY_WORDS.shown**2 * len(stems)
        possible = {other for other, count in shared.items() if count >= min_shared}

        vector = self._vector(text)
        if self._model and vector is not None and self._embedded:
            import numpy

            if self._matrix is None or len(self._matrix) != len(self._embedded):
                self._matrix = numpy.array([self._vectors[other] for other in self._embedded])
            # A similarity is never above its cosine.
            possible.update(
                self._embedded[row] for row in numpy.flatnonzero(self._matrix @ vector >= _BY_MEANING.shown)
            )
        return possible

    def _index(self, text: str) -> None:
        self._indexed.add(text)
        for stem in self._stems_of(text):
            self._texts_by_stem.setdefault(stem, []).append(text)
        if self._vector(text) is not None:
            self._embedded.append(text)

    def _closeness(self, first: str, second: str) -> tuple[float, bool] | None:
        """Return a Neighbour's `closeness` and `is_close`, or None if two texts are too far apart to show."""
        first_vector = self._vector(first)
        second_vector = self._vector(second)
        if self._model and first_vector is not None and second_vector is not None:
            closeness = self._model.similarity(float(first_vector @ second_vector))
            thresholds = _BY_MEANING
        else:
            closeness = self._shared_words(first, second)
            thresholds = _BY_WORDS
        if closeness < thresholds.shown:
            return None
        return round(closeness, 4), closeness >= thresholds.close

    def _shared_words(self, first: str, second: str) -> float:
        """Return the cosine of two texts' sets of words."""
        first_stems = self._stems_of(first)
        second_stems = self._stems_of(second)
        shared = first_stems & second_stems
        if shared <= self._no_subject:
            return 0.0
        return len(shared) / math.sqrt(max(len(first_stems), _MIN_WORDS) * max(len(second_stems), _MIN_WORDS))

    def _stems_of(self, text: str) -> frozenset[str]:
        if text not in self._stems:
            self._stems[text] = content_stems(text[:_MAX_CHARACTERS])
        return self._stems[text]

    def _vector(self, text: str) -> "Vector | None":
        if self._model is None:
            return None
        if text not in self._vectors:
            is_known = self._model.knows_language(text)
            self._vectors[text] = self._model.embed(text[:_MAX_CHARACTERS]) if is_known else None
        return self._vectors[text]


def neighbours_of_each(
    vault: Vault, access: Access, suggestions: Sequence[Suggestion], others: Sequence[Suggestion]
) -> list[list[Neighbour]]:
    """Return the neighbours of many suggestions. By words, a long list is shared among processes."""
    job = partial(Neighbours(vault, access).of_each, others=others)
    if not suggestions or usable_model():  # A model uses every core by itself.
        return job(suggestions)
    ScopedReaders(vault).of_owner(None, None)  # This brings the index up to date, so that no worker has to.
    with share(job, suggestions, min_items_per_process=_MIN_SUGGESTIONS_PER_PROCESS) as results:
        found = dict(results)
    return [found[index] for index in range(len(suggestions))]


def _statements(document: Document) -> list[str]:
    """Return what a note mainly says: each entry of core memory, and the first of any other note."""
    texts = [entry.text for entry in entries(document.note)]
    return texts if document.path in LIMITS else texts[:1]


def _nearest_first(neighbours: list[Neighbour]) -> list[Neighbour]:
    return sorted(neighbours, key=lambda item: (-item.closeness, item.path, item.text))[:_MAX_NEIGHBOURS]
