"""The point in a vault's history from which agents are served only what a person vouched for.

Earlier releases served every commit, and what they served stays served. The committed file `.fedmem-start` marks the
place for every clone. Until a vault has that file, each clone records the place for itself.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedmem import limits
from fedmem.errors import TooLarge
from fedmem.git import history, trees
from fedmem.git.history import Commit
from fedmem.vault.cache import code_version
from fedmem.vault.plan import Plan, write_atomically
from fedmem.vault.vault import Vault

START_FILE = ".fedmem-start"

_COMMIT_ID = r"(?m)^([0-9a-f]{64}|[0-9a-f]{40})\s*$"
_EXPLANATION = "# After this commit, agents are served only the changes that a person vouched for. Keep this file.\n"


class Marker(NamedTuple):
    """The first commit that adds the start file. No later edit of that file counts."""

    commit: str
    last_exempt: list[str]  # These commits and their ancestors are served whoever made them.


def find_marker(vault: Vault, commits: Sequence[Commit]) -> Marker | None:
    """Return the marker among `commits`, which must be a whole history with parents first."""
    for commit in commits:
        for change in commit.changes:
            if change.path == vault.prefix + START_FILE and change.new_mode in (trees.PLAIN, trees.EXECUTABLE):
                named = _commit_named_in(vault, change.new_id)
                # The template's file names no commit, and the named one is gone if history was rewritten.
                if named and any(earlier.id == named for earlier in commits):
                    return Marker(commit.id, [named])
                return Marker(commit.id, commit.parents)
    return None


def recorded_start(vault: Vault) -> str | None:
    """Return the last exempt commit that this clone has recorded for itself, if any."""
    try:
        return _commit_id_in(_record_file(vault).read_bytes())
    except OSError:
        return None


def record_start(vault: Vault, head: str) -> str:
    """Record and return the commit that this clone had when fedmem was upgraded, as nearly as that can be told."""
    start = _head_at_upgrade(vault, head)
    with suppress(OSError):  # The repository may be read-only.
        write_atomically(_record_file(vault), f"{start}\n".encode())
    return start


def plan_start_file(plan: Plan, vault: Vault) -> None:
    """Plan to give a vault from an earlier release its start file, so that every clone starts where this one does."""
    head = vault.git.resolve("HEAD") if vault.repository else None
    if head is None or plan.read(START_FILE) is not None:
        return
    start = recorded_start(vault) or _head_at_upgrade(vault, head)
    plan.write(START_FILE, f"{_EXPLANATION}{start}\n".encode())


def _record_file(vault: Vault) -> Path:
    """It is beside the state folder, because deleting that folder must change nothing."""
    return vault.state_dir.with_name(f"{vault.state_dir.name}-start")


def _head_at_upgrade(vault: Vault, head: str) -> str:
    return history.head_before_pulls(vault.git, since=_upgrade_time(vault)) or head


def _upgrade_time(vault: Vault) -> float:
    """Return when this fedmem was installed or, if that is later, when another version last used the clone."""
    times = [os.stat(__file__).st_ctime]
    for file in vault.state_dir.glob("*-*.sqlite"):
        if code_version() not in file.name:
            with suppress(OSError):
                times.append(file.stat().st_mtime)
    return max(times)


def _commit_named_in(vault: Vault, blob_id: str) -> str | None:
    try:
        return _commit_id_in(trees.Blobs(vault.git).read(blob_id, limits.MAX_NOTE_BYTES))
    except TooLarge:
        return None


def _commit_id_in(data: bytes) -> str | None:
    match = re.search(_COMMIT_ID, data.decode("utf-8-sig", errors="replace"))
    return match[1] if match else None
