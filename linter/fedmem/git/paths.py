"""The other places on this machine that a repository's settings lead to."""

import os
import re
from pathlib import Path

from fedmem.git.repository import Repository


def common_dir(repository: Repository) -> Path:
    """The folder with the history, which all of a repository's worktrees share."""
    return Path(repository.text("rev-parse", "--path-format=absolute", "--git-common-dir")).resolve()


def worktrees(repository: Repository) -> list[Path]:
    records = repository.records("worktree", "list", "--porcelain", "-z")
    return [Path(record.removeprefix("worktree ")).resolve() for record in records if record.startswith("worktree ")]


def local_copies(repository: Repository) -> list[Path]:
    """The remotes that are folders, and the stores that it borrows objects from."""
    places = [url.removeprefix("file://") for url in _values(repository, r"^remote\..*\.(push)?url$")]
    counts = repository.text("-c", "core.quotePath=false", "count-objects", "-v")
    return _existing(repository, places + re.findall(r"^alternate: (.*)", counts, re.MULTILINE))


def key_files(repository: Repository) -> list[Path]:
    """The signing keys, SSH identities and stores of passwords that the settings name."""
    keys = [key.removesuffix(".pub") for key in _values(repository, r"^user\.signingkey$")]
    commands = [*_values(repository, r"^(credential\..*helper|core\.sshcommand)$"), os.getenv("GIT_SSH_COMMAND", "")]
    named = re.findall(r"""(?:--file[= ]| -i ?|IdentityFile[= ])("[^"]*"|'[^']*'|\S+)""", "\n".join(commands))
    return _existing(repository, keys + [name.strip("\"'") for name in named])


def _values(repository: Repository, names: str) -> list[str]:
    records = os.fsdecode(repository.run("config", "-z", "--get-regexp", names, ok=(0, 1))).split("\0")
    return [value for record in records if (value := record.partition("\n")[2])]


def _existing(repository: Repository, places: list[str]) -> list[Path]:
    paths = [repository.top / os.path.expandvars(os.path.expanduser(place)) for place in places]
    return [path.resolve() for path in paths if os.path.exists(path)]
