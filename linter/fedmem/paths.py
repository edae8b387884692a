"""Where things are on this machine: the repository or vault around a path, and the user's own folders.

Agent hooks use this on every tool call, so it imports neither pathlib nor git.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

SETTINGS_FILE = ".fedmem.toml"


class Checkout(NamedTuple):
    """One work tree of a git repository."""

    top: str  # the work tree's root
    common: str  # git's common folder, which all of a repository's worktrees share
    git_dir: str  # git's folder for this work tree


def is_within(path: str, folder: str) -> bool:
    """Return whether `path` is `folder` or lies under it. Both must be absolute, with links resolved."""
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def vault_around(path: str) -> str | None:
    """Return the vault that holds `path`.

    It is the outermost one in the repository, so that a settings file dropped in the inbox starts no new vault.
    """
    found = None
    for folder in _self_and_parents(path):
        if os.path.isfile(os.path.join(folder, SETTINGS_FILE)):
            found = folder
        if os.path.exists(os.path.join(folder, ".git")):
            break
    return found


def vault_among(paths: Iterable[str]) -> str | None:
    """Return the outermost vault in a git listing, as the prefix of its paths: "" or "folder/"."""
    prefixes = [path.removesuffix(SETTINGS_FILE) for path in paths if path.rpartition("/")[2] == SETTINGS_FILE]
    return min(prefixes, key=len, default=None)


def checkout_around(path: str) -> Checkout | None:
    """Return the git work tree that holds `path`."""
    for top in _self_and_parents(path):
        git_dir = os.path.join(top, ".git")
        if os.path.isfile(git_dir):  # in a linked worktree or a submodule, it holds "gitdir: PATH"
            target = _first_line(git_dir).partition(":")[2].strip()
            git_dir = os.path.realpath(os.path.join(top, target))
        elif not os.path.isfile(os.path.join(git_dir, "HEAD")):
            continue
        common = git_dir
        pointer = os.path.join(git_dir, "commondir")
        if os.path.isfile(pointer):
            common = os.path.join(git_dir, _first_line(pointer))
        return Checkout(top, os.path.realpath(common), git_dir)
    return None


def current_branch(checkout: Checkout) -> str:
    """Return the branch that a work tree is on. It is empty if there is none, or if only git could tell."""
    _, _, branch = _first_line(os.path.join(checkout.git_dir, "HEAD")).partition("ref: refs/heads/")
    return "" if branch == ".invalid" else branch  # a repository that keeps its refs in a table writes this


def user_folder(variable: str, default: str) -> str:
    """Return fedmem's folder in an XDG folder. As with git, these are used on every system."""
    base = os.environ.get(variable, "")
    if not os.path.isabs(base):
        base = os.path.normpath(os.path.expanduser(default))
    return os.path.join(base, "fedmem")


def state_file(*names: str) -> str:
    """Return a path in the private folder where hooks keep their state."""
    folder = user_folder("XDG_STATE_HOME", "~/.local/state")
    if not os.path.isdir(folder):
        with suppress(OSError):  # a reader then finds nothing there, and a writer fails by itself
            os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.path.join(folder, *names)


def _self_and_parents(path: str) -> Iterator[str]:
    yield path
    while os.path.dirname(path) != path:
        path = os.path.dirname(path)
        yield path


def _first_line(file: str) -> str:
    with open(file, "rb") as stream:
        return os.fsdecode(stream.readline()).rstrip("\r\n")
