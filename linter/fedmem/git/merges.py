"""What git itself makes of a merge, without touching the index or the working tree."""

import os
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from fedmem.git import trees
from fedmem.git.repository import Repository


class Entry(NamedTuple):
    """A file in a tree. One that is not there has the mode ABSENT."""

    mode: str
    id: str


class Merge(NamedTuple):
    tree: str  # a file in conflict holds markers
    conflicts: frozenset[str]  # paths from the repository's root


def merge_all(repository: Repository, pairs: Sequence[Sequence[str]]) -> list[Merge]:
    """The merge of each pair of commits, all from one process."""
    if not pairs:
        return []
    options = ("--stdin", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
    asked = "".join(f"{ours} {theirs}\n" for ours, theirs in pairs)
    # A folder that one side emptied, such as the inbox's reports, has not moved.
    settings = ("-c", "merge.directoryRenames=false")
    records = iter(repository.records(*settings, "merge-tree", *options, stdin=asked.encode()))
    # Each answer is a status, a tree, the paths in conflict, and an empty record.
    return [Merge(next(records), frozenset(takewhile(bool, records))) for _status in records]


def merge_heads(repository: Repository) -> list[str]:
    """The commits that are being merged into HEAD, if a merge is under way."""
    file = repository.git_dir / "MERGE_HEAD"
    return file.read_text("ascii", errors="replace").split() if file.is_file() else []


def store(repository: Repository, data: bytes) -> Entry:
    return Entry(trees.PLAIN, repository.text("hash-object", "-w", "--no-filters", "--stdin", stdin=data))


def tree_with(repository: Repository, tree: str, entries: Mapping[str, Entry]) -> str:
    """`tree` with some files set or removed."""
    file = repository.git_dir / f"fedmem-index-{os.urandom(6).hex()}"
    env = {"GIT_INDEX_FILE": str(file)}
    rows = b"".join(os.fsencode(f"{entry.mode} {entry.id}\t{path}\0") for path, entry in entries.items())
    try:
        repository.run("read-tree", tree, env=env)
        repository.run("update-index", "-z", "--index-info", stdin=rows, env=env)
        return repository.text("write-tree", env=env)
    finally:
        file.unlink(missing_ok=True)


def index_tree(repository: Repository, env: Mapping[str, str] | None = None) -> str:
    return repository.text("write-tree", env=env)
