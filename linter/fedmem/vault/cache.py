"""Results kept by content, so that a file is parsed once. The cache is disposable: any fault only costs time."""

from __future__ import annotations

import hashlib
import marshal
import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any
from zlib import crc32

from fedmem import resources
from fedmem.vault.snapshot import batches

_KEPT_VERSIONS = 3  # the pinned hook and the user's own install may differ, and should not evict each other
_FILES_PER_WORKER = 400

Batch = Callable[[Sequence[str]], Iterable[Any]]  # gives one value for each path


@cache
def code_version() -> str:
    """Changes whenever the code that fills a cache, or a package installed beside it, does."""
    folders = [
        resources.PACKAGE / name for name in ("markdown", "vault", "scan", "lint", "lint/rules", "index", "inbox")
    ]
    stamps: list[object] = [sys.version, os.stat(resources.PACKAGE.parent).st_mtime_ns]
    for folder in (*folders, resources.data_root() / "schemas"):
        stamps += sorted((entry.name, entry.stat().st_mtime_ns) for entry in os.scandir(folder) if entry.is_file())
    return digest(stamps)[:12]


def digest(value: object) -> str:
    text = value if isinstance(value, str) else repr(value)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


class Cache:
    """Values are what `marshal` takes: plain tuples, lists, dicts, text and numbers. No folder, no cache."""

    def __init__(self, folder: Path | None) -> None:
        self._file = folder / f"cache-{code_version()}.sqlite" if folder else None

    def memo(self, name: str, key: str, compute: Callable[[], Any]) -> Any:
        """The value last computed under `name`, if that was for the same `key`."""
        return self.derive(name, {"": key}, lambda _: compute())[""]

    def derive(self, name: str, ids: Mapping[str, str], compute: Callable[[str], Any]) -> dict[str, Any]:
        """`compute(path)` for each path, unless it is known for that content id.

        Large jobs are shared among processes, so `compute` must then be picklable.
        """
        return self.derive_batches(name, ids, partial(map, compute))

    def derive_batches(self, name: str, ids: Mapping[str, str], compute: Batch) -> dict[str, Any]:
        """Like `derive`, for a `compute` that is quicker on several paths at once."""
        values = self.known(name, ids)
        if missing := [path for path in ids if path not in values]:
            fresh = dict(zip(missing, _compute_all(compute, missing), strict=True))
            self._store(name, ids, fresh)
            values.update((path, marshal.loads(data)) for path, data in fresh.items())
        return values

    def known(self, name: str, ids: Mapping[str, str]) -> dict[str, Any]:
        """The values that are already kept for these paths and content ids."""
        query, arguments = "SELECT path, id, checksum, data FROM kept WHERE name = ?", [name]
        wanted: list[bytes] = []
        if len(ids) <= _FILES_PER_WORKER:
            wanted = [os.fsencode(path) for path in ids]
            query += f" AND path IN ({','.join('?' * len(wanted))})"
        rows = self._run(lambda database: database.execute(query, (*arguments, *wanted)).fetchall()) or ()
        return {
            path: marshal.loads(data)
            for raw, content_id, checksum, data in rows
            if type(raw) is type(data) is bytes
            and ids.get(path := os.fsdecode(raw)) == content_id
            and crc32(data) == checksum
        }

    def keep(self, name: str, ids: Mapping[str, str], values: Mapping[str, Any]) -> None:
        self._store(name, ids, {path: marshal.dumps(value) for path, value in values.items()})

    def keep_only(self, name: str, paths: Iterable[str]) -> None:
        """Forget what was kept for files that are gone."""

        def prune(database: sqlite3.Connection) -> None:
            stored = {path for (path,) in database.execute("SELECT path FROM kept WHERE name = ?", (name,))}
            gone = stored.difference(map(os.fsencode, paths))
            database.executemany("DELETE FROM kept WHERE name = ? AND path = ?", [(name, path) for path in gone])

        self._run(prune)

    def _store(self, name: str, ids: Mapping[str, str], fresh: Mapping[str, bytes]) -> None:
        rows = ((name, os.fsencode(path), ids[path], crc32(data), data) for path, data in fresh.items())
        self._run(lambda database: database.executemany("REPLACE INTO kept VALUES (?, ?, ?, ?, ?)", rows))

    def _run(self, job: Callable[[sqlite3.Connection], Any]) -> Any:
        if self._file is None:
            return None
        try:
            if not self._file.exists():
                _make_room(self._file)
            with closing(sqlite3.connect(self._file, timeout=0.5)) as database, database:
                database.executescript(
                    "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
                    "CREATE TABLE IF NOT EXISTS kept (name, path, id, checksum, data, PRIMARY KEY (name, path))"
                )
                return job(database)
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY):
                with suppress(OSError):
                    self._file.unlink()
            return None


def _make_room(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    others = sorted(file.parent.glob("cache-*.sqlite"), key=os.path.getmtime, reverse=True)
    for old in others[_KEPT_VERSIONS - 1 :]:
        old.unlink()


def _compute_share(compute: Batch, paths: Sequence[str]) -> list[bytes]:
    return [marshal.dumps(value) for batch in batches(paths) for value in compute(batch)]


def _compute_all(compute: Batch, paths: Sequence[str]) -> list[bytes]:
    if len(paths) < 2 * _FILES_PER_WORKER:
        return _compute_share(compute, paths)
    from fedmem.workers import in_workers

    return list(in_workers(partial(_compute_share, compute), paths, _FILES_PER_WORKER))
