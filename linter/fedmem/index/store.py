"""The index's database. If it is damaged it is rebuilt, and if it cannot be written it is kept in memory.

The index holds up to three trees, or states of the vault:

- `head` is the last commit.
- `work` is that commit with the uncommitted edits.
- `past` is an earlier commit, and is never written to disk.

The trees share their rows, so a file that is the same in all of them is read and stored once.
"""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from fedmem import db
from fedmem.background import Background
from fedmem.errors import FedmemError
from fedmem.index.folding import TOKENIZER
from fedmem.vault.cache import code_version, digest

TreeName = Literal["head", "work", "past"]
Job = Callable[[sqlite3.Connection], None]
RunQuery = Callable[[str, Sequence[object]], list[Any]]  # It is given a query and its arguments, and returns the rows.

_SCHEMA = f"""
PRAGMA page_size = 16384;

-- What each tree was made from, as a TreeState.
CREATE TABLE IF NOT EXISTS trees (name TEXT PRIMARY KEY, state JSON NOT NULL);

-- For each project that has files served in place, what they were read from, as a SourceState.
CREATE TABLE IF NOT EXISTS sources (project TEXT PRIMARY KEY, state JSON NOT NULL);

-- Each combination of trust and ownership that some file has, as a Visibility.
CREATE TABLE IF NOT EXISTS visibilities (id INTEGER PRIMARY KEY, visibility JSON NOT NULL);

-- One version of one file.
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- For each tree, the id of the file's visibility there, or NULL if the tree does not have this version.
    head INTEGER,
    work INTEGER,
    past INTEGER,
    length INTEGER,  -- of its text, in characters
    path TEXT,
    content_id TEXT,
    text_key INTEGER,  -- what its vectors are stored under, or NULL if it is not searched
    kind TEXT,
    name TEXT,  -- as a link would name it
    member_folder TEXT,  -- the folder of the project, client or domain that holds it, or ''
    day TEXT,  -- the date that it gives itself, or NULL
    replaces TEXT,  -- the names of the notes that it says that it replaces, one to a line
    changed TEXT,  -- the day of its last commit, or NULL until git is asked
    project TEXT NOT NULL,  -- the project whose repository holds it, or '' for a file of the vault
    UNIQUE (path, content_id, project)
);
CREATE INDEX IF NOT EXISTS files_in_place ON files (project) WHERE project != '';
CREATE INDEX IF NOT EXISTS files_not_in_head ON files (head) WHERE head IS NULL;
CREATE INDEX IF NOT EXISTS files_not_in_work ON files (work) WHERE work IS NULL;
CREATE INDEX IF NOT EXISTS files_by_name ON files (name);
CREATE INDEX IF NOT EXISTS files_that_replace ON files (replaces) WHERE replaces != '';
CREATE INDEX IF NOT EXISTS files_by_kind ON files (kind);
CREATE INDEX IF NOT EXISTS files_by_member_folder ON files (member_folder);
-- This is a narrow copy of `files`, which SQLite scans instead to count the notes in a scope.
CREATE INDEX IF NOT EXISTS files_to_count ON files (id, head, work, kind, length);

-- The Extract of the row of `files` with the same id. It is kept apart so that `files` is quick to scan.
CREATE TABLE IF NOT EXISTS notes (
    id INTEGER PRIMARY KEY, parsed_ok INTEGER, fields JSON, facets TEXT, assets JSON,
    title TEXT, names TEXT, abstract TEXT, outline TEXT, body TEXT, source TEXT
);

-- The full-text index of `notes`. Its rowid is the note's id.
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (names, body, content = '', tokenize = '{TOKENIZER}');
"""
_MAX_ARGUMENTS = 10_000
_KEY_DIGITS = 15  # This many hexadecimal digits fit in one of SQLite's integers.
_WAIT_SECONDS = 20  # Waiting for another process to build the index is no slower than building a second one.
_READ_ERRORS = (sqlite3.Error, json.JSONDecodeError, UnicodeDecodeError)

sqlite3.register_converter("JSON", json.loads)


class Store:
    """An open index. `refresh` brings a database up to date. What `add_in_memory` then adds is never saved."""

    def __init__(self, folder: Path, refresh: Job, add_in_memory: Job | None = None) -> None:
        self._file = folder / f"recall-{code_version()}.sqlite"
        self._refreshes = [refresh]
        self._add_in_memory = add_in_memory
        self._database = self._open()

    def __del__(self) -> None:
        with suppress(AttributeError):  # It was never opened.
            self._database.close()

    def rows(self, query: str, arguments: Sequence[object] = ()) -> list[Any]:
        """Run a query. If it fails, open the index again, rebuilding it if it is damaged, and try once more."""
        try:
            return self._database.execute(query, arguments).fetchall()
        except _READ_ERRORS as error:
            self._reopen(error)
        return self._database.execute(query, arguments).fetchall()

    def read_meanwhile(self, job: Callable[[RunQuery], db.Result]) -> Callable[[], db.Result]:
        """Start some queries in a thread, with a connection of their own. Return a function that waits for the result.

        If the index is in memory, or the thread fails, that function runs them itself.
        """
        [(is_in_memory,)] = self.rows("SELECT file = '' FROM pragma_database_list WHERE name = 'main'")
        if is_in_memory:
            return partial(job, self.rows)

        def read() -> db.Result:
            with closing(db.connect(self._file)) as database:
                return job(lambda query, arguments: database.execute(query, arguments).fetchall())

        reading = Background(read)

        def result() -> db.Result:
            try:
                return reading.result()
            except (OSError, *_READ_ERRORS):
                return job(self.rows)

        return result

    def also_refresh(self, refresh: Job) -> None:
        """Bring another part of the index up to date, now and whenever the index has to be opened again."""
        self._refreshes.append(refresh)
        try:
            refresh(self._database)
        except _READ_ERRORS as error:
            self._reopen(error)

    def try_to_write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        """Store something that could be worked out again. Do nothing if the database cannot be written."""
        with suppress(sqlite3.Error), db.transaction(self._database):
            self._database.executemany(statement, rows)

    def _reopen(self, error: Exception) -> None:
        self._database.close()
        db.discard_if_damaged(self._file, error)
        self._database = self._open()

    def _open(self) -> sqlite3.Connection:
        # The file is tried twice, because the first attempt may find it damaged and delete it.
        for connect in (self._connect_to_file, self._connect_to_file, self._connect_to_copy, _connect_to_memory):
            try:
                return self._prepare(connect())
            except (OSError, *_READ_ERRORS) as error:
                last_error = error
                db.discard_if_damaged(self._file, error)
        remedy = "Recall needs SQLite 3.35 or later, with FTS5."
        raise FedmemError(f"the vault could not be indexed: {last_error}", remedy)

    def _prepare(self, database: sqlite3.Connection) -> sqlite3.Connection:
        try:
            database.executescript(_SCHEMA)
            _check_scope_tables(database)
            for refresh in self._refreshes:
                refresh(database)
            if self._add_in_memory:
                database = db.move_to_memory(database)
                self._add_in_memory(database)
        except BaseException:
            database.close()
            raise
        return database

    def _connect_to_file(self) -> sqlite3.Connection:
        if not self._file.exists():
            self._delete_other_versions()
        return db.connect(self._file, timeout=_WAIT_SECONDS)

    def _connect_to_copy(self) -> sqlite3.Connection:
        return db.move_to_memory(db.connect(self._file, timeout=_WAIT_SECONDS))

    def _delete_other_versions(self) -> None:
        """Delete the indexes of other versions of fedmem, which would keep text after it leaves the vault."""
        for other in self._file.parent.glob("recall-*.sqlite*"):
            if not other.name.startswith(self._file.name):
                other.unlink(missing_ok=True)


def in_chunks(values: Collection[str]) -> Iterator[list[str]]:
    """Split values into lists that are short enough to be the arguments of one statement."""
    listed = list(values)
    for start in range(0, len(listed), _MAX_ARGUMENTS):
        yield listed[start : start + _MAX_ARGUMENTS]


def id_list(ids: Collection[int]) -> str:
    """Return `1,2,3` for an IN list. Unlike placeholders, numbers that are written out have no limit."""
    return ",".join(map(str, ids))


def integer_key(text: str) -> int:
    """Return a number that stands for a text, and is the same in every process."""
    return int(digest(text)[:_KEY_DIGITS], 16)


def _connect_to_memory() -> sqlite3.Connection:
    return db.connect(None)


def _check_scope_tables(database: sqlite3.Connection) -> None:
    """SQLite reads some damage as NULL. The two small tables that decide scope are cheap to check each time."""
    for table in ("trees", "visibilities"):
        if database.execute(f"PRAGMA quick_check({table})").fetchall() != [("ok",)]:
            raise sqlite3.DatabaseError(f"the table {table} is damaged")
