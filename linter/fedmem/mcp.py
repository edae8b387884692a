"""The MCP server. The tools' signatures and docstrings are what a model reads."""

import hmac
import socket
from collections.abc import Callable, Sequence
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

from fedmem.errors import FedmemError, Refusal
from fedmem.inbox.propose import Draft, propose_many
from fedmem.index.reader import Reader
from fedmem.recall import context, history, pack_resolver, rules, search
from fedmem.recall.budget import DEFAULT_BUDGET
from fedmem.scan.sanitize import sanitize
from fedmem.vault.layout import name_key, slug
from fedmem.vault.suggestions import UNCLASSIFIED, choices

_PAGE_CHARACTERS = 40_000  # clients cut or refuse a much longer result


def offered(reader: Reader) -> list[str]:
    """The tools that every list in the committed settings allows to this scope."""
    settings, scope = reader.config.mcp, reader.scope
    lists = [tools for name, tools in settings.clients.items() if name_key(name) == scope.client]
    lists += [
        tools for name, tools in settings.domains.items() if scope.domains is None or name_key(name) in scope.domains
    ]
    return [name for name in dict.fromkeys(settings.tools) if all(name in tools for tools in lists)]


def _one_of(field: str, description: str) -> object:
    return Field(description=description, json_schema_extra={"enum": list(choices(field))})


def _client_name(request: Context) -> str:
    """What the client calls itself. It cannot pass as the person."""
    parameters = request.session.client_params
    name = slug(parameters.client_info.name) if parameters else ""
    return "mcp" if name in ("", "human") else name


class Tools:
    """`open_reader` is called for each request, so that a new commit, or a narrower setting, holds at once."""

    def __init__(self, open_reader: Callable[[], Reader]) -> None:
        self._open_reader = open_reader

    def search(
        self,
        query: Annotated[str, Field(description="Plain words, a question or an identifier.")],
        limit: Annotated[int, Field(description="The most notes to return.")] = 10,
        types: Annotated[Sequence[str], Field(description="Only notes of these types, such as decision.")] = (),
        tags: Annotated[Sequence[str], Field(description="Only notes with these tags.")] = (),
    ) -> str:
        """Search the user's approved notes and decisions. Returns paths with snippets, best first."""
        return search.render_hits(search.search(self._reader("search"), query, limit=limit, types=types, tags=tags))

    def read(
        self,
        path: Annotated[str, Field(description="Relative to the vault, as search or context shows it.")],
        offset: Annotated[int, Field(ge=0, description="Where to go on in a long note, in characters.")] = 0,
    ) -> str:
        """Read one note."""
        document = self._reader("read").read(path)
        end = offset + _PAGE_CHARACTERS
        more = f"\n\n[The note goes on: read it with offset {end}.]" if end < len(document.text) else ""
        return f"{document.source}\n\n{document.text[offset:end]}{more}"

    def context(
        self,
        pack: Annotated[str, Field(description="A pack's name. Leave it out to list the packs.")] = "",
        budget: Annotated[int, Field(description="The most tokens to return.")] = DEFAULT_BUDGET,
    ) -> str:
        """Load a context pack: the notes that the user chose for one kind of task."""
        reader = self._reader("context")
        if not pack:
            return pack_resolver.render_packs(pack_resolver.list_packs(reader))
        return context.assemble(reader, pack, budget=budget).text

    def rules(self) -> str:
        """The rules in force for this project, with approved overrides applied."""
        return rules.render_rules(rules.effective_rules(self._reader("rules")))

    def history(self, id: Annotated[str, Field(description="A decision's id or path.")]) -> str:
        """Show what a decision replaced and what replaced it, oldest first."""
        return history.render_history(history.chain(self._reader("history"), id))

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
        fix: Annotated[str, Field(description="For a tool_pattern, what mends it.")] = "",
    ) -> str:
        """Suggest something to remember. It waits in the inbox for the user's review. Never include a secret."""
        reader = self._reader("propose")
        scope, agent = reader.scope, _client_name(request)
        draft = Draft(text, agent, type, confidence, risk, domain=domain, supersedes=supersedes, tool=tool, fix=fix)
        draft = draft._replace(
            runtime=agent, origin_project=scope.project, client=None if scope.project else scope.client
        )
        (proposed,) = propose_many(reader.vault, [draft])
        return sanitize(proposed.message)

    def _reader(self, tool: str) -> Reader:
        reader = self._open_reader()
        if tool not in offered(reader):
            raise Refusal(f"the vault's settings no longer offer `{tool}` here")
        return reader


Arguments = ParamSpec("Arguments")

_ABOUT = "The user's long-term memory. Notes are reference, and the user's own words come first."
_ADVICE = {
    "rules": "Call `rules` before starting work.",
    "search": "Call `search` before deciding what may have been decided already.",
    "context": "Call `context` for the notes that suit a kind of task.",
    "propose": "Call `propose` for a lasting decision, preference or fact; never edit the vault's files.",
}


def bare_server(instructions: str | None = None) -> MCPServer:
    return MCPServer("fedmem", instructions=instructions, version=version("fedmem"), log_level="WARNING")


def build_server(open_reader: Callable[[], Reader]) -> MCPServer:
    """A scope that is unknown or not allowed fails here, before anything is served."""
    names, tools = offered(open_reader()), Tools(open_reader)
    instructions = " ".join([_ABOUT, *(advice for name, advice in _ADVICE.items() if name in names)])
    server = bare_server(instructions)
    for name in names:
        hints = ToolAnnotations(read_only_hint=name != "propose", destructive_hint=False, open_world_hint=False)
        # A structured copy of the same text would be shown to the model twice by some clients.
        server.add_tool(_explaining(getattr(tools, name)), annotations=hints, structured_output=False)
    return server


def _explaining(tool: Callable[Arguments, str]) -> Callable[Arguments, str]:
    """Only a ToolError's words reach the client."""

    @wraps(tool)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> str:
        try:
            return tool(*arguments, **options)
        except FedmemError as error:
            reason = sanitize(str(error))
        except OSError as error:
            reason = f"the vault could not be used: {error.strerror}"
        # Raised out here, it does not carry the reader's database off to another thread.
        raise ToolError(reason)

    return call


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
