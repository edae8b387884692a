"""How a clone stands with its remote, without asking the network."""

import json
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from fedmem.git import ranges, remotes
from fedmem.vault.plan import write_atomically
from fedmem.vault.vault import Vault

# "stopped" needs a person; "unreachable" may mend itself.
Outcome = Literal["synced", "no remote", "unreachable", "stopped"]

_FILE = "sync.json"


class SyncState(NamedTuple):
    remote: str | None  # such as origin/main
    ahead: int = 0
    behind: int = 0  # as of the last fetch
    last_sync: datetime | None = None
    outcome: Outcome | None = None
    detail: str = ""  # what went wrong, if anything did


def sync_state(vault: Vault) -> SyncState:
    state = SyncState(None)
    branch = vault.repository and ranges.current_branch(vault.git)
    if branch and (upstream := remotes.upstream_of(vault.git, branch)) and vault.git.resolve("HEAD"):
        state = SyncState(str(upstream), *remotes.ahead_and_behind(vault.git, upstream))
    try:
        last = json.loads((vault.state_dir / _FILE).read_bytes())
        time = datetime.fromisoformat(last["time"])
        return state._replace(last_sync=time, outcome=last["outcome"], detail=str(last["detail"]))
    except (OSError, ValueError, LookupError, TypeError):
        return state


def record(vault: Vault, outcome: Outcome, detail: str = "") -> None:
    last = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "outcome": outcome, "detail": detail}
    write_atomically(vault.state_dir / _FILE, json.dumps(last).encode())
