"""Git's automatic merge of two commits, computed without touching the index or the working tree."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fedmem.git.repository import Repository


class Merge(NamedTuple):
    """The result of merging two commits."""

    tree: str  # A file with a conflict holds conflict markers.
    conflicts: frozenset[str]  # These paths are relative to the repository's root.


def merge_all(repository: Repository, pairs: Sequence[Sequence[str]]) -> list[Merge]:
    """Return the merge of each pair of commits. One git process computes them all."""
    if not pairs:
        return []
    # A folder that one side emptied, such as the inbox's reports, must not be treated as renamed.
    settings = ("-c", "merge.directoryRenames=false")
    options = (
        "--stdin",
        "-z",
        "--name-only",  # List each conflict by its path alone.
        "--no-messages",
        "--allow-unrelated-histories",  # The commits that are being checked may include such a merge.
    )
    request = "".join(f"{ours} {theirs}\n" for ours, theirs in pairs)
    records = iter(repository.records(*settings, "merge-tree", *options, stdin=request.encode()))

    # Each answer is a status, a tree, the paths with conflicts, and an empty record.
    merges = []
    for _status in records:
        tree = next(records)
        conflicts = []
        for path in records:
            if not path:
                break
            conflicts.append(path)
        merges.append(Merge(tree, frozenset(conflicts)))
    return merges


def merge(repository: Repository, ours: str, theirs: str) -> Merge:
    """Return the merge of two commits."""
    return merge_all(repository, [(ours, theirs)])[0]


def merge_text(repository: Repository, *, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge three versions of a text by lines, whatever .gitattributes says. Return None if they conflict."""
    from tempfile import TemporaryDirectory  # Every commit loads this module, and few merge a text.

    with TemporaryDirectory() as folder:
        files = []
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            file = Path(folder, name)
            file.write_bytes(data)
            files.append(str(file))
        result = repository.capture("merge-file", "--stdout", *files)
    return result.stdout if result.status == 0 else None


def merge_heads(repository: Repository) -> list[str]:
    """Return the commits that are being merged into HEAD. The list is empty if no merge is under way."""
    file = repository.git_dir / "MERGE_HEAD"
    if not file.is_file():
        return []
    return file.read_text("ascii", errors="replace").split()
