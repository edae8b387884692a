"""The server for one scope."""

from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import ParamSpec

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from fedmem.errors import FedmemError
from fedmem.guards.display import clean
from fedmem.mcp_server.tools import Tools, offered
from fedmem.recall.reader import Reader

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
            reason = clean(str(error))
        except OSError as error:
            reason = f"the vault could not be used: {error.strerror}"
        # Raised out here, it does not carry the reader's database off to another thread.
        raise ToolError(reason)

    return call
