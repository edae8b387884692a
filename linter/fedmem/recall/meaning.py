"""Finding notes by meaning: making the vectors of their passages, and comparing them with a query's.

A note is as similar to a query as its most similar passage. Which notes are compared is decided by the Reader, so trust
and scope apply before anything is ranked. This module needs the `semantic` extra.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from fedmem.index.embedding_model import Model
from fedmem.index.filters import Filter
from fedmem.index.reader import Document, Reader
from fedmem.index.update import Progress
from fedmem.index.vector_store import Row, VectorStore, text_key
from fedmem.markdown.passages import TextPassage, split_passages

_FORMAT = 1  # Raise this when passages are cut or stored differently, so that the vectors are made again.
_MAX_PASSAGES = 1000  # The rest of a longer note is found by its words alone.
_NOTES_PER_SAVE = 64
_MAX_THREADS = 8
_MAX_BYTE = 127
_MEMORY = Filter(manual=False)


class Likeness(NamedTuple):
    """How close a note is to a query."""

    similarity: float  # This is about 0 for an unrelated note, and 1 for the same text.
    passage: TextPassage  # This is its closest passage.


class Vectors:
    """The vectors of the notes that one reader may have."""

    def __init__(self, reader: Reader, model: Model) -> None:
        self._reader = reader
        self._model = model
        self._store = VectorStore(reader.vault.state_dir, f"{model.manifest.checksum:08x}-{_FORMAT}")
        # A vector is stored as one byte for each dimension, with a scale. A scale of 0 marks an unknown language.
        dimensions = len(model.embed(""))
        self._record = numpy.dtype([("scale", "<f4"), ("values", "i1", dimensions)])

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
                documents = self._unscreened(_MEMORY, paths[start : start + _NOTES_PER_SAVE])
                self._store.add(list(pool.map(self._embed_note, documents)))
        if paths:
            progress(len(paths), len(paths))

    def nearest(self, query: NDArray[numpy.float32], wanted: Filter, limit: int, max_new_characters: int) -> list[str]:
        """Return the paths of the wanted notes that are closest to a query. A few new notes are embedded first."""
        keys = self._reader.text_keys(wanted)
        cosines = self._best_cosines(self._store.batches(sorted(set(keys.values()))), query)
        missing = [path for path, key in keys.items() if key not in cosines]
        if missing:
            cosines |= self._best_cosines([self._catch_up(wanted, missing, max_new_characters)], query)
        ranked = sorted((-cosines[key], path) for path, key in keys.items() if cosines.get(key))
        return [path for _, path in ranked[:limit]]

    def compare(
        self, query: NDArray[numpy.float32], wanted: Filter, documents: Sequence[Document]
    ) -> dict[str, Likeness]:
        """Return, by path, the likeness of each screened note that has vectors and is in a known language."""
        originals = {
            original.path: original for original in self._unscreened(wanted, [item.path for item in documents])
        }
        keys = {path: text_key(original.title, original.text) for path, original in originals.items()}
        stored: dict[int, bytes] = {}
        for rows in self._store.batches(set(keys.values())):
            stored.update(rows)

        likenesses = {}
        for document in documents:
            if document.path in keys and keys[document.path] in stored:
                likeness = self._likeness(query, document, originals[document.path], stored[keys[document.path]])
                if likeness:
                    likenesses[document.path] = likeness
        return likenesses

    def _likeness(
        self, query: NDArray[numpy.float32], screened: Document, original: Document, data: bytes
    ) -> Likeness | None:
        """A passage that screening has changed is embedded again, so that a withheld name has no effect on a score."""
        passages = _passages_of(original)
        if len(data) != len(passages) * self._record.itemsize:
            return None
        cosines = self._cosines(data, query).tolist()
        cosine_by_words = {passage.words: cosine for passage, cosine in zip(passages, cosines, strict=True)}
        if (screened.title, screened.text) != (original.title, original.text):
            passages = _passages_of(screened)
            for passage in passages:
                if passage.words not in cosine_by_words:
                    data = self._embed_passages([passage], screened.text)
                    cosine_by_words[passage.words] = float(self._cosines(data, query)[0])

        known = [passage for passage in passages if cosine_by_words[passage.words]]
        if not known:
            return None
        best = max(known, key=lambda passage: cosine_by_words[passage.words])
        return Likeness(self._model.similarity(cosine_by_words[best.words]), best)

    def _catch_up(self, wanted: Filter, paths: Sequence[str], max_characters: int) -> list[Row]:
        """Embed some of these notes, within a budget. The past is not saved, since its text may have been erased."""
        if self._reader.as_of:
            return []
        documents = self._unscreened(wanted, paths[-_NOTES_PER_SAVE:])
        rows = []
        for document in sorted(documents, key=lambda document: len(document.text)):
            max_characters -= len(document.text)
            if max_characters < 0:
                break
            rows.append(self._embed_note(document))
        if rows:
            self._store.add(rows)
        return rows

    def _unscreened(self, wanted: Filter, paths: Collection[str]) -> list[Document]:
        return self._reader.documents(wanted._replace(paths=paths), screened=False)

    def _embed_note(self, document: Document) -> Row:
        return text_key(document.title, document.text), self._embed_passages(_passages_of(document), document.text)

    def _embed_passages(self, passages: Sequence[TextPassage], note_text: str) -> bytes:
        """One passage is too short to tell a language by, so it is skipped only if its note looks foreign too."""
        records = numpy.zeros(len(passages), self._record)
        note_is_known = self._model.knows_language(note_text)
        for number, passage in enumerate(passages):
            if note_is_known or self._model.knows_language(passage.words):
                vector = self._model.embed(passage.words)
                scale = numpy.abs(vector).max() / _MAX_BYTE
                records[number] = (scale, numpy.round(vector / scale))
        return records.tobytes()

    def _best_cosines(self, batches: Iterable[list[Row]], query: NDArray[numpy.float32]) -> dict[int, float]:
        """Return the cosine of each note's closest passage, by the note's key."""
        size = self._record.itemsize
        best: dict[int, float] = {}
        for batch in batches:
            rows = [(key, data) for key, data in batch if data and len(data) % size == 0]
            if not rows:
                continue
            cosines = self._cosines(b"".join(data for _, data in rows), query)
            ends = numpy.cumsum([len(data) // size for _, data in rows])
            maxima = numpy.maximum.reduceat(cosines, [0, *ends[:-1]])
            best.update(zip((key for key, _ in rows), maxima.tolist(), strict=True))
        return best

    def _cosines(self, data: bytes, query: NDArray[numpy.float32]) -> NDArray[Any]:
        records = numpy.frombuffer(data, self._record)
        cosines: NDArray[Any] = (records["values"].astype(numpy.float32) @ query) * records["scale"]
        return cosines


def _passages_of(document: Document) -> list[TextPassage]:
    """Return a note's passages. There is always at least one, since its title counts if its text has none."""
    passages = split_passages(document.text)[:_MAX_PASSAGES]
    if not passages or not passages[0].words.startswith(document.title.rstrip(" …")):
        passages.insert(0, TextPassage(0, document.title))
    return passages
