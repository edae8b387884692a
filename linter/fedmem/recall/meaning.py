"""Finding notes by meaning: making the vectors of their passages, and comparing them with a query's.

A query is compared with a note twice: as a whole with each passage, and one term at a time with each phrase of a
passage. One vector for a whole text is often ruled by a name or another common word, and then the rare word that
matters hardly counts.

Which notes are compared is decided by the Reader, so trust and scope apply before anything is ranked. This module needs
the `semantic` extra.
"""

import os
import zlib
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
from fedmem.index.vector_store import NoteText, NoteVectors, Row, VectorStore
from fedmem.markdown.passages import TextPassage, split_passages

_FORMAT = 3  # Raise this when passages are cut or stored differently, so that the vectors are made again.
_MAX_PASSAGES = 1000  # The rest of a longer note is found by its words alone.
_NOTES_PER_SAVE = 64
_MAX_THREADS = 8
_MAX_BYTE = 127
_MEMORY = Filter(manual=False)

Records = NDArray[Any]  # Some stored vectors. `Vectors` describes the fields.


class Query(NamedTuple):
    """A query as the model reads it."""

    whole: NDArray[numpy.float32]
    terms: list[NDArray[numpy.float32]]
    term_weights: list[float]


class Likeness(NamedTuple):
    """How close a note is to a query. Each number is about 0 for an unrelated note, and at most 1."""

    similarity: float  # This compares the whole query with the closest passage.
    passage: TextPassage  # This is that passage.
    term_similarity: float  # This compares each term with the phrase closest to it, and is their weighted mean.


def embed_query(model: Model, text: str, weights: Mapping[Term, float]) -> Query:
    """Embed a query's text and its terms. The model runs only once."""
    whole, *terms = model.embed_with_words(text, [term.text for term in weights])
    return Query(whole, terms, list(weights.values()))


class Vectors:
    """The vectors of the notes that one reader may have."""

    def __init__(self, reader: Reader, model: Model) -> None:
        self._reader = reader
        self._model = model
        self._store = VectorStore(reader.vault.state_dir, f"{model.manifest.checksum:08x}-{_FORMAT}")
        # A vector is stored as one byte for each dimension, with a scale. A scale of 0 marks an unknown language.
        # `passage` is the `_passage_id` of the passage that it was made from.
        self._record = numpy.dtype([("passage", "<u4"), ("scale", "<f4"), ("values", "i1", model.manifest.dimensions)])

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
                texts = self._reader.texts_to_embed(_MEMORY._replace(paths=paths[start : start + _NOTES_PER_SAVE]))
                self._store.add(list(pool.map(self._embed_note, texts.values())))
        if paths:
            progress(len(paths), len(paths))

    def nearest(self, query: Query, wanted: Filter, limit: int, max_new_characters: int) -> list[str]:
        """Return the paths of the wanted notes that are closest to a query. A few new notes are embedded first."""
        keys = self._reader.text_keys(wanted)
        cosines = self._best_cosines(self._store.batches("passages", sorted(set(keys.values()))), query)
        missing = [path for path, key in keys.items() if key not in cosines]
        if missing:
            rows = [(note.key, note.passages) for note in self._catch_up(wanted, missing, max_new_characters)]
            cosines |= self._best_cosines([rows], query)
        ranked = sorted((-cosines[key], path) for path, key in keys.items() if cosines.get(key))
        return [path for _, path in ranked[:limit]]

    def compare(self, query: Query, wanted: Filter, documents: Sequence[Document]) -> dict[str, Likeness]:
        """Return, by path, the likeness of each screened note that has vectors and is in a known language."""
        keys = self._reader.text_keys(wanted._replace(paths=[document.path for document in documents]))
        stored = self._store.get(set(keys.values()))
        likenesses = {}
        for document in documents:
            vectors = stored.get(keys[document.path]) if document.path in keys else None
            likeness = self._likeness(query, document, vectors) if vectors else None
            if likeness:
                likenesses[document.path] = likeness
        return likenesses

    def _likeness(self, query: Query, document: Document, vectors: NoteVectors) -> Likeness | None:
        """Only what the reader may see counts, so a passage that screening has changed is embedded again."""
        visible: dict[int, TextPassage] = {}
        for passage in _passages_of(NoteText(document.title, document.text)):
            visible.setdefault(_passage_id(passage), passage)
        passages = self._records(vectors.passages)
        phrases = self._records(vectors.phrases)
        stored_ids = set(passages["passage"].tolist())
        changed = [passage for passage_id, passage in visible.items() if passage_id not in stored_ids]
        if changed:
            new_passages, new_phrases = self._embed_passages(changed, document.text)
            passages = numpy.concatenate([passages, new_passages])
            phrases = numpy.concatenate([phrases, new_phrases])

        passages = _usable(passages, visible)
        phrases = _usable(phrases, visible)
        if not passages.size or not phrases.size:
            return None
        cosines = _cosines(passages, query.whole)
        closest = passages[cosines.argmax()]
        best_for_terms = [_cosines(phrases, term).max() for term in query.terms]
        mean_for_terms = numpy.average(best_for_terms, weights=query.term_weights)
        return Likeness(
            similarity=self._model.similarity(float(cosines.max())),
            passage=visible[int(closest["passage"])],
            term_similarity=self._model.similarity(float(mean_for_terms)),
        )

    def _catch_up(self, wanted: Filter, paths: Sequence[str], max_characters: int) -> list[NoteVectors]:
        """Embed some of these notes, within a budget. The past is not saved, since its text may have been erased."""
        if self._reader.as_of:
            return []
        texts = self._reader.texts_to_embed(wanted._replace(paths=paths[-_NOTES_PER_SAVE:]))
        notes = []
        for text in sorted(texts.values(), key=lambda text: len(text.body)):
            max_characters -= len(text.body)
            if max_characters < 0:
                break
            notes.append(self._embed_note(text))
        if notes:
            self._store.add(notes)
        return notes

    def _embed_note(self, text: NoteText) -> NoteVectors:
        passages, phrases = self._embed_passages(_passages_of(text), text.body)
        return NoteVectors(text.key, passages.tobytes(), phrases.tobytes())

    def _embed_passages(self, passages: Sequence[TextPassage], note_text: str) -> tuple[Records, Records]:
        """Return the records of some passages, and those of their phrases.

        One passage is too short to tell a language by, so it is skipped only if its note looks foreign too.
        """
        note_is_known = self._model.knows_language(note_text)
        of_passages = []
        of_phrases = []
        for passage in passages:
            passage_id = _passage_id(passage)
            if note_is_known or self._model.knows_language(passage.words):
                whole, *phrases = self._model.embed_with_phrases(passage.words)
                of_passages.append((passage_id, *_scale_to_bytes(whole)))
                of_phrases += [(passage_id, *_scale_to_bytes(phrase)) for phrase in phrases]
            else:
                of_passages.append((passage_id, 0, numpy.zeros(self._model.manifest.dimensions)))
        return numpy.array(of_passages, self._record), numpy.array(of_phrases, self._record)

    def _records(self, data: bytes) -> Records:
        """Read stored vectors. Damaged data may end in a part of one, which is left out."""
        return numpy.frombuffer(data, self._record, count=len(data) // self._record.itemsize)

    def _best_cosines(self, batches: Iterable[list[Row]], query: Query) -> dict[int, float]:
        """Return, by each note's key, the cosine of the whole query and the note's closest passage."""
        size = self._record.itemsize
        best: dict[int, float] = {}
        for batch in batches:
            rows = [(key, data) for key, data in batch if data and len(data) % size == 0]
            if not rows:
                continue
            cosines = _cosines(self._records(b"".join(data for _, data in rows)), query.whole)
            ends = numpy.cumsum([len(data) // size for _, data in rows])
            maxima = numpy.maximum.reduceat(cosines, [0, *ends[:-1]])
            best.update(zip((key for key, _ in rows), maxima.tolist(), strict=True))
        return best


def _scale_to_bytes(vector: NDArray[numpy.float32]) -> tuple[float, NDArray[Any]]:
    scale = float(numpy.abs(vector).max()) / _MAX_BYTE
    return scale, numpy.round(vector / scale)


def _cosines(records: Records, vector: NDArray[numpy.float32]) -> NDArray[Any]:
    cosines: NDArray[Any] = (records["values"].astype(numpy.float32) @ vector) * records["scale"]
    return cosines


def _usable(records: Records, passage_ids: Collection[int]) -> Records:
    """Return the records that are of these passages, and in a known language."""
    is_wanted = [passage_id in passage_ids for passage_id in records["passage"].tolist()]
    wanted = records[numpy.array(is_wanted, dtype=bool)]
    usable: Records = wanted[wanted["scale"] != 0]
    return usable


def _passage_id(passage: TextPassage) -> int:
    return zlib.crc32(passage.words.encode())


def _passages_of(text: NoteText) -> list[TextPassage]:
    """Return a note's passages. There is always at least one, since its title counts if its text has none."""
    passages = split_passages(text.body)[:_MAX_PASSAGES]
    if not passages or not starts_with_title(passages[0].words, text.title):
        passages.insert(0, TextPassage(0, text.title))
    return passages
