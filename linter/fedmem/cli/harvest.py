"""`fedmem harvest`."""

import click

from fedmem.cli.common import echo_json, echo_progress, format_option, open_vault, vault_option
from fedmem.clients.transcripts import CLIENTS
from fedmem.errors import FedmemError


@click.command()
@click.option("--agent", "agents", type=click.Choice(CLIENTS), multiple=True, help="Only this agent's. Repeatable.")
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
    from fedmem.harvest import run

    options = run.Options(tuple(dict.fromkeys(agents)) or CLIENTS, judge, native, dry_run)
    report = run.harvest(open_vault(vault_path), options, echo_progress)
    if output_format == "json":
        echo_json(**report.data())
    else:
        click.echo(report.text())
    if report.faults:
        raise FedmemError("\n".join(dict.fromkeys(report.faults)))
