"""Making a repository, and what its first commit needs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fedmem.errors import FedmemError
from fedmem.git import commits
from fedmem.git.repository import GitError, Repository


def create(folder: Path) -> Repository:
    repository = Repository(folder, folder / ".git")
    repository.run("init", "--quiet", f"--initial-branch={repository.setting('init.defaultBranch') or 'main'}")
    return repository


def tracks(repository: Repository, folder: Path) -> bool:
    """Whether any file in the folder is under version control."""
    return bool(repository.run("ls-files", "--", str(folder)))


def remote_branches(repository: Repository) -> list[str]:
    """By the names that `git switch` takes, the last changed first."""
    options = ("--sort=-committerdate", "--format=%(refname:lstrip=3)")
    return [name for name in repository.text("for-each-ref", *options, "refs/remotes").split() if name != "HEAD"]


def uncommitted_files(repository: Repository, parent: str | None, prefix: str) -> list[str]:
    """The files under `prefix` that are neither in `parent` nor ignored, even if someone has staged them."""
    with commits.side_index(repository, parent, []) as env:
        paths = repository.records("ls-files", "-z", "--others", "--exclude-standard", "--", prefix or ".", env=env)
    return [path.removeprefix(prefix) for path in paths if not path.endswith("/")]  # that would be a repository


def knows_user(repository: Repository) -> bool:
    try:
        repository.run("var", "GIT_COMMITTER_IDENT")
    except GitError:
        return False
    return True


@contextmanager
def some_identity(repository: Repository) -> Iterator[None]:
    """Lets git commit in fedmem's name if it does not know who the user is."""
    before = dict(os.environ)
    if not knows_user(repository):
        for role in ("AUTHOR", "COMMITTER"):
            os.environ.update({f"GIT_{role}_NAME": "fedmem", f"GIT_{role}_EMAIL": "fedmem@localhost"})
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def user_name() -> str | None:
    return Repository(Path.home(), Path.home()).setting("user.name")


def hooks_folder(repository: Repository) -> Path:
    """Where git looks for hooks, which a worktree or `core.hooksPath` changes."""
    return repository.top / repository.text("rev-parse", "--git-path", "hooks")


def set_alias(repository: Repository, name: str, command: str) -> None:
    repository.run("config", "--local", f"alias.{name}", f"!{command}")


def commit_as_is(folder: Path) -> None:
    """Make a scratch folder into a repository that holds its exact bytes, whatever the user's settings."""
    repository = create(folder)
    for setting in (("core.autocrlf", "false"), ("core.excludesFile", os.devnull), ("commit.gpgsign", "false")):
        repository.run("config", "--local", *setting)
    repository.run("add", "--all", "--force")
    with some_identity(repository):
        commits.commit_index(repository, {}, None, "Scratch")


def bare_hooks_folder(folder: Path) -> Path:
    folder = folder.resolve()
    repository = Repository(folder, folder)
    if not (folder / "HEAD").is_file() or repository.text("rev-parse", "--is-bare-repository") != "true":
        raise FedmemError(f"{folder} is not a bare repository", "Name the one that is pushed to: `git init --bare`.")
    hooks = (folder / repository.text("rev-parse", "--git-path", "hooks")).resolve()
    if not hooks.is_relative_to(folder):
        remedy = "Run `git config core.hooksPath hooks` in the repository, and try again."
        raise FedmemError(f"core.hooksPath names {hooks}, whose hooks other repositories may run too", remedy)
    return hooks


def has_branches(repository: Repository) -> bool:
    return bool(repository.run("for-each-ref", "--count=1", "refs/heads"))
