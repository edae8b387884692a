"""A bare repository on a server."""

from pathlib import Path

from fedmem.errors import FedmemError
from fedmem.git.repository import Repository


def hooks_folder(folder: Path) -> Path:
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
