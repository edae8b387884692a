"""What a client's settings are made from."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fedmem.agents.model import Kind
from fedmem.vault import layout


class Addition(NamedTuple):
    file: str
    keys: Sequence[str]  # none: `value` is the text of a whole file
    value: Any
    listed: bool  # whether `value` is an item of the list at `keys`, or the value there
    is_header: bool = False  # whatever else the file holds depends on it


# Seconds. A start may have to index the whole vault, and Codex allows an end no more than three.
TIMEOUTS: dict[Kind, int] = {"start": 60, "prompt": 20, "tool": 20, "reply": 20, "end": 3}


class Setup(NamedTuple):
    client: str
    home: Path
    vaults: Sequence[str]  # every vault that a repository is connected to
    mcp: bool

    @property
    def inboxes(self) -> list[str]:
        return [os.path.join(vault, layout.INBOX) for vault in self.vaults]

    def hook(self, *arguments: str) -> list[str]:
        return _fedmem("hook", self.client, *arguments)

    def hook_line(self, *arguments: str) -> str:
        return shlex.join(self.hook(*arguments))

    def add(self, file: str, *keys: str, value: object) -> Addition:
        """Set a key that the file does not have."""
        return Addition(str(self.home / file), keys, value, listed=False)

    def append(self, file: str, *keys: str, value: object) -> Addition:
        """Add an item to a list."""
        return Addition(str(self.home / file), keys, value, listed=True)

    def create(self, file: str, content: str) -> Addition:
        """A whole file of fedmem's own."""
        return self.add(file, value=content)

    def hook_groups(self, file: str, events: Mapping[str, Kind], *, per_second: int = 1) -> list[Addition]:
        """Hooks in the form that Claude Code, Codex and Gemini CLI share."""
        handler = {"type": "command", "command": self.hook_line()}
        return [
            self.append(file, "hooks", name, value={"hooks": [{**handler, "timeout": TIMEOUTS[kind] * per_second}]})
            for name, kind in events.items()
        ]

    def server(self, file: str, key: str, **more: object) -> list[Addition]:
        """The MCP server, if it is wanted. It takes its scope from the repository that the client starts it in."""
        program, *arguments = server_command()
        return [self.add(file, key, "fedmem", value={"command": program, "args": arguments, **more})] * self.mcp


def server_command() -> list[str]:
    return _fedmem("mcp", "--connected")


def _fedmem(*arguments: str) -> list[str]:
    """By absolute path, as an editor's PATH may lack it. -P keeps a repository's files from being imported."""
    return [Path(sys.executable).as_posix(), "-P", "-m", "fedmem", *arguments]
