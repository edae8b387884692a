"""The neutral merge of two commits, which needs no person's approval because it holds only what they hold.

`fedmem sync` makes this merge, and the write policy accepts it. It is git's automatic merge with these differences:

- Lists, logs and notes keep what both sides added, whatever .gitattributes says.
- Two different versions of one rule conflict, even if they are on different lines.
- Two skills that were approved under one name are both kept.
- Generated files are generated again.
- An edit to a suggestion never follows that suggestion out of the inbox.

Paths here are relative to the vault, except in `Merge.conflicts`.
"""

from collections.abc import Callable, Iterable

from fedmem import limits
from fedmem.access import write_deny_reason
from fedmem.git import commits, history, merges, trees
from fedmem.git.commits import Entry
from fedmem.git.merges import Merge
from fedmem.git.repository import Repository
from fedmem.git.trees import Blobs, Change
from fedmem.markdown.text import lenient_text
from fedmem.policy import joins, note_merge
from fedmem.policy.joins import Versions
from fedmem.vault import layout, logs, tool_patterns
from fedmem.vault.note import Note
from fedmem.vault.pack_usage import plan_pack_status
from fedmem.vault.plan import Edit, Plan
from fedmem.vault.rules import is_rules_file
from fedmem.vault.skills import refresh_index, skill_name
from fedmem.vault.snapshot import Snapshot, Stored

# A log that an earlier release let grow may be past the limit for other files.
_MAX_MERGED_BYTES = 10 * limits.MAX_FILE_BYTES
# Each generated file, and the function that brings it up to date.
_GENERATORS: dict[str, Callable[[Plan, Snapshot], None]] = {
    layout.SKILL_INDEX: refresh_index,
    layout.PACK_STATUS: plan_pack_status,
}


class ThreeWayMerge:
    """Two commits, what each changed in the vault since their common ancestor, and git's automatic merge of them."""

    def __init__(
        self, repository: Repository, prefix: str, ours: str, theirs: str, git_merge: Merge | None = None
    ) -> None:
        """Compare the commits. Pass `git_merge` if git's merge of them is already known."""
        self._repository = repository
        self._prefix = prefix
        self._blobs = Blobs(repository)
        self._git_merge = git_merge or merges.merge(repository, ours, theirs)

        self._bases = history.merge_bases(repository, ours, theirs)
        base = self._bases[0] if self._bases else trees.empty_tree(repository)
        self._ours = self._changes_by_path(base, ours)
        self._theirs = self._changes_by_path(base, theirs)

        # A path is disputed if both sides changed it, with different results.
        self._disputed: set[str] = set()
        for path in self._ours.keys() & self._theirs.keys():
            if _new_entry(self._ours[path]) != _new_entry(self._theirs[path]):
                self._disputed.add(path)

    def neutral(self) -> Merge:
        """Return the neutral merge. Its conflicts are those that only a person can resolve."""
        conflicts = self._git_merge.conflicts | self._with_prefix(self._files_with_inbox_edits())
        if len(self._bases) != 1:
            # Without exactly one common ancestor, there is no single answer to what each side changed.
            return Merge(self._git_merge.tree, conflicts)

        # Git treats a deleted file and any similar new one as a move, and suggestions all look alike. So its guesses
        # are kept only for protected files, and only if one side deleted such a file while the other changed it.
        keep_moves = any(_is_protected(path) and self._is_deleted(path) for path in self._disputed)
        entries: dict[str, Entry] = {}
        for path, change in (self._ours | self._theirs).items():
            if path in self._disputed:
                resolution = self._resolve(path)
                if resolution is None:
                    conflicts |= self._with_prefix([path])
                else:
                    entries.update(resolution)
            elif not (keep_moves and _is_protected(path)):
                entries[path] = _new_entry(change)
        tree = self._tree_with(self._git_merge.tree, entries)

        generated = self._resolve_generated_files(tree)
        if generated:
            tree = self._tree_with(tree, generated)
        resolved = entries.keys() | generated.keys()
        return Merge(tree, conflicts - self._with_prefix(resolved))

    def manual_changes(self, tree: str) -> list[Change]:
        """Return the changes in the merged `tree` that come neither from git's clean merge nor from the neutral one."""
        # A file for which git's result cannot be trusted counts as changed, even if it matches that result.
        candidates = {}
        for path in self._untrusted_files():
            candidates[path] = Change(path, old_mode=trees.PLAIN, new_mode=trees.PLAIN, old_id="", new_id="")
        candidates.update(self._changes_by_path(self._git_merge.tree, tree))
        if not candidates:
            return []

        neutral = self.neutral()
        differences = self._changes_by_path(neutral.tree, tree)
        manual = []
        for path in sorted(candidates):
            had_conflict = self._prefix + path in neutral.conflicts
            differs = path in differences and not self._is_reordered_list(differences[path])
            if had_conflict or differs:
                manual.append(candidates[path])
        return manual

    def _untrusted_files(self) -> set[str]:
        """Return the files that have a conflict in git's merge, or that may hold an edit made in the inbox."""
        paths = self._files_with_inbox_edits()
        for path in self._git_merge.conflicts:
            if path.startswith(self._prefix):
                paths.add(path.removeprefix(self._prefix))
        return paths

    def _files_with_inbox_edits(self) -> set[str]:
        """Return the new files into which git may have carried an edit, taking them for a moved suggestion."""
        if not any(layout.in_inbox(path) and self._is_deleted(path) for path in self._disputed):
            return set()
        merged_ids = trees.list_tree(self._repository, self._git_merge.tree, self._prefix).ids
        paths = set()
        for change in [*self._ours.values(), *self._theirs.values()]:
            if change.old_mode == trees.ABSENT and merged_ids.get(change.path) != change.new_id:
                paths.add(change.path)
        return paths - self._disputed

    def _is_reordered_list(self, change: Change) -> bool:
        """Return whether two merges of a list differ only in the order or repeats of lines, as git's and ours may."""
        if change.path not in self._disputed or not _is_list(change.path):
            return False
        if change.old_mode != trees.PLAIN or change.new_mode != trees.PLAIN:
            return False
        old_lines = set(self._read(change.old_id).splitlines())
        new_lines = set(self._read(change.new_id).splitlines())
        return old_lines == new_lines

    def _resolve(self, path: str) -> dict[str, Entry] | None:
        """Return the entries that resolve a disputed path. With none, git's result is kept. None is a conflict."""
        ours = self._ours[path]
        theirs = self._theirs[path]
        in_inbox = not _is_protected(path)

        if in_inbox and self._is_deleted(path):
            # One side reviewed the suggestion and the other edited it, so the edited one waits for review again.
            edited = theirs if ours.new_mode == trees.ABSENT else ours
            return {path: _new_entry(edited)}

        has_conflict = self._prefix + path in self._git_merge.conflicts
        versions = self._versions(path) if _is_list(path) or layout.is_note(path) else None
        if versions is not None and (is_rules_file(path) or layout.is_project_file(path)):
            return self._resolve_rules(path, versions, has_conflict=has_conflict)
        if versions is not None:
            joined = self._join(path, versions, has_conflict=has_conflict)
            if joined is not None:
                return {path: commits.store_file(self._repository, joined)}
            if _is_list(path):
                return None  # With `merge=union`, git reports no conflict and keeps a line that one side removed.
            if ours.old_mode == trees.ABSENT and _are_approved_skills(path, versions):
                return self._keep_both_skills(path, versions)

        if in_inbox and has_conflict:
            return self._keep_both(path, layout.INBOX)
        return {}

    def _join(self, path: str, versions: Versions, *, has_conflict: bool) -> bytes | None:
        if logs.is_log(path):
            return joins.join_log(versions)
        if _is_list(path):
            return joins.join_list(self._repository, versions) or note_merge.merge_entries(versions)
        if path == layout.DROP_BOX:
            return joins.join_drop_box(versions)
        if not has_conflict or not _is_protected(path) or path in _GENERATORS:
            return None
        if not versions.base and not is_rules_file(path):
            return None  # These are two different notes that happen to have one name.
        return joins.join_note(versions) or note_merge.merge_entries(versions)

    def _resolve_rules(self, path: str, versions: Versions, *, has_conflict: bool) -> dict[str, Entry] | None:
        """Resolve a file that holds rules. With `merge=union`, git would keep both versions of an edited one."""
        if note_merge.rules_disagree(path, versions):
            return None
        if not has_conflict and merges.merge_text(self._repository, **versions._asdict()) is not None:
            return {}
        joined = self._join(path, versions, has_conflict=True)
        if joined is None:
            return None
        return {path: commits.store_file(self._repository, joined)}

    def _keep_both_skills(self, path: str, versions: Versions) -> dict[str, Entry]:
        ours = Note(path, lenient_text(versions.ours))
        theirs = Note(path, lenient_text(versions.theirs))
        if ours.get("suggestion") == theirs.get("suggestion") and ours.body == theirs.body:
            return {path: _new_entry(self._theirs[path])}  # Two people approved the same one.
        return self._keep_both(path, path.rpartition("/")[0])

    def _keep_both(self, path: str, folder: str) -> dict[str, Entry]:
        """Keep their version of a file, and ours under a new name in `folder`."""
        ours = self._ours[path]
        our_path = f"{folder}/{layout.stem(path)}-{ours.new_id[:8]}.md"
        return {path: _new_entry(self._theirs[path]), our_path: _new_entry(ours)}

    def _resolve_generated_files(self, tree: str) -> dict[str, Entry]:
        """Regenerate each disputed generated file from `tree`, unless the sides disagree in its hand-written text."""
        entries = {}
        # Two skills of one name give both sides the same index, which then lacks the one that was renamed.
        has_disputed_skill = any(layout.kind_of(path) == "skill" for path in self._disputed)
        candidates = self._ours.keys() & self._theirs.keys() if has_disputed_skill else self._disputed
        for path in candidates.intersection(_GENERATORS):
            versions = self._versions(path)
            if versions is None:
                continue
            snapshot = Stored(self._repository, trees.list_tree(self._repository, tree, self._prefix))
            base = _regenerate(path, versions.base, snapshot)
            ours = _regenerate(path, versions.ours, snapshot)
            theirs = _regenerate(path, versions.theirs, snapshot)
            if ours == base:
                entries[path] = commits.store_file(self._repository, theirs)
            elif theirs in (base, ours):
                entries[path] = commits.store_file(self._repository, ours)
        return entries

    def _is_deleted(self, path: str) -> bool:
        """Return whether either side deleted a disputed path."""
        return trees.ABSENT in (self._ours[path].new_mode, self._theirs[path].new_mode)

    def _versions(self, path: str) -> Versions | None:
        """Return the versions of a disputed path, or None unless it is a plain file on both sides."""
        ours = self._ours[path]
        theirs = self._theirs[path]
        if ours.new_mode != trees.PLAIN or theirs.new_mode != trees.PLAIN:
            return None
        base = self._read(ours.old_id) if ours.old_mode == trees.PLAIN else b""
        return Versions(base, self._read(ours.new_id), self._read(theirs.new_id))

    def _read(self, blob_id: str) -> bytes:
        return self._blobs.read(blob_id, _MAX_MERGED_BYTES)

    def _changes_by_path(self, old: str, new: str) -> dict[str, Change]:
        return {change.path: change for change in trees.tree_changes(self._repository, old, new, self._prefix)}

    def _tree_with(self, tree: str, entries: dict[str, Entry]) -> str:
        prefixed = {self._prefix + path: entry for path, entry in entries.items()}
        return commits.tree_with(self._repository, tree, prefixed)

    def _with_prefix(self, paths: Iterable[str]) -> set[str]:
        return {self._prefix + path for path in paths}


def _new_entry(change: Change) -> Entry:
    return Entry(change.new_mode, change.new_id)


def _is_protected(path: str) -> bool:
    return write_deny_reason(path) is not None


def _is_list(path: str) -> bool:
    """Return whether this is a file that review appends to, one entry at a time."""
    return path in (layout.MEMORY, layout.USER) or logs.is_log(path) or tool_patterns.is_ledger(path)


def _are_approved_skills(path: str, versions: Versions) -> bool:
    """Return whether review wrote both versions as skills. A hand-written one may have links to its name."""
    if layout.kind_of(path) != "skill" or skill_name(path) != layout.stem(path):
        return False
    return all(Note(path, lenient_text(data)).get("suggestion") for data in (versions.ours, versions.theirs))


def _regenerate(path: str, data: bytes, snapshot: Snapshot) -> bytes:
    """Return `data`, a version of a generated file, with its generated parts brought up to date with `snapshot`."""
    # The plan starts with the file's content, so it never reads the disk.
    plan = Plan(None, [Edit(path, data, data)])
    _GENERATORS[path](plan, snapshot)
    return plan.read(path) or b""
