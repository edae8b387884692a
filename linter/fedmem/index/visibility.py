"""Recording the trust and ownership of each file in a tree of the index."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Self

from fedmem.db import placeholders
from fedmem.index.store import TreeName, id_list, in_chunks, integer_key
from fedmem.vault import layout
from fedmem.vault.config import Config
from fedmem.vault.decisions import Decisions
from fedmem.vault.note import Header
from fedmem.vault.scope import Ownership, ScopeIndex, is_client_file
from fedmem.vault.trust import Trust


class Visibility(NamedTuple):
    """Everything about a file that decides who is served it."""

    trust: Trust
    ownership: Ownership
    amended_by: tuple[str, ...] = ()  # The paths of the decisions that replace a part of this one.
    project: str = ""  # For a file that is served in place, the only project that it is served to.

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        ownership = Ownership(
            clients=frozenset(stored["clients"]),
            projects=frozenset(stored["projects"]),
            domains=frozenset(stored["domains"]),
            is_known=stored["is_known"],
            named=frozenset(stored["named"]),
            named_in_entries=frozenset(stored["named_in_entries"]),
        )
        return cls(stored["trust"], ownership, tuple(stored["amended_by"]), stored["project"])

    def to_dict(self) -> dict[str, Any]:
        return {
            "trust": self.trust,
            "amended_by": self.amended_by,
            "project": self.project,
            "clients": sorted(self.ownership.clients),
            "projects": sorted(self.ownership.projects),
            "domains": sorted(self.ownership.domains),
            "is_known": self.ownership.is_known,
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
    removed_ids: Collection[int],
) -> None:
    """Work out each visibility that may have changed after files came or went, and record the tree's new state."""
    scope_index = _scope_index(database, tree, Config(config))
    state = TreeState(source, config, scope_index.to_dict())
    previous = stored_state(database, tree)

    in_tree = f"{tree} IS NOT NULL AND project = ''"
    related = _related_ids(database)
    if previous is None or previous.scope_index != state.scope_index:
        affected = in_tree
    elif related.isdisjoint([*added_ids, *removed_ids]):
        affected = f"id IN ({id_list(added_ids)})"
    else:  # One can supersede another, so they are all judged together.
        affected = f"id IN ({id_list(added_ids)}) OR ({in_tree} AND id IN ({id_list(related)}))"
    skill_files = f"SELECT 1 FROM files WHERE id IN ({id_list(added_ids)}) AND path GLOB '{layout.SKILLS}/*'"
    if database.execute(skill_files).fetchone():
        affected += f" OR ({in_tree} AND path GLOB '{layout.SKILLS}/*')"  # A skill is judged with its files.
    headers = _headers(database, affected)

    decisions = Decisions(header for file_id, header in headers.items() if file_id in related)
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
    _point_to_amendments(decisions, headers, visibilities)
    _store(database, tree, visibilities)
    database.execute("REPLACE INTO trees VALUES (?, ?)", (tree, json.dumps(state._asdict())))


def judge_in_place(database: sqlite3.Connection, project: str) -> None:
    """Work out the visibility of each file that a project serves in place. No field of theirs can widen it."""
    headers = _headers(database, "project = ? AND project != ''", [project])
    decisions = Decisions(headers.values())
    ownership = Ownership(clients=frozenset(), projects=frozenset({project}), domains=frozenset())
    visibilities = {}
    for file_id, header in headers.items():
        visibilities[file_id] = Visibility(decisions.trust(header.path), ownership, project=project)
    _point_to_amendments(decisions, headers, visibilities)
    _store(database, "head", visibilities)
    _store(database, "work", visibilities)


def _related_ids(database: sqlite3.Connection) -> set[int]:
    """Return the decisions, the notes that replace others, and the notes that those name, in any tree."""
    ids = {file_id for (file_id,) in database.execute("SELECT id FROM files WHERE kind = 'decision'")}
    names = set()
    for file_id, replaces in database.execute("SELECT id, replaces FROM files WHERE replaces != ''"):
        ids.add(file_id)
        names.update(replaces.split("\n"))
    for chunk in in_chunks(names):
        query = f"SELECT id FROM files WHERE name IN ({placeholders(chunk)}) AND +kind = 'note'"
        ids.update(file_id for (file_id,) in database.execute(query, chunk))
    return ids


def _point_to_amendments(decisions: Decisions, headers: dict[int, Header], visibilities: dict[int, Visibility]) -> None:
    """Record what replaces a part of each decision, if everyone who is served the decision may know of it."""
    ids = {header.path: file_id for file_id, header in headers.items()}
    for path in decisions.headers:
        own = visibilities[ids[path]].ownership
        known = []
        for newer in decisions.amended_by(path):
            other = visibilities[ids[newer]].ownership
            is_no_narrower = other.clients <= own.clients and other.projects <= own.projects
            if other.is_known and is_no_narrower and other.named <= own.named | own.clients:
                known.append(newer)
        visibilities[ids[path]] = visibilities[ids[path]]._replace(amended_by=tuple(known))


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
    # Jumping from each folder to the next in their index is much quicker than DISTINCT, which reads every entry.
    query = f"""
        WITH RECURSIVE folders (folder) AS (
            SELECT ''
            UNION ALL
            SELECT (SELECT min(member_folder) FROM files WHERE member_folder > folder)
            FROM folders WHERE folder IS NOT NULL
        )
        SELECT folder FROM folders
        WHERE folder != '' AND EXISTS (SELECT 1 FROM files WHERE member_folder = folder AND {tree} IS NOT NULL)
    """
    member_folders = [folder for (folder,) in database.execute(query)]
    headers = _headers(database, f"{tree} IS NOT NULL AND kind = 'project'")
    by_path = {header.path: header for header in headers.values()}
    for header in _headers(database, f"{tree} IS NOT NULL AND name = 'context'").values():
        if is_client_file(header.path):
            by_path[header.path] = header
    return ScopeIndex([*member_folders, *by_path], by_path.__getitem__, config.scope.places)


def _headers(database: sqlite3.Connection, condition: str, arguments: Sequence[str] = ()) -> dict[int, Header]:
    query = f"SELECT id, path, fields, parsed_ok FROM files JOIN notes USING (id) WHERE {condition}"
    rows = database.execute(query, arguments)
    return {file_id: Header(path, fields, {}, bool(parsed_ok)) for file_id, path, fields, parsed_ok in rows}


def _store(database: sqlite3.Connection, tree: TreeName, visibilities: dict[int, Visibility]) -> None:
    ids = {}
    for visibility in set(visibilities.values()):
        text = json.dumps(visibility.to_dict())
        # The id comes from the content, so it means the same to an open reader after any refresh or rebuild.
        ids[visibility] = integer_key(text)
        database.execute("INSERT OR IGNORE INTO visibilities VALUES (?, ?)", (ids[visibility], text))
    updates = [(ids[visibility], file_id) for file_id, visibility in visibilities.items()]
    database.executemany(f"UPDATE files SET {tree} = ?1 WHERE id = ?2 AND {tree} IS NOT ?1", updates)
