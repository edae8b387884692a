"""The day on which each file was last committed. Git is slow to say, so the index keeps its answers."""

from collections.abc import Collection
from datetime import date

from fedmem.db import placeholders
from fedmem.git import history
from fedmem.index.store import in_chunks
from fedmem.index.view import View


def commit_days(view: View, paths: Collection[str]) -> dict[str, date]:
    """Return the day of each file by its path. An uncommitted version is left out."""
    is_committed = "past IS NOT NULL" if view.as_of else f"head IS NOT NULL AND {view.tree} IS NOT NULL"
    days = {}
    undated = []
    for chunk in in_chunks(paths):
        query = f"SELECT path, changed FROM files WHERE path IN ({placeholders(chunk)}) AND {is_committed}"
        for path, changed in view.rows_of_own_files(query, chunk):
            if changed and not view.as_of:  # The stored day is that of the `head` tree.
                days[path] = date.fromisoformat(changed)
            else:
                undated.append(path)
    if undated:
        from_git = _ask_git_for_days(view, undated)
        days.update({path: from_git[path] for path in undated if path in from_git})
    return days


def _ask_git_for_days(view: View, paths: Collection[str]) -> dict[str, date]:
    """One walk through the history dates every file that has no day yet, so that later searches need none."""
    if view.vouched.commit is None:
        return {}
    if view.as_of:
        return history.last_changed(view.vault.git, view.vouched.commit, view.vault.prefix, paths)
    ids = dict(view.store.rows("SELECT path, id FROM files WHERE head IS NOT NULL AND changed IS NULL"))
    days = history.last_changed(view.vault.git, view.vouched.commit, view.vault.prefix, {*ids, *paths})
    updates = [(day.isoformat(), ids[path]) for path, day in days.items() if path in ids]
    view.store.try_to_write("UPDATE files SET changed = ? WHERE id = ?", updates)
    return days
