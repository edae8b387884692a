"""Which code repositories are connected to which vault and project. Kept per user: machine paths stay out of vaults."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.paths import checkout_around, user_folder


class Connection(NamedTuple):
    repository: str  # git's common folder, which all of a repository's worktrees share
    vault: str
    project: str
    agents: Sequence[Sequence[str]] = ()  # each client that was set up for it, with its settings folder
    mcp: bool = False
    mark: str = ""  # a file in git's folder, which another clone made at the same path would lack

    def binds(self, repository: str | None) -> bool:
        return self.repository == repository and (not self.mark or os.path.exists(self.mark))


def registry_folder() -> str:
    return user_folder("XDG_CONFIG_HOME", "~/.config")


def registry_file() -> str:
    return os.path.join(registry_folder(), "connections.json")


def connections() -> list[Connection]:
    try:
        with open(registry_file(), "rb") as stream:
            known = [Connection(**row) for row in json.load(stream)["connections"]]
        agents = [text for each in known for name, folder in each.agents for text in (name, folder)]
        if not all(isinstance(text, str) for text in (*agents, *(text for each in known for text in each[:3]))):
            raise TypeError("a path or a name is not text")
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (ValueError, TypeError, KeyError) as error:
        remedy = "Mend it, or delete it and run `fedmem connect` again in each repository."
        raise FedmemError(f"{registry_file()} is damaged: {error}", remedy) from None
    return known


def render_registry(known: Iterable[Connection]) -> bytes | None:
    """The registry's content; None when there is nothing to keep."""
    rows = [connection._asdict() for connection in known]
    return (json.dumps({"connections": rows}, indent=2) + "\n").encode() if rows else None


def repository_key(folder: str) -> str | None:
    """Git's common folder for the repository around `folder`."""
    checkout = checkout_around(os.path.realpath(folder))
    return checkout.common if checkout else None


def connection_for(folder: str) -> Connection | None:
    known = connections()
    key = repository_key(folder) if known else None
    return next((connection for connection in known if connection.binds(key)), None)
