"""The past versions of a file."""

from fedmem.git import trees
from fedmem.git.repository import Repository


def versions_named(repository: Repository, revision: str, name: str) -> list[trees.Change]:
    """Each change, up to `revision` and newest first, that wrote a file of this name in any folder."""
    commits = repository.run("--no-literal-pathspecs", "rev-list", "--topo-order", revision, "--", _anywhere(name))
    options = ("--stdin", "--root", "-m", "--no-commit-id", "--diff-filter=d", *trees.RAW_DIFF)
    records = repository.records("--no-literal-pathspecs", "diff-tree", *options, "--", _anywhere(name), stdin=commits)
    return trees.parse_changes(records)


def _anywhere(name: str) -> str:
    return f":(glob)**/{name}"
