"""The registry of which code repositories are connected to which vault and project.

It is kept in the user's own settings, so that no path of this machine ends up in a vault.
The idle agent hook loads this module, so it must not import pathlib, subprocess, hashlib or sqlite3.
"""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from fedmem.errors import FedmemError
from fedmem.paths import real_path, user_folder
from fedmem.vault import layout, places
from fedmem.vault.places import MARK_FILE

_SECOND = 10**9  # This is in nanoseconds.
_RECONNECT = "Run `fedmem connect --project NAME --vault DIR` in it, or `fedmem disconnect`."


class Fingerprint(NamedTuple):
    """What tells a mark from a copy of it. Moving the folder that holds it changes none of these."""

    inode: int
    modified: int
    changed: int


class Connection(NamedTuple):
    """One connected repository or folder. The field names are the keys in connections.json."""

    repository: str  # The place's key (see places.py). For a whole repository, that is git's common folder.
    vault: str
    project: str
    agents: Sequence[Sequence[str]] = ()  # The name and the settings folder of each agent that was set up.
    mcp: bool = False
    mark: str = ""  # A file in git's folder. Another clone made at the same path would lack it.
    fingerprint: Fingerprint | None = None  # The mark's, once it has been recorded.
    former: Sequence[str] = ()  # What `repository` was before each move.

    @property
    def folder(self) -> str:
        """The connected folder, as a person would name it."""
        return places.folder_of(self.repository)

    @property
    def is_whole_repository(self) -> bool:
        return not places.is_part(self.repository) and not places.is_plain(self.repository)

    def applies_to(self, repository: str | None) -> bool:
        """Return whether this connection applies to the repository with this `repository_key`."""
        if self.repository != repository:
            return False
        if not self.mark:
            return True
        found = _fingerprint(self.repository)
        if found is None or self.fingerprint is None:
            return found is not None
        # Some disks renumber their files, and `chmod -R` sets the time of change. Only a copy does both.
        return found.inode == self.fingerprint.inode or found.changed == self.fingerprint.changed

    def has_moved_to(self, repository: str) -> bool:
        """Return whether this connection's own mark, and not a copy of it, is now in another git folder."""
        found = _fingerprint(repository)
        if found is None or self.fingerprint is None or self.applies_to(self.repository):
            return False
        return found.inode == self.fingerprint.inode and found.modified == self.fingerprint.modified

    def has_project(self) -> bool:
        """Return whether the vault still has the project's folder."""
        try:
            names = os.listdir(os.path.join(self.vault, layout.PROJECTS))
        except OSError:
            return False
        return layout.name_key(self.project) in map(layout.name_key, names)

    def problem(self) -> str:
        """Return what is gone of the things that this connection joins, and what to do, or else an empty string."""
        if not self.applies_to(self.repository):
            return (
                f"The repository at {self.folder} was moved, deleted or replaced. "
                f"Run `fedmem connect --project {self.project}` where it is now, or `fedmem disconnect {self.folder}`."
            )
        if not os.path.isdir(os.path.join(self.vault, layout.GLOBAL)):
            return (
                f"The repository at {self.folder} is connected to the vault {self.vault}, which is gone. {_RECONNECT}"
            )
        if not self.has_project():
            return (
                f"The repository at {self.folder} is connected to the project {self.project}, "
                f"whose folder was renamed or removed. {_RECONNECT} "
                "If that was done on another machine, run the same `fedmem rename` or `fedmem erase` here instead."
            )
        return ""


# These fields are stored under "marks", since an older fedmem, which a vault may still pin, refuses them in a row.
_MARK_FIELDS = ("fingerprint", "former")


def registry_folder() -> str:
    return user_folder("XDG_CONFIG_HOME", "~/.config")


def registry_file() -> str:
    return os.path.join(registry_folder(), "connections.json")


def connections() -> list[Connection]:
    """Read the registry. Raises FedmemError if it is damaged."""
    try:
        with open(registry_file(), "rb") as stream:
            stored = json.load(stream)
        return [_parse_connection(row, stored.get("marks", [])) for row in stored["connections"]]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        remedy = "Fix it, or delete it and run `fedmem connect` again in each repository."
        raise FedmemError(f"{registry_file()} is damaged: {error}", remedy) from None


def _parse_connection(row: Any, marks: Any) -> Connection:
    connection = Connection(**row)
    for mark in marks:
        if mark["repository"] == connection.repository and mark["project"] == connection.project:
            fingerprint = Fingerprint(*mark["fingerprint"]) if mark["fingerprint"] else None
            connection = connection._replace(fingerprint=fingerprint, former=mark["former"])
    texts = [connection.repository, connection.vault, connection.project, *connection.former]
    for agent, settings_folder in connection.agents:
        texts += [agent, settings_folder]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("a path or a name is not text")
    return connection


def render_registry(known: Iterable[Connection]) -> bytes | None:
    """Return the content of a registry with these connections, or None if there are none."""
    rows = []
    marks = []
    for connection in known:
        row = connection._asdict()
        mark = {field: row.pop(field) for field in _MARK_FIELDS}
        rows.append(row)
        marks.append({"repository": connection.repository, "project": connection.project, **mark})
    if not rows:
        return None
    text = json.dumps({"connections": rows, "marks": marks}, indent=2)
    return f"{text}\n".encode()


def repository_key(folder: str) -> str | None:
    """Return the key of the repository or connected folder that holds `folder`, or None if there is neither."""
    place = places.place_around(real_path(folder))
    return place.common if place else None


def connection_for(folder: str) -> Connection | None:
    """Return the connection of the repository that holds `folder`, if it has one."""
    known = connections()
    if not known:
        return None
    return connection_among(known, repository_key(folder))


def connection_among(known: list[Connection], repository: str | None) -> Connection | None:
    """Return the connection of the repository with this `repository_key`. If it has moved, that is recorded.

    A submodule that has no connection of its own has that of the repository around it.
    """
    if repository is None:
        return None
    for connection in _follow(known, [repository]):
        if connection.applies_to(repository):
            return connection
    if places.is_submodule(repository):
        return connection_among(known, places.outermost_repository(repository))
    return None


def located_connections() -> list[Connection]:
    """Read the registry, after looking for each missing repository beside where it was, and around this folder."""
    known = connections()
    candidates = [repository_key(os.getcwd()) or ""] if known else []
    for connection in known:
        if not connection.applies_to(connection.repository):
            parent = os.path.dirname(places.folder_of(places.git_folder_of(connection.repository)))
            with suppress(OSError):
                candidates += [places.key_beside(connection.repository, name) for name in os.listdir(parent)]
    return _follow(known, candidates)


def connection_problem(folder: str) -> str:
    """Return what is broken about the connection of the repository around `folder`, and what to do about it.

    It is empty if the connection is sound, or if the repository was never connected. This runs no program.
    """
    known = connections()
    repository = repository_key(folder)
    if not known or repository is None:
        return ""
    connection = connection_among(known, repository)
    if connection:
        return connection.problem()
    if _fingerprint(repository):
        return (
            f"This repository is not connected: it is a copy of one that was, or it could not be followed. {_RECONNECT}"
        )
    for connection in known:
        if repository in (connection.repository, *connection.former):
            return f"This repository is not connected: another one was, at the same path. {_RECONNECT}"
    return ""


def _follow(known: list[Connection], candidates: Sequence[str]) -> list[Connection]:
    """Bring the connections up to date with any move to one of these git folders, and store what has changed."""
    updated = [_followed(connection, candidates) for connection in known]
    if updated != known:
        from fedmem.vault.plan import Plan  # it loads pathlib, and a repository seldom moves

        with suppress(OSError, FedmemError):  # the next process will find the same, and try again
            plan = Plan(None)
            plan.write(registry_file(), render_registry(updated))
            if connections() == known:
                plan.apply()
    return updated


def _followed(connection: Connection, candidates: Sequence[str]) -> Connection:
    if connection.mark and (connection.fingerprint is None or _was_restored(connection)):
        return connection._replace(fingerprint=_fingerprint(connection.repository))
    for repository in candidates:
        if connection.has_moved_to(repository):
            return connection._replace(
                repository=repository,
                mark=os.path.join(repository, MARK_FILE),
                fingerprint=_fingerprint(repository),
                former=sorted({*connection.former, connection.repository} - {repository}),
            )
    return connection


def _was_restored(connection: Connection) -> bool:
    """Return whether both the repository and the registry are copies, as after a backup or a move to a new machine."""
    if connection.fingerprint is None or connection.applies_to(connection.repository):
        return False
    found = _fingerprint(connection.repository)
    if found is None or abs(found.modified - connection.fingerprint.modified) > _SECOND:
        return False
    registry = os.stat(registry_file())
    return registry.st_ctime_ns - registry.st_mtime_ns > _SECOND  # A restored file keeps its old time of writing.


def _fingerprint(repository: str) -> Fingerprint | None:
    """Return the fingerprint of the mark in a git folder, or None if it has none."""
    try:
        status = os.stat(os.path.join(repository, MARK_FILE))
    except OSError:
        return None
    return Fingerprint(inode=status.st_ino, modified=status.st_mtime_ns, changed=status.st_ctime_ns)
