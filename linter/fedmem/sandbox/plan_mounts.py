"""The folders in which agents keep their settings, logins and conversations."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path, user_state_path

from fedmem.agents.model import all_profiles
from fedmem.errors import Refusal
from fedmem.git.paths import common_dir, key_files, local_copies, worktrees
from fedmem.git.repository import Repository
from fedmem.index.reader import Reader
from fedmem.sandbox import host
from fedmem.sandbox.bubblewrap import Mount, settle
from fedmem.sandbox.inbox import SandboxInbox
from fedmem.sandbox.scoped_copy import write_scoped_copy
from fedmem.scan.secrets import redact
from fedmem.vault import connections, layout
from fedmem.vault.cache import digest
from fedmem.vault.layout import name_key
from fedmem.vault.vault import Vault


def agent_state(command: str, conversations: Path | None) -> Iterator[Mount]:
    """Keep the agents' own folders writable. `conversations` replaces their records of other work, if it is given."""
    for name, profile in all_profiles().items():
        for folder in (profile.home, *profile.state_folders):
            path = Path(folder.path()).absolute()
            if Path(command).name == name:  # this may be the agent's first run
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if path.exists():
                yield Mount(path, "write")
        for file in profile.state_files:
            path = Path(file).expanduser()
            if path.exists():
                yield Mount(path, "write")
        home = Path(profile.home.path()).absolute()
        if conversations and home.exists():
            for entry in profile.conversation_paths:
                yield Mount(_made(home / entry), "write", _made(conversations / name / entry))
    shared_skills = Path.home() / ".agents"
    if shared_skills.exists():
        yield Mount(shared_skills, "read")


def _made(path: Path) -> Path:
    """A file if it has a suffix, else a folder. Left to bubblewrap, a missing file would be made read-only."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix:
            path.touch(0o600)
        else:
            path.mkdir(0o700)
    return path


class Shared(NamedTuple):
    """The paths that the user names."""

    read: Sequence[Path] = ()
    write: Sequence[Path] = ()
    hide: Sequence[Path] = ()


def workspace_of(here: Path, vault: Vault) -> Path | None:
    """The project's own code: the repository around this folder, or else the folder. Never a whole home folder."""
    if here.is_relative_to(vault.root):
        return None
    repository = Repository.around(here)
    for folder in (repository.top, here) if repository else (here,):
        if not any(scratch.is_relative_to(folder) for scratch in host.scratch_folders()):
            return folder
    return None


def plan_mounts(session: SandboxInbox, reader: Reader | None, here: Path, command: str, shared: Shared) -> list[Mount]:
    """Prepare the session's folder, and return its mounts. With a reader, all outside its scope is hidden."""
    vault = session.vault
    workspace = workspace_of(here, vault)
    code = Repository.around(workspace) if workspace and (workspace / ".git").exists() else None
    copies = [common_dir(vault.git), *local_copies(vault.git)]
    copies += [top / vault.prefix for top in worktrees(vault.git) if top != vault.git.top]
    others = list(_other_work(reader)) if reader else []
    keys = [*host.keys(), *key_files(vault.git), *(key_files(code) if code else ())]
    _require_apart([*shared.write, *(shared.read if reader else ())], [vault.root, *copies])
    _require_apart([here], [*others, *keys, *shared.hide, *(copies if reader else ())])
    asked = [
        *agent_state(command, _conversations(reader) if reader else None),
        *(Mount(path, "read") for path in shared.read),
        *_own_code(workspace, code),
        *(Mount(path, "write") for path in shared.write),
    ]
    granted = [*host.system(command, [host.located(mount.path) for mount in asked if mount.access == "write"]), *asked]
    # Nothing granted may open a way into the vault's history, or show the real vault under its copy.
    granted = [mount for mount in granted if not any(map(mount.path.resolve().is_relative_to, (vault.root, *copies)))]
    if reader:
        memory = [*(Mount(path, "hide") for path in (*copies, *others)), *_scoped_vault(session, reader, here)]
        # These hold every project's prompts and conversations, and XDG variables can put them anywhere.
        memory += [Mount(path, "scratch") for path in (user_cache_path("fedmem"), user_state_path("fedmem"))]
    else:
        memory = [*(Mount(path, "read") for path in copies if path.exists()), *_whole_vault(session)]
    repositories = [*filter(None, [code]), *([] if reader else [vault.git])]
    stand_ins = [*_settings(session, reader, here, code), *_without_passwords(session, repositories)]
    mounts = [*granted, *stand_ins, *memory, *(Mount(path, "hide") for path in (*keys, *shared.hide))]
    return settle(mount._replace(path=host.located(mount.path)) for mount in mounts)


def _require_apart(paths: Sequence[Path], protected: Sequence[Path]) -> None:
    for path in paths:
        if inside := next(filter(path.is_relative_to, protected), None):
            raise Refusal(f"the sandbox cannot share {path}: it protects {inside}", "Name or use another folder.")


def _conversations(reader: Reader) -> Path:
    """Kept from one session to the next, so that an agent can resume."""
    return user_state_path("fedmem") / "conversations" / digest((str(reader.vault.root), reader.scope.project))[:16]


def _own_code(workspace: Path | None, code: Repository | None) -> Iterator[Mount]:
    if workspace:
        yield Mount(workspace, "write")
    if code:
        git_dir = common_dir(code)
        yield Mount(git_dir, "write")
        # Git runs what these name, at the user's next prompt outside the sandbox.
        yield from (Mount(path, "read") for path in (git_dir / "config", git_dir / "hooks") if path.exists())


def _whole_vault(session: SandboxInbox) -> Iterator[Mount]:
    vault = session.vault
    session.seed(vault.root)
    (state := session.folder / "state").mkdir()  # the real caches are trusted outside, so they are never written here
    yield Mount(vault.git.top / ".git", "read")
    yield Mount(vault.root, "read")
    yield Mount(vault.state_dir, "write", state)
    yield Mount(vault.root / layout.INBOX, "write", session.inbox)


def _scoped_vault(session: SandboxInbox, reader: Reader, here: Path) -> Iterator[Mount]:
    root, copy = session.vault.root, session.folder / "vault"
    write_scoped_copy(reader, copy)
    if here.is_relative_to(root) and not (copy / here.relative_to(root)).is_dir():
        raise Refusal(f"the sandbox hides {here} from this project", "Run it from another folder.")
    session.seed(copy)
    (state := Vault(copy).state_dir).mkdir()
    yield Mount(root, "read", copy)
    yield Mount(root / state.relative_to(copy), "write", state)
    yield Mount(root / layout.INBOX, "write", session.inbox)


def _other_work(reader: Reader) -> Iterator[Path]:
    """The other vaults that this user has connected, and the repositories of projects outside this client."""
    client = reader.scope.client
    own = reader.scope.projects | (reader.owners.scope(client=client).projects if client else frozenset())
    for connection in connections.connections():
        vault, git_dir = Path(connection.vault).resolve(), Path(connection.repository)
        if vault != reader.vault.root:
            yield vault
        if vault != reader.vault.root or name_key(connection.project) not in own:
            yield git_dir.parent if git_dir.name == ".git" else git_dir


def _settings(session: SandboxInbox, reader: Reader | None, here: Path, code: Repository | None) -> Iterator[Mount]:
    """Of the user's settings: who they are to git, and the connection of this repository alone."""
    identity = "".join(
        f"\t{name} = {json.dumps(value, ensure_ascii=False)}\n"
        for name in ("name", "email")
        if (value := (code or session.vault.git).setting(f"user.{name}"))
    )
    yield _stand_in(session, Path.home() / ".gitconfig", f"[user]\n{identity}")
    key = connections.repository_key(str(here))
    project = reader.scope.project if reader else None
    rows = [connections.Connection(key, str(session.vault.root), project)._asdict()] if key and project else []
    yield _stand_in(session, Path(connections.registry_file()), json.dumps({"connections": rows}))


def _without_passwords(session: SandboxInbox, repositories: Sequence[Repository]) -> Iterator[Mount]:
    """A remote's address or an extra header may carry a token."""
    for repository in repositories:
        file = common_dir(repository) / "config"
        text = file.read_text(errors="replace")
        if redact(text) != text:
            yield _stand_in(session, file, redact(text))


def _stand_in(session: SandboxInbox, path: Path, text: str) -> Mount:
    file = session.folder / f"stand-in-{os.urandom(4).hex()}"
    file.write_bytes(os.fsencode(text))
    return Mount(path, "read", file)
