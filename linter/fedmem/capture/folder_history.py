"""Which projects each repository's folder has been connected to, and since when.

Agents file conversations by folder, and a folder can pass from one client to another. The record is in the user's
private state, so that it outlasts a disconnection.
"""

import json
import math
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from fedmem.agents.records import Transcript, start_time
from fedmem.errors import FedmemError
from fedmem.paths import state_file
from fedmem.vault import places
from fedmem.vault.connections import Connection
from fedmem.vault.layout import name_key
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
            _write(self._periods)

    def is_only_for(self, vault: str, project: str, git_dir: str, transcript: Transcript) -> bool:
        """Return whether a folder belonged to no other project at any time during a conversation in it."""
        if self._began_in_outer_work(vault, project, git_dir, transcript):
            return False
        periods = self._periods.get(git_dir, [])
        ends = [*(period.since for period in periods[1:]), math.inf]
        for period, end in zip(periods, ends, strict=False):
            is_other = period.vault != vault or period.project != project
            if is_other and period.since <= transcript.written and self._start_time(transcript) < end:
                return False
        return True

    def was_other_work(self, vault: str, project: str, git_dir: str) -> bool:
        """Return whether a place was ever connected to another project."""
        return any(period.vault != vault or period.project != project for period in self._periods.get(git_dir, []))

    def _began_in_outer_work(self, vault: str, project: str, git_dir: str, transcript: Transcript) -> bool:
        """Return whether a conversation is from before its folder was split off from another project's place."""
        if not places.is_part(git_dir) and not places.is_plain(git_dir):
            return False
        outer = set(places.possible_keys(places.folder_of(git_dir))) - {git_dir}
        if not any(self.was_other_work(vault, project, key) for key in outer):
            return False
        return self._start_time(transcript) < places.marked_at(git_dir)

    def _add(self, connection: Connection) -> None:
        periods = self._periods.get(connection.repository)
        if periods and (periods[-1].vault != connection.vault or periods[-1].project != connection.project):
            periods.append(Period(connection.vault, connection.project, time.time()))
            self.taken_over.append(connection)


def file() -> str:
    return state_file(_FILE)


def folders() -> list[str]:
    """Return the git folders that the record covers."""
    return list(_load())


def replace_projects(vault: str, keys: Collection[str], new: str) -> None:
    """Record a new name for some of a vault's projects. With an empty name, their conversations are no project's."""
    stored = _load()
    for periods in stored.values():
        for index, period in enumerate(periods):
            if period.vault == vault and name_key(period.project) in keys:
                periods[index] = period._replace(project=new)
    if stored:
        _write(stored)


def _write(periods: dict[str, list[Period]]) -> None:
    plan = Plan(None)
    plan.write(file(), json.dumps(periods).encode())
    plan.apply()


def _load() -> dict[str, list[Period]]:
    try:
        with open(file(), "rb") as stream:
            return {git_dir: [Period(*row) for row in rows] for git_dir, rows in json.load(stream).items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, TypeError, AttributeError) as error:
        remedy = "Fix it, or delete it. Each folder's past conversations then count as its present project's."
        raise FedmemError(f"{file()} is damaged: {error}", remedy) from None
