"""`fedmem mcp`."""

from __future__ import annotations

import os
import re
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import click

from fedmem.cli.common import echo_progress, named_vault, open_vault, vault_option
from fedmem.errors import FedmemError
from fedmem.guards.actor import current_actor
from fedmem.vault.vault import Vault

if TYPE_CHECKING:
    from mcp.server import MCPServer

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
        from fedmem.mcp_server.loopback import serve

        serve(server, _DEFAULT_PORT if port is None else port, token, lambda url: echo_progress(f"Serving {url}"))


def _server(connected: bool, vault_path: str | None, scope: dict[str, Any]) -> MCPServer:
    from fedmem.mcp_server.server import bare_server, build_server
    from fedmem.recall.access import connection_here
    from fedmem.recall.reader import reader_for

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
