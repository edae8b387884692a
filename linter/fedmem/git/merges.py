"""What git itself makes of a merge, without touching the index or the working tree."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from fedmem.git.repository import Repository


class Merge(NamedTuple):
    tree: str  # a file in conflict holds markers
    conflicts: frozenset[str]  # paths from the repository's root


def merge_all(repository: Repository, pairs: Sequence[Sequence[str]]) -> list[Merge]:
    """The merge of each pair of commits, all from one process."""
    if not pairs:
        return []
    options = ("--stdin", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
    asked = "".join(f"{ours} {theirs}\n" for ours, theirs in pairs)
    records = iter(repository.records("merge-tree", *options, stdin=asked.encode()))
    # Each answer is a status, a tree, the paths in conflict, and an empty record.
    return [Merge(next(records), frozenset(takewhile(bool, records))) for _status in records]


def merge_heads(repository: Repository) -> list[str]:
    """The commits that are being merged into HEAD, if a merge is under way."""
    file = repository.git_dir / "MERGE_HEAD"
    return file.read_text("ascii", errors="replace").split() if file.is_file() else []
