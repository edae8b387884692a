"""The record of what `fedmem harvest` has already read and proposed. It stores only hashes.

The file is disposable. Without it, the next harvest reads everything again, and the inbox skips what it already knows.
"""

import sqlite3
from collections.abc import Callable, Iterable
from functools import partial

from fedmem import db
from fedmem.errors import FedmemError
from fedmem.vault.cache import digest
from fedmem.vault.vault import Vault

# The values that identify a transcript, a turn or a suggestion. The first says which of the three it is.
RecordKey = tuple[object, ...]

_SCHEMA = "CREATE TABLE IF NOT EXISTS taken (hash PRIMARY KEY) WITHOUT ROWID"
_TIMEOUT_SECONDS = 60


class HarvestRecord:
    """A set of keys that lasts from one harvest to the next. In a dry run, additions are not saved."""

    def __init__(self, vault: Vault, *, dry_run: bool) -> None:
        self._file = vault.state_dir / "harvest.sqlite"
        self._dry_run = dry_run
        self._hashes: set[bytes] = set()
        if self._file.exists() or not dry_run:
            self._hashes = self._run(_select_hashes)

    def __contains__(self, key: RecordKey) -> bool:
        return _hash(key) in self._hashes

    def add(self, keys: Iterable[RecordKey]) -> None:
        hashes = [_hash(key) for key in keys]
        if not self._dry_run:
            self._run(partial(_insert_hashes, hashes))
        self._hashes.update(hashes)

    def _run(self, job: Callable[[sqlite3.Connection], db.Result]) -> db.Result:
        try:
            return db.run(self._file, _SCHEMA, job, timeout=_TIMEOUT_SECONDS)
        except (OSError, sqlite3.Error) as error:
            remedy = f"Check that {self._file} can be written."
            raise FedmemError(f"the harvest record cannot be used: {error}", remedy) from None


def _select_hashes(database: sqlite3.Connection) -> set[bytes]:
    return {value for (value,) in database.execute("SELECT hash FROM taken")}


def _insert_hashes(hashes: list[bytes], database: sqlite3.Connection) -> None:
    with db.transaction(database):
        database.executemany("REPLACE INTO taken VALUES (?)", [(value,) for value in hashes])


def _hash(key: RecordKey) -> bytes:
    return bytes.fromhex(digest(key))[:16]
