"""Finding the files that differ on disk from the last commit. `git status` looks at every file, which is slow."""

import os
from collections.abc import Collection, Mapping
from datetime import date
from functools import cached_property, partial

from fedmem.git import trees
from fedmem.vault import layout
from fedmem.vault.record_paths import IN_PLACE, is_in_place
from fedmem.vault.snapshot import WorkingTree
from fedmem.vault.vault import Vault

_MAX_FILES_TO_COMPARE = 200  # For more than this, asking git is quicker.
_LARGE_GIT_INDEX_BYTES = 2_000_000  # This is about 20,000 files.
_MAX_FOLDERS_TO_NAME = 50  # A command line has a limited length.


def is_indexed(path: str) -> bool:
    """Return whether a file belongs in the index. Agents' reports, locks and tools' dotfiles are not memory."""
    if path == layout.CONFIG:
        return True
    return not path.startswith((f"{layout.REPORTS}/", f"{layout.LOCKS}/", ".", IN_PLACE))


def status_on_disk(vault: Vault) -> trees.Status:
    """Return HEAD, and the files that may differ from it on disk. Those that are not indexed may be left out."""
    if _can_use_untracked_cache(vault):
        return _status_with_untracked_cache(vault)
    return trees.status(vault.git, vault.prefix)


def _can_use_untracked_cache(vault: Vault) -> bool:
    """Git uses the cache only for a whole repository, and a small one gains nothing from it."""
    git_index = vault.git.git_dir / "index"
    return not vault.prefix and git_index.is_file() and git_index.stat().st_size >= _LARGE_GIT_INDEX_BYTES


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


class UnsavedEdits:
    """The committed files that differ on disk, for a reader who is served the last commit.

    The few files that a query returns are compared first, and git is asked only if one of them seems to differ.
    Git has the last word, since it may convert line ends.
    """

    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def deleted(self, paths: Collection[str]) -> frozenset[str]:
        """Return every file of the vault that was deleted on disk, or nothing if all of these files are there."""
        if len(paths) <= _MAX_FILES_TO_COMPARE and all(is_in_place(path) or self._exists(path) for path in paths):
            return frozenset()
        return self._all_deleted

    def edited(self, content_ids: Mapping[str, str]) -> frozenset[str]:
        """Return those of these files that differ on disk. `content_ids` has each one's committed id, by its path."""
        in_vault = {path: content_id for path, content_id in content_ids.items() if not is_in_place(path)}
        if len(in_vault) <= _MAX_FILES_TO_COMPARE and WorkingTree(self._vault.root, in_vault).ids == in_vault:
            return frozenset()
        return self._all_changed.intersection(in_vault)

    @cached_property
    def _all_changed(self) -> frozenset[str]:
        return frozenset(trees.status(self._vault.git, self._vault.prefix, untracked="no").paths)

    @cached_property
    def _all_deleted(self) -> frozenset[str]:
        return frozenset(path for path in self._all_changed if not self._exists(path))

    def _exists(self, path: str) -> bool:
        return os.path.isfile(f"{self._vault.root}/{path}")
