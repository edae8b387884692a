"""Bringing the index up to date with the vault, reading only the files that changed."""

import json
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from fedmem.db import placeholders, transaction
from fedmem.git import trees
from fedmem.git.repository import GitError
from fedmem.index.extract import Extract, extract_all
from fedmem.index.folding import indexed
from fedmem.index.store import TreeName, in_chunks
from fedmem.index.target import Target, is_indexed
from fedmem.index.vector_store import NoteText, keep_only_vectors
from fedmem.index.visibility import stored_state, update_visibility
from fedmem.policy.vouched import Vouched
from fedmem.policy.withheld import Version
from fedmem.scan.sanitize import sanitize
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.config import load_config
from fedmem.vault.decisions import replaced_names
from fedmem.vault.links import link_name
from fedmem.vault.note import Header
from fedmem.vault.snapshot import Snapshot, Stored, WorkingTree
from fedmem.vault.trust import stated_date
from fedmem.vault.vault import Vault
from fedmem.workers import share

Progress = Callable[[int, int], None]  # It is given the number of files read so far, and the total.
Sources = dict[TreeName, str | None]  # The `TreeState.source` that each tree should have.
Changes = dict[str, str | None]  # The content id that each path should have, or None if there should be no file.

_FILES_PER_REPORT = 480
_MAX_FILES_WITHOUT_PROGRESS = 100
_NO_VISIBILITY_YET = 0  # No visibility has this id, so no reader sees a file until `update_visibility` has run.
_PAGES_PER_MERGE = 24


def refresh(database: sqlite3.Connection, target: Target, progress: Progress | None) -> None:
    """Bring the index up to date with a target."""
    head_source = _source_of(target.head)
    sources: Sources = {"head": head_source}
    if target.uncommitted:
        stamps = [_file_stamp(target.vault, path) for path in target.uncommitted]
        sources["work"] = digest([head_source, *stamps])
    elif stored_state(database, "work") and (target.from_disk or _outdated(database, sources)):
        sources["work"] = head_source  # Nobody reads this tree now, but it must let go of text that is gone.
    if not _outdated(database, sources):
        return

    with transaction(database):
        outdated = _outdated(database, sources)  # Another process may have done the work while this one waited.
        update = Update(database, target.vault, progress)
        if "head" in outdated:
            update.set_head(target.head)
        if "work" in outdated:
            update.set_work(sources["work"], target.uncommitted)
        update.erase_unused_versions()
        update.erase_unused_vectors()


def _source_of(head: Vouched) -> str | None:
    """Return the `head` tree's source, from which the next update reads the commit and the withheld paths."""
    if head.commit is None:
        return None
    return json.dumps([head.commit, {path: file.served for path, file in head.withheld.items()}], sort_keys=True)


def _outdated(database: sqlite3.Connection, sources: Sources) -> list[TreeName]:
    outdated = []
    for tree, source in sources.items():
        state = stored_state(database, tree)
        if state is None or state.source != source:
            outdated.append(tree)
    return outdated


def _file_stamp(vault: Vault, path: str) -> tuple[object, ...]:
    """Return a value that changes whenever the file does."""
    try:
        status = os.lstat(f"{vault.root}/{path}")
    except OSError:
        return (path,)
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


class _Version(NamedTuple):
    """A row of the `files` table."""

    id: int
    path: str
    content_id: str
    in_tree: bool  # The tree that is being written has this version.


class Update:
    """Changes the index, inside the caller's transaction. Only regular files are read, so no link is followed."""

    def __init__(self, database: sqlite3.Connection, vault: Vault, progress: Progress | None = None) -> None:
        self._database = database
        self._vault = vault
        self._progress = progress

    def set_head(self, head: Vouched) -> None:
        """Make the `head` tree match what is served at a commit, or empty it if there is none."""
        if head.commit is None:
            defaults = load_config(None, self._vault.cache).values
            self._apply("head", None, self._removal_of_head(), None, defaults)
            return
        previous = stored_state(self._database, "head")
        snapshot, changes = self._changes_since(previous.source if previous else None, head)
        if previous and layout.CONFIG not in changes:
            config = previous.config
        else:
            config = self._vault.config_in(snapshot).values
        self._apply("head", _source_of(head), changes, snapshot, config)

    def set_work(self, source: str | None, uncommitted: Sequence[str]) -> None:
        """Make the `work` tree match `head`, except for the uncommitted paths, which are read from the disk."""
        changes: Changes = {}
        for (path,) in self._database.execute("SELECT path FROM files WHERE work IS NOT NULL AND head IS NULL"):
            changes[path] = None
        only_in_head = "SELECT path, content_id FROM files WHERE work IS NULL AND head IS NOT NULL"
        changes.update(self._database.execute(only_in_head))
        snapshot = WorkingTree(self._vault.root, uncommitted)
        changes.update(_content_ids(snapshot, uncommitted))
        config = self._vault.config.values if layout.CONFIG in uncommitted else self._head_config()
        self._apply("work", source, changes, snapshot, config)

    def set_past(self, past: Vouched) -> None:
        """Fill the `past` tree from a commit. Today's settings decide who owns its notes."""
        snapshot = past.snapshot(self._vault)
        self._apply("past", past.commit, _content_ids(snapshot, snapshot), snapshot, self._head_config())

    def erase_unused_versions(self, *, at_once: bool = False) -> None:
        """Erase the versions that no tree has, so that deleted text does not stay in the index's file.

        `at_once` leaves not even a word of them, which takes longer in a large index.
        """
        unused_ids = "SELECT id FROM files WHERE head IS NULL AND +work IS NULL"  # The `+` picks the smaller index.
        rows = self._database.execute(f"SELECT id, names, body FROM notes WHERE id IN ({unused_ids})").fetchall()
        if not rows:
            return
        texts = [(file_id, indexed(names), indexed(body)) for file_id, names, body in rows if names]
        self._database.executemany("INSERT INTO words (words, rowid, names, body) VALUES ('delete', ?, ?, ?)", texts)
        ids = [(file_id,) for file_id, _, _ in rows]
        self._database.executemany("DELETE FROM notes WHERE id = ?", ids)
        self._database.executemany("DELETE FROM files WHERE id = ?", ids)
        # FTS5 keeps a deleted word until its segments are merged. A large index gets there over several changes.
        self._database.execute("SAVEPOINT flushed")  # This makes FTS5 write the deletions out, where a merge sees them.
        if at_once:
            self._database.execute("INSERT INTO words (words) VALUES ('optimize')")
        else:
            self._merge_a_little()

    def _merge_a_little(self) -> None:
        """Go on with the merge that is under way, or else start one of all segments.

        A negative number starts one. Doing that each time would abandon the last, and leave ever more segments.
        """
        merge = "INSERT INTO words (words, rank) VALUES ('merge', ?)"
        changes_before = self._database.total_changes
        self._database.execute(merge, (_PAGES_PER_MERGE,))
        has_finished = self._database.total_changes - changes_before < _PAGES_PER_MERGE
        if has_finished:
            self._database.execute(merge, (-_PAGES_PER_MERGE,))

    def erase_unused_vectors(self) -> None:
        keep_only_vectors(self._vault.state_dir, self._text_keys)

    def _text_keys(self) -> list[int]:
        return [key for (key,) in self._database.execute("SELECT text_key FROM files")]

    def _changes_since(self, old_source: str | None, head: Vouched) -> tuple[Snapshot, Changes]:
        """Return the changes that bring the `head` tree up to date, and a snapshot that holds the changed files."""
        versions = self._changed_versions(old_source, head)
        if versions is None:
            snapshot = head.snapshot(self._vault)
            return snapshot, self._removal_of_head() | _content_ids(snapshot, snapshot)
        regular_files = {}
        for path, version in versions.items():
            if version.mode in (trees.PLAIN, trees.EXECUTABLE):
                regular_files[path] = version.id
        snapshot = Stored(self._vault.git, trees.Listing(regular_files, {}))
        return snapshot, _content_ids(snapshot, versions)

    def _changed_versions(self, old_source: str | None, head: Vouched) -> dict[str, Version] | None:
        """Return the new version of each file that may have changed, or None if every file must be compared."""
        if old_source is None or head.commit is None:
            return None
        old_commit, once_withheld = json.loads(old_source)
        if once_withheld.keys() - head.withheld.keys():
            return None  # A file that was ratified is served anew, though it is the same in both commits.
        try:
            differences = trees.tree_changes(self._vault.git, old_commit, head.commit, self._vault.prefix)
        except GitError:  # History was rewritten, and the old commit is gone.
            return None
        versions = {change.path: Version(change.new_mode, change.new_id) for change in differences}
        for path, file in head.withheld.items():
            versions[path] = file.served
        return versions

    def _apply(
        self, tree: TreeName, source: str | None, changes: Changes, snapshot: Snapshot | None, config: dict[str, Any]
    ) -> None:
        """Apply changes to a tree. The versions that the index does not have yet are read from `snapshot`."""
        versions = self._stored_versions(tree, changes)
        if snapshot is not None:
            stored = {version.path for version in versions if version.content_id == changes[version.path]}
            missing = [path for path, content_id in changes.items() if content_id and path not in stored]
            versions += self.add_versions(snapshot, missing)

        added = []
        removed = []
        for version in versions:
            is_wanted = version.content_id == changes[version.path]
            if is_wanted and not version.in_tree:
                added.append(version)
            elif version.in_tree and not is_wanted:
                removed.append(version)
        self._set_visibility(tree, added, _NO_VISIBILITY_YET)
        self._set_visibility(tree, removed, None)
        update_visibility(
            self._database,
            tree,
            source,
            config,
            added_ids=[version.id for version in added],
            removed_ids=[version.id for version in removed],
        )

    def _set_visibility(self, tree: TreeName, versions: list[_Version], visibility_id: int | None) -> None:
        assignments = f"{tree} = ?"
        if tree == "head":
            assignments += ", changed = NULL"  # A version that comes back has a new age.
        rows = [(visibility_id, version.id) for version in versions]
        self._database.executemany(f"UPDATE files SET {assignments} WHERE id = ?", rows)

    def _stored_versions(self, tree: TreeName, paths: Collection[str]) -> list[_Version]:
        versions = []
        for chunk in in_chunks(paths):
            query = f"SELECT id, path, content_id, {tree} FROM files WHERE path IN ({placeholders(chunk)})"
            for file_id, path, content_id, visibility_id in self._database.execute(query, chunk):
                versions.append(_Version(file_id, path, content_id, in_tree=visibility_id is not None))
        return versions

    def add_versions(self, snapshot: Snapshot, paths: list[str], project: str = "") -> list[_Version]:
        """Read files and store them, as versions that no tree has yet. `project` is for files served in place."""
        versions: list[_Version] = []
        with share(partial(extract_all, snapshot), paths) as extracts:
            while len(versions) < len(paths):
                self._report(len(versions), len(paths))
                texts = []
                for index, extract in islice(extracts, _FILES_PER_REPORT):
                    version = self._insert(paths[index], snapshot.ids[paths[index]], extract, project)
                    versions.append(version)
                    if extract.names:
                        texts.append((version.id, indexed(extract.names), indexed(extract.body)))
                # These go in together, since FTS5 may write a segment whenever another table's statement comes between.
                self._database.executemany("INSERT INTO words (rowid, names, body) VALUES (?, ?, ?)", texts)
        self._report(len(paths), len(paths))
        return versions

    def _insert(self, path: str, content_id: str, extract: Extract, project: str) -> _Version:
        kind = layout.kind_of(path)
        header = Header(path, extract.fields, {}, extract.parsed_ok)
        may_replace = kind in ("decision", "note") and not path.startswith((layout.INBOX, layout.ARCHIVE))
        day = stated_date(header)
        columns = {
            "length": len(extract.body),
            "path": path,
            "content_id": content_id,
            "text_key": NoteText(extract.title, extract.body).key if extract.names else None,
            "kind": kind,
            "name": link_name(path),
            "member_folder": _member_folder(path),
            "day": day.isoformat() if day else None,
            "replaces": "\n".join(replaced_names(header)) if may_replace else "",
            "project": project,
        }
        statement = f"INSERT INTO files ({', '.join(columns)}) VALUES ({placeholders(columns)})"
        file_id = self._database.execute(statement, list(columns.values())).lastrowid
        assert file_id
        row = extract._asdict()
        row.update(id=file_id, fields=json.dumps(extract.fields), assets=json.dumps(extract.assets))
        self._database.execute(
            "INSERT INTO notes VALUES"
            " (:id, :parsed_ok, :fields, :facets, :assets, :title, :names, :abstract, :outline, :body, :source)",
            row,
        )
        return _Version(file_id, path, content_id, in_tree=False)

    def _report(self, done: int, total: int) -> None:
        if self._progress and total > _MAX_FILES_WITHOUT_PROGRESS:
            self._progress(done, total)

    def _removal_of_head(self) -> Changes:
        """Return the changes that would empty the `head` tree."""
        query = "SELECT path FROM files WHERE head IS NOT NULL AND project = ''"
        return {path: None for (path,) in self._database.execute(query)}

    def _head_config(self) -> dict[str, Any]:
        state = stored_state(self._database, "head")
        assert state
        return state.config


def _content_ids(snapshot: Snapshot, paths: Iterable[str]) -> Changes:
    """Return the changes that would make these paths match a snapshot."""
    changes: Changes = {}
    for path in paths:
        if is_indexed(path) and is_printable(path):
            changes[path] = snapshot.ids[path] if snapshot.is_file(path) else None
    return changes


def is_printable(path: str) -> bool:
    """A name that holds a secret or a control character, or is not UTF-8, could not be shown."""
    return "\n" not in path and sanitize(path) == path


def _member_folder(path: str) -> str:
    for folder in layout.MEMBER_FOLDERS.values():
        member = layout.member_of(path, folder)
        if member:
            return f"{folder}/{member}/"
    return ""
