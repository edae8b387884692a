"""Writing facts to a Graphiti store and searching them, with no language model. This needs the `graph` extra.

Importing this module turns off Graphiti's telemetry, and its reading of `.env` files.
"""

import asyncio
import logging
import os
import tempfile
import uuid
import warnings
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote, urlsplit

from fedmem.errors import FedmemError
from fedmem.graph.facts import STATES, Entity, Fact
from fedmem.index.embedding_model import Model, usable_model
from fedmem.index.query import parse
from fedmem.recall.listing import Period

os.environ["GRAPHITI_TELEMETRY_ENABLED"] = "false"
os.environ["PYTHON_DOTENV_DISABLED"] = "1"
# These would print a failed query's text, and a traceback for each of the driver's background tasks.
for _logger in ("graphiti_core", "neo4j", "asyncio"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())

try:
    from graphiti_core.driver.driver import GraphDriver
    from graphiti_core.edges import EntityEdge
    from graphiti_core.embedder import EmbedderClient
    from graphiti_core.graph_queries import get_fulltext_indices
    from graphiti_core.nodes import EntityNode
    from graphiti_core.search.search_filters import SearchFilters
    from graphiti_core.search.search_utils import edge_fulltext_search, edge_similarity_search, rrf
    from graphiti_core.utils.bulk_utils import add_nodes_and_edges_bulk
    from graphiti_core.utils.maintenance.graph_data_operations import clear_data
except ImportError:
    _REMEDY = 'Install fedmem with its `graph` extra. In a clone of fedmem, run: pip install ".[graph]"'
    raise FedmemError("the graph commands need graphiti-core", _REMEDY) from None

Result = TypeVar("Result")

_GROUP = "fedmem"  # In a server's store, nothing outside this group is read or deleted.
_KUZU_FILE = "graph.kuzu"
_NEO4J_SCHEMES = ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")
_FALKORDB_SCHEMES = ("falkor", "falkordb", "redis")
_FALKORDB_PORT = 6379
_MAX_CANDIDATES = 1000
_MIN_COSINE = 0.25
_MAX_QUERY_WORDS = 30

# This entity records which model made the store's vectors.
_EXPORT = Entity("Export", "fedmem", "fedmem export")


class GraphHit(NamedTuple):
    """A note that the graph found. The fields are the JSON keys."""

    path: str
    title: str
    fact: str
    valid_at: str
    invalid_at: str | None


class _Embedder(EmbedderClient):
    """Graphiti stores a vector with everything. Without a model, each gets the same placeholder."""

    def __init__(self, model: Model | None) -> None:
        self._model = model
        self.name = str(model.manifest.checksum) if model else "none"

    async def create(self, input_data: Any) -> list[float]:
        if self._model is None:
            return [1.0]
        return [float(value) for value in self._model.embed(input_data[0])]


def is_url(destination: str) -> bool:
    return "://" in destination


def write_facts(destination: str, facts: Sequence[Fact]) -> None:
    """Replace what an earlier export put in a store with these facts."""
    if is_url(destination):
        _run(_write(destination, facts))
        return
    # A new file takes the old one's place, so no withdrawn text is left in a free page, and a failure changes nothing.
    folder = Path(destination)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        _run(_write(scratch, facts))
        (folder / f"{_KUZU_FILE}.wal").unlink(missing_ok=True)
        Path(scratch, _KUZU_FILE).replace(folder / _KUZU_FILE)


def search_facts(destination: str, query: str, day: date, limit: int) -> list[GraphHit]:
    """Return the notes that match a query and held on a day, best first."""
    if not is_url(destination) and not Path(destination, _KUZU_FILE).is_file():
        raise FedmemError(f"there is no graph in {destination}", "Make one with `fedmem graph export`.")
    return _run(_search(destination, query, day, limit))


def _run(job: Coroutine[Any, Any, Result]) -> Result:
    try:
        return asyncio.run(job)
    except FedmemError:
        raise
    except Exception as error:  # Each store's library has errors of its own.
        reason = str(error).partition("\n")[0]
        raise FedmemError(f"the graph store could not be used: {reason}") from None


async def _write(destination: str, facts: Sequence[Fact]) -> None:
    embedder = _Embedder(usable_model())
    entities = {entity for fact in facts for entity in (fact.source, fact.target)}
    entities.add(_EXPORT._replace(summary=embedder.name))
    nodes = [_node(entity) for entity in sorted(entities)]
    async with _open(destination) as driver:
        if is_url(destination):
            await driver.build_indices_and_constraints()
            await clear_data(driver, [_GROUP])
        await add_nodes_and_edges_bulk(driver, [], [], nodes, [_edge(fact) for fact in facts], embedder)
        if not is_url(destination):  # Graphiti leaves Kuzu's full-text indexes to its caller.
            for statement in get_fulltext_indices(driver.provider):
                await driver.execute_query(statement)


async def _search(destination: str, query: str, day: date, limit: int) -> list[GraphHit]:
    """The dates are compared here, and not by the store, because FalkorDB's index gives wrong answers for them."""
    words = " ".join(term.text for term in parse(query)[:_MAX_QUERY_WORDS])
    if not words:
        return []
    wanted = SearchFilters(edge_types=[STATES])
    model = usable_model()
    embedder = _Embedder(model)
    async with _open(destination) as driver:
        rankings = [await edge_fulltext_search(driver, words, wanted, [_GROUP], _MAX_CANDIDATES)]
        exports = await EntityNode.get_by_uuids(driver, [_uuid(_EXPORT)])
        if model and model.knows_language(query) and [export.summary for export in exports] == [embedder.name]:
            vector = await embedder.create([query])
            rankings.append(
                await edge_similarity_search(driver, vector, None, None, wanted, [_GROUP], _MAX_CANDIDATES, _MIN_COSINE)
            )

    edges = {edge.uuid: edge for ranking in rankings for edge in ranking if _period(edge).includes(day)}
    best_first, _ = rrf([[edge.uuid for edge in ranking if edge.uuid in edges] for ranking in rankings])
    return [_hit(edges[edge_id]) for edge_id in best_first[:limit]]


@asynccontextmanager
async def _open(destination: str) -> AsyncIterator[GraphDriver]:
    if not is_url(destination):
        from graphiti_core.driver.kuzu_driver import KuzuDriver

        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            embedded = KuzuDriver(str(Path(destination, _KUZU_FILE)))
        with embedded.db, embedded.client:  # Graphiti's own `close` leaves the file open.
            yield embedded
        return
    driver = await _connect(destination)
    try:
        yield driver
    finally:
        await driver.close()  # type: ignore[no-untyped-call]


async def _connect(url: str) -> GraphDriver:
    parts = urlsplit(url)
    user = unquote(parts.username or "") or None
    password = unquote(parts.password or "") or os.environ.get("FEDMEM_GRAPH_PASSWORD")
    database = parts.path.strip("/")
    if parts.scheme in _NEO4J_SCHEMES:
        from graphiti_core.driver.neo4j_driver import Neo4jDriver

        address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        neo4j = Neo4jDriver(address, user or "neo4j", password, database or "neo4j")
        await neo4j.client.verify_connectivity()  # A query would try again for half a minute.
        return neo4j
    if parts.scheme in _FALKORDB_SCHEMES and parts.hostname:
        from graphiti_core.driver.falkordb_driver import FalkorDriver

        return FalkorDriver(parts.hostname, parts.port or _FALKORDB_PORT, user, password, database=database or _GROUP)
    raise FedmemError("that URL is not a graph store's", "Give a folder, `bolt://HOST` or `falkor://HOST`.")


def _uuid(entity: Entity) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"fedmem:{entity.kind}:{entity.key}"))


def _node(entity: Entity) -> EntityNode:
    return EntityNode(
        uuid=_uuid(entity),
        name=entity.name,
        summary=entity.summary,
        labels=[entity.kind],
        group_id=_GROUP,
        attributes={"key": entity.key},
    )


def _edge(fact: Fact) -> EntityEdge:
    return EntityEdge(
        source_node_uuid=_uuid(fact.source),
        target_node_uuid=_uuid(fact.target),
        name=fact.kind,
        fact=fact.text,
        group_id=_GROUP,
        created_at=datetime.now(UTC),
        valid_at=_midnight(fact.period.since),
        invalid_at=_midnight(fact.period.until) if fact.period.until else None,
        attributes={"path": fact.target.key, "title": fact.target.name},
    )


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def _period(edge: EntityEdge) -> Period:
    since = edge.valid_at or edge.created_at
    return Period(since.date(), edge.invalid_at.date() if edge.invalid_at else None)


def _hit(edge: EntityEdge) -> GraphHit:
    since, until = _period(edge)
    return GraphHit(
        path=edge.attributes["path"],
        title=edge.attributes["title"],
        fact=edge.fact,
        valid_at=since.isoformat(),
        invalid_at=until.isoformat() if until else None,
    )
