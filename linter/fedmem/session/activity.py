"""When each client's hook last ran, and what went wrong in it. A hook must stay silent, so `status` reads this."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from fedmem.agents.model import AGENT_NAMES, load_agent
from fedmem.errors import FedmemError
from fedmem.paths import state_file
from fedmem.vault.connections import connections

_RECENT_SECONDS = 7 * 24 * 3600
_LOG_BYTES = 64 * 1024
_MESSAGE_CHARACTERS = 400


class Activity(NamedTuple):
    name: str
    title: str
    set_up: bool  # by `fedmem connect`; a vault's own settings also run hooks
    last_fired: float | None  # seconds since the epoch


class HookError(NamedTuple):
    time: float
    client: str
    event: str
    message: str  # safe to print


def record_firing(name: str) -> None:
    with suppress(OSError):  # a read-only home is no reason to stop guarding
        file = state_file(f"fired-{name}")
        os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
        os.utime(file)


def describe(error: BaseException) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"the payload is not JSON: {error}"
    return str(error) if isinstance(error, FedmemError | ValueError | OSError) else f"{type(error).__name__}: {error}"


def record_error(name: str, event: str, error: BaseException) -> None:
    with suppress(Exception):  # there is nowhere left to report it
        from fedmem.scan.sanitize import sanitize

        texts = (" ".join(sanitize(text).split())[:_MESSAGE_CHARACTERS] for text in (name, event, describe(error)))
        with open(log := state_file("faults.log"), "a", encoding="ascii") as stream:
            stream.write(json.dumps(HookError(time.time(), *texts)._asdict()) + "\n")
        if os.path.getsize(log) > _LOG_BYTES:
            os.replace(log, f"{log}.1")


def agent_activity() -> list[Activity]:
    """The clients that are set up, or whose hook has ever run."""
    set_up = {name for connection in connections() for name, _ in connection.agents}
    fired = {
        name: os.path.getmtime(file) for name in AGENT_NAMES if os.path.exists(file := state_file(f"fired-{name}"))
    }
    names = [name for name in AGENT_NAMES if name in set_up or name in fired]
    return [Activity(name, load_agent(name).PROFILE.title, name in set_up, fired.get(name)) for name in names]


def recent_errors() -> list[HookError]:
    """The last week's, oldest first."""
    faults = []
    for name in ("faults.log.1", "faults.log"):
        with suppress(OSError), open(state_file(name), "rb") as stream:
            for line in stream:
                with suppress(ValueError, TypeError):  # a line that a crash cut off
                    if (fault := HookError(**json.loads(line))).time > time.time() - _RECENT_SECONDS:
                        faults.append(fault)
    return faults
