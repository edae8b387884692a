"""Making a commit that nobody signs, and bringing the working tree up to a later commit."""

from collections.abc import Sequence

from fedmem.git import commits, trees
from fedmem.git.repository import GitError, Repository


def unsigned_commit(repository: Repository, tree: str, parents: Sequence[str], message: str) -> str:
    options = [word for parent in parents for word in ("-p", parent)]
    return repository.text("commit-tree", "--no-gpg-sign", *options, tree, stdin=message.encode())


def move_head(repository: Repository, old: str, new: str) -> None:
    repository.run("update-ref", "-m", "fedmem", "HEAD", new, old)


def fast_forward(repository: Repository, old: str, new: str) -> None:
    """Git changes nothing, and this raises GitError, if an uncommitted or ignored file would be overwritten."""
    merge = ("merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", new)
    try:
        repository.run(*merge)
    except GitError:
        # A run that was cut off leaves some files as they are to be, and git takes those for somebody's edits.
        arriving = {change.path for change in trees.tree_changes(repository, old, new)}
        with commits.side_index(repository, new, sorted(arriving)) as env:
            differing = {change.path for change in trees.staged_changes(repository, new, env=env)}
        staged = {change.path for change in trees.staged_changes(repository, old)}
        commits.stage(repository, sorted(arriving - differing - staged))
        repository.run(*merge)
