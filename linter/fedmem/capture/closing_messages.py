"""The closing message of the last session in each connected repository, kept in the user's private state.

A file's name stands for a repository with its vault and project, so no other connection can find it.
"""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedmem.paths import state_file, state_name
from fedmem.vault.connections import Connection

KEPT_SECONDS = 14 * 24 * 3600
_FOLDER = "closing-messages"


class ClosingMessage(NamedTuple):
    time: float  # in seconds since the epoch
    agent: str
    session: str
    branch: str
    gist: str
    transcript: str = ""  # where the message is still to be read, for an agent whose hook is not given it


def save(connection: Connection, message: ClosingMessage) -> None:
    file = _files(connection)[0]
    file.parent.mkdir(mode=0o700, exist_ok=True)
    temporary = file.with_suffix(f".{os.getpid()}")
    temporary.write_text(json.dumps(message._asdict()), encoding="ascii")
    os.utime(temporary, (message.time, message.time))  # `sweep` goes by this, so that it need not open the file
    temporary.replace(file)


def load(connection: Connection) -> ClosingMessage | None:
    """Return the repository's closing message, unless it is missing, damaged or has lapsed."""
    for file in _files(connection):
        with suppress(OSError, ValueError, TypeError):
            message = ClosingMessage(**json.loads(file.read_bytes()))
            if not _has_lapsed(message.time):
                return message
            file.unlink()
    return None


def erase(connection: Connection) -> None:
    for file in _files(connection):
        file.unlink(missing_ok=True)


def sweep(known: Iterable[Connection]) -> None:
    """Erase every message that has lapsed, or that belongs to none of these connections."""
    wanted = {file.stem for connection in known for file in _files(connection)}
    for file in Path(state_file(_FOLDER)).glob("*"):
        with suppress(OSError):
            if file.stem not in wanted or _has_lapsed(file.stat().st_mtime):
                file.unlink()


def _has_lapsed(written: float) -> bool:
    return time.time() - written > KEPT_SECONDS


def _files(connection: Connection) -> list[Path]:
    """Return the connection's file, followed by those that it had before its repository moved."""
    files = []
    for repository in (connection.repository, *connection.former):
        name = state_name((repository, connection.vault, connection.project))
        files.append(Path(state_file(_FOLDER, f"{name}.json")))
    return files
