"""The closing message of the last session in each connected repository, kept in the user's private state.

A file's name stands for a repository with its vault and project, so no other connection can find it.
"""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from glob import glob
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
    os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
    temporary = f"{file}.{os.getpid()}"
    with open(temporary, "w", encoding="ascii") as stream:
        stream.write(json.dumps(message._asdict()))
    os.utime(temporary, (message.time, message.time))  # `sweep` goes by this, so that it need not open the file
    os.replace(temporary, file)


def load(connection: Connection) -> ClosingMessage | None:
    """Return the repository's closing message, unless it is missing, damaged or has lapsed."""
    for file in _files(connection):
        with suppress(OSError, ValueError, TypeError):
            with open(file, "rb") as stream:
                message = ClosingMessage(**json.load(stream))
            if not _has_lapsed(message.time):
                return message
            os.remove(file)
    return None


def erase(connection: Connection) -> None:
    for file in _files(connection):
        with suppress(FileNotFoundError):
            os.remove(file)


def sweep(known: Iterable[Connection]) -> None:
    """Erase every message that has lapsed, or that belongs to none of these connections."""
    wanted = {file for connection in known for file in _files(connection)}
    for name in glob("*", root_dir=state_file(_FOLDER)):
        file = state_file(_FOLDER, name)
        is_wanted = file.startswith(tuple(wanted))  # This also spares a temporary file that is being written.
        with suppress(OSError):
            if not is_wanted or _has_lapsed(os.path.getmtime(file)):
                os.remove(file)


def _has_lapsed(written: float) -> bool:
    return time.time() - written > KEPT_SECONDS


def _files(connection: Connection) -> list[str]:
    """Return the connection's file, followed by those that it had before its repository moved."""
    files = []
    for repository in (connection.repository, *connection.former):
        name = state_name((repository, connection.vault, connection.project))
        files.append(state_file(_FOLDER, f"{name}.json"))
    return files
