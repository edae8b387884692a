"""How often each note was recalled on this machine. The counts are never committed, and never raise a note's trust."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fedmem.index.reader import Reader
    from fedmem.vault.vault import Vault

_FILE = "recalls.sqlite"  # apart from the index, which is rebuilt whenever fedmem changes
_ADD = "INSERT INTO recalls VALUES (?, 1) ON CONFLICT (path) DO UPDATE SET count = count + 1"


def count_recalls(reader: Reader, paths: Iterable[str]) -> None:
    """Looking at the past is not a use of today's note."""
    if (rows := [(path,) for path in paths]) and reader.as_of is None:
        _run(reader.vault, lambda database: database.executemany(_ADD, rows))


def recall_counts(vault: Vault) -> dict[str, int]:
    return _run(vault, lambda database: dict(database.execute("SELECT path, count FROM recalls"))) or {}


def _run(vault: Vault, job: Callable[[sqlite3.Connection], Any]) -> Any:
    """A count that cannot be kept is lost, rather than the recall that it counts."""
    file = vault.state_dir / _FILE
    try:
        with closing(sqlite3.connect(file, timeout=1)) as database, database:
            database.executescript(
                "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS recalls (path TEXT PRIMARY KEY, count INTEGER)"
            )
            return job(database)
    except sqlite3.OperationalError:  # busy or read-only
        return None
    except sqlite3.DatabaseError:  # damaged
        with suppress(OSError):
            file.unlink()
        return None
