"""When each client's hook last ran, and what went wrong in it. A hook must stay silent, so `status` reads this."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from fedmem.clients.model import NAMES, client
from fedmem.errors import FedmemError
from fedmem.vault.connections import connections, user_folder

_RECENT_SECONDS = 7 * 24 * 3600
_LOG_BYTES = 64 * 1024
_MESSAGE_CHARACTERS = 400


class Activity(NamedTuple):
    name: str
    title: str
    set_up: bool  # by `fedmem connect`; a vault's own settings also run hooks
    last_fired: float | None  # seconds since the epoch


class Fault(NamedTuple):
    time: float
    client: str
    event: str
    message: str  # safe to print


def state_file(*names: str) -> str:
    """A path in this user's private folder for what hooks remember."""
    folder = user_folder("XDG_STATE_HOME", "~/.local/state")
    if not os.path.isdir(folder):
        with suppress(OSError):  # a reader finds nothing there, and a writer fails by itself
            os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.path.join(folder, *names)


def record_firing(name: str) -> None:
    with suppress(OSError):  # a read-only home is no reason to stop guarding
        file = state_file(f"fired-{name}")
        os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
        os.utime(file)


def describe(error: BaseException) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"the payload is not JSON: {error}"
    return str(error) if isinstance(error, FedmemError | ValueError | OSError) else f"{type(error).__name__}: {error}"


def record_fault(name: str, event: str, error: BaseException) -> None:
    with suppress(Exception):  # there is nowhere left to report it
        from fedmem.guards.display import clean

        texts = (" ".join(clean(text).split())[:_MESSAGE_CHARACTERS] for text in (name, event, describe(error)))
        with open(log := state_file("faults.log"), "a", encoding="ascii") as stream:
            stream.write(json.dumps(Fault(time.time(), *texts)._asdict()) + "\n")
        if os.path.getsize(log) > _LOG_BYTES:
            os.replace(log, f"{log}.1")


def agent_activity() -> list[Activity]:
    """The clients that are set up, or whose hook has ever run."""
    set_up = {name for connection in connections() for name, _ in connection.agents}
    fired = {name: os.path.getmtime(file) for name in NAMES if os.path.exists(file := state_file(f"fired-{name}"))}
    names = [name for name in NAMES if name in set_up or name in fired]
    return [Activity(name, client(name).PROFILE.title, name in set_up, fired.get(name)) for name in names]


def recent_faults() -> list[Fault]:
    """The last week's, oldest first."""
    faults = []
    for name in ("faults.log.1", "faults.log"):
        with suppress(OSError), open(state_file(name), "rb") as stream:
            for line in stream:
                with suppress(ValueError, TypeError):  # a line that a crash cut off
                    if (fault := Fault(**json.loads(line))).time > time.time() - _RECENT_SECONDS:
                        faults.append(fault)
    return faults
