"""Asking git what is uncommitted while the rest of recall is still being imported.

Each takes about as long as the other in a vault of 10,000 notes. This module must stay quick to import.
"""

import threading
from contextlib import suppress

from fedmem.errors import FedmemError
from fedmem.git import trees
from fedmem.vault.vault import Vault


class EarlyStatus:
    """A run of `git status` in the background. `concurrent.futures` would take much of the saved time to import."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._status: trees.Status | None = None
        self._thread = threading.Thread(target=self._ask_git, daemon=True)
        self._thread.start()

    def result(self) -> trees.Status | None:
        """Wait for git. Return None if it failed, so that the caller runs it again and reports the error."""
        self._thread.join()
        return self._status

    def _ask_git(self) -> None:
        with suppress(FedmemError, OSError):
            self._status = trees.status(self._vault.git, self._vault.prefix)
