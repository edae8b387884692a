"""The folders and key files on this machine that a repository's settings lead to."""

import os
import re
from pathlib import Path

from fedmem.git.repository import Repository

# A file that is named in `git credential-store --file FILE`, `ssh -i FILE` or `ssh -o IdentityFile=FILE`.
_FILE_ARGUMENT = re.compile(r"""(?:--file[= ]| -i ?|IdentityFile[= ])("[^"]*"|'[^']*'|\S+)""")


def worktrees(repository: Repository) -> list[Path]:
    """Return the root of each of the repository's worktrees, including the main one."""
    roots = []
    for record in repository.records("worktree", "list", "--porcelain", "-z"):
        if record.startswith("worktree "):
            roots.append(Path(record.removeprefix("worktree ")).resolve())
    return roots


def local_copies(repository: Repository) -> list[Path]:
    """Return the remotes that are folders, and the object stores that the repository borrows from."""
    urls = _setting_values(repository, r"^remote\..*\.(push)?url$")
    remotes = [url.removeprefix("file://") for url in urls]
    # `count-objects -v` lists the borrowed stores. core.quotePath would escape non-ASCII characters in their paths.
    report = repository.text("-c", "core.quotePath=false", "count-objects", "-v")
    alternates = re.findall(r"^alternate: (.*)", report, re.MULTILINE)
    return _existing_paths(repository, remotes + alternates)


def key_files(repository: Repository) -> list[Path]:
    """Return the signing keys, SSH identities and password stores that the settings name."""
    # The setting may name the public key, and the private key is then beside it.
    names = [key.removesuffix(".pub") for key in _setting_values(repository, r"^user\.signingkey$")]

    commands = _setting_values(repository, r"^(credential\..*helper|core\.sshcommand)$")
    commands.append(os.environ.get("GIT_SSH_COMMAND", ""))
    for argument in _FILE_ARGUMENT.findall("\n".join(commands)):
        names.append(argument.strip("\"'"))
    return _existing_paths(repository, names)


def _setting_values(repository: Repository, name_pattern: str) -> list[str]:
    values = []
    for record in repository.records("config", "-z", "--get-regexp", name_pattern, ok=(0, 1)):
        _name, _, value = record.partition("\n")
        if value:
            values.append(value)
    return values


def _existing_paths(repository: Repository, names: list[str]) -> list[Path]:
    paths = []
    for name in names:
        path = repository.top / os.path.expandvars(os.path.expanduser(name))
        if os.path.exists(path):
            paths.append(path.resolve())
    return paths
