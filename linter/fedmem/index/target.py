"""Asking git for the state of the vault that a reader is to see. `update.py` then brings the index to that state."""

import os
from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import NamedTuple

from fedmem.access import Access
from fedmem.git import trees
from fedmem.policy.vouched import Vouched, vouched
from fedmem.vault import layout
from fedmem.vault.record_paths import IN_PLACE
from fedmem.vault.vault import Vault

_LARGE_GIT_INDEX_BYTES = 2_000_000  # This is about 20,000 files.
_MAX_FOLDERS_TO_NAME = 50  # A command line has a limited length.


class Target(NamedTuple):
    """The state of the vault that one reader is to see."""

    vault: Vault
    head: Vouched
    from_disk: bool  # The reader sees the edits that are not committed.
    uncommitted: Sequence[str] = ()  # These paths are read from the disk instead of from `head`.


def find_target(vault: Vault, access: Access, as_of: date | None) -> Target:
    """Return the vault's state now: on disk for a person, and as committed for an agent or a look at the past."""
    if not _reads_disk(access, as_of):
        return Target(vault, vouched(vault, vault.git.resolve("HEAD")), from_disk=False)
    if vault.repository:
        commit, paths = _status(vault)
    else:
        commit, paths = None, list(vault.working_tree())
    head = vouched(vault, commit)
    uncommitted = sorted(filter(is_indexed, {*paths, *head.withheld}))
    return Target(vault, head, from_disk=True, uncommitted=uncommitted)


def is_slow_to_find(vault: Vault, access: Access, as_of: date | None) -> bool:
    """Return whether `find_target` has git look at every file of a large vault."""
    return _reads_disk(access, as_of) and vault.repository is not None and _is_large(vault)


def _reads_disk(access: Access, as_of: date | None) -> bool:
    return access.sees_uncommitted and as_of is None


def is_indexed(path: str) -> bool:
    """Return whether a file belongs in the index. Agents' reports, locks and tools' dotfiles are not memory."""
    if path == layout.CONFIG:
        return True
    return not path.startswith((f"{layout.REPORTS}/", f"{layout.LOCKS}/", ".", IN_PLACE))


def _status(vault: Vault) -> trees.Status:
    """Return HEAD, and the files that may differ from it on disk. Those that are not indexed may be left out."""
    # Git uses the cache only for a whole repository, and a small one gains nothing from it.
    if not vault.prefix and _is_large(vault):
        return _status_with_untracked_cache(vault)
    return trees.status(vault.git, vault.prefix)


def _is_large(vault: Vault) -> bool:
    git_index = vault.git.git_dir / "index"
    return git_index.is_file() and git_index.stat().st_size >= _LARGE_GIT_INDEX_BYTES


def _status_with_untracked_cache(vault: Vault) -> trees.Status:
    """An old cache is slower but never wrong. Renewing it locks git's index for a moment, so it is done once a day."""
    head, listed = trees.status(vault.git, "", untracked="normal")
    paths = []
    new_folders = []
    for path in listed:
        if not os.path.isdir(vault.root / path):
            paths.append(path)
        elif is_indexed(f"{path}/"):
            paths.append(path)  # It may have taken the place of a committed file.
            new_folders.append(path)
    if new_folders:
        paths += trees.untracked_files(vault.git, new_folders if len(new_folders) <= _MAX_FOLDERS_TO_NAME else [])
    vault.cache.memo("untracked cache renewed", str(date.today()), partial(trees.renew_untracked_cache, vault.git))
    return trees.Status(head, paths)
