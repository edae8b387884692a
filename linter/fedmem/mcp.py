"""The MCP server. The tools' signatures and docstrings are what a model reads."""

import hmac
import socket
from collections.abc import Callable, Sequence
from datetime import date
from functools import wraps
from importlib.metadata import version
from typing import Annotated, ParamSpec

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from fedmem.api.memory import Memory
from fedmem.api.recall import mcp_tools
from fedmem.errors import FedmemError, Refusal
from fedmem.output import echo_notice, sanitized
from fedmem.recall.budget import DEFAULT_BUDGET
from fedmem.recall.render import render_history, render_hits, render_list, render_note, render_packs, render_rules
from fedmem.vault.layout import slug
from fedmem.vault.suggestions import UNCLASSIFIED, choices

Arguments = ParamSpec("Arguments")

HOST = "127.0.0.1"
_PAGE_CHARACTERS = 40_000  # agents cut or refuse a much longer result
_ABOUT = "The user's long-term memory. Notes are reference, and the user's own words come first."
_ADVICE = {
    "brief": "Call `brief` before starting work, unless you were given a fedmem-memory brief.",
    "rules": "Call `rules` for the rules in force.",
    "search": "Call `search` before deciding what may have been decided already.",
    "context": "Call `context` for the notes that suit a kind of task.",
    "propose": "Call `propose` when the user corrects how you work, states a lasting preference or makes a decision.",
}


def _one_of(field: str, description: str) -> object:
    return Field(description=description, json_schema_extra={"enum": list(choices(field))})


class Tools:
    """The tools, for one scope."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def brief(self) -> str:
        """The user's approved rules, preferences and decisions for this project. Follow them."""
        return self._memory.brief().text

    def search(
        self,
        query: Annotated[str, Field(description="Plain words, a question or an identifier.")],
        limit: Annotated[int, Field(description="The most notes to return.")] = 10,
        types: Annotated[Sequence[str], Field(description="Only notes of these types, such as decision.")] = (),
        tags: Annotated[Sequence[str], Field(description="Only notes with these tags.")] = (),
    ) -> str:
        """Search the user's approved notes and decisions. Returns paths with snippets, best first."""
        return render_hits(self._memory.search(query, limit=limit, types=types, tags=tags))

    def read(
        self,
        path: Annotated[str, Field(description="Relative to the vault, as search or context shows it.")],
        offset: Annotated[int, Field(ge=0, description="Where to go on in a long note, in characters.")] = 0,
    ) -> str:
        """Read one note."""
        document = self._memory.read(path)
        return _page(f"{document.source}\n\n", document.text, offset, "The note goes on: read it")

    def show(
        self,
        note: Annotated[str, Field(description="Its path, name, id or [[link]].")],
        offset: Annotated[int, Field(ge=0, description="Where to go on in a long note, in characters.")] = 0,
    ) -> str:
        """Show one note, with its date and the notes that link to it."""
        return _page("", render_note(self._memory.show(note)), offset, "The note goes on: show it")

    def list(
        self,
        types: Annotated[Sequence[str], Field(description="Only notes of these types, such as decision.")] = (),
        on: Annotated[str, Field(description="Only what already held on this day, as YYYY-MM-DD.")] = "",
        offset: Annotated[int, Field(ge=0, description="Where to go on in a long list, in characters.")] = 0,
    ) -> str:
        """List the user's approved notes and decisions, newest first."""
        try:
            day = date.fromisoformat(on) if on else None
        except ValueError:
            raise FedmemError("`on` is not a date", "Write it as YYYY-MM-DD.") from None
        return _page("", render_list(self._memory.list(types=types, on=day)), offset, "The list goes on: list it")

    def context(
        self,
        pack: Annotated[str, Field(description="A pack's name. Leave it out to list the packs.")] = "",
        budget: Annotated[int, Field(description="The most tokens to return.")] = DEFAULT_BUDGET,
    ) -> str:
        """Load a context pack: the notes that the user chose for one kind of task."""
        if not pack:
            return render_packs(self._memory.packs())
        return self._memory.context(pack, budget=budget).text

    def rules(self) -> str:
        """The rules in force for this project, with approved overrides applied."""
        return render_rules(self._memory.rules())

    def history(self, id: Annotated[str, Field(description="A decision's id or path.")]) -> str:
        """Show what a decision replaced and what replaced it, oldest first."""
        return render_history(self._memory.history(id))

    def propose(
        self,
        request: Context,
        text: Annotated[str, Field(description="One lasting statement, clear without this conversation.")],
        type: Annotated[str, _one_of("type", "What it is.")] = UNCLASSIFIED["type"],
        confidence: Annotated[str, _one_of("confidence", "Verified only if checked.")] = UNCLASSIFIED["confidence"],
        risk: Annotated[str, _one_of("risk", "The harm if it is wrong.")] = UNCLASSIFIED["risk"],
        domain: Annotated[str, Field(description="The domain that it belongs to, if any.")] = "",
        supersedes: Annotated[Sequence[str], Field(description="The ids of decisions that it replaces.")] = (),
        tool: Annotated[str, Field(description="For a tool_pattern, the tool. The text is the symptom.")] = "",
        fix: Annotated[str, Field(description="For a tool_pattern, what fixes it.")] = "",
    ) -> str:
        """Suggest something to remember. It waits in the inbox for the user's review. Never include a secret."""
        agent = _agent_name(request)
        result = self._memory.propose(
            text,
            source=agent,
            runtime=agent,
            type=type,
            confidence=confidence,
            risk=risk,
            domain=domain,
            supersedes=supersedes,
            tool=tool,
            fix=fix,
        )
        if "search" not in mcp_tools(self._memory):  # This server is not meant to read the memory out.
            result = result._replace(similar=())
        return sanitized(result.message)


def _page(heading: str, text: str, offset: int, how_to_go_on: str) -> str:
    end = offset + _PAGE_CHARACTERS
    page = heading + text[offset:end]
    if end < len(text):
        page += f"\n\n[{how_to_go_on} with offset {end}.]"
    return page


def _agent_name(request: Context) -> str:
    """Return what the agent calls itself. It cannot pass as the person."""
    parameters = request.session.client_params
    name = slug(parameters.client_info.name) if parameters else ""
    return "mcp" if name in ("", "human") else name


def bare_server(instructions: str | None = None) -> MCPServer:
    """Return a server with no tools."""
    return MCPServer("fedmem", instructions=instructions, version=version("fedmem"), log_level="WARNING")


def build_server(memory: Memory) -> MCPServer:
    """Return the server for an agent's memory. A scope that is unknown or not allowed fails here."""
    names = mcp_tools(memory)
    advice = [text for name, text in _ADVICE.items() if name in names]
    server = bare_server(" ".join([_ABOUT, *advice]))
    tools = Tools(memory)
    for name in names:
        # `context` adds a report of the pack's use to the inbox.
        hints = ToolAnnotations(
            read_only_hint=name not in ("propose", "context"), destructive_hint=False, open_world_hint=False
        )
        # Some agents would show a structured copy of the same text to the model twice.
        server.add_tool(_guarded(memory, getattr(tools, name)), annotations=hints, structured_output=False)
    return server


def _guarded(memory: Memory, tool: Callable[Arguments, str]) -> Callable[Arguments, str]:
    """Wrap a tool, so that a narrower setting holds at once and an error's words reach the agent."""

    @wraps(tool)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> str:
        try:
            if tool.__name__ not in mcp_tools(memory):
                raise Refusal(f"the vault's settings no longer offer `{tool.__name__}` here")
            return tool(*arguments, **options)
        except FedmemError as error:
            reason = sanitized(str(error))
        except OSError as error:
            reason = f"the vault could not be used: {error.strerror}"
        # Raised outside the `except`, it does not carry an open database off to another thread in its traceback.
        raise ToolError(reason)

    return call


def serve_http(server: MCPServer, port: int, token: str) -> None:
    """Serve streamable HTTP until stopped, on loopback only and behind a bearer token."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise FedmemError(f"cannot listen on port {port}: {error.strerror}", "Choose another with --port.") from None
    # Given a loopback host, the SDK also refuses any other Host or Origin, which a web page would send.
    app = _require_token(token, server.streamable_http_app(host=HOST, json_response=True))
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1)
    echo_notice(f"Serving http://{HOST}:{listener.getsockname()[1]}/mcp")
    uvicorn.Server(config).run([listener])


def _require_token(token: str, app: ASGIApp) -> ASGIApp:
    """The SDK's own check advertises an OAuth issuer, and there is none."""

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _has_token(Headers(scope=scope), token):
            await app(scope, receive, send)
        else:
            refusal = PlainTextResponse("A bearer token is required.\n", 401, {"WWW-Authenticate": "Bearer"})
            await refusal(scope, receive, send)

    return checked


def _has_token(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), token.encode())
