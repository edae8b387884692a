"""Committing some files without touching what else is staged, and without hooks."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from fedmem.errors import FedmemError, Refusal
from fedmem.git import trees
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
    tree = repository.text("write-tree", env=env)
    commit = create_commit(repository, tree, [parent] if parent else [], message, sign=True)
    move_head(repository, parent, commit, reason="commit: " + message.partition("\n")[0])
    return commit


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
    """Git changes nothing, and this raises GitError, if an uncommitted or ignored file would be overwritten."""
    merge = ("merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", new)
    try:
        repository.run(*merge)
    except GitError:
        # A run that was cut off leaves some files as they are to be, and git takes those for somebody's edits.
        arriving = {change.path for change in trees.tree_changes(repository, old, new)}
        with side_index(repository, new, sorted(arriving)) as env:
            differing = {change.path for change in trees.staged_changes(repository, new, env=env)}
        staged = {change.path for change in trees.staged_changes(repository, old)}
        stage(repository, sorted(arriving - differing - staged))
        repository.run(*merge)


def signed_by(repository: Repository, commits: Sequence[str], signers: Collection[str]) -> set[str]:
    """The commits with a good signature from one of these lines of an allowed-signers file."""
    if not commits:
        return set()
    if shutil.which("ssh-keygen") is None:
        raise FedmemError("ssh-keygen was not found on PATH, so signatures cannot be checked", "Install OpenSSH.")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "signers")
        file.write_text("".join(f"{line}\n" for line in signers), "utf-8")
        settings = ("-c", f"gpg.ssh.allowedSignersFile={file}", "-c", "gpg.ssh.program=ssh-keygen")
        options = ("--no-walk", "--stdin", "--no-show-signature", "--format=%H %G? %GF")
        # Git waits for ssh-keygen on each commit in turn, so each core gets a git and a share of the commits.
        cores = min(os.cpu_count() or 1, len(commits))
        shares = ("\n".join(commits[start::cores]).encode() for start in range(cores))
        with ThreadPoolExecutor(cores) as pool:
            rows = "\n".join(pool.map(lambda ids: repository.text(*settings, "log", *options, stdin=ids), shares))
    # "G" alone would also pass an OpenPGP key that this machine happens to trust; its fingerprint has no prefix.
    return {row.partition(" ")[0] for row in rows.splitlines() if row.partition(" ")[2].startswith("G SHA256:")}
