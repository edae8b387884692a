"""Git's index: staging files, and building trees in a temporary index.

Where a function takes `env`, pass what `temporary_index` yields. Without it, the function uses the real index.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from fedmem.git import trees
from fedmem.git.repository import Repository


class Entry(NamedTuple):
    """A file's mode and blob id. A file that does not exist has the mode `trees.ABSENT`."""

    mode: str
    id: str


@contextmanager
def temporary_index(repository: Repository, start: str | None) -> Iterator[Mapping[str, str]]:
    """Yield the environment that selects a new index, which holds the commit or tree `start`, or nothing."""
    file = repository.git_dir / f"fedmem-index-{os.urandom(6).hex()}"
    env = {"GIT_INDEX_FILE": str(file)}
    try:
        repository.run("read-tree", start or "--empty", env=env)
        yield env
    finally:
        file.unlink(missing_ok=True)


def stage(repository: Repository, paths: Sequence[str], env: Mapping[str, str] | None = None) -> None:
    """Stage these paths as they are on disk, even ignored ones. A path that is not on disk is removed."""
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    repository.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=names, env=env)


def write_tree(repository: Repository, env: Mapping[str, str] | None = None) -> str:
    """Store the index as a tree and return the tree's id."""
    return repository.text("write-tree", env=env)


def store_file(repository: Repository, data: bytes) -> Entry:
    """Store these bytes as a plain file's content, and return the entry that adds it to a tree."""
    # --no-filters keeps git from converting line endings.
    blob_id = repository.text("hash-object", "-w", "--no-filters", "--stdin", stdin=data)
    return Entry(trees.PLAIN, blob_id)


def tree_with(repository: Repository, tree: str, entries: Mapping[str, Entry]) -> str:
    """Return the id of a copy of `tree` in which these paths are set or removed."""
    rows = "".join(f"{entry.mode} {entry.id}\t{path}\0" for path, entry in entries.items())
    with temporary_index(repository, tree) as env:
        repository.run("update-index", "-z", "--index-info", stdin=os.fsencode(rows), env=env)
        return write_tree(repository, env)
