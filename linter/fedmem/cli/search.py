"""`fedmem search`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from fedmem.cli.common import echo_json, echo_progress, format_option
from fedmem.cli.scope import with_reader

if TYPE_CHECKING:
    from fedmem.recall.reader import Reader

_BOLD = ("\x1b[1m", "\x1b[0m")


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=1), default=10, help="The most results. Default: 10.")
@click.option("--type", "types", metavar="TYPE", multiple=True, help="Only notes of this type, such as decision.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Only notes with this tag. Repeatable.")
@click.option("--status", "statuses", metavar="STATUS", multiple=True, help="Only notes with this status.")
@click.option("--inbox", is_flag=True, help="Also search the suggestions that wait. For a person only.")
@click.option("--history", is_flag=True, help="Also search superseded and archived notes. For a person only.")
@click.option("--sessions", is_flag=True, help="Search agents' past conversations instead of notes.")
@format_option
@with_reader
def search(
    reader: Reader, words: tuple[str, ...], limit: int, sessions: bool, output_format: str, **filters: Any
) -> None:
    """Find notes by a question, a "quoted phrase" or an identifier."""
    query = " ".join(words)
    if sessions:
        if any(filters.values()) or reader.as_of:
            raise click.UsageError("--sessions takes no filter but the scope and --limit.")
        _search_sessions(reader, query, limit, output_format)
        return
    from fedmem.recall import search as notes

    hits = notes.search(reader, query, limit=limit, **filters)
    if output_format == "json":
        echo_json(results=[hit.data() for hit in hits])
    else:
        styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        click.echo(notes.render(hits, _BOLD) if styled else notes.render(hits))
        if not hits and reader.wider:
            echo_progress(reader.wider)


def _search_sessions(reader: Reader, query: str, limit: int, output_format: str) -> None:
    from fedmem.harvest import sessions

    hits = sessions.search_sessions(reader, query, limit, echo_progress)
    if output_format == "json":
        echo_json(results=[hit._asdict() for hit in hits])
    else:
        click.echo(sessions.render(hits))
