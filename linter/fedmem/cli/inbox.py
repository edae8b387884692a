"""`fedmem propose` and `harvest`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fedmem.actor import current_actor
from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS
from fedmem.cli.options import echo_json, echo_progress, format_option, open_vault, vault_option
from fedmem.errors import FedmemError
from fedmem.vault.suggestions import MAX_CHARACTERS, UNCLASSIFIED, choices


@click.command()
@click.option(
    "--agent",
    "agents",
    type=click.Choice(AGENTS_WITH_TRANSCRIPTS),
    multiple=True,
    help="Only this agent's. Repeatable.",
)
@click.option("--native", is_flag=True, help="Also bring in the agents' own memory files.")
@click.option(
    "--judge",
    metavar="COMMAND",
    envvar="FEDMEM_JUDGE",
    help="A command, such as a model's CLI, that is given redacted conversations and picks what to keep."
    " Default: FEDMEM_JUDGE, else the capture patterns.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be proposed, and write nothing.")
@format_option
@vault_option
def harvest(
    agents: tuple[str, ...], native: bool, judge: str | None, dry_run: bool, output_format: str, vault_path: str | None
) -> None:
    """Propose what is durable in agents' conversations from connected repositories."""
    from fedmem.capture.harvest import Options, harvest

    options = Options(tuple(dict.fromkeys(agents)) or AGENTS_WITH_TRANSCRIPTS, judge, native, dry_run)
    report = harvest(open_vault(vault_path), options, echo_progress)
    if output_format == "json":
        echo_json(**report.data())
    else:
        click.echo(report.text())
    if report.faults:
        raise FedmemError("\n".join(dict.fromkeys(report.faults)))


Command = Callable[..., None]


def _class_option(field: str, meaning: str) -> Callable[[Command], Command]:
    kind = click.Choice(choices(field), case_sensitive=False)
    return click.option(f"--{field}", type=kind, default=UNCLASSIFIED[field], show_default=True, help=meaning)


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@_class_option("type", "What it is.")
@_class_option("confidence", "How sure you are. Say verified only if you checked it.")
@_class_option("risk", "The harm if it is wrong.")
@click.option("--domain", metavar="NAME", help="The domain that it belongs to.")
@click.option("--project", metavar="NAME", help="The project that it is confined to.")
@click.option("--client", metavar="NAME", help="The client that it is confined to.")
@click.option("--title", metavar="TEXT", help="A title, or a skill's name. Default: the first line.")
@click.option("--destination", metavar="PATH", help="The note or folder where it should go.")
@click.option("--supersedes", metavar="ID", multiple=True, help="A decision, note or skill that it replaces.")
@click.option("--tag", "--tags", "tags", metavar="WORD", multiple=True, help="A word to find it by.")
@click.option("--ttl-days", type=int, metavar="N", help="Wait longer than the vault asks before it promotes itself.")
@click.option("--sensitivity", type=click.Choice(["public", "internal", "private"]), help="Who may see a skill.")
@click.option("--tool", metavar="NAME", help="A tool pattern's tool.")
@click.option("--symptom", metavar="TEXT", help="A tool pattern's symptom. Default: the text.")
@click.option("--fix", metavar="TEXT", help="A tool pattern's fix.")
@click.option("--source", metavar="NAME", help="Who suggests it. Default: the agent that runs this, or human.")
@click.option("--model", metavar="NAME", help="The model that suggests it.")
@format_option
@vault_option
def propose(
    words: tuple[str, ...], source: str | None, output_format: str, vault_path: str | None, **fields: Any
) -> None:
    """Suggest something to remember.

    The suggestion waits in the inbox for review. With no TEXT, or with -, it is read from standard input.
    """
    from fedmem.access import connection_here
    from fedmem.inbox.propose import propose as add
    from fedmem.scan.sanitize import sanitize

    vault, actor = open_vault(vault_path), current_actor()
    text = _piped() if words == ("-",) or not (words or fields["symptom"]) else " ".join(words)
    names_an_owner = bool(fields["project"] or fields["client"])
    # In the vault an agent can name any owner through the drop box, and a fact that names none may end up shared.
    is_checked = names_an_owner and not Path.cwd().resolve().is_relative_to(vault.root)
    connection = connection_here(os.getcwd(), agent=actor.is_agent, names_an_owner=is_checked)
    if not actor.is_agent:  # a person's repository is only a default
        is_default = connection and not names_an_owner and os.path.realpath(connection.vault) == str(vault.root)
        connection = connection if is_default else None
    fields["tags"] = [tag.strip() for tags in fields["tags"] for tag in tags.split(",") if tag.strip()]
    runtime = actor.name if actor.is_agent else None
    result = add(vault, text, source=source or actor.name, runtime=runtime, connection=connection, **fields)
    if output_format == "json":
        echo_json(**result._asdict())
    else:
        click.echo(sanitize(result.message))


def _piped() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise FedmemError("there is no text to suggest", 'Run `fedmem propose "TEXT"`, or pipe the text in.')
    # A character is at most four bytes, so what is cut off here is past the limit in any case.
    return sys.stdin.buffer.read(4 * MAX_CHARACTERS + 4).decode(errors="surrogateescape")
