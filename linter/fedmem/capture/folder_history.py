"""Which projects each repository's folder has been connected to, and since when.

Agents file conversations by folder, and a folder can pass from one client to another. The record is in the user's
private state, so that it outlasts a disconnection.
"""

import json
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from fedmem.agents.records import Transcript, start_time
from fedmem.errors import FedmemError
from fedmem.paths import state_file
from fedmem.vault.connections import Connection
from fedmem.vault.plan import Plan

_FILE = "folder-history.json"


class Period(NamedTuple):
    """It lasts until the next period of the same folder begins."""

    vault: str
    project: str
    since: float  # in seconds since the epoch; a folder's first period also covers all that came before


class FolderHistory:
    """The periods of each git folder, brought up to date with these connections."""

    def __init__(self, known: Sequence[Connection]) -> None:
        self._periods = _load()
        self._start_time = cache(start_time)
        self.taken_over: list[Connection] = []  # those whose folder is only now seen to have left another project
        for connection in known:
            if connection.applies_to(connection.repository):
                self._add(connection)
        for connection in known:
            for git_dir in (connection.repository, *connection.former):
                self._periods.setdefault(git_dir, [Period(connection.vault, connection.project, 0)])
        if self.taken_over:
            self.save()

    def save(self) -> None:
        with suppress(OSError, FedmemError):  # a read-only home, as in the sandbox, must not stop a search
            plan = Plan(None)
            plan.write(state_file(_FILE), json.dumps(self._periods).encode())
            plan.apply()

    def is_only_for(self, vault: str, project: str, git_dir: str, transcript: Transcript) -> bool:
        """Return whether a folder belonged to no other project at any time during a conversation in it."""
        periods = self._periods.get(git_dir, [])
        ends = [*(period.since for period in periods[1:]), math.inf]
        for period, end in zip(periods, ends, strict=False):
            is_other = period.vault != vault or period.project != project
            if is_other and period.since <= transcript.written and self._start_time(transcript) < end:
                return False
        return True

    def _add(self, connection: Connection) -> None:
        periods = self._periods.get(connection.repository)
        if periods and (periods[-1].vault != connection.vault or periods[-1].project != connection.project):
            periods.append(Period(connection.vault, connection.project, time.time()))
            self.taken_over.append(connection)


def _load() -> dict[str, list[Period]]:
    try:
        with open(state_file(_FILE), "rb") as stream:
            return {git_dir: [Period(*row) for row in rows] for git_dir, rows in json.load(stream).items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, TypeError, AttributeError) as error:
        remedy = "Fix it, or delete it. Each folder's past conversations then count as its present project's."
        raise FedmemError(f"{state_file(_FILE)} is damaged: {error}", remedy) from None
