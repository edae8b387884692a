"""The `sources` of a project: the folders of its connected repository that are served in place."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from fedmem.git.repository import Repository
from fedmem.paths import checkout_around
from fedmem.vault.connections import Connection, connections
from fedmem.vault.layout import name_key
from fedmem.vault.places import folder_of, git_folder_of, is_inside, part_path
from fedmem.vault.record_paths import IN_PLACE


def source_folder(written: str) -> str | None:
    """Return a source as a path from the repository's root, or None if it would lead out of the repository."""
    folder = posixpath.normpath(written.removeprefix(IN_PLACE).strip().replace("\\", "/"))
    if re.match(r"/|~|[A-Za-z]:/|\.\.(?:/|$)", folder) or not folder.isprintable():
        return None
    return folder


def source_folders(sources: Iterable[str]) -> list[str]:
    """Return the sorted folders that some sources name, without those that lead out of the repository."""
    return sorted({folder for folder in map(source_folder, sources) if folder})


def connections_of(vault_root: Path, project: str) -> list[Connection]:
    """Return the connections of the repositories on this machine that work on a project."""
    found = []
    for connection in connections():
        is_for_project = name_key(connection.project) == project and Path(connection.vault).resolve() == vault_root
        if is_for_project and connection.applies_to(connection.repository):
            found.append(connection)
    return found


def other_projects_in(outer: Connection) -> list[str]:
    """Return the folders within a connected place that are connected to other projects, from the repository's root."""
    folders = []
    for inner in connections():
        is_other = (inner.vault, inner.project) != (outer.vault, outer.project)
        if is_other and is_inside(inner.repository, outer.repository):
            folders.append(part_path(inner.repository))
    return sorted(filter(None, folders))


def repository_to_serve(connected: list[Connection], own: Connection | None) -> tuple[Connection, Repository] | None:
    """Choose among a project's clones and worktrees: the one around this folder, else the reader's, else the first."""
    try:
        here = checkout_around(os.path.realpath(os.getcwd()))
    except OSError:  # The current folder was deleted.
        here = None
    for connection in connected:
        if here and here.common == git_folder_of(connection.repository):
            return connection, Repository(Path(here.top), Path(here.git_dir))
    for connection in sorted(connected, key=lambda connection: connection != own):
        git_dir = Path(git_folder_of(connection.repository))
        if (git_dir / "HEAD").is_file():  # Git can read commits from inside its own folder, as a submodule's needs.
            return connection, Repository(Path(folder_of(str(git_dir))), git_dir)
    return None
