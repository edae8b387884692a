"""`fedmem connect`, `disconnect` and `hook`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fedmem.cli.common import echo_progress, named_vault, vault_option
from fedmem.cli.consent import require_consent, yes_option
from fedmem.clients.model import NAMES, client
from fedmem.errors import FedmemError
from fedmem.guards.actor import require_person

if TYPE_CHECKING:
    from fedmem.clients.connect import Change

dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")


@click.command()
@click.argument("agents", nargs=-1, type=click.Choice(NAMES), metavar="[AGENT]...")
@click.option("--project", required=True, metavar="NAME", help="The vault's project that this repository belongs to.")
@click.option("--mcp/--no-mcp", default=None, help="Also give the agents fedmem's MCP server.")
@yes_option
@dry_run_option
@vault_option
def connect(
    agents: tuple[str, ...], project: str, mcp: bool | None, yes: bool, dry_run: bool, vault_path: str | None
) -> None:
    """Bind this code repository to a project, and set up your agents.

    Each agent gets hooks, deny rules and the project's approved skills. The repository's worktrees are bound too, and
    its `git status` stays clean. AGENT is claude, codex, gemini, copilot, opencode, hermes, cursor or windsurf; with
    none named, every installed one is set up.
    """
    from importlib.util import find_spec
    from shutil import which

    from fedmem.clients.connect import plan_connect, vault_to_connect

    require_person("connect a repository")
    if mcp and find_spec("mcp") is None:
        raise FedmemError("--mcp needs the MCP extra", "Install `fedmem[mcp]`.")
    change = plan_connect(Path.cwd(), vault_to_connect(named_vault(vault_path)), project, agents, mcp=mcp)
    if _carry_out(change, yes=yes, dry_run=dry_run, unattended=False):
        connection = change.connection
        _say(f"Connected to project {connection.project} of {connection.vault}.")
        for profile in (client(name).PROFILE for name in dict.fromkeys(name for name, _ in connection.agents)):
            _say(f"  {profile.title}: {' '.join(profile.notes)}")
        if not connection.agents:
            _say("No agent was found on this machine. Install one and run this again, or name it.")
        if which("fedmem") is None:
            _say("Put `fedmem` on PATH: the hooks run without it, but agents call it by name to search and propose.")


@click.command()
@click.argument("repository", type=click.Path(path_type=Path), default=".")
@yes_option
@dry_run_option
@vault_option
def disconnect(repository: Path, yes: bool, dry_run: bool, vault_path: str | None) -> None:
    """Undo `connect` for this repository, or for the one named.

    Your agents' settings lose what no other connected repository needs. Changes of your own stay.
    """
    from fedmem.clients.connect import plan_disconnect

    require_person("disconnect a repository")
    change = plan_disconnect(repository.resolve())
    if change is None:
        _say("This repository is not connected.")
    elif _carry_out(change, yes=yes, dry_run=dry_run, unattended=True):
        _say(f"Disconnected from project {change.connection.project}.")


@click.command()
@click.argument("agent", type=click.Choice(NAMES), metavar="CLIENT")
@click.argument("event", required=False)
def hook(agent: str, event: str | None) -> int:
    """Answer an agent's hook. `connect` sets agents up to call this.

    It reads the client's JSON payload from standard input, and answers in that client's protocol. CLIENT is claude,
    codex, gemini, copilot, opencode, hermes, cursor or windsurf. EVENT is for payloads that do not name their own.
    A fault never stops the agent; `fedmem status` shows it.
    """
    from fedmem.hooks.agent import main

    return main([agent, event or ""])


def _carry_out(change: Change, *, yes: bool, dry_run: bool, unattended: bool) -> bool:
    """Show the changes, ask, and make them. Returns whether they were made."""
    if diff := change.visible.diff():
        _say(diff)
    for edit in change.copies.plan.edits:
        if Path(edit.path).name != ".gitignore":
            _say(f"{'remove' if edit.after is None else 'copy'} {edit.path}")
    for folder in dict.fromkeys(change.copies.kept):
        echo_progress(_cleaned(f"Left as it is, since it is yours or other repositories share it: {folder}"))
    for file in change.leftovers.files:
        echo_progress(_cleaned(f"You changed what fedmem added, so this file still calls it: {file}"))
    if dry_run:
        return False
    if not yes and (change.settings.edits or change.copies.plan.edits):
        require_consent("Make these changes?", unattended=unattended)
    change.apply()
    return True


def _say(text: str) -> None:
    click.echo(_cleaned(text))


def _cleaned(text: str) -> str:
    from fedmem.guards.display import clean

    return clean(text)
