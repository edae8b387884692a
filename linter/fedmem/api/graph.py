"""Exporting one scope to a Graphiti store, and searching that store."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from fedmem.api.memory import Memory
from fedmem.errors import FedmemError

if TYPE_CHECKING:
    from datetime import date

    from fedmem.graph.store import GraphHit


def export_graph(memory: Memory, destination: str) -> int:
    """Write this scope's notes to a Graphiti store, in place of an earlier export. Return how many there are."""
    from fedmem.graph.facts import STATES, facts_in_scope
    from fedmem.paths import is_within

    memory.access.require_person("export a graph")
    if memory.request.everything:
        raise FedmemError("a graph holds one scope, so that clients stay apart", "Give --project or --client.")
    from fedmem.graph.store import is_url, write_facts

    if not is_url(destination) and is_within(os.path.realpath(destination), str(memory.vault.root.resolve())):
        raise FedmemError("a graph inside the vault would be committed with it", "Give a folder outside the vault.")
    reader = memory.open_reader(memory.access.for_export(), memory.request)
    facts = facts_in_scope(reader)
    write_facts(destination, facts)
    return sum(1 for fact in facts if fact.kind == STATES)


def search_graph(
    memory: Memory, destination: str, query: str, *, on: date | None = None, limit: int = 10
) -> list[GraphHit]:
    """Return the notes in a Graphiti store that match a query, and held today or `on` another day."""
    from datetime import date

    memory.access.require_person("search a graph, which may hold another scope and replaced decisions")
    from fedmem.graph.store import search_facts

    return search_facts(destination, query, on or date.today(), limit)
