"""Syncing with the remote, and vouching for commits."""

from collections.abc import Sequence

from fedmem.api.memory import Confirm, Memory, Notify, ignore_message, raising_on_no


def sync_vault(memory: Memory, notify: Notify = ignore_message) -> None:
    """Commit the inbox, merge what passes the write policy, and push."""
    from fedmem.sync import sync

    with memory.screened_errors():
        sync(memory.vault, lambda message: notify(memory.screen(message)))


def has_unsaved(memory: Memory) -> bool:
    """Return whether an edit or a commit waits for `save`. Edits of personal files do not count.

    Nothing does while a review is unfinished, because the review must commit its own edits first.
    """
    from fedmem.policy.save import find_unsaved

    memory.access.require_person("save edits")
    if memory.vault.review_journal.exists():
        return False
    return any(find_unsaved(memory.vault, personal=False))


def ratify_commits(memory: Memory, revisions: Sequence[str], confirm: Confirm, *, rotated: bool = False) -> str:
    """Approve existing commits, and return the commit that records it.

    `confirm` is given the commits as text.
    """
    from fedmem.git.history import show
    from fedmem.policy.ratify import commits_named, ratify

    memory.access.require_person("ratify a commit")
    commits = commits_named(memory.vault, revisions, rotated=rotated)
    ask = raising_on_no(confirm)
    ask("\n\n".join(show(memory.vault.git, commit, patch=not rotated) for commit in commits))
    return ratify(memory.vault, memory.access.actor, commits, rotated=rotated)
