"""Which code repositories are connected to which vault and project. Kept per user: machine paths stay out of vaults."""

import json
import os
from typing import NamedTuple


class Connection(NamedTuple):
    repository: str  # git's common folder, which all of a repository's worktrees share
    vault: str
    project: str


def registry_file() -> str:
    from platformdirs import user_config_dir

    return os.path.join(user_config_dir("fedmem", appauthor=False), "connections.json")


def connections() -> list[Connection]:
    try:
        with open(registry_file(), encoding="utf-8") as stream:
            return [Connection(**row) for row in json.load(stream)["connections"]]
    except FileNotFoundError:
        return []


def repository_key(folder: str) -> str | None:
    """Git's common folder for the repository around `folder`."""
    from pathlib import Path

    from fedmem.git.repository import Repository

    repository = Repository.around(Path(folder).resolve())
    if repository is None:
        return None
    pointer = repository.git_dir / "commondir"
    return str((repository.git_dir / pointer.read_text().strip()).resolve() if pointer.exists() else repository.git_dir)


def connection_for(folder: str) -> Connection | None:
    known = connections()
    key = repository_key(folder) if known else None
    return next((connection for connection in known if connection.repository == key), None)
