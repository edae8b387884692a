"""`fedmem connect`, `disconnect`, `hook`, `mcp` and `sandbox`."""

from __future__ import annotations

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fedmem.access import require_person
from fedmem.actor import current_actor
from fedmem.agents.model import AGENT_NAMES, load_agent
from fedmem.cli.options import echo_progress, named_vault, open_vault, require_consent, vault_option, yes_option
from fedmem.errors import FedmemError
from fedmem.scan.sanitize import sanitize
from fedmem.vault import layout
from fedmem.vault.vault import Vault

if TYPE_CHECKING:
    from fedmem.connect.connection import Change

if TYPE_CHECKING:
    from mcp.server import MCPServer

if TYPE_CHECKING:
    from fedmem.sandbox.inbox import Delivery

dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")


@click.command()
@click.argument("agents", nargs=-1, type=click.Choice(AGENT_NAMES), metavar="[AGENT]...")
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

    from fedmem.connect.connection import plan_connect, vault_to_connect

    require_person("connect a repository")
    if mcp and find_spec("mcp") is None:
        raise FedmemError("--mcp needs the MCP extra", "Install `fedmem[mcp]`.")
    change = plan_connect(Path.cwd(), vault_to_connect(named_vault(vault_path)), project, agents, mcp=mcp)
    if _carry_out(change, yes=yes, dry_run=dry_run, unattended=False):
        connection = change.connection
        _say(f"Connected to project {connection.project} of {connection.vault}.")
        for profile in (load_agent(name).PROFILE for name in dict.fromkeys(name for name, _ in connection.agents)):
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
    from fedmem.connect.connection import plan_disconnect

    require_person("disconnect a repository")
    change = plan_disconnect(repository.resolve())
    if change is None:
        _say("This repository is not connected.")
    elif _carry_out(change, yes=yes, dry_run=dry_run, unattended=True):
        _say(f"Disconnected from project {change.connection.project}.")


@click.command()
@click.argument("agent", type=click.Choice(AGENT_NAMES), metavar="CLIENT")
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
    from fedmem.scan.sanitize import sanitize

    return sanitize(text)


TOKEN_VARIABLE = "FEDMEM_MCP_TOKEN"
_DEFAULT_PORT = 8765


@click.command()
@click.option("--project", metavar="NAME", help="Serve this project's scope. Default: the connected project.")
@click.option("--client", metavar="NAME", help="Serve this client, with its projects.")
@click.option("--domain", "domains", metavar="NAME", multiple=True, help="Of the domains, only this. Repeatable.")
@click.option("--connected", is_flag=True, help="Serve this repository's project; if it has none, offer no tools.")
@click.option("--http", is_flag=True, help=f"Serve HTTP on 127.0.0.1, to clients that bear {TOKEN_VARIABLE}.")
@click.option("--port", type=click.IntRange(0, 65535), help=f"With --http. Default: {_DEFAULT_PORT}; 0 picks one.")
@vault_option
def mcp(connected: bool, http: bool, port: int | None, vault_path: str | None, **scope: Any) -> None:
    """Serve the vault to an agent over the Model Context Protocol.

    The tools are search, read, context, rules, history and propose. The scope is fixed at start.
    """
    if port is not None and not http:
        raise click.UsageError("--port needs --http.")
    if connected and (named_vault(vault_path) or any(scope.values())):
        raise click.UsageError("--connected takes the vault and the scope from the connection alone.")
    if find_spec("mcp") is None:
        raise FedmemError("the MCP server needs the `mcp` package", "Install fedmem with its extra: `fedmem[mcp]`.")
    token = _token() if http else None
    server = _server(connected, vault_path, scope)
    if token is None:
        server.run()
    else:
        from fedmem.mcp import serve

        serve(server, _DEFAULT_PORT if port is None else port, token, lambda url: echo_progress(f"Serving {url}"))


def _server(connected: bool, vault_path: str | None, scope: dict[str, Any]) -> MCPServer:
    from fedmem.access import connection_here
    from fedmem.index.reader import reader_for
    from fedmem.mcp import bare_server, build_server

    names_an_owner = bool(scope["project"] or scope["client"])
    connection = connection_here(os.getcwd(), agent=current_actor().is_agent, names_an_owner=names_an_owner)
    if connected:
        if connection is None:
            return bare_server()
        vault_path = connection.vault
    root = open_vault(vault_path).root
    return build_server(lambda: reader_for(Vault(root), agent=True, connection=connection, **scope))


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "")
    if not re.fullmatch(r"[!-~]{16,}", token):
        raise FedmemError(
            f"--http needs a token of at least 16 ASCII characters, without spaces, in {TOKEN_VARIABLE}",
            'Make one with `python -c "import secrets; print(secrets.token_urlsafe())"`.',
        )
    return token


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
    from fedmem.sandbox.plan_mounts import Shared
    from fedmem.sandbox.run import run_confined

    return run_confined(open_vault(vault_path), command, project, Shared(read, write, hide), _report)


def _report(delivery: Delivery) -> None:
    if delivery.refusal:
        kept = f" It is kept as {delivery.kept_at}." if delivery.kept_at else ""
        echo_progress(sanitize(f"Not delivered: {delivery.path}: {delivery.refusal}.{kept}"))
    elif not delivery.path.startswith(layout.REPORTS):
        echo_progress(sanitize(f"Delivered {delivery.path}"))
