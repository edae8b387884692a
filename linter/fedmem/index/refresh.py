"""Finding out which trees of the index are out of date, and having them updated."""

import os
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple, Self

from fedmem.db import transaction
from fedmem.git import trees
from fedmem.index.store import TreeName
from fedmem.index.update import Progress, Update, is_indexed
from fedmem.index.visibility import stored_state
from fedmem.vault.cache import digest
from fedmem.vault.vault import Vault

Sources = dict[TreeName, str | None]  # The `TreeState.source` that each tree should have.


class Target(NamedTuple):
    """The state of the vault that one reader is to see."""

    vault: Vault
    commit: str | None  # This is None before the first commit, and without git.
    uncommitted: Sequence[str] = ()  # These paths are read from the disk instead.

    @classmethod
    def committed(cls, vault: Vault) -> Self:
        return cls(vault, vault.git.resolve("HEAD"))

    @classmethod
    def on_disk(cls, vault: Vault) -> Self:
        if vault.repository is None:
            return cls(vault, None, sorted(filter(is_indexed, vault.working_tree())))
        commit, paths = trees.status(vault.repository, vault.prefix)
        return cls(vault, commit, sorted(filter(is_indexed, paths)))


def refresh(database: sqlite3.Connection, target: Target, *, from_disk: bool, progress: Progress | None) -> None:
    """Bring the index up to date with a target. `from_disk` says that it was made with `Target.on_disk`."""
    sources: Sources = {"head": target.commit}
    if target.uncommitted:
        stamps = [_file_stamp(target.vault, path) for path in target.uncommitted]
        sources["work"] = digest([target.commit, *stamps])
    elif stored_state(database, "work") and (from_disk or _outdated(database, sources)):
        sources["work"] = target.commit  # Nobody reads this tree now, but it must let go of text that is gone.
    if not _outdated(database, sources):
        return

    with transaction(database):
        outdated = _outdated(database, sources)  # Another process may have done the work while this one waited.
        update = Update(database, target.vault, progress)
        if "head" in outdated:
            update.set_head(target.commit)
        if "work" in outdated:
            update.set_work(sources["work"], target.uncommitted)
        update.erase_unused_versions()


def _outdated(database: sqlite3.Connection, sources: Sources) -> list[TreeName]:
    outdated = []
    for tree, source in sources.items():
        state = stored_state(database, tree)
        if state is None or state.source != source:
            outdated.append(tree)
    return outdated


def _file_stamp(vault: Vault, path: str) -> tuple[object, ...]:
    """Return a value that changes whenever the file does."""
    try:
        status = os.lstat(f"{vault.root}/{path}")
    except OSError:
        return (path,)
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
