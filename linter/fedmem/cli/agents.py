"""`fedmem hook`, `mcp` and `sandbox`."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fedmem.agents.model import AGENT_NAMES
from fedmem.api.connect import run_in_sandbox
from fedmem.api.memory import Memory
from fedmem.cli.options import named_vault, open_memory, vault_option
from fedmem.errors import FedmemError
from fedmem.hooks import agent as agent_hook
from fedmem.output import echo_notice

if TYPE_CHECKING:
    from fedmem.sandbox.inbox import Delivery

TOKEN_VARIABLE = "FEDMEM_MCP_TOKEN"
_DEFAULT_PORT = 8765
_AGENTS_HELP = f"AGENT is one of {', '.join(AGENT_NAMES)}."
_EXISTING_PATH = click.Path(exists=True, resolve_path=True, path_type=Path)


@click.command(epilog=_AGENTS_HELP)
@click.argument("agent", type=click.Choice(AGENT_NAMES), metavar="AGENT")
@click.argument("event", required=False)
def hook(agent: str, event: str | None) -> int:
    """Answer an agent's hook. `connect` sets agents up to call this.

    It reads the agent's JSON payload from standard input, and answers in that agent's protocol. EVENT is for payloads
    that do not name their own. An error here never stops the agent; `fedmem status` shows it.
    """
    return agent_hook.main([agent, event or ""])


@click.command()
@click.option("--project", metavar="NAME", help="Serve this project's memory. Default: the connected project.")
@click.option("--client", metavar="NAME", help="Serve this client's memory, with that of its projects.")
@click.option("--domain", "domains", metavar="NAME", multiple=True, help="Serve only this domain. Repeatable.")
@click.option("--connected", is_flag=True, help="Serve this repository's project; if it has none, offer no tools.")
@click.option("--http", is_flag=True, help=f"Serve HTTP on 127.0.0.1, with {TOKEN_VARIABLE} as the bearer token.")
@click.option("--port", type=click.IntRange(0, 65535), help=f"With --http. Default: {_DEFAULT_PORT}; 0 picks one.")
@vault_option
def mcp(connected: bool, http: bool, port: int | None, vault_path: str | None, **scope: Any) -> None:
    """Serve the vault to an agent over the Model Context Protocol.

    The tools are brief, search, show, list, read, context, rules, history and propose. The scope is fixed at start.
    """
    if port is not None and not http:
        raise click.UsageError("--port needs --http.")
    if connected and (named_vault(vault_path) or any(scope.values())):
        raise click.UsageError("--connected takes the vault and the scope from the connection alone.")
    require_mcp_package()
    token = _http_token() if http else None

    from fedmem.mcp import bare_server, build_server, serve_http  # the MCP library is optional, and slow to import

    if not connected:
        server = build_server(open_memory(vault_path, actor="agent", **scope))
    elif connection := Memory().access.connection:
        server = build_server(Memory(connection.vault, "agent"))
    else:
        server = bare_server()
    if token is None:
        server.run()
    else:
        serve_http(server, _DEFAULT_PORT if port is None else port, token)


def require_mcp_package() -> None:
    if find_spec("mcp") is None:
        raise FedmemError("the MCP server needs the `mcp` package", "Install fedmem with its extra: `fedmem[mcp]`.")


def _http_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "")
    if not re.fullmatch(r"[!-~]{16,}", token):
        raise FedmemError(
            f"--http needs a token of at least 16 ASCII characters, without spaces, in {TOKEN_VARIABLE}",
            'Make one with `python -c "import secrets; print(secrets.token_urlsafe())"`.',
        )
    return token


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option("--project", metavar="NAME", help="Show only this project's scope. Default: the connected project.")
@click.option("--read", type=_EXISTING_PATH, multiple=True, help="Also let it read this path. Repeatable.")
@click.option("--write", type=_EXISTING_PATH, multiple=True, help="Also let it change this path. Repeatable.")
@click.option("--hide", type=_EXISTING_PATH, multiple=True, help="Also hide this path. Repeatable.")
@vault_option
def sandbox(command: tuple[str, ...], project: str | None, vault_path: str | None, **paths: tuple[Path, ...]) -> int:
    """Run an agent with the vault read-only, except for new suggestions.

    It can change this repository and its own state. The rest of your home folder, with your keys, is hidden.
    Needs Linux and bubblewrap. The exit status is the command's.
    """
    return run_in_sandbox(open_memory(vault_path, project=project), command, _report_delivery, **paths)


def _report_delivery(delivery: "Delivery") -> None:
    if not delivery.refusal:
        echo_notice(f"Delivered {delivery.path}")
        return
    message = f"Not delivered: {delivery.path}: {delivery.refusal}."
    if delivery.kept_at:
        message += f" It is kept as {delivery.kept_at}."
    echo_notice(message)
