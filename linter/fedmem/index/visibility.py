"""A view of the vault as the index records it, and the trust and place that each file has there."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from fedmem.index.store import View
from fedmem.vault.cache import digest
from fedmem.vault.config import Config
from fedmem.vault.note import Header
from fedmem.vault.scope import Ownership, ScopeIndex
from fedmem.vault.trust import Trust, trust

_HEADERS = "SELECT id, path, fields, parsed_ok FROM files JOIN notes USING (id) WHERE"


class Visibility(NamedTuple):
    trust: Trust
    place: Ownership

    @classmethod
    def unpacked(cls, row: list[Any]) -> "Visibility":
        trusted, *names, placed = row
        clients, projects, domains = map(frozenset, names)
        return cls(trusted, Ownership(clients, projects, domains, placed))

    def packed(self) -> str:
        return json.dumps([self.trust, *map(sorted, self.place[:3]), self.place.placed])


class State(NamedTuple):
    """What a view was made from, and all that the place of a file depends on besides the file."""

    source: str | None
    config: dict[str, Any]
    homes: list[str]  # the folder of each project, client and domain
    projects: dict[str, list[Any]]  # the path of each PROJECT.md -> its fields, and whether it parsed

    def owners(self) -> ScopeIndex:
        def header(path: str) -> Header:
            fields, parsed_ok = self.projects[path]
            return Header(path, fields, {}, parsed_ok)

        return ScopeIndex([*self.homes, *self.projects], header, Config(self.config).scope.places)


def stored_state(database: sqlite3.Connection, view: View) -> State | None:
    row = database.execute("SELECT state FROM views WHERE name = ?", (view,)).fetchone()
    return State(*row[0]) if row else None


def settle(
    database: sqlite3.Connection,
    view: View,
    source: str | None,
    config: dict[str, Any],
    entered: Collection[int],
    kinds: Collection[str],
) -> None:
    """Work out the standings that may have changed: `entered` files are new to the view, and `kinds` came or went."""
    before = stored_state(database, view)
    present = f"{view} IS NOT NULL"
    homes = database.execute(f"SELECT DISTINCT home FROM files WHERE {present} AND home != ''")
    if before and "project" not in kinds:
        projects = before.projects
    else:
        found = _headers(database, f"{present} AND kind = 'project'").values()
        projects = {header.path: [header.fields, header.parsed_ok] for header in found}
    state = State(source, config, sorted(home for (home,) in homes), projects)
    if before is None or before[1:] != state[1:]:
        headers = _headers(database, present)
    else:
        decisions = f" OR ({present} AND kind = 'decision')" if "decision" in kinds else ""
        headers = _headers(database, f"id IN ({','.join(map(str, entered))}){decisions}")
    _record(database, view, dict(zip(headers, _standings(state.owners(), headers.values()), strict=True)))
    database.execute("REPLACE INTO views VALUES (?, ?)", (view, json.dumps(state)))


def _headers(database: sqlite3.Connection, condition: str) -> dict[int, Header]:
    rows = database.execute(f"{_HEADERS} {condition}")
    return {number: Header(path, fields, {}, bool(parsed_ok)) for number, path, fields, parsed_ok in rows}


def _standings(owners: ScopeIndex, headers: Collection[Header]) -> Iterable[Visibility]:
    """If one decision is among the headers, all of the view's must be."""
    from fedmem.vault.decisions import Decisions
    from fedmem.vault.layout import kind_of

    decisions = Decisions(header for header in headers if kind_of(header.path) == "decision")
    for header in headers:
        trusted = decisions.trust(header.path) if header.path in decisions.headers else trust(header)
        yield Visibility(trusted, owners.place(header))


def _record(database: sqlite3.Connection, view: View, standings: dict[int, Visibility]) -> None:
    """A standing's number comes from its content, so it means the same to a reader after any refresh or rebuild."""
    packed = {standing: standing.packed() for standing in set(standings.values())}
    numbers = {standing: int(digest(text)[:15], 16) for standing, text in packed.items()}
    database.executemany(
        "INSERT OR IGNORE INTO standings VALUES (?, ?)", [(numbers[each], packed[each]) for each in packed]
    )
    updates = [(numbers[standing], file) for file, standing in standings.items()]
    database.executemany(f"UPDATE files SET {view} = ?1 WHERE id = ?2 AND {view} != ?1", updates)
