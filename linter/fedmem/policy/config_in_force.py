"""The settings that capture, propose and the agents' hooks follow: those that a person vouched for."""

from typing import Any

from fedmem.errors import FedmemError
from fedmem.git.trees import blob_id
from fedmem.vault import layout
from fedmem.vault.config import Config
from fedmem.vault.vault import Vault


def config_in_force(vault: Vault) -> Config:
    """Return the vouched settings. An edit that is not committed yet counts only where it holds something back."""
    try:
        head = vault.git.resolve("HEAD")
    except FedmemError:  # There is no repository, or no git. An agent must still be able to propose.
        head = None
    if head is None:
        return vault.config
    committed_id, values = vault.cache.memo("vouched config", head, lambda: _read_commit(vault, head))
    if values is None:
        return vault.config

    file = vault.root / layout.CONFIG
    if not file.is_file() or blob_id(file.read_bytes()) == committed_id:
        return Config(values)
    edited = vault.config
    if not edited.capture.enabled:
        values["capture"]["enabled"] = False
    if not edited.brief.where_work_stopped:
        values["brief"]["where_work_stopped"] = False
    if not values["personas"]:
        values["personas"] = edited.values["personas"]
    return Config(values)


def _read_commit(vault: Vault, head: str) -> tuple[str | None, dict[str, Any] | None]:
    """Return the id of a commit's settings file and the vouched settings. Both are None while a vault is adopted."""
    from fedmem.policy.vouched import vouched  # This is heavy, and a hook needs it only when HEAD has moved.

    committed_id = vault.commit(head, [layout.CONFIG]).ids.get(layout.CONFIG)
    served = vouched(vault, head).snapshot(vault, [layout.CONFIG])
    if committed_id is None and not served.is_file(layout.CONFIG):
        return None, None
    return committed_id, vault.config_in(served).values
