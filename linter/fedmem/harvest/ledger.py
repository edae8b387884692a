"""What harvest has already read. It holds only hashes, and losing it costs time: the inbox also refuses repeats."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from fedmem.errors import FedmemError
from fedmem.vault.cache import digest
from fedmem.vault.vault import Vault

Entry = tuple[object, ...]


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __contains__(self, entry: Entry) -> bool:
        return bool(self._database.execute("SELECT 1 FROM taken WHERE hash = ?", (_hash(entry),)).fetchone())

    def add(self, *entries: Entry) -> None:
        with self._database:
            self._database.executemany("REPLACE INTO taken VALUES (?)", [(_hash(entry),) for entry in entries])


@contextmanager
def open_ledger(vault: Vault, *, keep: bool) -> Iterator[Ledger]:
    """Without `keep`, it is a copy in memory."""
    file = vault.state_dir / "harvest.sqlite"
    try:
        if keep:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(file if keep else ":memory:", timeout=60)) as database:
            if not keep and file.exists():
                with closing(sqlite3.connect(file)) as kept:
                    kept.backup(database)
            database.executescript(
                "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS taken (hash PRIMARY KEY) WITHOUT ROWID"
            )
            yield Ledger(database)
    except sqlite3.Error as error:
        is_damaged = not isinstance(error, sqlite3.OperationalError)
        remedy = f"Delete {file} and run it again." if is_damaged else f"Check that {file} can be written."
        raise FedmemError(f"the harvest ledger cannot be used: {error}", remedy) from None


def _hash(entry: Entry) -> bytes:
    return bytes.fromhex(digest(entry))[:16]
