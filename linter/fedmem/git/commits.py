"""Making a commit from a temporary index, without hooks and without touching what else is staged."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.git import trees
from fedmem.git.repository import GitError, Repository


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


# What git keeps in its folder during an operation, and the name of that operation.
_OPERATION_MARKERS = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


def knows_user(repository: Repository) -> bool:
    """Return whether git has a name and an email address to commit with."""
    return repository.capture("var", "GIT_COMMITTER_IDENT").status == 0


def require_ready(repository: Repository) -> None:
    """Raise an error if a commit could not be made now. Call this before writing any file."""
    for marker, operation in _OPERATION_MARKERS.items():
        if (repository.git_dir / marker).exists():
            raise Refusal(f"a {operation} is under way in the vault", f"Finish it, or run `git {operation} --abort`.")
    if not knows_user(repository):
        remedy = 'Run `git config --global user.name "Your Name"` and `git config --global user.email you@example.org`.'
        raise FedmemError("git does not know who you are, so it cannot commit", remedy)


def create_commit(repository: Repository, tree: str, parents: Sequence[str], message: str, *, sign: bool) -> str:
    """Store a commit and return its id, without moving HEAD. With `sign`, the user's settings decide on signing."""
    options = []
    for parent in parents:
        options += ["-p", parent]
    # commit-tree does not read commit.gpgsign itself.
    if sign and repository.text("config", "--type=bool", "commit.gpgsign", ok=(0, 1)) == "true":
        options.append("--gpg-sign")
    else:
        options.append("--no-gpg-sign")
    return repository.text("commit-tree", *options, tree, stdin=message.encode())


def move_head(repository: Repository, old: str | None, new: str, *, reason: str = "fedmem") -> None:
    """Point HEAD at `new`, with `reason` in the reflog. Raise GitError if HEAD is no longer at `old`."""
    # An empty old value tells git that the branch must not exist yet.
    repository.run("update-ref", "-m", reason, "HEAD", new, old or "")


def fast_forward(repository: Repository, old: str, new: str) -> None:
    """Move HEAD and the working tree from `old` to its descendant `new`.

    If that would overwrite an uncommitted or ignored file, leave the files as they are and raise GitError.
    """
    options = (
        "--quiet",
        "--ff-only",
        "--no-squash",  # The branch's mergeOptions setting could ask for a squash.
        "--no-autostash",  # Restoring a stash could leave conflict markers in the user's files.
        "--no-overwrite-ignore",  # By default git overwrites ignored files.
    )
    try:
        repository.run("merge", *options, new)
    except GitError:
        _stage_files_already_updated(repository, old, new)
        repository.run("merge", *options, new)


def _stage_files_already_updated(repository: Repository, old: str, new: str) -> None:
    """Stage the files that an interrupted fast-forward already wrote, which git takes for the user's edits."""
    incoming = {change.path for change in trees.tree_changes(repository, old, new)}
    with temporary_index(repository, new) as env:
        stage(repository, sorted(incoming), env)
        different_on_disk = {change.path for change in trees.staged_changes(repository, new, env=env)}
    already_staged = {change.path for change in trees.staged_changes(repository, old)}
    stage(repository, sorted(incoming - different_on_disk - already_staged))
