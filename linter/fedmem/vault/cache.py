"""A cache of results by file content, so that each file is parsed once. If it fails, that only costs time."""

import hashlib
import marshal
import os
import sqlite3
import sys
import threading
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any
from zlib import crc32

from fedmem import db, resources, workers
from fedmem.vault.snapshot import batches

ComputeBatch = Callable[[Sequence[str]], Iterable[Any]]  # It gives one value for each path.
Computed = Iterator[tuple[str, Any]]  # each path with its value

_SCHEMA = """
PRAGMA page_size = 16384;  -- The facts of a note with many links would not fit the usual page.
CREATE TABLE IF NOT EXISTS kept (name, path, id, checksum, data, PRIMARY KEY (name, path))
"""
_BUSY_TIMEOUT_SECONDS = 0.5
_MAX_VERSIONS = 3  # The pinned hook and the user's own install may differ, and should not evict each other.
_MAX_PATHS_PER_QUERY = 400  # The most paths that one query lists. For more, it reads every row.
_ROWS_PER_WRITE = 1000
_VERSION_LOCK = threading.Lock()


def code_version() -> str:
    """Return a short id that changes with any of fedmem's code or schemas, with Python, or with a package beside it."""
    with _VERSION_LOCK:  # A second thread waits for the answer. Looking at every file again would take it far longer.
        return _find_code_version()


@cache
def _find_code_version() -> str:
    stamps: list[object] = [sys.version, os.stat(resources.PACKAGE.parent).st_mtime_ns]
    for folder in (resources.PACKAGE, resources.data_root() / "schemas"):
        stamps += sorted(_modification_times(str(folder)))
    return digest(stamps)[:12]


def _modification_times(folder: str) -> Iterator[tuple[str, int]]:
    for entry in os.scandir(folder):
        if entry.name.endswith((".py", ".json")):
            yield entry.name, entry.stat().st_mtime_ns
        elif entry.is_dir() and not entry.name.startswith("_"):  # This skips `__pycache__` and the packaged template.
            yield from _modification_times(entry.path)


def digest(value: object) -> str:
    """Return the SHA-256 of a string, or of any other value's `repr`."""
    text = value if isinstance(value, str) else repr(value)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


class Cache:
    """Values stored under a name and a path, each valid for one content id. With no folder, nothing is stored.

    A value must be one that `marshal` accepts: plain tuples, lists, dicts, text and numbers.
    """

    def __init__(self, folder: Path | None) -> None:
        self._file = folder / f"cache-{code_version()}.sqlite" if folder else None

    def memo(self, name: str, key: str, compute: Callable[[], Any]) -> Any:
        """Return the value stored under `name` if it was computed for this `key`. Otherwise compute and store it."""
        values = self.derive(name, {"": key}, lambda _: compute())
        return values[""]

    def derive(self, name: str, ids: Mapping[str, str], compute: Callable[[str], Any]) -> dict[str, Any]:
        """Return a value for each path in `ids`, calling `compute(path)` only if none is stored for its content id.

        Large jobs are shared among processes, so `compute` must then be picklable.
        """
        return self.derive_batches(name, ids, partial(map, compute))

    def derive_batches(self, name: str, ids: Mapping[str, str], compute: ComputeBatch) -> dict[str, Any]:
        """Do what `derive` does, for a `compute` that is quicker on several paths at once."""
        values = self.lookup(name, ids)
        missing = {path: content_id for path, content_id in ids.items() if path not in values}
        with self.computing(name, missing, compute) as computed:
            values.update(computed)
        return values

    @contextmanager
    def computing(self, name: str, ids: Mapping[str, str], compute: ComputeBatch) -> Iterator[Computed]:
        """Start computing a value for each path in `ids`, as `workers.share` does. Reading the values stores them."""
        paths = list(ids)
        with workers.share(partial(_compute_and_serialise, compute), paths) as results:
            yield self._store_as_read(name, ids, ((paths[index], data) for index, data in results))

    def _store_as_read(self, name: str, ids: Mapping[str, str], results: Iterable[tuple[str, bytes]]) -> Computed:
        unstored = {}
        for path, data in results:
            yield path, marshal.loads(data)
            unstored[path] = data
            if len(unstored) == _ROWS_PER_WRITE:  # The workers go on meanwhile, and an interrupted run is not wasted.
                self._store(name, ids, unstored)
                unstored = {}
        if unstored:
            self._store(name, ids, unstored)

    def lookup(self, name: str, ids: Mapping[str, str]) -> dict[str, Any]:
        """Return the values that are already stored for these paths and content ids."""
        query = "SELECT path, id, checksum, data FROM kept WHERE name = ?"
        arguments: list[str | bytes] = [name]
        if len(ids) <= _MAX_PATHS_PER_QUERY:
            query += f" AND path IN ({db.placeholders(ids)})"
            arguments += [os.fsencode(path) for path in ids]
        rows = self._run(lambda database: database.execute(query, arguments).fetchall())

        values = {}
        for encoded_path, content_id, checksum, data in rows or ():
            # SQLite does not notice damage inside a row, and `marshal` must never be given damaged data.
            if not isinstance(encoded_path, bytes) or not isinstance(data, bytes):
                continue
            path = os.fsdecode(encoded_path)
            if ids.get(path) == content_id and crc32(data) == checksum:
                values[path] = marshal.loads(data)
        return values

    def store(self, name: str, ids: Mapping[str, str], values: Mapping[str, Any]) -> None:
        """Store values that the caller has computed."""
        self._store(name, ids, {path: marshal.dumps(value) for path, value in values.items()})

    def keep_only(self, name: str, paths: Container[str]) -> None:
        """Delete the values under `name` of every file that is not in `paths`."""

        def delete_others(database: sqlite3.Connection) -> None:
            stored = [path for (path,) in database.execute("SELECT path FROM kept WHERE name = ?", (name,))]
            gone = [path for path in stored if not isinstance(path, bytes) or os.fsdecode(path) not in paths]
            if gone:
                with db.transaction(database):
                    database.executemany(
                        "DELETE FROM kept WHERE name = ? AND path = ?", [(name, path) for path in gone]
                    )

        self._run(delete_others)

    def _store(self, name: str, ids: Mapping[str, str], serialised: Mapping[str, bytes]) -> None:
        def write_rows(database: sqlite3.Connection) -> None:
            # sqlite3 binds a bytearray at once, but looks for an adapter each time that it is given bytes.
            rows = [
                (name, bytearray(os.fsencode(path)), ids[path], crc32(data), bytearray(data))
                for path, data in serialised.items()
            ]
            with db.transaction(database):
                database.executemany("REPLACE INTO kept VALUES (?, ?, ?, ?, ?)", rows)

        self._run(write_rows)

    def _run(self, job: Callable[[sqlite3.Connection], Any]) -> Any:
        """Return the result of `job` on the database, or None if the database cannot be used."""
        if self._file is None:
            return None
        try:
            if not self._file.exists():
                _delete_old_versions(self._file.parent)
            return db.run(self._file, _SCHEMA, job, timeout=_BUSY_TIMEOUT_SECONDS)
        except (OSError, sqlite3.Error):
            return None


def _delete_old_versions(folder: Path) -> None:
    """Make room for one more cache file."""
    newest_first = sorted(folder.glob("cache-*.sqlite"), key=os.path.getmtime, reverse=True)
    for file in newest_first[_MAX_VERSIONS - 1 :]:
        file.unlink()


def _compute_and_serialise(compute: ComputeBatch, paths: Sequence[str]) -> list[bytes]:
    serialised = []
    for batch in batches(paths):
        serialised += [marshal.dumps(value) for value in compute(batch)]
    return serialised
