"""Indexing the files that a project's `sources` serve in place, as its connected repository last committed them.

Their rows have the project's key in `files.project`. They are in the `head` and `work` trees, and never in `past`.
"""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedmem.db import transaction
from fedmem.errors import FedmemError
from fedmem.git import history, trees
from fedmem.git.repository import GitError, Repository
from fedmem.index.update import Update, is_printable
from fedmem.index.visibility import judge_in_place, stored_state
from fedmem.vault.connections import Connection
from fedmem.vault.record_paths import IN_PLACE, is_document
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.snapshot import Stored
from fedmem.vault.source_folders import connections_of, other_projects_in, repository_to_serve, source_folders
from fedmem.vault.vault import Vault


class SourceState(NamedTuple):
    """What one project's rows were made from."""

    connection: str  # `Connection.repository`
    top: str
    git_dir: str
    commit: str
    folders: list[str]
    left_out: Sequence[str] = ()  # the repository's folders that are other projects

    @property
    def repository(self) -> Repository:
        return Repository(Path(self.top), Path(self.git_dir))


def refresh_in_place(database: sqlite3.Connection, vault: Vault, project: str | None, own: Connection | None) -> None:
    """Bring one project's rows up to date, and erase those of any project whose source or connection has gone."""
    stored = _stored_states(database)
    if not stored and project is None:
        return
    head = stored_state(database, "head")
    assert head
    scope_index = ScopeIndex.from_dict(head.scope_index)  # Only a source that a person committed is served.

    wanted: dict[str, SourceState | None] = {}
    for other, state in stored.items():
        if other != project and not _is_still_wanted(vault, other, state, scope_index):
            wanted[other] = None
    if project:
        wanted[project] = _current_state(vault, project, own, scope_index)

    for name, wanted_state in wanted.items():
        if wanted_state == stored.get(name):
            continue
        try:
            _set_state(database, vault, name, wanted_state)
        except GitError:  # A damaged repository must not stop the rest of the memory. `status` reports its sources.
            _set_state(database, vault, name, None)


def _stored_states(database: sqlite3.Connection) -> dict[str, SourceState]:
    return {project: SourceState(**state) for project, state in database.execute("SELECT project, state FROM sources")}


def _connected(vault: Vault, project: str) -> list[Connection]:
    try:
        return connections_of(vault.root, project)
    except FedmemError:  # The list of connections is damaged, which `status` reports.
        return []


def _is_still_wanted(vault: Vault, project: str, state: SourceState, scope_index: ScopeIndex) -> bool:
    if state.folders != source_folders(scope_index.sources_of(project)):
        return False
    return any(connection.repository == state.connection for connection in _connected(vault, project))


def _current_state(vault: Vault, project: str, own: Connection | None, scope_index: ScopeIndex) -> SourceState | None:
    folders = source_folders(scope_index.sources_of(project))
    chosen = repository_to_serve(_connected(vault, project), own) if folders else None
    if chosen is None:
        return None
    connection, repository = chosen
    with suppress(GitError, OSError):
        if commit := repository.resolve("HEAD"):
            top, git_dir = str(repository.top), str(repository.git_dir)
            return SourceState(connection.repository, top, git_dir, commit, folders, other_projects_in(connection))
    return None


def _set_state(database: sqlite3.Connection, vault: Vault, project: str, state: SourceState | None) -> None:
    """Make a project's rows match a state, reading only the files that the index does not have yet."""
    ids = _committed_documents(state) if state else {}
    with transaction(database):
        update = Update(database, vault)
        new_paths = set(ids)
        gone = []
        query = "SELECT id, path, content_id FROM files WHERE project = ? AND project != ''"
        for file_id, path, content_id in database.execute(query, (project,)):
            if ids.get(path) == content_id:
                new_paths.discard(path)
            else:
                gone.append((file_id,))
        database.executemany("UPDATE files SET head = NULL, work = NULL WHERE id = ?", gone)
        update.erase_unused_versions(at_once=state is None or len(gone) > len(new_paths))

        if state is None:
            database.execute("DELETE FROM sources WHERE project = ?", (project,))
        else:
            update.add_versions(Stored(state.repository, trees.Listing(ids, {})), sorted(new_paths), project)
            _record_days(database, project, state)
            database.execute("REPLACE INTO sources VALUES (?, ?)", (project, json.dumps(state._asdict())))
        if gone or new_paths:
            judge_in_place(database, project)
            update.erase_unused_vectors()


def _committed_documents(state: SourceState) -> dict[str, str]:
    """Return the content id of each document. Only git's own objects are read, so no link or submodule is followed."""
    listing = trees.list_tree(state.repository, state.commit, "", state.folders)
    left_out = tuple(f"{folder}/" for folder in state.left_out)
    ids = {}
    for path, content_id in listing.ids.items():
        if path.startswith(left_out):
            continue
        if listing.modes.get(path) in (None, trees.EXECUTABLE) and is_document(path) and is_printable(path):
            ids[IN_PLACE + path] = content_id
    return ids


def _record_days(database: sqlite3.Connection, project: str, state: SourceState) -> None:
    """Date each new row by the file's own date, or else by its last commit, which takes longer to find."""
    is_new = "project = ? AND project != '' AND changed IS NULL"
    database.execute(f"UPDATE files SET changed = day WHERE {is_new}", (project,))
    rows = database.execute(f"SELECT path, id FROM files WHERE {is_new}", (project,))
    ids = {path.removeprefix(IN_PLACE): file_id for path, file_id in rows}
    days = history.last_changed(state.repository, state.commit, "", ids, within=state.folders)
    updates = [(day.isoformat(), ids[path]) for path, day in days.items()]
    database.executemany("UPDATE files SET changed = ? WHERE id = ?", updates)
