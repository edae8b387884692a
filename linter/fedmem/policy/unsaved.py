"""Listing the edits on disk that wait for a person. Every session's start asks, so this must not import the linter."""

import os

from fedmem.access import write_deny_reason
from fedmem.git import trees
from fedmem.policy.personal import PersonalFiles
from fedmem.vault.config import ConfigError
from fedmem.vault.vault import Vault


def unsaved_paths(vault: Vault) -> list[str]:
    """Return the paths that may have an edit which only a person can commit. Suggestions are left to review."""
    paths = []
    for path in dict.fromkeys(trees.status(vault.git, vault.prefix).paths):
        file = vault.root / path
        is_suggestion = write_deny_reason(path) is None and os.path.lexists(file)
        is_repository = not file.is_symlink() and os.path.lexists(file / ".git")
        if not is_suggestion and not is_repository:
            paths.append(path)
    return paths


def without_personal(vault: Vault, paths: list[str]) -> list[str]:
    """Leave out the personal files. Agents are never served those, so nobody need be reminded to save them."""
    if not paths:
        return paths
    try:
        personal = PersonalFiles.from_config(vault.config)
    except ConfigError:  # An unsaved edit may be what broke the settings.
        return paths
    return [path for path in paths if not personal.has(path)]
