"""Whether the index is behind the vault. This runs on every recall, so it only asks git and compares."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fedmem.git.timeline import Survey
from fedmem.recall.standing import stored_state
from fedmem.recall.store import View, transaction
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.vault import Vault

Progress = Callable[[int, int], None]  # files read, and files to read


class Target(NamedTuple):
    """The vault as one reader is to see it."""

    vault: Vault
    commit: str | None  # None before the first commit, and without git
    dirty: Sequence[str] = ()  # the paths to take from the disk instead

    @classmethod
    def committed(cls, vault: Vault) -> "Target":
        return cls(vault, vault.git.resolve("HEAD"))

    @classmethod
    def on_disk(cls, vault: Vault, survey: Survey | None) -> "Target":
        if vault.repository is None:
            return cls(vault, None, sorted(filter(is_indexed, vault.working_tree())))
        commit, paths = (survey or Survey(vault.repository, vault.prefix)).result()
        return cls(vault, commit, sorted(filter(is_indexed, paths)))


def is_indexed(path: str) -> bool:
    """What agents report changes with each use of a pack, and is not memory. Nor is a tool's own folder."""
    return not path.startswith((f"{layout.REPORTS}/", f"{layout.LOCKS}/", ".")) or path == layout.CONFIG


def refresh(database: sqlite3.Connection, target: Target, *, work: bool, progress: Progress | None) -> None:
    """Bring the `head` view up to date; with `work`, that view too."""
    sources: dict[View, str | None] = {"head": target.commit}
    if target.dirty:
        sources["work"] = digest([target.commit, *(_stamp(target.vault, path) for path in target.dirty)])
    elif stored_state(database, "work") and (work or _behind(database, sources)):
        sources["work"] = target.commit  # nobody reads it now, but it must let go of text that is gone
    if not _behind(database, sources):
        return
    from fedmem.recall.update import Update

    with transaction(database):
        update, behind = Update(database, target.vault, progress), _behind(database, sources)
        if "head" in behind:
            update.head(target.commit)
        if "work" in behind:
            update.work(sources["work"], target.dirty)
        update.forget()


def _behind(database: sqlite3.Connection, sources: dict[View, str | None]) -> list[View]:
    states = {view: stored_state(database, view) for view in sources}
    return [view for view, state in states.items() if state is None or state.source != sources[view]]


def _stamp(vault: Vault, path: str) -> tuple[object, ...]:
    try:
        status = os.lstat(f"{vault.root}/{path}")
    except OSError:
        return (path,)
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
