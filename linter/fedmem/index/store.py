"""The index's database. It is disposable: if damaged it is rebuilt, and if it cannot be written it lives in memory.

A row of `files` is one version of one file. Each view has a column there, which holds the file's standing (its trust
and place) in that view, or NULL if the view does not have this version.
"""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from fedmem.errors import FedmemError
from fedmem.index.query import TOKENIZER
from fedmem.vault.cache import code_version

View = Literal["head", "work", "past"]
Job = Callable[[sqlite3.Connection], None]

_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
PRAGMA mmap_size = 1000000000;
CREATE TABLE IF NOT EXISTS views (name TEXT PRIMARY KEY, state JSON NOT NULL);
CREATE TABLE IF NOT EXISTS standings (id INTEGER PRIMARY KEY, standing JSON NOT NULL);
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, head INTEGER, work INTEGER, past INTEGER, length INTEGER,
    path TEXT, content TEXT, kind TEXT, name TEXT, home TEXT, changed TEXT, UNIQUE (path, content)
);
CREATE INDEX IF NOT EXISTS files_by_name ON files (name);
CREATE INDEX IF NOT EXISTS files_by_kind ON files (kind);
CREATE INDEX IF NOT EXISTS files_by_home ON files (home);
CREATE TABLE IF NOT EXISTS notes (
    id INTEGER PRIMARY KEY, parsed_ok INTEGER, fields JSON, frontmatter TEXT, facets TEXT, assets JSON,
    title TEXT, names TEXT, abstract TEXT, outline TEXT, body TEXT
);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (names, body, content = '', tokenize = '{TOKENIZER}');
"""
UNDER = "path >= ? AND path < ?"  # with `under(folder)` as its arguments
_MAX_ARGUMENTS = 10_000
_WAIT_SECONDS = 20  # for another process's first index, which is no slower than making one's own
_UNAVAILABLE = ("BUSY", "CANTOPEN", "FULL", "IOERR", "PERM", "READONLY")
_FAULTS = (sqlite3.Error, json.JSONDecodeError, UnicodeDecodeError)

sqlite3.register_converter("JSON", json.loads)


class Store:
    """`refresh` brings a database up to date. What `privately` then adds is kept in memory only."""

    def __init__(self, folder: Path, refresh: Job, privately: Job | None = None) -> None:
        self._file = folder / f"recall-{code_version()}.sqlite"
        self._refresh, self._privately = refresh, privately
        self._database = self._open()

    def __del__(self) -> None:
        with suppress(AttributeError):  # it was never opened
            self._database.close()

    def rows(self, query: str, arguments: Sequence[object] = ()) -> list[Any]:
        try:
            return self._database.execute(query, arguments).fetchall()
        except _FAULTS as fault:
            self._database.close()
            self._discard_if_damaged(fault)
        self._database = self._open()
        return self._database.execute(query, arguments).fetchall()

    def rows_among(self, query: str, values: Collection[str]) -> list[Any]:
        """The rows of a query that ends in IN, for any number of values."""
        listed = list(values)
        chunks = (listed[start : start + _MAX_ARGUMENTS] for start in range(0, len(listed), _MAX_ARGUMENTS))
        return [row for chunk in chunks for row in self.rows(f"{query} ({marks(chunk)})", chunk)]

    def remember(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        """Keep what could be worked out again, if the database can be written."""
        with suppress(sqlite3.Error), transaction(self._database):
            self._database.executemany(statement, rows)

    def _open(self) -> sqlite3.Connection:
        for connect in (self._on_disk, self._on_disk, self._copied, _connect):
            try:
                return self._prepare(connect())
            except (OSError, *_FAULTS) as fault:
                cause = fault
                self._discard_if_damaged(fault)
        raise FedmemError(f"the vault could not be indexed: {cause}", "Recall needs SQLite 3.35 or later, with FTS5.")

    def _prepare(self, database: sqlite3.Connection) -> sqlite3.Connection:
        try:
            database.executescript(_SCHEMA)
            _check(database)
            self._refresh(database)
            if self._privately:
                database = _moved_to_memory(database)
                self._privately(database)
        except BaseException:
            database.close()
            raise
        return database

    def _on_disk(self) -> sqlite3.Connection:
        if not self._file.exists():
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            for other in self._file.parent.glob("recall-*.sqlite*"):
                if not other.name.startswith(self._file.name):  # another version's, with text that may be deleted
                    other.unlink(missing_ok=True)
        return _connect(str(self._file))

    def _copied(self) -> sqlite3.Connection:
        return _moved_to_memory(_connect(str(self._file)))

    def _discard_if_damaged(self, fault: Exception) -> None:
        name = getattr(fault, "sqlite_errorname", "").removeprefix("SQLITE_")
        if not isinstance(fault, OSError) and not name.startswith(_UNAVAILABLE):
            with suppress(OSError):
                self._file.unlink()


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def under(folder: str) -> tuple[str, str]:
    return f"{folder}/", f"{folder}0"  # `0` follows `/`


def marks(values: Sequence[object]) -> str:
    """Placeholders for an IN list."""
    return ",".join("?" * len(values))


def _check(database: sqlite3.Connection) -> None:
    """SQLite reads some damage as NULL. The two small tables that decide scope are cheap to check each time."""
    for table in ("views", "standings"):
        if database.execute(f"PRAGMA quick_check({table})").fetchall() != [("ok",)]:
            raise sqlite3.DatabaseError(f"the table {table} is damaged")


def _connect(file: str = ":memory:") -> sqlite3.Connection:
    return sqlite3.connect(
        file, timeout=_WAIT_SECONDS, detect_types=sqlite3.PARSE_DECLTYPES, isolation_level=None, check_same_thread=False
    )


def _moved_to_memory(database: sqlite3.Connection) -> sqlite3.Connection:
    copy = _connect()
    with closing(database):
        # `backup` would wait for ever on a locked file; a read gives up.
        database.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
        database.backup(copy)
    return copy
