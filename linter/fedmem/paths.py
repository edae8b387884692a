"""Where things are on this machine: the repository or vault around a path, and the user's own folders.

Agent hooks use this on every tool call, so it imports neither pathlib nor git.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

SETTINGS_FILE = ".fedmem.toml"


def user_folder(variable: str, default: str) -> str:
    """An XDG folder, on every system, as git has it: importing platformdirs would double a hook's time."""
    named = os.environ.get(variable, "")
    return os.path.join(named if os.path.isabs(named) else os.path.normpath(os.path.expanduser(default)), "fedmem")


class Checkout(NamedTuple):
    top: str  # the work tree's root
    common: str  # git's common folder, which all of a repository's worktrees share


def is_within(path: str, folder: str) -> bool:
    """Both are absolute, with links resolved. A folder is within itself."""
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def vault_around(path: str) -> str | None:
    """The outermost vault in this repository, so that a `.fedmem.toml` dropped in the inbox starts no new one."""
    found = None
    for folder in _upwards(path):
        if os.path.isfile(os.path.join(folder, SETTINGS_FILE)):
            found = folder
        if os.path.exists(os.path.join(folder, ".git")):
            break
    return found


def checkout_around(path: str) -> Checkout | None:
    for top in _upwards(path):
        marker = os.path.join(top, ".git")
        if os.path.isfile(marker):  # a linked worktree or a submodule: "gitdir: PATH"
            marker = os.path.join(top, _line(marker).partition(":")[2].strip())
        elif not os.path.isfile(os.path.join(marker, "HEAD")):
            continue
        pointer = os.path.join(marker, "commondir")
        return Checkout(top, os.path.realpath(os.path.join(marker, _line(pointer) if os.path.isfile(pointer) else "")))
    return None


def _upwards(path: str) -> Iterator[str]:
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def _line(file: str) -> str:
    with open(file, "rb") as stream:
        return os.fsdecode(stream.readline()).rstrip("\r\n")


def state_file(*names: str) -> str:
    """A path in this user's private folder for what hooks remember."""
    folder = user_folder("XDG_STATE_HOME", "~/.local/state")
    if not os.path.isdir(folder):
        with suppress(OSError):  # a reader finds nothing there, and a writer fails by itself
            os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.path.join(folder, *names)
