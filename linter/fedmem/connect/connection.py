"""Connecting a code repository to a project, and disconnecting it.

An agent's settings apply to every repository and name no project: the hooks look the project up in the registry.
The settings are therefore computed from all the connections together, and the last disconnect removes them.
"""

import os
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedmem.access import Access
from fedmem.actor import AGENT, PERSON
from fedmem.agents.launcher import fedmem_command, launcher_file, launcher_script
from fedmem.agents.model import AGENT_NAMES, load_agent
from fedmem.agents.setup import Addition, Setup
from fedmem.capture import closing_messages, native_memory
from fedmem.capture.conversations import ConnectedRepositories
from fedmem.capture.draft_queue import withhold_memories
from fedmem.capture.folder_history import FolderHistory
from fedmem.connect.copies import CopyChanges
from fedmem.connect.settings_files import Leftovers, ledger_file, plan_settings, settings_folder
from fedmem.errors import FedmemError
from fedmem.index.reader import Reader, reader_for
from fedmem.paths import Checkout, checkout_around, is_within
from fedmem.vault.connections import (
    MARK_FILE,
    Connection,
    connections,
    located_connections,
    registry_file,
    registry_folder,
    render_registry,
    repository_key,
)
from fedmem.vault.plan import Plan
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.vault import Vault, find_vault

_LAUNCHER_SECONDS = 30


class Change(NamedTuple):
    """Everything that connecting or disconnecting one repository will write."""

    connection: Connection
    settings: Plan  # It also covers fedmem's own files: the registry, the ledger, the launcher and the mark.
    leftovers: Leftovers
    copies: CopyChanges
    move: str = ""  # If the repository leaves one project for another, this says so.

    @property
    def user_edits(self) -> Plan:
        """The edits to show to the user, which are those to the agents' settings."""
        own_files = (registry_file(), ledger_file(), launcher_file(), self.connection.mark)
        return Plan(None, [edit for edit in self.settings.edits if edit.path not in own_files])

    def apply(self) -> None:
        """Write the change. If the settings cannot all be written, they are put back as they were."""
        os.makedirs(registry_folder(), mode=0o700, exist_ok=True)
        FolderHistory(connections()).save()  # A connection must be on record before it ends.
        try:
            self.settings.apply()
        except (OSError, KeyboardInterrupt):
            self.settings.inverse().apply()
            raise
        self.copies.apply()
        known = located_connections()  # This records the new mark's fingerprint.
        closing_messages.sweep(known)
        history = FolderHistory(known)
        history.save()
        for connection in history.taken_over:
            _withhold_earlier_memories(connection)
        if all(connection.repository != self.connection.repository for connection in known):
            _erase_sources(self.connection)

        deepest_first = sorted(self.leftovers.folders, key=len, reverse=True)
        for folder in [*deepest_first, registry_folder(), os.path.dirname(launcher_file())]:
            with suppress(OSError):  # A folder that is not empty stays.
                os.rmdir(folder)


def _withhold_earlier_memories(connection: Connection) -> None:
    """What agents have written to their own memory about this folder so far comes from another project's work."""
    vault = find_vault(connection.vault)
    connected = ConnectedRepositories(vault, connection.project)
    for agent, folder in native_memory.memory_folders(connected.roots):
        if any(repository_key(path) == connection.repository for path in folder.working_folders()):
            withhold_memories(vault, connection.project, native_memory.read_folder(agent, folder, Counter()))


def vault_to_connect(named: str | os.PathLike[str] | None) -> Vault:
    """Find the vault in the usual way. Failing that, use the only vault that other repositories are connected to."""
    try:
        return find_vault(named)
    except FedmemError:
        connected_vaults = {connection.vault for connection in connections()}
        if named or os.environ.get("FEDMEM_VAULT") or len(connected_vaults) != 1:
            raise
        return find_vault(connected_vaults.pop())


def plan_connect(folder: Path, vault: Vault, project: str, names: Sequence[str], *, mcp: bool | None) -> Change:
    """Plan to connect the repository around `folder` to a project, for the agents with these names.

    With no names, every installed agent is set up. If `mcp` is None, the earlier choice is kept.
    """
    checkout = _require_checkout(folder)
    if is_within(checkout.top, str(vault.root)):
        remedy = "Run it in the code repository where your agents work, with --vault DIR."
        raise FedmemError("this is the vault itself, which has its own agent settings", remedy)
    reader = _project_reader(vault, project)
    assert reader.project_folder

    known = _connections_by_repository()
    old = known.get(checkout.common, Connection(repository="", vault="", project=""))
    if not names:
        names = [name for name in AGENT_NAMES if _is_installed(name)]
    chosen = [(name, str(settings_folder(name).absolute())) for name in names]
    agents = _sorted_agents([*chosen, *old.agents])
    new = Connection(
        repository=checkout.common,
        vault=str(vault.root),
        project=reader.project_folder.partition("/")[2],
        agents=agents,
        mcp=old.mcp if mcp is None else mcp,
        mark=os.path.join(checkout.common, MARK_FILE),
        former=old.former,
    )
    known[new.repository] = new

    copies = CopyChanges()
    move = ""
    if old.vault != new.vault or old.project != new.project:
        copies.remove_all(checkout)
        if old.applies_to(checkout.common):
            move = _describe_move(old, new)
    for name in dict.fromkeys(name for name, _ in agents):
        copies.update(checkout, load_agent(name).PROFILE, reader)
    return _plan_change(new, list(known.values()), copies)._replace(move=move)


def _describe_move(old: Connection, new: Connection) -> str:
    source = _describe_project(old)
    target = _describe_project(new)
    if old.vault != new.vault:
        source += f" in {old.vault}"
        target += f" in {new.vault}"
    return (
        f"The whole repository at {new.folder}, with all of its folders and worktrees, will move from {source} to "
        f"{target}. One folder cannot be connected by itself."
    )


def _describe_project(connection: Connection) -> str:
    """Return a connection's project with its client, as far as its vault still tells."""
    try:
        vault = find_vault(connection.vault)
        scope_index = ScopeIndex.from_disk(vault.root, vault.config)
        clients = sorted(scope_index.clients_of(scope_index.folder_name("project", connection.project)))
    except FedmemError:
        return f"project {connection.project}"
    owner = f"client {', '.join(clients)}" if clients else "no client"
    return f"project {connection.project} ({owner})"


def plan_disconnect(folder: Path) -> Change | None:
    """Plan to disconnect a repository, or return None if it is not connected. It may have been deleted or moved."""
    if folder.exists():
        checkout = _require_checkout(folder)
    else:
        git_folder = str(folder / ".git")
        checkout = Checkout(str(folder), git_folder, git_folder)

    known = _connections_by_repository()
    old = known.pop(checkout.common, None) or _forget_traces(known, checkout.common)
    if old is None:
        return None
    copies = CopyChanges()
    copies.remove_all(checkout)
    return _plan_change(old, list(known.values()), copies)


def _forget_traces(known: dict[str, Connection], repository: str) -> Connection | None:
    """Handle a repository that only looks connected: a copy of one that is, or a clone where that one used to be.

    Return a connection that stands for it, or None if it is neither.
    """
    mark = os.path.join(repository, MARK_FILE)
    has_traces = os.path.exists(mark)
    for key, connection in known.items():
        if repository in connection.former:
            known[key] = connection._replace(former=[path for path in connection.former if path != repository])
            has_traces = True
    return Connection(repository, vault="", project="", mark=mark) if has_traces else None


def _erase_sources(ended: Connection) -> None:
    """Open the vault's index, which then lets go of the text that the repository served in place."""
    if os.path.isdir(ended.vault):
        with suppress(FedmemError):  # The next command that reads the vault does the same.
            reader_for(Vault(Path(ended.vault)), Access(AGENT))


def setup_problems() -> list[str]:
    """Return what keeps agents' hooks from working as `fedmem connect` would set them up now."""
    known = connections()
    if not any(connection.agents for connection in known):
        return []
    plan = Plan(None)
    try:
        plan_settings(plan, _settings_needed(known))
    except FedmemError as error:
        return [error.message]
    outdated = [path for path in plan.paths if path != ledger_file()]
    if outdated:
        return [f"fedmem's entries in {path} are missing or out of date." for path in outdated]
    if not _launcher_works():
        return [f"Hooks do nothing: {launcher_file()} is missing, or the fedmem that it starts was moved or removed."]
    return []


def _launcher_works() -> bool:
    try:
        result = subprocess.run(
            fedmem_command("--version"), stdin=subprocess.DEVNULL, capture_output=True, timeout=_LAUNCHER_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return result.returncode == 0 and bool(result.stdout)


def _plan_change(changed: Connection, remaining: list[Connection], copies: CopyChanges) -> Change:
    """Plan the settings and the registry for `remaining`, which is every connection that will exist afterwards."""
    plan = Plan(None)
    leftovers = plan_settings(plan, _settings_needed(remaining))
    if not remaining:
        plan.write(launcher_file(), None)
    else:
        plan.write(launcher_file(), launcher_script())
    if changed.mark:
        plan.write(changed.mark, b"" if changed in remaining else None)
    plan.write(registry_file(), render_registry(remaining))
    return Change(connection=changed, settings=plan, leftovers=leftovers, copies=copies)


def _settings_needed(known: list[Connection]) -> list[Addition]:
    """Return what these connections need in the agents' settings."""
    vaults = sorted({connection.vault for connection in known})
    agents: list[Sequence[str]] = []
    agents_with_mcp: list[Sequence[str]] = []
    for connection in known:
        agents += connection.agents
        if connection.mcp:
            agents_with_mcp += connection.agents

    wanting_mcp = _sorted_agents(agents_with_mcp)
    additions = []
    for name, folder in _sorted_agents(agents):
        setup = Setup(name, home=Path(folder), vaults=vaults, mcp=(name, folder) in wanting_mcp)
        additions += load_agent(name).settings(setup)
    return additions


def _sorted_agents(agents: Iterable[Sequence[str]]) -> list[tuple[str, str]]:
    """Return the distinct pairs of an agent's name and its settings folder, in the order of AGENT_NAMES."""
    ranked = {(AGENT_NAMES.index(name), name, folder) for name, folder in agents}
    return [(name, folder) for _, name, folder in sorted(ranked)]


def _connections_by_repository() -> dict[str, Connection]:
    by_repository: dict[str, Connection] = {}
    for connection in located_connections():
        # A repository may have moved to the path of one that is gone.
        if connection.repository not in by_repository or connection.applies_to(connection.repository):
            by_repository[connection.repository] = connection
    return by_repository


def _require_checkout(folder: Path) -> Checkout:
    checkout = checkout_around(os.path.realpath(folder))
    if checkout is None:
        raise FedmemError(f"{folder} is not in a git repository", "Run it in the repository where your agents work.")
    return checkout


def _project_reader(vault: Vault, project: str) -> Reader:
    """Return a reader for what the project's agents will see. Raises FedmemError unless the project is committed."""
    committed = reader_for(vault, Access(AGENT))
    if not committed.scope_index.has("project", project):
        # A person's reader sees the working tree, so this raises a better error if the project is not there either.
        reader_for(vault, Access(PERSON), project=project)
        raise FedmemError(f"project {project} is not committed yet", "Commit it. Agents see only what is committed.")
    return reader_for(vault, Access(AGENT), project=project)


def _is_installed(name: str) -> bool:
    return settings_folder(name).is_dir() or shutil.which(name) is not None
