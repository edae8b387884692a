"""What a sandboxed command gets from this machine: its programs, and none of the user's credentials.

The home folder starts empty, and only what is needed is put back, so a key in an unexpected place stays hidden.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from platformdirs import user_config_path

from fedmem import resources
from fedmem.agents.launcher import launcher_file
from fedmem.agents.model import Profile, all_profiles
from fedmem.sandbox.bubblewrap import Mount

# These are replaced by empty folders. They hold sockets, and a read-only mount does not stop a connection to one.
_SCRATCH_FOLDERS = ("/tmp", "/var/tmp", "/run")
_SCRATCH_VARIABLES = ("TMPDIR", "XDG_RUNTIME_DIR")

_CREDENTIALS_IN_HOME = (".ssh", ".gnupg", ".git-credentials", ".netrc", ".cargo/credentials", ".cargo/credentials.toml")
_CREDENTIALS_IN_CONFIG = ("git/credentials", "gh", "glab-cli")
_CREDENTIAL_PATH_VARIABLES = ("SSH_AUTH_SOCK", "GNUPGHOME", "GH_CONFIG_DIR")

_WITHHELD_VARIABLES = (
    r"SSH_.*|GIT_(?!AUTHOR_|COMMITTER_).*|VSCODE_(GIT|IPC).*|(GH|GITHUB|GITLAB|GLAB)_(ENTERPRISE_)?TOKEN|GH_CONFIG_DIR"
    r"|GNUPGHOME|GPG_.*|DBUS_.*|TMUX.*|DISPLAY|XAUTHORITY|WAYLAND_DISPLAY|FEDMEM_MCP_TOKEN"
)


def environment() -> dict[str, str]:
    """Return this process's variables, without those that lead to credentials or to the user's desktop."""
    return {name: value for name, value in os.environ.items() if not re.fullmatch(_WITHHELD_VARIABLES, name)}


def credential_paths() -> list[Path]:
    """Return the paths to hide even when a folder that holds them is shared."""
    paths = _paths_in_variables(_CREDENTIAL_PATH_VARIABLES)
    paths += [Path.home() / name for name in _CREDENTIALS_IN_HOME]
    paths += [user_config_path() / name for name in _CREDENTIALS_IN_CONFIG]
    return [path.resolve() for path in paths]


def scratch_folders() -> list[Path]:
    """Return the folders that start empty in the sandbox: the home folder and the temporary ones."""
    candidates = [Path.home()]
    candidates += [Path(name) for name in _SCRATCH_FOLDERS]
    candidates += _paths_in_variables(_SCRATCH_VARIABLES)
    folders = []
    for candidate in candidates:
        folder = candidate.resolve()
        is_root = folder == folder.parent
        if folder.is_dir() and not is_root:
            folders.append(folder)
    return folders


def system_mounts(command: str, writable: Sequence[Path]) -> Iterator[Mount]:
    """Show everything read-only, empty the scratch folders, and put back the programs that were in them.

    A program inside one of the `writable` folders is already visible, and is not mounted again.
    """
    scratch = scratch_folders()
    yield Mount(Path("/"), "read")
    for folder in scratch:
        yield Mount(folder, "scratch")

    needed = {resources.PACKAGE, resources.data_root() / "schemas", Path("/etc/resolv.conf").resolve()}
    needed.add(resources.data_root() / "template")  # the brief compares the contract with the stock one
    needed.add(resolve_home(Path(launcher_file())))  # agents' hooks start through it
    for program in _programs(command):
        program = resolve_home(program)
        installation = _installation_of(program)
        if any(folder.is_relative_to(installation) for folder in scratch):
            needed.add(program)  # the whole installation would bring a scratch folder back with it
        else:
            needed.add(installation)

    for path in needed - set(scratch):
        if is_inside_any(path, scratch) and not is_inside_any(path, writable) and path.exists():
            yield Mount(path, "read")


def resolve_home(path: Path) -> Path:
    """Resolve the part of a path that is the home folder. On some systems it is a link, which cannot be mounted on."""
    home = Path.home()
    if path.is_relative_to(home):
        return home.resolve() / path.relative_to(home)
    return path


def is_inside_any(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _paths_in_variables(names: Iterable[str]) -> list[Path]:
    return [Path(os.environ[name]) for name in names if os.environ.get(name)]


def _programs(command: str) -> Iterator[Path]:
    """Yield Python, the command, the folders on PATH, and the targets of the user's own links in those folders."""
    yield Path(sys.prefix)
    yield Path(sys.base_prefix)
    yield Path(shutil.which(command) or command).resolve()
    yield Path.home() / ".rustup"  # the programs in ~/.cargo run the ones in here
    for name in os.get_exec_path():
        if not os.path.isabs(name) or not os.path.isdir(name):
            continue
        folder = Path(name)
        yield folder
        if folder.is_relative_to(Path.home()):
            for entry in folder.iterdir():
                if entry.is_symlink():
                    yield Path(os.path.realpath(entry))


def _installation_of(program: Path) -> Path:
    """Return the folder that holds a program together with the libraries that it needs."""
    home = Path.home().resolve()
    if home in program.parents:
        parts = program.relative_to(home).parts
        if parts[:2] == (".local", "share"):
            return home.joinpath(*parts[:3])  # such as ~/.local/share/pipx
        if parts[0] in (".local", ".config", ".cache"):
            return home.joinpath(*parts[:2])  # such as ~/.local/bin
        if parts[0].startswith("."):
            return home / parts[0]  # such as ~/.nvm

    for folder in reversed((program, *program.parents)):
        if folder.name == "node_modules":
            return folder
        if folder.name == "bin" and (folder.parent / "lib").is_dir():
            return folder.parent
    return program


def agent_state_mounts(command: str, conversations: Path | None) -> Iterator[Mount]:
    """Keep every agent's own files writable.

    If `conversations` is given, the agents keep their conversations in that folder, and cannot see their usual ones.
    """
    for name, profile in all_profiles().items():
        folders = [Path(folder.path()).absolute() for folder in (profile.home, *profile.state_folders)]
        files = [Path(file).expanduser() for file in profile.state_files]
        if Path(command).name == name:  # this may be the agent's first run
            for folder in folders:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path in folders + files:
            if path.exists():
                yield Mount(path, "write")
        if conversations:
            yield from _conversation_mounts(profile, conversations / name)

    shared_skills = Path.home() / ".agents"
    if shared_skills.exists():
        yield Mount(shared_skills, "read")


def _conversation_mounts(profile: Profile, replacement: Path) -> Iterator[Mount]:
    home = Path(profile.home.path()).absolute()
    if not home.exists():
        return
    for name in profile.conversation_paths:
        _create_if_missing(home / name)
        _create_if_missing(replacement / name)
        yield Mount(home / name, "write", source=replacement / name)


def _create_if_missing(path: Path) -> None:
    """Create a file if the name has a suffix, or else a folder. Bubblewrap would create a missing file read-only."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix:
        path.touch(0o600)
    else:
        path.mkdir(0o700)
