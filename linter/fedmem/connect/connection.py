"""Connecting a code repository to a project, and disconnecting it.

An agent's settings apply to every repository and name no project: the hooks look the project up in the registry.
The settings are therefore computed from all the connections together, and the last disconnect removes them.
"""

import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedmem.access import Access, other_work
from fedmem.actor import AGENT
from fedmem.agents.launcher import launcher_file, launcher_files, launcher_works
from fedmem.agents.model import AGENT_NAMES, load_agent
from fedmem.agents.records import Skipped
from fedmem.agents.setup import Addition, Setup
from fedmem.capture import closing_messages, native_memory
from fedmem.capture.conversations import ConnectedRepositories
from fedmem.capture.draft_queue import withhold_memories
from fedmem.capture.folder_history import FolderHistory
from fedmem.connect.copies import CopyChanges, copied_folders
from fedmem.connect.settings_files import Leftovers, ledger_file, plan_settings, recording, settings_folder, stray_files
from fedmem.errors import FedmemError
from fedmem.index.reader import reader_for
from fedmem.paths import Checkout, is_within
from fedmem.vault import places
from fedmem.vault.connections import (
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


class LeftAlone(NamedTuple):
    """What fedmem once wrote and does not remove, because it is now the user's."""

    settings_files: list[str]  # Each still has an entry that runs fedmem.
    copies: list[str]  # the folders of copied skills and briefs


class Change(NamedTuple):
    """Everything that connecting or disconnecting will write."""

    connections: list[Connection]  # Those that are made or removed.
    settings: Plan  # It also covers fedmem's own files: the registry, the ledger, the launcher and the mark.
    leftovers: Leftovers
    copies: CopyChanges
    is_removal: bool
    move: str = ""  # If the repository leaves one project for another, this says so.

    @property
    def connection(self) -> Connection:
        """The connection, for a change that has only one."""
        return self.connections[0]

    @property
    def agent_names(self) -> list[str]:
        return list(dict.fromkeys(name for connection in self.connections for name, _ in connection.agents))

    @property
    def left_alone(self) -> LeftAlone:
        return LeftAlone(self.leftovers.files, list(dict.fromkeys(self.copies.kept)))

    @property
    def user_edits(self) -> Plan:
        """The edits to show to the user, which are those to the agents' settings."""
        own_files = [registry_file(), ledger_file(), *launcher_files()]
        for connection in self.connections:
            own_files += [connection.mark, _ignore_file(connection)]
        return Plan(None, [edit for edit in self.settings.edits if edit.path not in own_files])

    def apply(self) -> None:
        """Write the change. If the settings cannot all be written, they are put back as they were."""
        os.makedirs(registry_folder(), mode=0o700, exist_ok=True)
        FolderHistory(connections()).save()  # A connection must be on record before it ends.
        if self.is_removal:  # Once the registry is gone, a second run could not find the copies.
            self.copies.apply()
        with recording(self.settings):
            try:
                self.settings.apply()
            except (OSError, KeyboardInterrupt):
                self.settings.inverse().apply()
                raise
        if not self.is_removal:
            self.copies.apply()
        known = located_connections()  # This records the new mark's fingerprint.
        closing_messages.sweep(known)
        history = FolderHistory(known)
        history.save()
        for connection in history.taken_over:
            _withhold_earlier_memories(connection)
        if self.is_removal:
            for vault in {connection.vault for connection in self.connections}:
                _erase_sources(vault)

        deepest_first = sorted(self.leftovers.folders, key=len, reverse=True)
        for connection in self.connections:
            deepest_first += places.own_folders(connection.repository)
        for folder in [*deepest_first, registry_folder(), os.path.dirname(launcher_file())]:
            with suppress(OSError):  # A folder that is not empty stays.
                os.rmdir(folder)


def _withhold_earlier_memories(connection: Connection) -> None:
    """Keep what agents have so far remembered about a folder from being suggested. It is from another project."""
    vault = find_vault(connection.vault)
    connected = ConnectedRepositories(vault, connection.project)
    for agent, folder in native_memory.memory_folders(connected.roots):
        if any(repository_key(path) == connection.repository for path in folder.working_folders()):
            withhold_memories(vault, connection.project, native_memory.read_folder(agent, folder, Skipped()))


def require_outside_vault(place: Checkout, root: Path) -> None:
    if is_within(place.top, str(root)):
        remedy = "Run it in the code repository where your agents work."
        raise FedmemError("this is the vault itself, which has its own agent settings", remedy)


def plan_connect(
    place: Checkout, vault: Vault, project: str, names: Sequence[str], *, mcp: bool | None, with_copies: bool = True
) -> Change:
    """Plan to connect a place to a project, for the agents with these names.

    With no names, every installed agent is set up. If `mcp` is None, the earlier choice is kept. Without
    `with_copies`, the plan is only a preview, for which the vault and the project need not exist yet.
    """
    known = _connections_by_repository()
    old = known.get(place.common, Connection(repository="", vault="", project=""))
    if not names:
        names = [name for name in AGENT_NAMES if _is_installed(name)]
    chosen = [(name, str(settings_folder(name).absolute())) for name in names]
    agents = _sorted_agents([*chosen, *old.agents])
    new = Connection(
        repository=place.common,
        vault=str(vault.root),
        project=project,
        agents=agents,
        mcp=old.mcp if mcp is None else mcp,
        mark=os.path.join(place.common, places.MARK_FILE),
        fingerprint=old.fingerprint if old.applies_to(place.common) else None,
        former=old.former,
    )
    known[new.repository] = new

    copies = CopyChanges()
    move = ""
    if old.vault != new.vault or old.project != new.project:
        copies.remove_all(place)
        if old.applies_to(place.common):
            move = _describe_move(old, new)
    if with_copies:
        reader = reader_for(vault, Access(AGENT), project=project)
        for other in other_work(reader.scope_index, reader.scope, vault.root):
            if places.is_inside(place.common, other.repository):  # Agents also load the skills of outer folders.
                copies.remove_all(_place_of(other))
        for name in dict.fromkeys(name for name, _ in agents):
            copies.update(place, load_agent(name).PROFILE, reader)
    return _plan_change([new], list(known.values()), copies)._replace(move=move)


def _describe_move(old: Connection, new: Connection) -> str:
    source = _describe_project(old)
    target = _describe_project(new)
    if old.vault != new.vault:
        source += f" in {old.vault}"
        target += f" in {new.vault}"
    if not new.is_whole_repository:
        return f"The folder {new.folder} will move from {source} to {target}."
    return (
        f"The whole repository at {new.folder}, with all of its folders and worktrees, will move from {source} to "
        f"{target}. To connect one folder by itself, pass --here in it."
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
    """Plan to disconnect a place, or return None if it is not connected. It may have been deleted or moved."""
    known = _connections_by_repository()
    place = _place_to_disconnect(str(folder), known)
    if place is None:
        return None
    old = known.pop(place.common, None) or _forget_traces(known, place.common)
    if old is None:
        return None
    copies = CopyChanges()
    copies.remove_all(place)
    return _plan_change([old], list(known.values()), copies)


def plan_disconnect_all() -> Change | None:
    """Plan to take fedmem out of every agent's settings and every connected place, or return None if it is in none."""
    known = located_connections()
    copies = CopyChanges()
    for connection in known:
        copies.remove_all(_place_of(connection))
    change = _plan_change(known, [], copies)
    return change if change.settings.edits else None


def left_by_disconnect(folder: Path | None) -> LeftAlone:
    """Return what an earlier `disconnect` left in the agents' settings, and in a place that is not connected."""
    files = stray_files(Plan(None), _every_settings_file([]), _settings_needed(connections()))
    if folder is None or not folder.is_dir():
        return LeftAlone(files, copies=[])
    place = places.place_around(str(folder)) or places.place_at(str(folder))
    return LeftAlone(files, copied_folders(place))


def _place_to_disconnect(folder: str, known: dict[str, Connection]) -> Checkout | None:
    """Return the place that a folder stands for. If it is itself connected, the repository around it is not meant."""
    around = places.place_around(folder) if os.path.exists(folder) else None
    if around and around.top == folder and around.common in known:
        return around
    for connection in known.values():
        if connection.folder == folder:
            return _place_of(connection)
    git_folder = os.path.join(folder, ".git")
    return around if os.path.exists(folder) else Checkout(folder, git_folder, git_folder)


def _place_of(connection: Connection) -> Checkout:
    return Checkout(connection.folder, connection.repository, places.git_folder_of(connection.repository))


def _forget_traces(known: dict[str, Connection], repository: str) -> Connection | None:
    """Handle a repository that only looks connected: a copy of one that is, or a clone where that one used to be.

    Return a connection that stands for it, or None if it is neither.
    """
    mark = os.path.join(repository, places.MARK_FILE)
    has_traces = os.path.exists(mark)
    for key, connection in known.items():
        if repository in connection.former:
            known[key] = connection._replace(former=[path for path in connection.former if path != repository])
            has_traces = True
    return Connection(repository, vault="", project="", mark=mark) if has_traces else None


def _erase_sources(vault: str) -> None:
    """Open a vault's index, which then deletes the text of the records of repositories that are not connected."""
    if os.path.isdir(vault):
        with suppress(FedmemError):  # The next command that reads the vault does the same.
            reader_for(Vault(Path(vault)), Access(AGENT))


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
    if not launcher_works():
        return [f"Hooks do nothing: {launcher_file()} is missing, or the fedmem that it starts was moved or removed."]
    return []


def _plan_change(changed: list[Connection], remaining: list[Connection], copies: CopyChanges) -> Change:
    """Plan the settings and the registry for `remaining`, which is every connection that will exist afterwards."""
    plan = Plan(None)
    is_removal = not any(connection in remaining for connection in changed)
    other_files = _every_settings_file(changed) if is_removal else []
    leftovers = plan_settings(plan, _settings_needed(remaining), other_files)
    for file, content in launcher_files().items():
        plan.write(file, content if remaining else None)
    for connection in changed:
        stays = connection in remaining
        if places.is_plain(connection.repository):  # The folder may become a repository, or be copied into one.
            plan.write(_ignore_file(connection), b"*\n" if stays else None)
        if connection.mark:
            plan.write(connection.mark, b"" if stays else None)
    plan.write(registry_file(), render_registry(remaining))
    return Change(connections=changed, settings=plan, leftovers=leftovers, copies=copies, is_removal=is_removal)


def _ignore_file(connection: Connection) -> str:
    return os.path.join(connection.repository, ".gitignore")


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


def _every_settings_file(known: list[Connection]) -> list[str]:
    """Return each file that may hold a hook or the MCP server, in agents' usual folders and in these connections'."""
    agents: list[Sequence[str]] = [(name, str(settings_folder(name).absolute())) for name in AGENT_NAMES]
    for connection in known:
        agents += connection.agents
    files = []
    for name, folder in _sorted_agents(agents):
        additions = load_agent(name).settings(Setup(name, home=Path(folder), vaults=[], mcp=True))
        files += [addition.file for addition in additions]
    return files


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


def _is_installed(name: str) -> bool:
    return settings_folder(name).is_dir() or shutil.which(name) is not None
