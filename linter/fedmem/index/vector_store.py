"""The file that holds the vectors of a vault's notes.

A note's vectors are stored under a key that is made from its text, in a file that is named after the model. So they
outlive the index, which is rebuilt after each upgrade. They are erased when their text leaves the index.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from fedmem import db
from fedmem.index.store import integer_key

# The separate index on `key` lets the keys be listed without reading the vectors.
# A search reads all of `passages`, but only a few rows of the larger `phrases`.
_SCHEMA = """
PRAGMA page_size = 16384;
CREATE TABLE IF NOT EXISTS passages (key INTEGER UNIQUE NOT NULL, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS phrases (key INTEGER UNIQUE NOT NULL, data BLOB NOT NULL);
"""
_FILES = "vectors-*.sqlite"
_ROWS_PER_BATCH = 256

Table = Literal["passages", "phrases"]
Row = tuple[int, bytes]  # A note's key, and its vectors in one table.


class NoteVectors(NamedTuple):
    """All that is stored for one note."""

    key: int
    passages: bytes
    phrases: bytes


class NoteText(NamedTuple):
    """What a note's vectors are made from."""

    title: str
    body: str

    @property
    def key(self) -> int:
        return integer_key(f"{self.title}\n{self.body}")


class VectorStore:
    """The vectors that one model has made. If the file cannot be used it seems empty, which only costs time."""

    def __init__(self, folder: Path, model_id: str) -> None:
        self._file = folder / _FILES.replace("*", model_id)

    def get(self, keys: Collection[int]) -> dict[int, NoteVectors]:
        """Return all the vectors of a few notes, by their keys."""
        passages = dict(chain.from_iterable(self.batches("passages", keys)))
        phrases = dict(chain.from_iterable(self.batches("phrases", keys)))
        return {key: NoteVectors(key, passages[key], phrases[key]) for key in passages.keys() & phrases.keys()}

    def keys(self) -> set[int]:
        with suppress(OSError, sqlite3.Error):
            return db.run(self._file, _SCHEMA, _stored_keys)
        return set()

    def batches(self, table: Table, keys: Collection[int]) -> Iterator[list[Row]]:
        """Yield the rows that have these keys, a few at a time."""
        listed = list(keys)
        try:
            with closing(db.connect(self._file, _SCHEMA)) as database:
                for start in range(0, len(listed), _ROWS_PER_BATCH):
                    batch = listed[start : start + _ROWS_PER_BATCH]
                    query = f"SELECT key, CAST(data AS BLOB) FROM {table} WHERE key IN ({db.placeholders(batch)})"
                    yield database.execute(query, batch).fetchall()
        except (OSError, sqlite3.Error) as error:
            db.discard_if_damaged(self._file, error)

    def add(self, notes: Collection[NoteVectors]) -> None:
        def insert(database: sqlite3.Connection) -> None:
            with db.transaction(database):
                for note in notes:
                    database.execute("REPLACE INTO passages VALUES (?, ?)", (note.key, note.passages))
                    database.execute("REPLACE INTO phrases VALUES (?, ?)", (note.key, note.phrases))

        with suppress(OSError, sqlite3.Error):
            delete_vectors(self._file.parent, but=self._file)
            db.run(self._file, _SCHEMA, insert)


def keep_only_vectors(folder: Path, live_keys: Callable[[], Collection[int]]) -> None:
    """Erase the vectors of every text that the index no longer has. `live_keys` is called only if there are any."""
    for file in folder.glob(_FILES):
        with suppress(OSError, sqlite3.Error):
            db.run(file, _SCHEMA, partial(_erase_others, live_keys=live_keys()))


def delete_vectors(folder: Path, *, but: Path | None = None) -> None:
    for file in folder.glob(_FILES):
        if file != but:
            file.unlink(missing_ok=True)


def _stored_keys(database: sqlite3.Connection) -> set[int]:
    return {key for (key,) in database.execute("SELECT key FROM passages")}


def _erase_others(database: sqlite3.Connection, live_keys: Collection[int]) -> None:
    gone = _stored_keys(database).difference(live_keys)
    if gone:
        with db.transaction(database):
            for key in gone:
                database.execute("DELETE FROM passages WHERE key = ?", (key,))
                database.execute("DELETE FROM phrases WHERE key = ?", (key,))
