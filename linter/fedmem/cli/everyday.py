"""`fedmem remember`, `forget` and `save`."""

from typing import TYPE_CHECKING, Any

import click

from fedmem.api.git import has_unsaved
from fedmem.api.memory import Memory
from fedmem.cli.options import (
    Declined,
    format_option,
    is_at_terminal,
    open_memory,
    read_piped_text,
    show_and_ask,
    vault_option,
    yes_option,
)
from fedmem.cli.remedies import REMEMBER_FLAGS, with_hint
from fedmem.errors import Refusal
from fedmem.output import echo, echo_json, echo_notice
from fedmem.vault.suggestions import MAX_CHARACTERS, UNCLASSIFIED, choices

if TYPE_CHECKING:
    from fedmem.policy.save import Saved

# A tool pattern needs a tool, a symptom and a fix, which `fedmem propose` takes.
_TYPES = [name for name in choices("type") if name != "tool_pattern"]


@click.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option(
    "--type",
    type=click.Choice(_TYPES, case_sensitive=False),
    default=UNCLASSIFIED["type"],
    show_default=True,
    help="What it is.",
)
@click.option("--project", metavar="NAME", help="The project that it is for. Default: the connected one.")
@click.option("--client", metavar="NAME", help="The client that it is for, in all of their projects.")
@click.option("--domain", metavar="NAME", help="The domain that it belongs to.")
@click.option("--shared", is_flag=True, help="It is for every project, and not only the connected one.")
@click.option("--to", metavar="PATH", help="The folder or note to write to.")
@click.option("--supersedes", metavar="NOTE", multiple=True, help="A decision, note or skill that it replaces.")
@click.option("--title", metavar="TEXT", help="A title. Default: the first line.")
@format_option
@vault_option
def remember(words: tuple[str, ...], output_format: str, vault_path: str | None, **options: Any) -> None:
    """Add one memory and commit it, so that agents have it at once. With -, it is read from standard input."""
    text = read_piped_text(MAX_CHARACTERS) if words == ("-",) else " ".join(words)
    try:
        result = open_memory(vault_path).remember(text, **options)
    except Refusal as refusal:
        raise with_hint(refusal, REMEMBER_FLAGS) from None
    if output_format == "json":
        echo_json(result._asdict())
    else:
        echo(result.message)


@click.command()
@click.argument("words", metavar="NOTE", nargs=-1, required=True)
@click.option("--project", metavar="NAME", help="Look in this project's memory. Default: the connected one.")
@click.option("--client", metavar="NAME", help="Look in this client's memory.")
@click.option("--all", "everything", is_flag=True, help="Look everywhere, as outside a connected repository.")
@yes_option
@format_option
@vault_option
def forget(words: tuple[str, ...], yes: bool, output_format: str, vault_path: str | None, **scope: Any) -> None:
    """Withdraw one memory, by its name or a few of its words.

    It may be a note, or one entry of USER.md, MEMORY.md or RULES.md. It is shown first, and git's history keeps it.
    """
    memory = open_memory(vault_path, **scope)
    result = memory.forget(" ".join(words), show_and_ask("Forget this?", yes=yes, output_format=output_format))
    if output_format == "json":
        echo_json(result._asdict())
    else:
        echo(f"Forgotten. Agents are no longer served this from {result.path}.")


@click.command()
@yes_option
@format_option
@vault_option
def save(yes: bool, output_format: str, vault_path: str | None) -> None:
    """Show your uncommitted edits and unvouched commits, and vouch for them, so that agents are served them."""
    confirm = show_and_ask("Save this as yours?", yes=yes, output_format=output_format)
    result = open_memory(vault_path).save(confirm)
    if output_format == "json":
        echo_json(result._asdict())
    else:
        echo(_saved_line(result))


def offer_to_save(memory: Memory) -> bool | None:
    """Offer a person at a terminal to save what waits. Return whether it was saved, or None if nothing was offered."""
    if memory.access.is_agent or not is_at_terminal():
        return None
    if not has_unsaved(memory):
        return None
    try:
        echo(_saved_line(memory.save(show_and_ask("Save this as yours first?", yes=False))))
    except Declined:
        return False
    except Refusal as refusal:
        echo_notice(f"fedmem: {refusal}")
        return False
    return True


def _saved_line(saved: "Saved") -> str:
    if not saved.summary:
        return "There is nothing to save."
    return f"{saved.summary.capitalize()}."
