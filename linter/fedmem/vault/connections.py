"""The registry of which code repositories are connected to which vault and project.

It is kept in the user's own settings, so that no path of this machine ends up in a vault.
The idle agent hook loads this module, so it must not import pathlib, subprocess, hashlib or sqlite3.
"""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from fedmem.errors import FedmemError
from fedmem.paths import checkout_around, user_folder


class Connection(NamedTuple):
    """One connected repository. The field names are the keys in connections.json."""

    repository: str  # Git's common folder, which all of a repository's worktrees share.
    vault: str
    project: str
    agents: Sequence[Sequence[str]] = ()  # The name and the settings folder of each agent that was set up.
    mcp: bool = False
    mark: str = ""  # A file in git's folder. Another clone made at the same path would lack it.

    def applies_to(self, repository: str | None) -> bool:
        """Return whether this connection applies to the repository with this `repository_key`."""
        if self.repository != repository:
            return False
        return not self.mark or os.path.exists(self.mark)


def registry_folder() -> str:
    return user_folder("XDG_CONFIG_HOME", "~/.config")


def registry_file() -> str:
    return os.path.join(registry_folder(), "connections.json")


def connections() -> list[Connection]:
    """Read the registry. Raises FedmemError if it is damaged."""
    try:
        with open(registry_file(), "rb") as stream:
            rows = json.load(stream)["connections"]
        return [_parse_connection(row) for row in rows]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (ValueError, TypeError, KeyError) as error:
        remedy = "Fix it, or delete it and run `fedmem connect` again in each repository."
        raise FedmemError(f"{registry_file()} is damaged: {error}", remedy) from None


def _parse_connection(row: Any) -> Connection:
    connection = Connection(**row)
    texts = [connection.repository, connection.vault, connection.project]
    for agent, settings_folder in connection.agents:
        texts += [agent, settings_folder]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("a path or a name is not text")
    return connection


def render_registry(known: Iterable[Connection]) -> bytes | None:
    """Return the content of a registry with these connections, or None if there are none."""
    rows = [connection._asdict() for connection in known]
    if not rows:
        return None
    text = json.dumps({"connections": rows}, indent=2)
    return f"{text}\n".encode()


def repository_key(folder: str) -> str | None:
    """Return git's common folder for the repository that holds `folder`, or None if it is in no repository."""
    checkout = checkout_around(os.path.realpath(folder))
    return checkout.common if checkout else None


def connection_for(folder: str) -> Connection | None:
    """Return the connection of the repository that holds `folder`, if it has one."""
    known = connections()
    if not known:
        return None
    key = repository_key(folder)
    for connection in known:
        if connection.applies_to(key):
            return connection
    return None
