"""The options that say whose memory a recall command reads, and when."""

import sys
from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import Any

import click

from fedmem.cli.common import open_vault, vault_option
from fedmem.recall.here import reader_here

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
    from fedmem.vault.dates import parse_date

    try:
        return parse_date(written)
    except ValueError as error:
        raise click.BadParameter(f"it {error}. Write it as YYYY-MM-DD.", param_hint="--as-of") from None


def _show_progress(done: int, total: int) -> None:
    click.echo(f"\rIndexing {done:,} of {total:,} files", err=True, nl=done == total)
