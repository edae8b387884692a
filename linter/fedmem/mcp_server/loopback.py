"""Streamable HTTP, on loopback only and behind a bearer token."""

import hmac
import socket
from collections.abc import Callable

import uvicorn
from mcp.server import MCPServer
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from fedmem.errors import FedmemError

HOST = "127.0.0.1"


def serve(server: MCPServer, port: int, token: str, announce: Callable[[str], None]) -> None:
    """Serve until stopped. `announce` gets the address once connections are accepted."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise FedmemError(f"cannot listen on port {port}: {error.strerror}", "Choose another with --port.") from None
    # Given a loopback host, the SDK also refuses any other Host or Origin, which a web page would send.
    app = _requiring(token, server.streamable_http_app(host=HOST, json_response=True))
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1)
    announce(f"http://{HOST}:{listener.getsockname()[1]}/mcp")
    uvicorn.Server(config).run([listener])


def _requiring(token: str, app: ASGIApp) -> ASGIApp:
    """The SDK's own check advertises an OAuth issuer, and there is none."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        admitted = scope["type"] == "lifespan" or _bears(Headers(scope=scope), token)
        refusal = PlainTextResponse("A bearer token is required.\n", 401, {"WWW-Authenticate": "Bearer"})
        await (app if admitted else refusal)(scope, receive, send)

    return guarded


def _bears(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), token.encode())
