"""Connecting a code repository to a project, and undoing it.

The user's settings serve every repository and name no project: hooks look the project up in the registry. So they
are worked out from all the connections, and the last disconnect leaves nothing.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fedmem.access import Access
from fedmem.actor import AGENT, PERSON
from fedmem.agents.model import AGENT_NAMES, load_agent
from fedmem.agents.setup import Setup
from fedmem.connect.copies import Changes
from fedmem.connect.settings_files import Leftovers, home, ledger_file, plan_settings
from fedmem.errors import FedmemError
from fedmem.index.reader import Reader, reader_for
from fedmem.paths import Checkout, checkout_around, is_within
from fedmem.vault.connections import Connection, connections, registry_file, registry_folder, render_registry
from fedmem.vault.layout import name_key
from fedmem.vault.plan import Plan
from fedmem.vault.vault import Vault, find_vault

_MARK = "fedmem-connected"


class Change(NamedTuple):
    connection: Connection
    settings: Plan  # with fedmem's own registry, ledger and mark
    leftovers: Leftovers
    copies: Changes

    @property
    def visible(self) -> Plan:
        """The edits to the user's own settings."""
        own = (registry_file(), ledger_file(), self.connection.mark)
        return Plan(None, [edit for edit in self.settings.edits if edit.path not in own])

    def apply(self) -> None:
        os.makedirs(registry_folder(), mode=0o700, exist_ok=True)
        try:
            self.settings.apply()
        except (OSError, KeyboardInterrupt):
            self.settings.inverse().apply()
            raise
        self.copies.apply()
        for folder in (*sorted(self.leftovers.folders, key=len, reverse=True), registry_folder()):
            with suppress(OSError):
                os.rmdir(folder)


def vault_to_connect(named: str | os.PathLike[str] | None) -> Vault:
    """The usual one, or else the only vault that other repositories are connected to."""
    try:
        return find_vault(named)
    except FedmemError:
        others = {connection.vault for connection in connections()}
        if named or os.environ.get("FEDMEM_VAULT") or len(others) != 1:
            raise
        return find_vault(others.pop())


def plan_connect(folder: Path, vault: Vault, project: str, names: Sequence[str], *, mcp: bool | None) -> Change:
    """With no `names`, every installed client is set up. With `mcp` None, that choice stays as it was."""
    checkout = _checkout(folder)
    if is_within(checkout.top, str(vault.root)):
        remedy = "Run it in the code repository where your agents work, with --vault DIR."
        raise FedmemError("this is the vault itself, which has its own agent settings", remedy)
    reader = _project_reader(vault, project)
    assert reader.project_folder
    known = {connection.repository: connection for connection in connections()}
    old = known.get(checkout.common) or Connection("", "", "")
    chosen = {(name, str(home(name).absolute())) for name in names or filter(_is_installed, AGENT_NAMES)}
    agents = sorted(chosen | {(name, folder) for name, folder in old.agents}, key=_in_order)
    project, mark = reader.project_folder.partition("/")[2], os.path.join(checkout.common, _MARK)
    new = Connection(checkout.common, str(vault.root), project, agents, old.mcp if mcp is None else mcp, mark)
    copies = Changes()
    if (old.vault, old.project) != (new.vault, new.project):
        copies.remove_all(checkout)
    for name in dict(agents):
        copies.update(checkout, load_agent(name).PROFILE, reader)
    return _change(new, list({**known, new.repository: new}.values()), copies)


def plan_disconnect(folder: Path) -> Change | None:
    """None if the repository is not connected. `folder` may be one that has since been deleted or moved."""
    checkout = (
        _checkout(folder) if folder.exists() else Checkout(str(folder), str(folder / ".git"), str(folder / ".git"))
    )
    known = {connection.repository: connection for connection in connections()}
    if (old := known.pop(checkout.common, None)) is None:
        return None
    copies = Changes()
    copies.remove_all(checkout)
    return _change(old, list(known.values()), copies)


def _change(subject: Connection, remaining: list[Connection], copies: Changes) -> Change:
    vaults = sorted({connection.vault for connection in remaining})
    servers = {(name, folder) for each in remaining for name, folder in each.agents if each.mcp}
    agents = sorted({(name, folder) for each in remaining for name, folder in each.agents}, key=_in_order)
    setups = [Setup(name, Path(folder), vaults, (name, folder) in servers) for name, folder in agents]
    plan = Plan(None)
    leftovers = plan_settings(
        plan, [addition for setup in setups for addition in load_agent(setup.client).settings(setup)]
    )
    if subject.mark:
        plan.write(subject.mark, b"" if subject in remaining else None)
    plan.write(registry_file(), render_registry(remaining))
    return Change(subject, plan, leftovers, copies)


def _in_order(agent: tuple[str, str]) -> tuple[int, str]:
    return AGENT_NAMES.index(agent[0]), agent[1]


def _checkout(folder: Path) -> Checkout:
    checkout = checkout_around(os.path.realpath(folder))
    if checkout is None:
        raise FedmemError(f"{folder} is not in a git repository", "Run it in the repository where your agents work.")
    return checkout


def _project_reader(vault: Vault, project: str) -> Reader:
    if name_key(project) not in reader_for(vault, Access(AGENT)).owners.names["project"]:
        reader_for(vault, Access(PERSON), project=project)  # says so if it is not on disk either
        raise FedmemError(f"project {project} is not committed yet", "Agents are served what is committed: commit it.")
    return reader_for(vault, Access(AGENT), project=project)


def _is_installed(name: str) -> bool:
    return home(name).is_dir() or shutil.which(name) is not None
