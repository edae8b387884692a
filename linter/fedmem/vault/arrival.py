"""Since when the vault has had a file of the inbox as it now is. A date written in the file plays no part."""

import time
from collections.abc import Mapping

from fedmem.git.ages import last_committed
from fedmem.vault import layout
from fedmem.vault.vault import Vault

DAY = 24 * 60 * 60


def arrival_times(vault: Vault, contents: Mapping[str, str]) -> dict[str, float]:
    """For each path and content id, the earlier of its commit and its last change on this disk."""
    committed = vault.commit("HEAD", [layout.INBOX]).ids if vault.repository and contents else {}
    settled = {path for path, content in contents.items() if committed.get(path) == content}
    commits = last_committed(vault.git, vault.prefix, layout.INBOX) if settled else {}
    on_disk = {path: changed_on_disk(vault, path) for path in contents}
    return {path: min(when, commits.get(path, when)) if path in settled else when for path, when in on_disk.items()}


def changed_on_disk(vault: Vault, path: str) -> float:
    """`touch` can set a file's mtime back, but not its ctime. On Windows the ctime is when it was created."""
    try:
        status = (vault.root / path).stat()
    except OSError:
        return time.time()
    return max(status.st_ctime, status.st_mtime)


def days_since(when: float) -> int:
    return max(0, int((time.time() - when) // DAY))
