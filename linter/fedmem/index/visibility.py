"""Recording the trust and ownership of each file in a tree of the index."""

import json
import sqlite3
from collections.abc import Collection
from typing import Any, NamedTuple, Self

from fedmem.index.store import TreeName, id_list
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.config import Config
from fedmem.vault.decisions import Decisions
from fedmem.vault.note import Header
from fedmem.vault.scope import Ownership, ScopeIndex, is_client_file
from fedmem.vault.trust import Trust

_ID_DIGITS = 15  # This many hexadecimal digits fit in one of SQLite's integers.


class Visibility(NamedTuple):
    """Everything about a file that decides who is served it."""

    trust: Trust
    ownership: Ownership

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        ownership = Ownership(
            clients=frozenset(stored["clients"]),
            projects=frozenset(stored["projects"]),
            domains=frozenset(stored["domains"]),
            is_known=stored["placed"],
            named=frozenset(stored["named"]),
            named_in_entries=frozenset(stored["named_in_entries"]),
        )
        return cls(stored["trust"], ownership)

    def to_dict(self) -> dict[str, Any]:
        return {
            "trust": self.trust,
            "clients": sorted(self.ownership.clients),
            "projects": sorted(self.ownership.projects),
            "domains": sorted(self.ownership.domains),
            "placed": self.ownership.is_known,
            "named": sorted(self.ownership.named),
            "named_in_entries": sorted(self.ownership.named_in_entries),
        }


class TreeState(NamedTuple):
    """What a tree was made from, and what the ownership of its files depends on."""

    source: str | None  # A commit, or a digest of the uncommitted edits. The tree is current while this is the same.
    config: dict[str, Any]  # `Config.values`
    scope_index: dict[str, Any]  # `ScopeIndex.to_dict()`


def stored_state(database: sqlite3.Connection, tree: TreeName) -> TreeState | None:
    """Return a tree's state, or None if the index does not have that tree yet."""
    row = database.execute("SELECT state FROM trees WHERE name = ?", (tree,)).fetchone()
    if row is None:
        return None
    (state,) = row
    return TreeState(**state)


def update_visibility(
    database: sqlite3.Connection,
    tree: TreeName,
    source: str | None,
    config: dict[str, Any],
    *,
    added_ids: Collection[int],
    decisions_changed: bool,
) -> None:
    """Work out each visibility that may have changed after files came or went, and record the tree's new state."""
    scope_index = _scope_index(database, tree, Config(config))
    state = TreeState(source, config, scope_index.to_dict())
    previous = stored_state(database, tree)

    in_tree = f"{tree} IS NOT NULL"
    if previous is None or previous.scope_index != state.scope_index:
        affected = in_tree
    elif decisions_changed:  # One decision can supersede another, so they are all judged together.
        affected = f"id IN ({id_list(added_ids)}) OR ({in_tree} AND kind = 'decision')"
    else:
        affected = f"id IN ({id_list(added_ids)})"
    skill_files = f"SELECT 1 FROM files WHERE id IN ({id_list(added_ids)}) AND path GLOB '{layout.SKILLS}/*'"
    if database.execute(skill_files).fetchone():
        affected += f" OR ({in_tree} AND path GLOB '{layout.SKILLS}/*')"  # A skill is judged with its files.
    headers = _headers(database, affected)

    decisions = Decisions(header for header in headers.values() if layout.kind_of(header.path) == "decision")
    today = _scope_index(database, "head", Config(config)) if tree == "past" else None
    visibilities = {}
    for file_id, text in database.execute(f"SELECT id, source FROM files JOIN notes USING (id) WHERE {affected}"):
        header = headers[file_id]
        ownership = scope_index.ownership_of(header, text)
        if today:  # An old note may name a client that has only since got its folder.
            now = today.ownership_of(header, text)
            ownership = ownership._replace(named=now.named, named_in_entries=now.named_in_entries)
        visibilities[file_id] = Visibility(decisions.trust_of(header), ownership)
    _confine_files_of_skills(headers, visibilities)
    _store(database, tree, visibilities)
    database.execute("REPLACE INTO trees VALUES (?, ?)", (tree, json.dumps(state._asdict())))


def _confine_files_of_skills(headers: dict[int, Header], visibilities: dict[int, Visibility]) -> None:
    """Withhold the files in a skill's folder from everyone who may not have the skill."""
    skills = {}
    for file_id, header in headers.items():
        folder, _, name = header.path.rpartition("/")
        if name.lower() == "skill.md" and folder.startswith(layout.SKILLS) and folder.count("/") > 1:
            skills[folder] = visibilities[file_id].ownership
    for file_id, header in headers.items():
        folder = header.path.rpartition("/")[0]
        while folder.startswith(layout.SKILLS) and folder not in skills:
            folder = folder.rpartition("/")[0]
        if folder in skills:
            skill, own = skills[folder], visibilities[file_id].ownership
            ownership = own._replace(
                clients=own.clients | skill.clients,
                projects=own.projects | skill.projects,
                named=own.named | skill.named,
            )
            visibilities[file_id] = visibilities[file_id]._replace(ownership=ownership)


def _scope_index(database: sqlite3.Connection, tree: TreeName, config: Config) -> ScopeIndex:
    query = f"SELECT DISTINCT member_folder FROM files WHERE {tree} IS NOT NULL AND member_folder != ''"
    member_folders = [folder for (folder,) in database.execute(query)]
    headers = _headers(database, f"{tree} IS NOT NULL AND kind = 'project'")
    by_path = {header.path: header for header in headers.values()}
    for header in _headers(database, f"{tree} IS NOT NULL AND name = 'context'").values():
        if is_client_file(header.path):
            by_path[header.path] = header
    return ScopeIndex([*member_folders, *by_path], by_path.__getitem__, config.scope.places)


def _headers(database: sqlite3.Connection, condition: str) -> dict[int, Header]:
    rows = database.execute(f"SELECT id, path, fields, parsed_ok FROM files JOIN notes USING (id) WHERE {condition}")
    return {file_id: Header(path, fields, {}, bool(parsed_ok)) for file_id, path, fields, parsed_ok in rows}


def _store(database: sqlite3.Connection, tree: TreeName, visibilities: dict[int, Visibility]) -> None:
    ids = {}
    for visibility in set(visibilities.values()):
        text = json.dumps(visibility.to_dict())
        # The id comes from the content, so it means the same to an open reader after any refresh or rebuild.
        ids[visibility] = int(digest(text)[:_ID_DIGITS], 16)
        database.execute("INSERT OR IGNORE INTO visibilities VALUES (?, ?)", (ids[visibility], text))
    updates = [(ids[visibility], file_id) for file_id, visibility in visibilities.items()]
    database.executemany(f"UPDATE files SET {tree} = ?1 WHERE id = ?2 AND {tree} != ?1", updates)
