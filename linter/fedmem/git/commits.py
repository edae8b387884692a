"""Committing some files without touching what else is staged, and without hooks."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from fedmem.errors import FedmemError, Refusal
from fedmem.git.repository import GitError, Repository

_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


def require_ready(repository: Repository) -> None:
    """Refuse, before anything is written, if a commit could not be made."""
    for name, operation in _UNFINISHED.items():
        if (repository.git_dir / name).exists():
            raise Refusal(f"a {operation} is under way in the vault", f"Finish it, or run `git {operation} --abort`.")
    try:
        repository.run("var", "GIT_COMMITTER_IDENT")
    except GitError:
        remedy = 'Run `git config --global user.name "Your Name"` and `git config --global user.email you@example.org`.'
        raise FedmemError("git does not know who you are, so it cannot commit", remedy) from None


@contextmanager
def side_index(repository: Repository, parent: str | None, paths: Sequence[str]) -> Iterator[Mapping[str, str]]:
    """The environment of a temporary index that holds `parent` with `paths` as they are on disk."""
    file = repository.git_dir / f"fedmem-index-{os.urandom(6).hex()}"
    env = {"GIT_INDEX_FILE": str(file)}
    try:
        repository.run("read-tree", parent or "--empty", env=env)
        stage(repository, paths, env)
        yield env
    finally:
        file.unlink(missing_ok=True)


def stage(repository: Repository, paths: Sequence[str], env: Mapping[str, str] | None = None) -> None:
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    repository.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=names, env=env)


def commit_index(repository: Repository, env: Mapping[str, str], parent: str | None, message: str) -> str:
    """Commit an index and move HEAD, unless HEAD has left `parent` meanwhile."""
    options = ["-p", parent] if parent else []
    if repository.text("config", "--type=bool", "commit.gpgsign", ok=(0, 1)) == "true":
        options.append("-S")  # commit-tree does not read that setting
    tree = repository.text("write-tree", env=env)
    commit = repository.text("commit-tree", tree, *options, stdin=message.encode())
    repository.run("update-ref", "-m", "commit: " + message.partition("\n")[0], "HEAD", commit, parent or "")
    return commit
