"""How git reads a commit message."""

from pathlib import Path

from fedmem.git.repository import Repository


def comment_mark() -> str:
    """What starts a comment line in this folder's repository: `#`, unless a setting says otherwise."""
    here = Path.cwd()
    repository = Repository.around(here) or Repository(here, here)
    return repository.text("stripspace", "--comment-lines", stdin=b"\n")
