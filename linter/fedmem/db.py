"""Opening fedmem's own SQLite files. Every one is disposable, so a damaged file is deleted and made again."""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

# Nothing here is worth waiting for the disk, and deleted text must not stay in the file or reach a temporary one.
_PRAGMAS = "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
# These errors are about the machine or another process. Any other means that the file's content is wrong.
_UNAVAILABLE = ("BUSY", "LOCKED", "CANTOPEN", "FULL", "IOERR", "PERM", "READONLY")


def connect(file: Path | None, schema: str = "", *, timeout: float = 5) -> sqlite3.Connection:
    """Open a database that only this user can read, or one in memory if `file` is None, and run `schema` in it.

    Each statement commits by itself. Use `transaction` to group several.
    """
    if file is not None and not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
    database = sqlite3.connect(
        file or ":memory:",
        timeout=timeout,
        detect_types=sqlite3.PARSE_DECLTYPES,
        isolation_level=None,
        check_same_thread=False,
    )
    try:
        database.executescript(_PRAGMAS + schema)
    except BaseException:
        database.close()
        raise
    return database


def run(file: Path, schema: str, job: Callable[[sqlite3.Connection], Result], *, timeout: float = 5) -> Result:
    """Run `job` on a database. If the file is damaged, run it again on a new one.

    Raises OSError or sqlite3.Error if the file is busy or cannot be written.
    """
    try:
        with closing(connect(file, schema, timeout=timeout)) as database:
            return job(database)
    except sqlite3.Error as error:
        if not discard_if_damaged(file, error):
            raise
    with closing(connect(file, schema, timeout=timeout)) as database:
        return job(database)


def discard_if_damaged(file: Path, error: Exception) -> bool:
    """Delete the file if `error` shows that it is damaged, and return whether it does."""
    name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
    if isinstance(error, OSError) or name.startswith(_UNAVAILABLE):
        return False
    with suppress(OSError):
        file.unlink()
    return True


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Commit the block's statements together, or none of them."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def move_to_memory(database: sqlite3.Connection) -> sqlite3.Connection:
    """Close a database, and return a copy of it in memory."""
    copy = connect(None)
    with closing(database):
        # `backup` would wait for ever on a locked file, while a read gives up after the timeout.
        database.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
        database.backup(copy)
    return copy


def placeholders(values: Collection[object]) -> str:
    """Return `?,?,?` for an IN list of these values."""
    return ",".join("?" * len(values))
