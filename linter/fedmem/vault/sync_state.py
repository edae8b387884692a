"""How a vault compares with its remote, and how its last sync ended. Nothing here uses the network."""

import json
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from fedmem.git import remotes
from fedmem.vault.plan import write_atomically
from fedmem.vault.vault import Vault

# A sync that "stopped" needs a person. One whose remote was "unreachable" may succeed next time.
Outcome = Literal["synced", "no remote", "unreachable", "stopped"]

_STATE_FILE = "sync.json"


class SyncState(NamedTuple):
    """How a vault compares with its remote, and how its last sync ended."""

    remote: str | None  # such as origin/main
    ahead: int = 0
    behind: int = 0  # as of the last fetch
    last_sync: datetime | None = None
    outcome: Outcome | None = None
    detail: str = ""  # what went wrong, if anything did


def sync_state(vault: Vault) -> SyncState:
    state = last_sync(vault)
    upstream = remotes.current_upstream(vault.git) if vault.repository else None
    if upstream is None or vault.git.resolve("HEAD") is None:
        return state
    ahead, behind = remotes.ahead_and_behind(vault.git, upstream)
    return state._replace(remote=str(upstream), ahead=ahead, behind=behind)


def last_sync(vault: Vault) -> SyncState:
    """Return only the part of the state that the last sync recorded. This does not run git."""
    try:
        record = json.loads((vault.state_dir / _STATE_FILE).read_bytes())
        time = datetime.fromisoformat(record["time"])
        return SyncState(remote=None, last_sync=time, outcome=record["outcome"], detail=str(record["detail"]))
    except (OSError, ValueError, LookupError, TypeError):  # The vault was never synced, or the record is damaged.
        return SyncState(remote=None)


def record_outcome(vault: Vault, outcome: Outcome, detail: str = "") -> None:
    record = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "outcome": outcome, "detail": detail}
    write_atomically(vault.state_dir / _STATE_FILE, json.dumps(record).encode())
