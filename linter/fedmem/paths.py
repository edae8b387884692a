"""Where things are on this machine: the repository or vault around a path, and the user's own folders.

Agent hooks use this on every tool call, so it imports neither pathlib nor git.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

SETTINGS_FILE = ".fedmem.toml"

_OTHER_DRIVE_SPELLINGS = (
    r"(?i)(?:(?:/cygdrive|/mnt)?/([a-z])"  # Git Bash, Cygwin and WSL
    r"|(?:/|//[?.]/|file:///|(?:[\w.]+/)?filesystem::)([a-z])(?::|%3a)"  # editors, long paths, URLs and PowerShell
    r"|//(?:localhost|127\.0\.0\.1)/([a-z])\$)"  # the drive's own network share
    r"(?:/|$)"
)


class Checkout(NamedTuple):
    """One work tree of a git repository."""

    top: str  # the work tree's root
    common: str  # git's common folder, which all of a repository's worktrees share
    git_dir: str  # git's folder for this work tree


def is_within(path: str, folder: str) -> bool:
    """Return whether `path` is `folder` or lies under it. Both must be absolute, with links resolved."""
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def native_path(path: str) -> str:
    """Return a path as this system's Python needs it. Only on Windows can that differ from how it was written."""
    return windows_path(path) if os.name == "nt" else path


def windows_path(path: str) -> str:
    r"""Return `C:/x` for each other way to write it, such as Git Bash's `/c/x`, an editor's `/c:/x` or `\\?\C:\x`."""
    found = re.match(_OTHER_DRIVE_SPELLINGS, path.replace("\\", "/"))
    if found is None:
        return path
    return f"{found[found.lastindex or 0].upper()}:/{path[found.end() :]}"


def real_path(path: str | os.PathLike[str]) -> str:
    """Return the one name of a place: absolute, without links, and in the letter case that the disk has stored."""
    resolved = os.path.realpath(native_path(os.fspath(path)))
    if os.name == "nt":  # there, realpath has already asked the disk
        return resolved
    folder = os.sep
    for name in resolved.split(os.sep):
        folder = os.path.join(folder, _stored_name(folder, name))
    return folder


def _stored_name(folder: str, name: str) -> str:
    """A disk that ignores case, as those of macOS do, finds a name in the opposite case too."""
    if name == name.swapcase() or not os.access(os.path.join(folder, name.swapcase()), os.F_OK):
        return name
    from unicodedata import normalize

    with suppress(OSError):
        stored = os.listdir(folder)
        if name not in stored:
            for each in stored:
                if normalize("NFC", each).casefold() == normalize("NFC", name).casefold():
                    return each
    return name


def vault_around(path: str) -> str | None:
    """Return the vault that holds `path`.

    It is the outermost one in the repository, so that a settings file dropped in the inbox starts no new vault.
    """
    found = None
    for folder in self_and_parents(path):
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
    for top in self_and_parents(path):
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


def head_version(checkout: Checkout) -> list[object]:
    """Return a value that changes whenever HEAD comes to name another commit. This does not run git."""
    branch_file = os.path.join(checkout.common, "refs", "heads", current_branch(checkout))
    version: list[object] = []
    for file in (os.path.join(checkout.git_dir, "HEAD"), branch_file):
        with suppress(OSError):
            version.append(_first_line(file))
    for folder in (checkout.common, checkout.git_dir):
        version.append(file_version(os.path.join(folder, "packed-refs")))
        version.append(file_version(os.path.join(folder, "reftable", "tables.list")))
    return version


def file_version(path: str | os.PathLike[str]) -> tuple[int, ...]:
    """Return a value that changes whenever a file does. It is empty if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def user_folder(variable: str, default: str) -> str:
    """Return fedmem's folder in an XDG folder. As with git, these are used on every system."""
    base = os.environ.get(variable, "")
    if not os.path.isabs(base):
        base = os.path.normpath(os.path.expanduser(default))
    return os.path.join(base, "fedmem")


def state_folder() -> str:
    """Return the private folder where hooks keep their state. It may not exist."""
    return user_folder("XDG_STATE_HOME", "~/.local/state")


def state_file(*names: str) -> str:
    """Return a path in the state folder, and make that folder if it is missing."""
    folder = state_folder()
    if not os.path.isdir(folder):
        with suppress(OSError):  # a reader then finds nothing there, and a writer fails by itself
            os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.path.join(folder, *names)


def touch(file: str) -> None:
    """Make an empty file that only this user can read, and its folder. A file that exists is left as it is."""
    os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
    os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))


def state_name(identity: object) -> str:
    """Return a name for a state file that stands for any value, such as a session's id, and reveals nothing of it."""
    import hashlib  # It loads OpenSSL, which an idle hook does not need.

    return hashlib.sha256(repr(identity).encode()).hexdigest()[:24]


def self_and_parents(path: str) -> Iterator[str]:
    yield path
    while os.path.dirname(path) != path:
        path = os.path.dirname(path)
        yield path


def _first_line(file: str) -> str:
    with open(file, "rb") as stream:
        return os.fsdecode(stream.readline()).rstrip("\r\n")
