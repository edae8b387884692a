"""Recognising the tool call by which an agent proposes a suggestion, in a hook's payload or in a transcript."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

_MCP_TOOL = r"fedmem[\W_]+propose$|^(?:MCP:)?propose$"
# The program is a word of its own, at the start of a command. `grep "fedmem propose"` only mentions it.
_SHELL_COMMAND = (
    r"(?m)(?:^|[;&|(]|\b(?:then|do)\s|\s-l?c\s+['\"]?)\s*(?:\w+=\S*\s+|env\s+|uvx\s+|\w+ run\s+|\S+ -m\s+)*"
    r"(?:\S*[/\\])?fedmem(?:\.exe)?['\"]?\s+propose\b(?!\s+(?:--help|-h)\b)"
)
_COMMAND_FIELDS = ("command", "cmd", "command_line")


def is_proposal(tool: object, arguments: object) -> bool:
    """Return whether a call is to `fedmem propose` or the MCP tool. `arguments` is an object, or that as JSON."""
    if isinstance(tool, str) and tool.endswith("propose"):
        return bool(re.search(_MCP_TOOL, tool))
    if isinstance(arguments, str) and "propose" in arguments:
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    if not isinstance(arguments, Mapping):
        return False
    for field in _COMMAND_FIELDS:
        command = arguments.get(field)
        if isinstance(command, list):
            command = " ".join(map(str, command))
        if isinstance(command, str) and "propose" in command and re.search(_SHELL_COMMAND, command):
            return True
    return False
