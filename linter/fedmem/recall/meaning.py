"""Finding notes by meaning: making the vectors of their passages, and comparing them with a query's.

A query is compared with a note twice: as a whole, and one term at a time. One vector for a whole question is often
ruled by a name or another common word, and then the rare word that matters hardly counts.

Which notes are compared is decided by the Reader, so trust and scope apply before anything is ranked. This module needs
the `semantic` extra.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from fedmem.index.documents import Document, starts_with_title
from fedmem.index.embedding_model import Model
from fedmem.index.filters import Filter
from fedmem.index.query import Term
from fedmem.index.reader import Reader
from fedmem.index.update import Progress
from fedmem.index.vector_store import NoteText, Row, VectorStore
from fedmem.markdown.passages import TextPassage, split_passages

_FORMAT = 1  # Raise this when passages are cut or stored differently, so that the vectors are made again.
_MAX_PASSAGES = 1000  # The rest of a longer note is found by its words alone.
_NOTES_PER_SAVE = 64
_MAX_THREADS = 8
_MAX_BYTE = 127
_MEMORY = Filter(manual=False)


class Query(NamedTuple):
    """A query as the model reads it."""

    vectors: NDArray[numpy.float32]  # The first row is for the whole query, and the others are for its terms.
    term_weights: list[float]


class Likeness(NamedTuple):
    """How close a note is to a query. Each number is about 0 for an unrelated note, and at most 1."""

    similarity: float  # This compares the whole query with the closest passage.
    passage: TextPassage  # This is that passage.
    term_similarity: float  # This compares each term with the passage closest to it, and is their weighted mean.


def embed_query(model: Model, text: str, weights: Mapping[Term, float]) -> Query:
    """Embed a query's text and its terms. The model runs only once."""
    vectors = model.embed_with_words(text, [term.text for term in weights])
    return Query(vectors, list(weights.values()))


class Vectors:
    """The vectors of the notes that one reader may have."""

    def __init__(self, reader: Reader, model: Model) -> None:
        self._reader = reader
        self._model = model
        self._store = VectorStore(reader.vault.state_dir, f"{model.manifest.checksum:08x}-{_FORMAT}")
        # A vector is stored as one byte for each dimension, with a scale. A scale of 0 marks an unknown language.
        self._record = numpy.dtype([("scale", "<f4"), ("values", "i1", model.manifest.dimensions)])

    def missing(self) -> list[str]:
        """Return the paths of the served notes that have no vectors yet."""
        stored = self._store.keys()
        return [path for path, key in self._reader.text_keys(_MEMORY).items() if key not in stored]

    def build(self, progress: Progress) -> None:
        """Make all the missing vectors. They are saved in batches, so a run that is stopped goes on from there."""
        paths = self.missing()
        threads = min(os.cpu_count() or 1, _MAX_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            for start in range(0, len(paths), _NOTES_PER_SAVE):
                progress(start, len(paths))
                texts = self._whole_texts(_MEMORY, paths[start : start + _NOTES_PER_SAVE])
                self._store.add(list(pool.map(self._embed_note, texts.values())))
        if paths:
            progress(len(paths), len(paths))

    def nearest(self, query: Query, wanted: Filter, limit: int, max_new_characters: int) -> list[str]:
        """Return the paths of the wanted notes that are closest to a query. A few new notes are embedded first."""
        keys = self._reader.text_keys(wanted)
        cosines = self._best_cosines(self._store.batches(sorted(set(keys.values()))), query)
        missing = [path for path, key in keys.items() if key not in cosines]
        if missing:
            cosines |= self._best_cosines([self._catch_up(wanted, missing, max_new_characters)], query)
        ranked = sorted((-cosines[key], path) for path, key in keys.items() if cosines.get(key))
        return [path for _, path in ranked[:limit]]

    def compare(self, query: Query, wanted: Filter, documents: Sequence[Document]) -> dict[str, Likeness]:
        """Return, by path, the likeness of each screened note that has vectors and is in a known language."""
        screened = {document.path: NoteText(document.title, document.text) for document in documents}
        keys = self._reader.text_keys(wanted._replace(paths=screened.keys()))
        stored: dict[int, bytes] = {}
        for rows in self._store.batches(set(keys.values())):
            stored.update(rows)
        changed_by_screening = [path for path, key in keys.items() if screened[path].key != key]
        originals = screened | self._whole_texts(wanted, changed_by_screening)

        likenesses = {}
        for path, key in keys.items():
            likeness = self._likeness(query, screened[path], originals[path], stored.get(key, b""))
            if likeness:
                likenesses[path] = likeness
        return likenesses

    def _likeness(self, query: Query, screened: NoteText, original: NoteText, data: bytes) -> Likeness | None:
        """`data` holds the vectors of the original's passages."""
        passages = _passages_of(original)
        if len(data) != len(passages) * self._record.itemsize:
            return None
        records = numpy.frombuffer(data, self._record)
        if screened != original:
            # Only the passages that the reader may see count, and one that screening has changed is embedded again.
            unchanged = {passage.words: record for passage, record in zip(passages, records, strict=True)}
            passages = _passages_of(screened)
            records = self._embed_passages(passages, screened.body, unchanged)

        [known] = records["scale"].nonzero()
        if not known.size:
            return None
        cosines = _cosines(records[known], query.vectors)  # There is a row for each passage.
        best_for_query, *best_for_terms = cosines.max(axis=0)
        mean_for_terms = numpy.average(best_for_terms, weights=query.term_weights)
        return Likeness(
            similarity=self._model.similarity(float(best_for_query)),
            passage=passages[known[cosines[:, 0].argmax()]],
            term_similarity=self._model.similarity(float(mean_for_terms)),
        )

    def _catch_up(self, wanted: Filter, paths: Sequence[str], max_characters: int) -> list[Row]:
        """Embed some of these notes, within a budget. The past is not saved, since its text may have been erased."""
        if self._reader.as_of:
            return []
        texts = self._whole_texts(wanted, paths[-_NOTES_PER_SAVE:])
        rows = []
        for text in sorted(texts.values(), key=lambda text: len(text.body)):
            max_characters -= len(text.body)
            if max_characters < 0:
                break
            rows.append(self._embed_note(text))
        if rows:
            self._store.add(rows)
        return rows

    def _whole_texts(self, wanted: Filter, paths: Collection[str]) -> dict[str, NoteText]:
        return self._reader.texts_to_embed(wanted._replace(paths=paths))

    def _embed_note(self, text: NoteText) -> Row:
        return text.key, self._embed_passages(_passages_of(text), text.body, {}).tobytes()

    def _embed_passages(self, passages: Sequence[TextPassage], note_text: str, done: Mapping[str, Any]) -> NDArray[Any]:
        """Return a record for each passage. `done` has those that were made before, by the passage's words.

        One passage is too short to tell a language by, so it is skipped only if its note looks foreign too.
        """
        records = numpy.zeros(len(passages), self._record)
        note_is_known = self._model.knows_language(note_text)
        for number, passage in enumerate(passages):
            if passage.words in done:
                records[number] = done[passage.words]
            elif note_is_known or self._model.knows_language(passage.words):
                vector = self._model.embed(passage.words)
                scale = numpy.abs(vector).max() / _MAX_BYTE
                records[number] = (scale, numpy.round(vector / scale))
        return records

    def _best_cosines(self, batches: Iterable[list[Row]], query: Query) -> dict[int, float]:
        """Return, by each note's key, the cosine of the whole query and the note's closest passage."""
        size = self._record.itemsize
        best: dict[int, float] = {}
        for batch in batches:
            rows = [(key, data) for key, data in batch if data and len(data) % size == 0]
            if not rows:
                continue
            records = numpy.frombuffer(b"".join(data for _, data in rows), self._record)
            cosines = _cosines(records, query.vectors[:1])[:, 0]
            ends = numpy.cumsum([len(data) // size for _, data in rows])
            maxima = numpy.maximum.reduceat(cosines, [0, *ends[:-1]])
            best.update(zip((key for key, _ in rows), maxima.tolist(), strict=True))
        return best


def _cosines(records: NDArray[Any], vectors: NDArray[numpy.float32]) -> NDArray[Any]:
    """Return a matrix of cosines, with a row for each stored record and a column for each vector."""
    products = records["values"].astype(numpy.float32) @ vectors.T
    cosines: NDArray[Any] = products * records["scale"][:, numpy.newaxis]
    return cosines


def _passages_of(text: NoteText) -> list[TextPassage]:
    """Return a note's passages. There is always at least one, since its title counts if its text has none."""
    passages = split_passages(text.body)[:_MAX_PASSAGES]
    if not passages or not starts_with_title(passages[0].words, text.title):
        passages.insert(0, TextPassage(0, text.title))
    return passages
