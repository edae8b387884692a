"""When each agent's hook last ran, and what went wrong in it. A hook must stay silent, so `status` reads this."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from fedmem.agents.model import AGENT_NAMES, load_agent
from fedmem.errors import FedmemError
from fedmem.paths import state_file, touch
from fedmem.vault.connections import connections

_RECENT_SECONDS = 7 * 24 * 3600
_ERROR_LOG = "faults.log"
_MAX_LOG_BYTES = 64 * 1024
_MAX_MESSAGE_CHARACTERS = 400


class Activity(NamedTuple):
    name: str
    title: str
    set_up: bool  # by `fedmem connect`; a vault's own settings also run hooks
    last_fired: float | None  # seconds since the epoch


class HookError(NamedTuple):
    time: float
    agent: str
    event: str
    message: str  # safe to print


def record_firing(agent: str) -> None:
    """Record that an agent's hook has just run."""
    with suppress(OSError):  # a read-only home is no reason to stop guarding
        file = state_file(f"fired-{agent}")
        touch(file)
        os.utime(file)


def agent_activity() -> list[Activity]:
    """Return the agents that are set up, or whose hook has ever run."""
    set_up = {name for connection in connections() for name, _ in connection.agents}
    found = []
    for name in AGENT_NAMES:
        file = state_file(f"fired-{name}")
        last_fired = os.path.getmtime(file) if os.path.exists(file) else None
        if name in set_up or last_fired is not None:
            found.append(Activity(name, load_agent(name).PROFILE.title, name in set_up, last_fired))
    return found


def describe(error: BaseException) -> str:
    """Return an error as a message for the user."""
    if isinstance(error, json.JSONDecodeError):
        return f"the payload is not JSON: {error}"
    if isinstance(error, FedmemError | ValueError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def record_error(agent: str, event: str, error: BaseException) -> None:
    """Add an error to the log, which is rotated when it is full."""
    with suppress(Exception):  # there is nowhere left to report it
        from fedmem.scan.sanitize import one_line  # the scanner is too slow to load in a hook that has not failed

        agent, event, message = (one_line(text)[:_MAX_MESSAGE_CHARACTERS] for text in (agent, event, describe(error)))
        log = state_file(_ERROR_LOG)
        with open(log, "a", encoding="ascii") as stream:
            stream.write(json.dumps(HookError(time.time(), agent, event, message)._asdict()) + "\n")
        if os.path.getsize(log) > _MAX_LOG_BYTES:
            os.replace(log, f"{log}.1")


def recent_errors() -> list[HookError]:
    """Return the last week's errors, oldest first."""
    errors = []
    for name in (f"{_ERROR_LOG}.1", _ERROR_LOG):
        with suppress(OSError), open(state_file(name), "rb") as stream:
            for line in stream:
                with suppress(ValueError, TypeError):  # a crash may have cut the line off
                    error = HookError(**json.loads(line))
                    if error.time > time.time() - _RECENT_SECONDS:
                        errors.append(error)
    return errors
