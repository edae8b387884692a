"""`fedmem brief`, `search`, `show`, `list`, `context`, `rules` and `history`.

The index sanitises a note's text when it reads it, so these results are printed as they are.
"""

import os
import sys
from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import Any

import click

from fedmem.agents.model import AGENT_NAMES
from fedmem.api.memory import Memory
from fedmem.api.recall import mark_pack, meaning_hint, scope_hint, search_sessions, unplaced_hint
from fedmem.cli.options import format_option, open_memory, vault_option
from fedmem.markdown.dates import parse_date
from fedmem.output import Safe, echo, echo_json, echo_notice, progress_line
from fedmem.recall.budget import DEFAULT_BUDGET, TIERS, Tier
from fedmem.recall.render import (
    render_history,
    render_hits,
    render_list,
    render_mermaid,
    render_note,
    render_packs,
    render_rules,
)
from fedmem.vault.pack_usage import MARKS

Command = Callable[..., None]

_BOLD = ("\x1b[1m", "\x1b[0m")
_SCOPE_OPTIONS = (
    click.option("--project", metavar="NAME", help="Read this project's memory. Default: the connected project."),
    click.option("--client", metavar="NAME", help="Read this client's memory, with that of its projects."),
    click.option("--domain", "domains", metavar="NAME", multiple=True, help="Read only this domain. Repeatable."),
    click.option("--all", "everything", is_flag=True, help="Read every scope. For a person only."),
    click.option("--as-of", metavar="DATE", help="Read the vault as it was committed by the end of that day."),
    vault_option,
)


def scope_options(command: Command) -> Command:
    """Add the options that choose a scope. The command is given a Memory in their place."""

    @wraps(command)
    def run(vault_path: str | None, as_of: str | None, **options: Any) -> None:
        scope = {name: options.pop(name) for name in ("project", "client", "domains", "everything")}
        on_indexing = progress_line("Indexing", "files")
        command(open_memory(vault_path, as_of=parse_day(as_of, "--as-of"), on_indexing=on_indexing, **scope), **options)

    decorated: Command = run
    for option in reversed(_SCOPE_OPTIONS):
        decorated = option(decorated)
    return decorated


def parse_day(text: str | None, option: str) -> date | None:
    if text is None:
        return None
    try:
        return parse_date(text)
    except ValueError as error:
        raise click.BadParameter(f"it {error}. Write it as YYYY-MM-DD.", param_hint=option) from None


def _print(output_format: str, data: dict[str, Any], text: str) -> None:
    if output_format == "json":
        echo_json(data, safe=True)
    else:
        echo(Safe(text))


@click.command()
@click.option("--agent", type=click.Choice(AGENT_NAMES), help="Fit it to this agent's limit.")
@format_option
@scope_options
def brief(memory: Memory, agent: str | None, output_format: str) -> None:
    """Print what an agent that starts here is given."""
    given = memory.brief(agent)
    _print(output_format, given.data(), given.text)
    if given.warning and output_format == "text":
        echo_notice(given.warning)


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=1), default=10, help="The number of results to show. Default: 10.")
@click.option("--type", "types", metavar="TYPE", multiple=True, help="Only notes of this type, such as decision.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Only notes with this tag. Repeatable.")
@click.option("--status", "statuses", metavar="STATUS", multiple=True, help="Only notes with this status.")
@click.option("--inbox", is_flag=True, help="Also search the pending suggestions. For a person only.")
@click.option("--history", is_flag=True, help="Also search superseded and archived notes. For a person only.")
@click.option("--sessions", is_flag=True, help="Search agents' past conversations instead of notes.")
@format_option
@scope_options
def search(
    memory: Memory, words: tuple[str, ...], limit: int, sessions: bool, output_format: str, **filters: Any
) -> None:
    """Find notes by a question, a "quoted phrase" or an identifier."""
    query = " ".join(words)
    if sessions:
        if any(filters.values()) or click.get_current_context().params["as_of"]:
            raise click.UsageError("--sessions takes no filter but the scope and --limit.")
        _search_sessions(memory, query, limit, output_format)
        return
    with memory.reading_once():
        hits = memory.search(query, limit=limit, **filters)
        use_bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        text = render_hits(hits, _BOLD) if use_bold else render_hits(hits)
        _print(output_format, {"results": [hit.data() for hit in hits]}, text)
        if len(hits) < limit and (unplaced := unplaced_hint(memory, query, filters["types"], filters["tags"])):
            echo_notice(unplaced)
        elif not hits and output_format == "text":
            for hint in filter(None, (scope_hint(memory), meaning_hint(memory))):
                echo_notice(Safe(hint))


def _search_sessions(memory: Memory, query: str, limit: int, output_format: str) -> None:
    messages = search_sessions(memory, query, limit=limit, notify=echo_notice)
    text = "\n".join(f"{message.title} [session {message.session}]\n    {message.snippet}" for message in messages)
    if not messages:
        text = "No conversation in scope matches. Each belongs to the project of the repository where it began."
    _print(output_format, {"results": [message._asdict() for message in messages]}, text)


@click.command()
@click.argument("words", metavar="NOTE", nargs=-1, required=True)
@click.option("--history", is_flag=True, help="Also open a superseded or archived note. For a person only.")
@format_option
@scope_options
def show(memory: Memory, words: tuple[str, ...], history: bool, output_format: str) -> None:
    """Show one note, by its path, name, id or [[link]], with its date and backlinks."""
    note = memory.show(" ".join(words), history=history)
    _print(output_format, note.data(), render_note(note))


@click.command("list")
@click.option("--type", "types", metavar="TYPE", multiple=True, help="Only notes of this type, such as decision.")
@click.option("--on", metavar="DATE", help="Only what held on that day, by the notes' own dates.")
@format_option
@scope_options
def list_(memory: Memory, types: tuple[str, ...], on: str | None, output_format: str) -> None:
    """List the memory in scope, newest first."""
    notes = memory.list(types=types, on=parse_day(on, "--on"))
    _print(output_format, {"notes": [note._asdict() for note in notes]}, render_list(notes))
    if not notes and output_format == "text" and (hint := scope_hint(memory)):
        echo_notice(Safe(hint))


@click.command()
@click.argument("pack", required=False)
@click.option(
    "--budget",
    type=int,
    default=DEFAULT_BUDGET,
    metavar="TOKENS",
    help=f"How much to print. A token is 4 ASCII characters, or 1 of any other kind. Default: {DEFAULT_BUDGET}.",
)
@click.option("--tier", type=click.Choice(TIERS), help="Give every note in this form, or leave it out.")
@click.option("--mark", type=click.Choice(MARKS), help="Record how useful the pack was, instead of loading it.")
@format_option
@scope_options
def context(
    memory: Memory, pack: str | None, budget: int, tier: Tier | None, mark: str | None, output_format: str
) -> None:
    """Load a context pack within a budget, or list the packs in scope."""
    if pack is None:
        if mark:
            raise click.UsageError("--mark needs the name of a pack.")
        packs = memory.packs()
        _print(output_format, {"packs": [listed._asdict() for listed in packs]}, render_packs(packs))
    elif mark:
        path, flagged = mark_pack(memory, pack, mark)
        text = f"Marked {path} as {mark}."
        if flagged:
            text += " It is flagged for review."
        _print(output_format, {"pack": path, "mark": mark, "flagged": flagged}, text)
    else:
        loaded = memory.context(pack, budget=budget, tier=tier)
        _print(output_format, loaded.data(), loaded.text.removesuffix("\n"))


@click.command()
@format_option
@scope_options
def rules(memory: Memory, output_format: str) -> None:
    """Show the rules in force for a project, with its approved overrides applied."""
    in_force = memory.rules()
    _print(output_format, {"rules": [rule.data() for rule in in_force]}, render_rules(in_force))


@click.command()
@click.argument("decision", metavar="ID")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "mermaid", "json"]),
    default="text",
    help="How to print the chain.",
)
@scope_options
def history(memory: Memory, decision: str, output_format: str) -> None:
    """Show what a decision replaced and what replaced it, with who and when."""
    steps = memory.history(decision)
    text = render_mermaid(steps) if output_format == "mermaid" else render_history(steps)
    _print(output_format, {"chain": [step._asdict() for step in steps]}, text)
