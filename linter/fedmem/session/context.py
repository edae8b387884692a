"""Where a session runs: in a connected repository, in a vault, or elsewhere."""

import os

from fedmem.agents.model import Event
from fedmem.errors import FedmemError
from fedmem.paths import checkout_around, is_within, real_path, vault_around
from fedmem.session import activity
from fedmem.vault.connections import Connection, connection_among, connection_problem, connections
from fedmem.vault.places import place_around


class SessionContext:
    """A session's connection and vault. They follow from where it began, so an agent gains nothing by moving."""

    def __init__(self, agent: str, event: Event) -> None:
        self.agent = agent
        self.cwd = real_path(event.cwd)
        self.folder = real_path(event.folder) if event.folder else self.cwd
        self.checkout = place_around(self.folder)

        known = _known_connections(agent, event)
        self.connection = connection_among(known, self.checkout.common if self.checkout else None)

        self.vault = self.connection.vault if self.connection else vault_around(self.folder)
        self.in_vault = self.vault is not None and is_within(self.folder, self.vault)
        self.vaults = {connection.vault for connection in known}  # every vault that this user is known to have
        if self.vault:
            self.vaults.add(self.vault)
            in_worktree = _in_same_worktree(self.vault, self.folder)
            if os.path.isdir(in_worktree):
                self.vaults.add(in_worktree)

    def connection_problem(self) -> str:
        """Return what is broken about this repository's connection, and what to do about it, or nothing."""
        try:
            return connection_problem(self.folder)
        except (FedmemError, OSError):  # it was logged when the connections were first read
            return "" if self.in_vault else "The list of connections cannot be read. Run `fedmem status`."

    def is_own(self, path: str) -> bool:
        """Return whether a path is in the repository that the session works in."""
        if self.checkout is None:
            return False
        checkout = place_around(path)
        return checkout is not None and checkout.common == self.checkout.common

    def is_own_vault(self, root: str) -> bool:
        """Return whether a folder is the session's vault, or the same folder in another worktree."""
        return self.vault is not None and _in_same_worktree(self.vault, root) == root

    def vault_at(self, path: str) -> str | None:
        """Return the vault that protects a path.

        A vault that is only some files of the session's repository, such as a test fixture, is the user's work.
        """
        root = vault_around(path) or self._known_vault_around(path)
        if root is None or not self.is_own(path):
            return root
        is_known = root in self.vaults or self.is_own_vault(root)
        return root if is_known and self.is_own(root) else None

    def _known_vault_around(self, path: str) -> str | None:
        for root in self.vaults:
            if is_within(path, root):
                return root
        return None


def _in_same_worktree(vault: str, folder: str) -> str:
    """Return where the worktree around `folder` has the vault. For another repository, that is `vault` itself."""
    home = checkout_around(vault)
    here = checkout_around(folder)
    if home is None or here is None or home.common != here.common:
        return vault
    return os.path.normpath(os.path.join(here.top, os.path.relpath(vault, home.top)))


def _known_connections(agent: str, event: Event) -> list[Connection]:
    try:
        return connections()
    except (FedmemError, OSError) as error:  # vaults can still be recognised by their settings file
        activity.record_error(agent, event.name, error)
        return []
