"""`fedmem search`, `context`, `rules` and `history`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from fedmem.cli.options import echo_json, echo_progress, format_option, open_vault, vault_option
from fedmem.index.reader import Reader, reader_here
from fedmem.recall.budget import DEFAULT_BUDGET, TIERS, Tier
from fedmem.recall.history import chain, mermaid, render_history
from fedmem.recall.rules import effective_rules, render_rules
from fedmem.vault.pack_usage import MARKS

if TYPE_CHECKING:
    from fedmem.index.reader import Reader

_OPTIONS = (
    click.option("--project", metavar="NAME", help="Read as this project. Default: the connected one."),
    click.option("--client", metavar="NAME", help="Read as this client, with its projects."),
    click.option("--domain", "domains", metavar="NAME", multiple=True, help="Of the domains, only this. Repeatable."),
    click.option("--all", "everything", is_flag=True, help="Read every scope. For a person only."),
    click.option("--as-of", metavar="DATE", help="Answer from the vault as it was committed by the end of that day."),
    vault_option,
)


def with_reader(command: Callable[..., None]) -> Callable[..., None]:
    """Add the scope options to a command, which gets a Reader in their place."""

    @wraps(command)
    def run(vault_path: str | None, as_of: str | None, **options: Any) -> None:
        scope = {name: options.pop(name) for name in ("project", "client", "domains", "everything")}
        progress = _show_progress if sys.stderr.isatty() else None
        command(reader_here(open_vault(vault_path), as_of=_day(as_of), progress=progress, **scope), **options)

    decorated: Callable[..., None] = run
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def _day(written: str | None) -> date | None:
    if written is None:
        return None
    from fedmem.markdown.dates import parse_date

    try:
        return parse_date(written)
    except ValueError as error:
        raise click.BadParameter(f"it {error}. Write it as YYYY-MM-DD.", param_hint="--as-of") from None


def _show_progress(done: int, total: int) -> None:
    click.echo(f"\rIndexing {done:,} of {total:,} files", err=True, nl=done == total)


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
        click.echo(notes.render_hits(hits, _BOLD) if styled else notes.render_hits(hits))
        if not hits and reader.wider:
            echo_progress(reader.wider)


def _search_sessions(reader: Reader, query: str, limit: int, output_format: str) -> None:
    from fedmem.capture import session_search

    hits = session_search.search_sessions(reader, query, limit, echo_progress)
    if output_format == "json":
        echo_json(results=[hit._asdict() for hit in hits])
    else:
        click.echo(session_search.render(hits))


@click.command()
@click.argument("pack", required=False)
@click.option(
    "--budget",
    type=int,
    default=DEFAULT_BUDGET,
    metavar="TOKENS",
    help=f"The most to print. A token is taken as 4 ASCII characters, or 1 of any other. Default: {DEFAULT_BUDGET}.",
)
@click.option("--tier", type=click.Choice(TIERS), help="Give every note in this form, or leave it out.")
@click.option("--mark", type=click.Choice(MARKS), help="Say how the pack served, instead of loading it.")
@format_option
@with_reader
def context(
    reader: Reader, pack: str | None, budget: int, tier: Tier | None, mark: str | None, output_format: str
) -> None:
    """Load a context pack within a budget, or list the packs in scope."""
    from fedmem.recall.context import assemble
    from fedmem.recall.feedback import mark_use
    from fedmem.recall.pack_resolver import find_pack, list_packs, render_packs

    data: dict[str, object]
    if pack is None:
        if mark:
            raise click.UsageError("--mark needs the name of a pack.")
        packs = list_packs(reader)
        data, text = {"packs": [each._asdict() for each in packs]}, render_packs(packs)
    elif mark:
        path = find_pack(reader, pack).path
        flagged = mark_use(reader, path, mark)
        data = {"pack": path, "mark": mark, "flagged": flagged}
        text = f"Marked {path} as {mark}." + " It is flagged for review." * flagged
    else:
        assembled = assemble(reader, pack, budget=budget, tier=tier)
        data, text = assembled.data(), assembled.text.removesuffix("\n")
    if output_format == "json":
        echo_json(**data)
    else:
        click.echo(text)


@click.command()
@format_option
@with_reader
def rules(reader: Reader, output_format: str) -> None:
    """Show the rules in force for a project, with its approved overrides in place."""
    effective = effective_rules(reader)
    if output_format == "json":
        echo_json(rules=[rule.data() for rule in effective])
    else:
        click.echo(render_rules(effective))


@click.command()
@click.argument("decision", metavar="ID")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "mermaid", "json"]),
    default="text",
    help="How to print the chain.",
)
@with_reader
def history(reader: Reader, decision: str, output_format: str) -> None:
    """Show what a decision replaced and what replaced it, with who and when."""
    steps = chain(reader, decision)
    if output_format == "json":
        echo_json(chain=[step._asdict() for step in steps])
    else:
        click.echo(mermaid(steps) if output_format == "mermaid" else render_history(steps))
