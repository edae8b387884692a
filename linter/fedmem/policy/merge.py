"""The merge that nobody needs to vouch for, since it holds only what its two sides hold.

`fedmem sync` makes it and the history check accepts it. It is git's own result, except that lists keep both sides'
entries even where git reads no attributes, derived files are made afresh, and an edit of a suggestion never follows
that suggestion out of the inbox.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from fedmem import limits
from fedmem.access import write_deny_reason
from fedmem.git import history, merges, trees
from fedmem.git.merges import Entry, Merge
from fedmem.git.repository import Repository
from fedmem.git.trees import Blobs, Change
from fedmem.markdown.text import newline_of
from fedmem.vault import layout, tool_patterns
from fedmem.vault.pack_usage import plan_pack_status
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.skills import refresh_index
from fedmem.vault.snapshot import Snapshot, Stored

_LISTS = (layout.REVIEW_LOG, layout.SESSION_LOG, layout.PACK_USAGE_LOG, layout.MEMORY, layout.USER)
_DERIVED: dict[str, Callable[[Plan, Snapshot], None]] = {
    layout.SKILL_INDEX: refresh_index,
    layout.PACK_STATUS: plan_pack_status,
}


class Versions(NamedTuple):
    base: bytes
    ours: bytes
    theirs: bytes


class Sides:
    """Two commits, what each changed in the vault since they parted, and git's own merge of them."""

    def __init__(self, repository: Repository, prefix: str, parents: Sequence[str], own: Merge) -> None:
        self.repository, self.prefix, self.own = repository, prefix, own
        self._bases = history.merge_bases(repository, *parents)
        base = self._bases[0] if self._bases else trees.empty_tree(repository)
        self._ours, self._theirs = (
            {change.path: change for change in trees.tree_changes(repository, base, parent, prefix)}
            for parent in parents
        )
        self._blobs = Blobs(repository)
        both = self._ours.keys() & self._theirs.keys()
        self._disputed = {path for path in both if _after(self._ours[path]) != _after(self._theirs[path])}

    def neutral(self) -> Merge:
        """Its conflicts are what only a person can settle."""
        if len(self._bases) != 1:  # with several, what one side changed has no single answer
            return self.own._replace(conflicts=self.own.conflicts | self._named(self._carried()))
        entries: dict[str, Entry] = {}
        # Git pairs a deleted file with any similar new one, and suggestions are all alike. So its guesses at moves
        # stand only if a memory was moved on one side and changed on the other.
        moved = any(write_deny_reason(path) and self._is_deleted(path) for path in self._disputed)
        carried = self._carried()
        for path, change in {**self._ours, **self._theirs}.items():
            if path in self._disputed:
                entries.update(self._settle(path))
            elif not (moved and write_deny_reason(path)):
                entries[path] = _after(change)
        tree = self._with(self.own.tree, entries)
        if derived := self._derive(tree):
            tree = self._with(tree, derived)
        unsettled = (self.own.conflicts | self._named(carried)) - self._named({*entries, *derived})
        return Merge(tree, unsettled)

    def suspects(self) -> set[str]:
        """The files for which git's own result is not to be trusted."""
        conflicts = (path for path in self.own.conflicts if path.startswith(self.prefix))
        return {path.removeprefix(self.prefix) for path in conflicts} | self._carried()

    def is_reordering(self, change: Change) -> bool:
        """Whether two merges of a list differ only in the order or the repeats of lines, as git's and ours may."""
        is_merged_list = change.path in self._disputed and _is_list(change.path)
        if not is_merged_list or {change.old_mode, change.new_mode} != {trees.PLAIN}:
            return False
        return set(self._read(change.old_id).splitlines()) == set(self._read(change.new_id).splitlines())

    def _carried(self) -> set[str]:
        """The new files into which git may have carried an edit made in the inbox."""
        if not any(layout.in_inbox(path) and self._is_deleted(path) for path in self._disputed):
            return set()
        added = (change for change in (*self._ours.values(), *self._theirs.values()) if change.old_mode == trees.ABSENT)
        merged = trees.list_tree(self.repository, self.own.tree, self.prefix).ids
        return {change.path for change in added if merged.get(change.path) != change.new_id} - self._disputed

    def _is_deleted(self, path: str) -> bool:
        return trees.ABSENT in (self._ours[path].new_mode, self._theirs[path].new_mode)

    def _settle(self, path: str) -> dict[str, Entry]:
        """For a file that both sides changed. Nothing means that git's own result stands."""
        ours, theirs = self._ours[path], self._theirs[path]
        in_inbox = write_deny_reason(path) is None
        if in_inbox and self._is_deleted(path):  # reviewed on one side and edited on the other: it waits again
            return {path: _after(theirs if ours.new_mode == trees.ABSENT else ours)}
        grows = path == layout.DROP_BOX or _is_list(path)
        # The drop box's entries have no one form, and lines that two of them share are no repeats.
        if grows and (versions := self._versions(path)) and (joined := _both_additions(versions, once=not in_inbox)):
            return {path: merges.store(self.repository, joined)}
        if not in_inbox or self.prefix + path not in self.own.conflicts:
            return {}
        return {path: _after(theirs), f"{layout.INBOX}/{layout.stem(path)}-{ours.new_id[:8]}.md": _after(ours)}

    def _derive(self, tree: str) -> dict[str, Entry]:
        """Each derived file that both sides changed, unless they also differ in what a person wrote there."""
        entries = {}
        for path in self._disputed.intersection(_DERIVED):
            if versions := self._versions(path):
                snapshot = Stored(self.repository, trees.list_tree(self.repository, tree, self.prefix))
                base, ours, theirs = (_afresh(path, data, snapshot) for data in versions)
                if ours == theirs or base in (ours, theirs):
                    entries[path] = merges.store(self.repository, theirs if ours == base else ours)
        return entries

    def _versions(self, path: str) -> Versions | None:
        ours, theirs = self._ours[path], self._theirs[path]
        if {ours.new_mode, theirs.new_mode} != {trees.PLAIN}:
            return None
        base = self._read(ours.old_id) if ours.old_mode == trees.PLAIN else b""
        return Versions(base, self._read(ours.new_id), self._read(theirs.new_id))

    def _read(self, blob: str) -> bytes:
        return self._blobs.read(blob, limits.FILE_BYTES)

    def _with(self, tree: str, entries: dict[str, Entry]) -> str:
        return merges.tree_with(self.repository, tree, {self.prefix + path: each for path, each in entries.items()})

    def _named(self, paths: Collection[str]) -> set[str]:
        return {self.prefix + path for path in paths}


def own_changes(sides: Sides, tree: str) -> list[Change]:
    """What whoever merged put into `tree`: all that is neither git's clean result nor the neutral one."""
    repository, prefix = sides.repository, sides.prefix
    changes = {path: Change(path, trees.PLAIN, trees.PLAIN, "", "") for path in sides.suspects()}
    changes.update((change.path, change) for change in trees.tree_changes(repository, sides.own.tree, tree, prefix))
    if not changes:
        return []
    neutral = sides.neutral()
    rest = trees.tree_changes(repository, neutral.tree, tree, prefix)
    differing = {change.path for change in rest if not sides.is_reordering(change)}
    return [changes[path] for path in sorted(changes) if path in differing or prefix + path in neutral.conflicts]


def _after(change: Change) -> Entry:
    return Entry(change.new_mode, change.new_id)


def _is_list(path: str) -> bool:
    """Whether review adds to the end of this file, an entry at a time."""
    return path in _LISTS or tool_patterns.is_ledger(path)


def _both_additions(versions: Versions, *, once: bool) -> bytes | None:
    """If one side only added to the end, the other's file with that added; with `once`, less what both added."""
    base, ours, theirs = versions
    for grown, other in ((theirs, ours), (ours, theirs)):
        if grown.startswith(base):
            shared = Counter(map(bytes.strip, _entries(other) if once else ()))
            shared.subtract(map(bytes.strip, _entries(base)))
            kept = [other if other.endswith(b"\n") or not other else other + newline_of(other)]
            for entry in _entries(grown[len(base) :]):
                shared[entry.strip()] -= 1
                kept += [entry] * (shared[entry.strip()] < 0)
            return b"".join(kept)
    return None


def _entries(data: bytes) -> list[bytes]:
    """Each line with the indented and blank ones below it."""
    return list(filter(None, re.split(rb"(?m)^(?=\S)", data)))


def _afresh(path: str, data: bytes, snapshot: Snapshot) -> bytes:
    plan = Plan(None, [Edit(path, data, data)])  # it knows the file already, so it never looks at the disk
    _DERIVED[path](plan, snapshot)
    return plan.read(path) or b""
