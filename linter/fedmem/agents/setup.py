"""Helpers with which an agent's file describes what to add to the user's settings. `connect/` makes the edits."""

import os
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from fedmem.agents import launcher
from fedmem.agents.launcher import fedmem_command
from fedmem.vault import layout


class Addition(NamedTuple):
    """One thing to add to a settings file. added-settings.json stores the fields in this order."""

    file: str
    keys: Sequence[str]  # if this is empty, `value` is the text of a whole file
    value: Any
    listed: bool  # whether `value` is an item of the list at `keys`, rather than the value there
    is_header: bool = False  # whether the rest of the file depends on it, as on a format version


class Setup(NamedTuple):
    """What one agent is being set up for. Its methods take file names that are relative to `home`."""

    agent: str  # the agent's name
    home: str | os.PathLike[str]  # the agent's settings folder
    vaults: Sequence[str]  # every vault that a repository is connected to
    mcp: bool  # whether the MCP server is wanted

    @property
    def inboxes(self) -> list[str]:
        return [os.path.join(vault, layout.INBOX) for vault in self.vaults]

    def hook_command(self) -> list[str]:
        """Return the command that runs this agent's hook."""
        return fedmem_command("hook", self.agent)

    def hook_line(self) -> str:
        """Return the same command, as a line for the agent's shell."""
        if launcher.ON_WINDOWS:
            return self.windows_hook_line()
        return shlex.join(self.hook_command())

    def windows_hook_line(self, *arguments: str) -> str:
        """Return the line for Windows, whichever system this is."""
        return launcher.windows_line("hook", self.agent, *arguments)

    def add(self, file: str, *keys: str, value: object) -> Addition:
        """Set a key, unless the file already has it."""
        return Addition(self._path(file), keys, value, listed=False)

    def append(self, file: str, *keys: str, value: object) -> Addition:
        """Add an item to a list."""
        return Addition(self._path(file), keys, value, listed=True)

    def create(self, file: str, content: str) -> Addition:
        """Write a whole file that belongs to fedmem."""
        return self.add(file, value=content)

    def mcp_server(self, file: str, key: str, **extra_fields: object) -> list[Addition]:
        """Add the MCP server, if it is wanted. It takes its scope from the repository that the agent starts it in."""
        if not self.mcp:
            return []
        program, *arguments = server_command()
        server = {"command": program, "args": arguments, **extra_fields}
        return [self.add(file, key, "fedmem", value=server)]

    def _path(self, file: str) -> str:
        return os.path.join(self.home, *file.split("/"))


def server_command() -> list[str]:
    """Return the command that starts the MCP server."""
    return fedmem_command("mcp", "--connected")
