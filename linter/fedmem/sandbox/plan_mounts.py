"""Deciding what one sandbox session may read and write, and what is hidden from it."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path, user_state_path

from fedmem.access import other_work
from fedmem.errors import Refusal
from fedmem.git.paths import key_files, local_copies, worktrees
from fedmem.git.repository import Repository
from fedmem.git.setup import common_folder
from fedmem.index.reader import Reader
from fedmem.sandbox import host
from fedmem.sandbox.bubblewrap import Mount, resolve_mounts
from fedmem.sandbox.copy_cache import copy_for
from fedmem.sandbox.inbox import SandboxInbox
from fedmem.scan.secrets import redact
from fedmem.vault import connections, layout
from fedmem.vault.cache import digest
from fedmem.vault.vault import Vault


class SharedPaths(NamedTuple):
    """The paths that the user names with --read, --write and --hide."""

    read: Sequence[Path] = ()
    write: Sequence[Path] = ()
    hide: Sequence[Path] = ()


def plan_mounts(
    session: SandboxInbox, reader: Reader | None, here: Path, command: str, shared: SharedPaths
) -> list[Mount]:
    """Prepare the session's folder, and return the mounts for running `command` in the folder `here`.

    With a reader, everything outside the reader's scope is hidden. Without one, the whole vault can be read.
    """
    connections.located_connections()  # Another client's repository must be hidden under its new name too.
    vault = session.vault
    workspace = _workspace(here, vault)
    code = None
    if workspace and (workspace / ".git").exists():
        code = Repository.around(workspace)

    vault_copies = _vault_copies(vault)
    vault_paths = [vault.root, *vault_copies]
    out_of_scope = [*vault_copies, *_other_work_paths(reader)] if reader else []
    always_hidden = [*host.credential_paths(), *key_files(vault.git), *shared.hide]
    if code:
        always_hidden += key_files(code)

    _require_outside(shared.write, vault_paths)
    if reader:
        _require_outside(shared.read, vault_paths)
    _require_outside([here], out_of_scope + always_hidden)

    # Of two mounts at one path the later wins, so access is granted first and restricted afterwards.
    mounts = []
    for mount in _granted_mounts(command, reader, workspace, code, shared):
        # Nothing that is granted may lead into the vault's history, or show the real vault under its copy.
        if not host.is_inside_any(mount.path.resolve(), vault_paths):
            mounts.append(mount)

    mounts.append(_git_identity(session, code or vault.git))
    mounts.append(_own_connection(session, reader, here))
    if code:
        mounts += _redacted_git_config(session, code)

    if reader:
        mounts += [Mount(path, "hide") for path in out_of_scope]
        mounts += _scoped_vault_mounts(session, reader, here)
        # These hold every project's prompts and conversations, and XDG variables can put them anywhere.
        mounts.append(Mount(user_cache_path("fedmem"), "scratch"))
        mounts.append(Mount(user_state_path("fedmem"), "scratch"))
    else:
        mounts += _redacted_git_config(session, vault.git)
        mounts += [Mount(path, "read") for path in vault_copies if path.exists()]
        mounts += _whole_vault_mounts(session)

    mounts += [Mount(path, "hide") for path in always_hidden]
    return resolve_mounts(mount._replace(path=host.resolve_home(mount.path)) for mount in mounts)


def _workspace(here: Path, vault: Vault) -> Path | None:
    """Return the folder of the project's own code: the repository around `here`, or else `here` itself.

    It is never in the vault, and never a whole home folder or temporary folder.
    """
    if here.is_relative_to(vault.root):
        return None
    repository = Repository.around(here)
    candidates = [repository.top, here] if repository else [here]
    for folder in candidates:
        if not any(scratch.is_relative_to(folder) for scratch in host.scratch_folders()):
            return folder
    return None


def _vault_copies(vault: Vault) -> list[Path]:
    """Return the other folders that hold the vault's content: its git folder, local copies of that, and worktrees."""
    copies = [common_folder(vault.git), *local_copies(vault.git)]
    for top in worktrees(vault.git):
        if top != vault.git.top:
            copies.append(top / vault.prefix)
    return copies


def _other_work_paths(reader: Reader) -> Iterator[Path]:
    """Yield the user's other vaults, and the repositories of projects outside the reader's client."""
    for connection in other_work(reader.scope_index, reader.scope, reader.vault.root):
        vault_root = Path(connection.vault).resolve()
        if vault_root != reader.vault.root:
            yield vault_root
        yield Path(connection.folder)


def _require_outside(paths: Sequence[Path], protected: Sequence[Path]) -> None:
    for path in paths:
        for folder in protected:
            if path.is_relative_to(folder):
                message = f"the sandbox cannot share {path}, because it protects {folder}"
                raise Refusal(message, "Name another folder, or run the command from one.")


def _granted_mounts(
    command: str, reader: Reader | None, workspace: Path | None, code: Repository | None, shared: SharedPaths
) -> list[Mount]:
    """Return what the command needs for its work: programs, agents' state, the code, and what the user shares."""
    conversations = conversations_folder(reader.vault, reader.scope.project) if reader else None
    mounts = list(host.agent_state_mounts(command, conversations))
    mounts += [Mount(path, "read") for path in shared.read]
    if workspace:
        mounts.append(Mount(workspace, "write"))
    if code:
        git_dir = common_folder(code)
        mounts.append(Mount(git_dir, "write"))
        # Git would run the programs that these name the next time that the user calls it outside the sandbox.
        for path in (git_dir / "config", git_dir / "hooks"):
            if path.exists():
                mounts.append(Mount(path, "read"))
    mounts += [Mount(path, "write") for path in shared.write]

    writable = [host.resolve_home(mount.path) for mount in mounts if mount.access == "write"]
    return [*host.system_mounts(command, writable), *mounts]


def conversations_folder(vault: Vault, project: str | None) -> Path:
    """Return the folder for a project's conversations. It outlasts the session, so that an agent can resume one."""
    name = digest((str(vault.root), project))[:16]
    return user_state_path("fedmem") / "conversations" / name


def _whole_vault_mounts(session: SandboxInbox) -> list[Mount]:
    """Show the real vault read-only, with the session's own inbox and caches."""
    vault = session.vault
    session.seed(vault.root)
    return [
        Mount(vault.git.top / ".git", "read"),
        Mount(vault.root, "read"),
        Mount(vault.state_dir, "write", source=session.caches),
        Mount(vault.root / layout.INBOX, "write", source=session.inbox),
    ]


def _scoped_vault_mounts(session: SandboxInbox, reader: Reader, here: Path) -> list[Mount]:
    """Show a read-only copy of the reader's scope at the vault's path, with the session's own inbox and caches."""
    root = session.vault.root
    copy = copy_for(session, reader)
    if here.is_relative_to(root) and not (copy / here.relative_to(root)).is_dir():
        raise Refusal(f"the sandbox hides {here} from this project", "Run it from another folder.")
    session.seed(copy)
    return [
        Mount(root, "read", source=copy),
        Mount(root / Vault(copy).state_dir.relative_to(copy), "write", source=session.caches),
        Mount(root / layout.INBOX, "write", source=session.inbox),
    ]


def _git_identity(session: SandboxInbox, repository: Repository) -> Mount:
    """Replace ~/.gitconfig with one that holds only the user's name and email address."""
    text = "[user]\n"
    for key in ("name", "email"):
        value = repository.setting(f"user.{key}")
        if value:
            text += f"\t{key} = {json.dumps(value, ensure_ascii=False)}\n"
    return _replace_file(session, Path.home() / ".gitconfig", text)


def _own_connection(session: SandboxInbox, reader: Reader | None, here: Path) -> Mount:
    """Replace the list of connections with one that holds at most this repository's."""
    rows = []
    repository = connections.repository_key(str(here))
    if repository and reader and reader.scope.project:
        connection = connections.Connection(repository, str(session.vault.root), reader.scope.project)
        rows.append(connection._asdict())
    return _replace_file(session, Path(connections.registry_file()), json.dumps({"connections": rows}))


def _redacted_git_config(session: SandboxInbox, repository: Repository) -> list[Mount]:
    """Replace a repository's git config if it holds a secret, as a remote's address or an extra header may."""
    file = common_folder(repository) / "config"
    text = file.read_text(errors="replace")
    redacted = redact(text)
    if redacted == text:
        return []
    return [_replace_file(session, file, redacted)]


def _replace_file(session: SandboxInbox, path: Path, text: str) -> Mount:
    """Return a mount that shows `text` at `path`, read-only."""
    source = session.folder / f"stand-in-{os.urandom(4).hex()}"
    source.write_bytes(os.fsencode(text))
    return Mount(path, "read", source=source)
