"""`fedmem sync`."""

import click

from fedmem.cli.common import open_vault, vault_option


@click.command()
@click.option("--quiet", "-q", is_flag=True, help="Print only failures, as suits a schedule.")
@vault_option
def sync(quiet: bool, vault_path: str | None) -> None:
    """Commit the inbox, pull what passes the write policy, and push.

    It never commits a protected change, forces a push or leaves a merge half done, so it is safe to schedule.
    Exits 1 if something needs a person, and 2 if the remote cannot be reached.
    """
    from fedmem.guards.display import clean
    from fedmem.sync import run

    run.sync(open_vault(vault_path), lambda step: None if quiet else click.echo(clean(step)))
