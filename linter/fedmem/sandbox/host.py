"""What a confined command gets of this machine: its programs, and none of the user's keys.

The home folder starts empty, and only what is needed is put back, so a key in an unforeseen place stays hidden.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from platformdirs import user_config_path

from fedmem import resources
from fedmem.sandbox.bubblewrap import Mount

# Sockets live in these, and a read-only mount does not stop a connection.
_SCRATCH = ("/tmp", "/var/tmp", "/run")
_SCRATCH_VARIABLES = ("TMPDIR", "XDG_RUNTIME_DIR")
_KEYS = (".ssh", ".gnupg", ".git-credentials", ".netrc", ".cargo/credentials", ".cargo/credentials.toml")
_KEYS_IN_SETTINGS = ("git/credentials", "gh", "glab-cli")
_KEY_VARIABLES = ("SSH_AUTH_SOCK", "GNUPGHOME", "GH_CONFIG_DIR")
_WITHHELD_VARIABLES = (
    r"SSH_.*|GIT_(?!AUTHOR_|COMMITTER_).*|VSCODE_(GIT|IPC).*|(GH|GITHUB|GITLAB|GLAB)_(ENTERPRISE_)?TOKEN|GH_CONFIG_DIR"
    r"|GNUPGHOME|GPG_.*|DBUS_.*|TMUX.*|DISPLAY|XAUTHORITY|WAYLAND_DISPLAY|FEDMEM_MCP_TOKEN"
)


def scratch_folders() -> list[Path]:
    named = [str(Path.home()), *_SCRATCH, *filter(None, map(os.environ.get, _SCRATCH_VARIABLES))]
    return [folder for name in named if (folder := Path(name).resolve()).is_dir() and folder != folder.parent]


def located(path: Path) -> Path:
    """Some systems reach the home folder through a link, and a mount is made where that leads."""
    home = Path.home()
    return home.resolve() / path.relative_to(home) if path.is_relative_to(home) else path


def system(command: str, writable: Sequence[Path]) -> Iterator[Mount]:
    """Everything read-only, less the scratch folders, plus the programs in those that no `writable` folder brings."""
    scratch = scratch_folders()
    yield Mount(Path("/"), "read")
    yield from (Mount(folder, "scratch") for folder in scratch)
    needed = {resources.PACKAGE, resources.data_root() / "schemas", Path("/etc/resolv.conf").resolve()}
    for program in map(located, _programs(command)):
        whole = _installation(program)
        needed.add(program if any(folder.is_relative_to(whole) for folder in scratch) else whole)
    for path in needed - {*scratch}:
        if any(map(path.is_relative_to, scratch)) and not any(map(path.is_relative_to, writable)) and path.exists():
            yield Mount(path, "read")


def keys() -> list[Path]:
    """Hidden even where a folder that holds them is shared."""
    named = [Path(value) for name in _KEY_VARIABLES if (value := os.environ.get(name))]
    usual = [*(Path.home() / name for name in _KEYS), *(user_config_path() / name for name in _KEYS_IN_SETTINGS)]
    return [path.resolve() for path in (*named, *usual)]


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not re.fullmatch(_WITHHELD_VARIABLES, name)}


def _programs(command: str) -> Iterator[Path]:
    """Python, the command, the folders on PATH, and what the user's own links in those lead to."""
    yield from (Path(sys.prefix), Path(sys.base_prefix), Path(shutil.which(command) or command).resolve())
    yield Path.home() / ".rustup"  # the programs in ~/.cargo run those in here
    for folder in (Path(name) for name in os.get_exec_path() if os.path.isabs(name) and os.path.isdir(name)):
        yield folder
        if folder.is_relative_to(Path.home()):
            yield from (Path(os.path.realpath(entry)) for entry in folder.iterdir() if entry.is_symlink())


def _installation(program: Path) -> Path:
    """A program needs the libraries beside it: `~/.nvm`, `~/.local/share/pipx`, `node_modules`, or `bin`'s folder."""
    home = Path.home().resolve()
    parts = program.relative_to(home).parts if home in program.parents else ("",)
    if parts[0] in (".local", ".config", ".cache"):
        return home.joinpath(*parts[: 3 if parts[1:2] == ("share",) else 2])
    if parts[0].startswith("."):
        return home / parts[0]
    for folder in reversed((program, *program.parents)):
        if folder.name == "node_modules":
            return folder
        if folder.name == "bin" and (folder.parent / "lib").is_dir():
            return folder.parent
    return program
