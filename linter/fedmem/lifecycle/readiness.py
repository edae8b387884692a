"""The check that a rename or an erasure commits nobody else's changes."""

from collections.abc import Collection

from fedmem.errors import Refusal
from fedmem.policy.vouched import unvouched
from fedmem.vault.vault import Vault


def require_only_own_changes(vault: Vault, to_commit: Collection[str], modified: Collection[str]) -> None:
    """Refuse if a commit of these paths would also approve somebody else's changes to them.

    `modified` are those of the paths that have uncommitted changes.
    """
    if modified:
        first, *others = sorted(modified)
        subject = f"{first} and {len(others):,} more have" if others else f"{first} has"
        raise Refusal(f"{subject} uncommitted changes, so nothing was changed", "Commit or undo them first.")
    waiting = unvouched(vault)
    if waiting and not waiting.paths.keys().isdisjoint(to_commit):
        raise Refusal(f"{waiting.summary}, and this would approve them", waiting.remedy)
