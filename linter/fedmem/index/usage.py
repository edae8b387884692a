"""How often each note was recalled on this machine. The counts are never committed, and never raise a note's trust."""

import sqlite3
from collections.abc import Collection
from contextlib import suppress

from fedmem import db
from fedmem.vault.vault import Vault

_FILE = "recalls.sqlite"  # It is apart from the index, which is rebuilt whenever fedmem changes.
_SCHEMA = "CREATE TABLE IF NOT EXISTS recalls (path TEXT PRIMARY KEY, count INTEGER)"
_ADD_ONE = "INSERT INTO recalls VALUES (?, 1) ON CONFLICT (path) DO UPDATE SET count = count + 1"
_WAIT_SECONDS = 1


def add_recalls(vault: Vault, paths: Collection[str]) -> None:
    """Add one to each note's count. If that cannot be saved, the count is lost and the recall still succeeds."""

    def add(database: sqlite3.Connection) -> None:
        with db.transaction(database):
            database.executemany(_ADD_ONE, [(path,) for path in paths])

    if paths:
        with suppress(OSError, sqlite3.Error):
            db.run(vault.state_dir / _FILE, _SCHEMA, add, timeout=_WAIT_SECONDS)


def recall_counts(vault: Vault) -> dict[str, int]:
    """Return the count of each note that was recalled, or nothing if the counts cannot be read."""

    def read(database: sqlite3.Connection) -> dict[str, int]:
        return dict(database.execute("SELECT path, count FROM recalls"))

    try:
        return db.run(vault.state_dir / _FILE, _SCHEMA, read, timeout=_WAIT_SECONDS)
    except (OSError, sqlite3.Error):
        return {}
