"""`fedmem sandbox`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fedmem.cli.common import echo_progress, open_vault, vault_option
from fedmem.guards.display import clean
from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.sandbox.session import Delivery

_PATH = click.Path(exists=True, resolve_path=True, path_type=Path)
Paths = tuple[Path, ...]


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option("--project", metavar="NAME", help="Show only this project's scope. Default: the connected project.")
@click.option("--read", type=_PATH, multiple=True, help="Also let it read this path. Repeatable.")
@click.option("--write", type=_PATH, multiple=True, help="Also let it change this path. Repeatable.")
@click.option("--hide", type=_PATH, multiple=True, help="Also hide this path. Repeatable.")
@vault_option
def sandbox(
    command: tuple[str, ...], project: str | None, read: Paths, write: Paths, hide: Paths, vault_path: str | None
) -> int:
    """Run an agent with the vault read-only, but for new suggestions.

    It can change this repository and its own state. The rest of your home folder, with your keys, is hidden.
    Needs Linux and bubblewrap. The exit status is the command's.
    """
    from fedmem.sandbox.arrangement import Shared
    from fedmem.sandbox.confine import run_confined

    return run_confined(open_vault(vault_path), command, project, Shared(read, write, hide), _report)


def _report(delivery: Delivery) -> None:
    if delivery.refusal:
        kept = f" It is kept as {delivery.kept_at}." if delivery.kept_at else ""
        echo_progress(clean(f"Not delivered: {delivery.path}: {delivery.refusal}.{kept}"))
    elif not delivery.path.startswith(layout.REPORTS):
        echo_progress(clean(f"Delivered {delivery.path}"))
