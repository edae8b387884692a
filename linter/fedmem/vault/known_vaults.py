"""Which vaults this user has on this machine, so that commands can find the only one from any folder."""

import json
import os
from contextlib import suppress
from pathlib import Path

from fedmem.paths import state_file, state_folder
from fedmem.vault import layout
from fedmem.vault.connections import connections
from fedmem.vault.plan import write_atomically

_FILE = "vaults.json"


def default_vault() -> Path:
    """Return where `fedmem connect` makes a vault if there is none."""
    return (Path.home() / "memory").resolve()


def known_vaults() -> list[str]:
    """Return the vaults that are connected. If none is, return those that `init` made and the default one."""
    connected = {connection.vault for connection in connections()}
    if connected:
        return sorted(connected)
    candidates = {*_remembered(), str(default_vault())}
    return sorted(root for root in candidates if os.path.isfile(os.path.join(root, layout.CONFIG)))


def remember_vault(root: Path) -> None:
    roots = sorted({*filter(os.path.isdir, _remembered()), str(root)})
    with suppress(OSError):  # The vault works without this, and can still be named with --vault.
        write_atomically(Path(state_file(_FILE)), json.dumps(roots).encode())


def _remembered() -> list[str]:
    file = Path(state_folder(), _FILE)
    try:
        return [root for root in json.loads(file.read_bytes()) if isinstance(root, str)]
    except (OSError, ValueError, TypeError):
        return []
