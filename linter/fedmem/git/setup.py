"""Setting up a repository: creating it, preparing its first commit, and finding where its hooks go."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fedmem.errors import FedmemError
from fedmem.git import commits
from fedmem.git.repository import Repository

_FALLBACK_IDENTITY = {
    "GIT_AUTHOR_NAME": "fedmem",
    "GIT_AUTHOR_EMAIL": "fedmem@localhost",
    "GIT_COMMITTER_NAME": "fedmem",
    "GIT_COMMITTER_EMAIL": "fedmem@localhost",
}


# Creating a repository


def create(folder: Path) -> Repository:
    """Create a repository in `folder`. Its branch is `main`, unless the user's settings name another."""
    repository = Repository(folder, folder / ".git")
    branch = repository.setting("init.defaultBranch") or "main"
    init = ("init", "--quiet", f"--initial-branch={branch}")
    if repository.git_dir.exists():
        repository.run(*init)
        return repository
    # It is made aside and moved into place, so that an interrupted run leaves no half of a repository.
    aside = folder / ".git.fedmem-tmp"
    shutil.rmtree(aside, ignore_errors=True)
    repository.run(*init, str(aside))
    (aside / ".git").rename(repository.git_dir)
    aside.rmdir()
    return repository


def remove_stale_locks(repository: Repository) -> None:
    """Remove the locks that git leaves if it is killed during a repository's first commit."""
    if repository.resolve("HEAD") is None:
        for lock in [*repository.git_dir.glob("*.lock"), *repository.git_dir.glob("refs/**/*.lock")]:
            lock.unlink()


def commit_as_is(folder: Path, without_content: Sequence[str] = ()) -> None:
    """Turn a scratch folder into a repository whose one commit holds its exact bytes, whatever the user's settings.

    The files in `without_content` are committed as empty, and git never reads them. They need not exist yet.
    """
    repository = create(folder)
    # These are stored in the repository, so that they also apply to any other program that runs git there.
    repository.run("config", "--local", "core.autocrlf", "false")
    repository.run("config", "--local", "core.excludesFile", os.devnull)
    repository.run("config", "--local", "commit.gpgsign", "false")
    if without_content:
        commits.stage_as_empty(repository, without_content)
    # These settings write one uncompressed pack, which is much faster than a compressed file for each object.
    settings = ("-c", "core.bigFileThreshold=0", "-c", "pack.compression=0")
    repository.run(*settings, "add", "--all", "--force")  # --force adds ignored files too.
    with some_identity(repository):
        commit = commits.create_commit(repository, commits.write_tree(repository), [], "Scratch", sign=False)
        commits.move_head(repository, None, commit)


# Preparing the first commit


def tracks(repository: Repository, folder: Path) -> bool:
    """Return whether any file in the folder is under version control."""
    return bool(repository.run("ls-files", "--", str(folder)))


def remote_branches(repository: Repository) -> list[str]:
    """Return the remote branches by the names that `git switch` takes, most recently changed first."""
    # lstrip=3 removes `refs/remotes/REMOTE/`.
    output = repository.text("for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=3)", "refs/remotes")
    return [name for name in output.split() if name != "HEAD"]


def uncommitted_files(repository: Repository, parent: str | None, prefix: str) -> list[str]:
    """Return the files under `prefix` that are neither in the commit `parent` nor ignored, even if they are staged."""
    with commits.temporary_index(repository, parent) as env:
        paths = repository.records("ls-files", "-z", "--others", "--exclude-standard", "--", prefix or ".", env=env)
    # A path that ends in "/" is a nested repository.
    return [path.removeprefix(prefix) for path in paths if not path.endswith("/")]


def user_name() -> str | None:
    """Return the user's name from their global git settings."""
    home = Path.home()
    return Repository(home, home).setting("user.name")


@contextmanager
def some_identity(repository: Repository) -> Iterator[None]:
    """Let git commit in fedmem's name inside the block, if it does not know who the user is."""
    original = dict(os.environ)
    if not commits.knows_user(repository):
        os.environ.update(_FALLBACK_IDENTITY)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(original)


# Hooks and aliases


def hooks_folder(repository: Repository) -> Path:
    """Return the folder where git looks for hooks. A worktree or `core.hooksPath` can move it."""
    return repository.top / repository.text("rev-parse", "--git-path", "hooks")


def common_folder(repository: Repository) -> Path:
    """Return git's own folder, which all of a repository's worktrees share."""
    return (repository.top / repository.text("rev-parse", "--git-common-dir")).resolve()


def bare_hooks_folder(folder: Path) -> Path:
    """Return the hooks folder of a bare repository. Raise an error if other repositories may share it."""
    folder = folder.resolve()
    repository = Repository(folder, folder)
    if not (folder / "HEAD").is_file() or repository.text("rev-parse", "--is-bare-repository") != "true":
        remedy = "Name the repository that you push to. `git init --bare` creates one."
        raise FedmemError(f"{folder} is not a bare repository", remedy)
    hooks = hooks_folder(repository).resolve()
    if not hooks.is_relative_to(folder):
        remedy = "Run `git config core.hooksPath hooks` in the repository, and try again."
        raise FedmemError(f"core.hooksPath names {hooks}, whose hooks other repositories may run too", remedy)
    return hooks


def unstaged_paths(repository: Repository) -> list[str]:
    """Return the tracked files that differ from the index, which is how a hook's edits are noticed."""
    return repository.records("diff", "--name-only", "-z", "--no-renames", "--ignore-submodules")


def set_alias(repository: Repository, name: str, command: str) -> None:
    """Make `git NAME` run a shell command in this repository."""
    repository.run("config", "--local", f"alias.{name}", f"!{command}")


def prek_stages(repository: Repository) -> list[str]:
    """Return the stages for which prek has put a hook in git's config, as it does where git can run those."""
    return repository.text("config", "--local", "--get-all", "prek.managedHook", ok=(0, 1)).split()


def remove_prek_hook(repository: Repository, stage: str) -> None:
    """Take prek's hook for one stage out of git's config."""
    repository.run("config", "--local", "--remove-section", f"hook.prek-managed-{stage}", ok=(0, 128))
    repository.run("config", "--local", "--unset-all", "prek.managedHook", f"^{stage}$")
