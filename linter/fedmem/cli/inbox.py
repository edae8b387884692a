"""`fedmem propose` and `harvest`."""

import sys
from collections.abc import Callable
from typing import Any

import click

from fedmem.agents.transcripts import AGENTS_WITH_TRANSCRIPTS
from fedmem.api.capture import harvest_conversations
from fedmem.cli.options import format_option, open_memory, read_piped_text, require_consent, vault_option
from fedmem.errors import FedmemError
from fedmem.output import echo, echo_json, echo_notice
from fedmem.vault.suggestions import MAX_CHARACTERS, UNCLASSIFIED, choices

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
    words: tuple[str, ...], tags: tuple[str, ...], output_format: str, vault_path: str | None, **fields: Any
) -> None:
    """Suggest something to remember.

    The suggestion waits in the inbox for review. With no TEXT, or with -, it is read from standard input.
    """
    if words == ("-",) or not (words or fields["symptom"]):
        if sys.stdin.isatty():
            raise FedmemError("there is no text to suggest", 'Run `fedmem propose "TEXT"`, or pipe the text in.')
        text = read_piped_text(MAX_CHARACTERS)
    else:
        text = " ".join(words)
    split_tags = [tag.strip() for tag in ",".join(tags).split(",") if tag.strip()]
    result = open_memory(vault_path, anywhere=True).propose(text, tags=split_tags, **fields)
    if output_format == "json":
        echo_json(result.data())
    else:
        echo(result.message)


@click.command()
@click.option(
    "--agent",
    "agents",
    type=click.Choice(AGENTS_WITH_TRANSCRIPTS),
    multiple=True,
    help="Read only this agent's conversations. Repeatable.",
)
@click.option("--native", is_flag=True, help="Also read the agents' own memory files.")
@click.option(
    "--judge",
    metavar="COMMAND",
    envvar="FEDMEM_JUDGE",
    help="`self` has each conversation read by the agent that held it. Or a command, such as a model's CLI, that is"
    " given redacted conversations and picks what to keep. Default: FEDMEM_JUDGE, else the cue phrases.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be proposed, and write nothing.")
@click.option("--yes", "-y", is_flag=True, help="With --judge self: send the conversations without asking.")
@format_option
@vault_option
def harvest(
    agents: tuple[str, ...],
    native: bool,
    judge: str | None,
    dry_run: bool,
    yes: bool,
    output_format: str,
    vault_path: str | None,
) -> None:
    """Propose what is worth keeping from agents' conversations in connected repositories."""

    def confirm(notice: str) -> None:
        echo_notice(notice)
        if not yes:
            require_consent("Send them?")

    chosen = tuple(dict.fromkeys(agents)) or AGENTS_WITH_TRANSCRIPTS
    report = harvest_conversations(
        open_memory(vault_path),
        chosen,
        judge=judge,
        native=native,
        dry_run=dry_run,
        notify=echo_notice,
        confirm=confirm,
    )
    if output_format == "json":
        echo_json(report.data())
    else:
        echo(report.text())
    if report.errors:
        raise FedmemError("\n".join(dict.fromkeys(report.errors)))
