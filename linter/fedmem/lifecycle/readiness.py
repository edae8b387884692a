"""The checks that a vault passes before a rename or an erasure changes it."""

from collections.abc import Collection

from fedmem.errors import Refusal
from fedmem.git.commits import require_ready
from fedmem.policy.vouched import unvouched
from fedmem.review.journal import Journal
from fedmem.vault.vault import Vault


def require_idle(vault: Vault) -> None:
    """Refuse while a merge or a review is unfinished, since either could bring the old files back."""
    require_ready(vault.git)
    if Journal(vault).file.exists():
        raise Refusal("a review of the inbox is unfinished", "Run `fedmem review` to finish it, then run this again.")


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
