"""`fedmem graph`, which writes one scope to a Graphiti store and searches it."""

import click

from fedmem.api.graph import export_graph, search_graph
from fedmem.api.memory import Memory
from fedmem.cli.options import format_option, open_memory
from fedmem.cli.recall import parse_day, scope_options
from fedmem.output import echo, echo_json, plural

_LINE_CHARACTERS = 220


@click.group()
def graph() -> None:
    """Export one scope to a Graphiti graph, or search that graph."""


@graph.command()
@click.argument("destination", metavar="DEST")
@format_option
@scope_options
def export(memory: Memory, destination: str, output_format: str) -> None:
    """Write one scope's notes, decisions, owners, links and dates to a graph, replacing the last export.

    DEST is a folder, `bolt://HOST` for Neo4j, or `falkor://HOST` for FalkorDB.
    """
    count = export_graph(memory, destination)
    if output_format == "json":
        echo_json({"notes": count})
    else:
        echo(f"Exported {plural(count, 'note')}.")


@graph.command()
@click.argument("destination", metavar="DEST")
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--on", metavar="DATE", help="Find what held on that day. Default: today.")
@click.option("--limit", type=click.IntRange(min=1), default=10, help="The number of results to show. Default: 10.")
@format_option
@click.option("--vault", hidden=True, expose_value=False)  # Every command takes this, but a graph stands alone.
def search(destination: str, words: tuple[str, ...], on: str | None, limit: int, output_format: str) -> None:
    """Find the notes in a graph that match a question, and that held on a day."""
    hits = search_graph(open_memory(None), destination, " ".join(words), on=parse_day(on, "--on"), limit=limit)
    if output_format == "json":
        echo_json({"results": [hit._asdict() for hit in hits]})
        return
    if not hits:
        echo("Nothing in the graph matches.")
    for hit in hits:
        period = f"{hit.valid_at} to {hit.invalid_at}" if hit.invalid_at else f"since {hit.valid_at}"
        echo(f"{hit.path} ({period})")
        echo("  ", " ".join(hit.fact.split())[:_LINE_CHARACTERS])
