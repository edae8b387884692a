"""Finding the committed files that differ on disk, for a reader who is served the last commit.

`git status` looks at every file, which is slow in a large vault. So the few files that a query returns are compared
first, and git is asked only if one of them seems to differ. Git has the last word, since it may convert line ends.
"""

import os
from collections.abc import Collection, Mapping
from functools import cached_property

from fedmem.git import trees
from fedmem.vault.record_paths import is_in_place
from fedmem.vault.snapshot import WorkingTree
from fedmem.vault.vault import Vault

_MAX_FILES_TO_COMPARE = 200  # For more than this, asking git is quicker.


class UnsavedEdits:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._has_asked_git = False

    def deleted(self, paths: Collection[str]) -> frozenset[str]:
        """Return every file of the vault that was deleted on disk, or nothing if all of these files are there."""
        should_compare = len(paths) <= _MAX_FILES_TO_COMPARE and not self._has_asked_git
        if should_compare and all(is_in_place(path) or self._exists(path) for path in paths):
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
        self._has_asked_git = True
        return frozenset(trees.status(self._vault.git, self._vault.prefix, untracked="no").paths)

    @cached_property
    def _all_deleted(self) -> frozenset[str]:
        return frozenset(path for path in self._all_changed if not self._exists(path))

    def _exists(self, path: str) -> bool:
        return os.path.isfile(f"{self._vault.root}/{path}")
