"""Where a session is: in a connected repository, in a vault, or elsewhere."""

import os

from fedmem.agents.model import Event
from fedmem.errors import FedmemError
from fedmem.paths import checkout_around, is_within, vault_around
from fedmem.session import activity
from fedmem.vault.connections import connections


class SessionContext:
    """It is fixed by where the session began, so that an agent gains nothing by changing folder."""

    def __init__(self, agent: str, event: Event) -> None:
        self.agent = agent
        self.cwd = os.path.realpath(event.cwd)
        folder = os.path.realpath(event.folder) if event.folder else self.cwd
        try:
            self.known = connections()
        except (FedmemError, OSError) as error:  # vaults can still be told by their settings file
            activity.record_error(agent, event.name, error)
            self.known = []
        self.checkout = checkout_around(folder)
        key = self.checkout.common if self.checkout else None
        self.connection = next((each for each in self.known if each.binds(key)), None)
        self.vault = self.connection.vault if self.connection else vault_around(folder)
        self.in_vault = bool(self.vault and is_within(folder, self.vault))
        self.vaults = {each.vault for each in self.known} | ({self.vault} if self.vault else set())

    def is_own(self, path: str) -> bool:
        """Whether a path is in the repository that the session works in."""
        checkout = self.checkout and checkout_around(path)
        return bool(checkout and self.checkout and checkout.common == self.checkout.common)

    def vault_at(self, path: str) -> str | None:
        """The vault that guards a path. One that is only some files of the session's repository is the user's work."""
        root = vault_around(path) or next((root for root in self.vaults if is_within(path, root)), None)
        if root and self.is_own(path) and not (root in self.vaults and self.is_own(root)):
            return None
        return root
