"""Making a commit from a temporary index, without hooks and without touching what else is staged."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from fedmem.errors import FedmemError, Refusal
from fedmem.git import trees
from fedmem.git.repository import GitError, Repository

# What git keeps in its folder during an operation, and the name of that operation.
_OPERATION_MARKERS = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


class Entry(NamedTuple):
    """A file's mode and blob id. A file that does not exist has the mode `trees.ABSENT`."""

    mode: str
    id: str


class Author(NamedTuple):
    name: str
    email: str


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


def stage(
    repository: Repository, paths: Sequence[str], env: Mapping[str, str] | None = None, *, store: bool = True
) -> None:
    """Stage these paths as they are on disk, even ignored ones. A path that is not on disk is removed.

    Without `store`, only the ids of their contents are staged, and no object is written.
    """
    options = ["--add", "--remove"]
    if not store:
        options.append("--info-only")
    repository.run("update-index", *options, "-z", "--stdin", stdin=_nul_terminated(paths), env=env)


def stage_bytes(repository: Repository, path: str, data: bytes, env: Mapping[str, str]) -> None:
    """Stage these bytes as a plain file, converted as git would convert that file on disk."""
    blob_id = repository.text("hash-object", "-w", f"--path={path}", "--stdin", stdin=data)
    _set_entries(repository, {path: Entry(trees.PLAIN, blob_id)}, env)


def stage_as_empty(repository: Repository, paths: Sequence[str]) -> None:
    """Stage an empty file at each path, and tell git not to compare it with the file on disk."""
    _set_entries(repository, dict.fromkeys(paths, store_file(repository, b"")))
    repository.run("update-index", "--assume-unchanged", "-z", "--stdin", stdin=_nul_terminated(paths))


def _nul_terminated(paths: Sequence[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def copy_to_index(repository: Repository, paths: Sequence[str], source: Mapping[str, str]) -> None:
    """Stage these paths as the temporary index `source` has them, whatever they hold on disk by now."""
    if not paths:
        return
    listing = trees.list_index(repository, "", env=source)
    no_id = "0" * len(trees.empty_tree(repository))
    entries = {}
    for path in paths:
        if path in listing.ids:
            entries[path] = Entry(listing.modes.get(path, trees.PLAIN), listing.ids[path])
        else:
            entries[path] = Entry(trees.ABSENT, no_id)
    _set_entries(repository, entries)
    # This records the files' sizes and times, without which git would read them again at every command.
    repository.capture("update-index", "-q", "--unmerged", "--refresh")


def _set_entries(repository: Repository, entries: Mapping[str, Entry], env: Mapping[str, str] | None = None) -> None:
    rows = "".join(f"{entry.mode} {entry.id}\t{path}\0" for path, entry in entries.items())
    repository.run("update-index", "-z", "--index-info", stdin=os.fsencode(rows), env=env)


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
    with temporary_index(repository, tree) as env:
        _set_entries(repository, entries, env)
        return write_tree(repository, env)


def knows_user(repository: Repository) -> bool:
    """Return whether git has a name and an email address to commit with."""
    return repository.capture("var", "GIT_COMMITTER_IDENT").status == 0


def current_author(repository: Repository) -> Author | None:
    """Return whom git would name as the author of a commit made now, or None if it does not know."""
    result = repository.capture("var", "GIT_AUTHOR_IDENT")
    if result.status != 0:
        return None
    name, _, rest = result.stdout.decode(errors="replace").partition(" <")
    return Author(name, email=rest.partition(">")[0])


def authors_since_added(repository: Repository, path: str) -> list[Author]:
    """Return the author of the commit that first added a file, and of each later commit, oldest first."""
    log = ("log", "--no-show-signature", "--reverse", "-z")
    added = repository.records(*log, "--format=%H", "--diff-filter=A", "HEAD", "--", path)
    if not added:
        return []
    authors = []
    for record in repository.records(*log, "--format=%an%n%ae", "HEAD", "--not", f"{added[0]}^@", "--"):
        name, _, email = record.partition("\n")
        authors.append(Author(name, email))
    return authors


def made_here(repository: Repository) -> set[str]:
    """Return the ids of the commits that this clone made itself, as far back as its reflog goes."""
    options = ("--walk-reflogs", "--no-show-signature", "--grep-reflog=^commit", "--format=%H")
    return set(repository.text("log", *options, "HEAD", "--", ok=(0, 128)).split())


def has_local_work(repository: Repository) -> bool:
    """Return whether a tracked file has uncommitted changes, or anything is stashed."""
    changes = repository.run("status", "--porcelain", "--untracked-files=no")
    return bool(changes) or repository.resolve("refs/stash") is not None


def reference_names(repository: Repository) -> list[str]:
    """Return the full name of every branch, tag and other reference."""
    return repository.text("for-each-ref", "--format=%(refname)").split()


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
        stage(repository, sorted(incoming), env, store=False)  # Nothing has scanned the user's edits.
        different_on_disk = {change.path for change in trees.staged_changes(repository, new, env=env)}
    already_staged = {change.path for change in trees.staged_changes(repository, old)}
    stage(repository, sorted(incoming - different_on_disk - already_staged))
