"""Bringing the index up to date with the vault, reading only the files that changed."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from fedmem.git import trees
from fedmem.git.repository import GitError
from fedmem.git.trees import StatusQuery
from fedmem.index.extract import Earlier, Extract, extract_all
from fedmem.index.query import indexed
from fedmem.index.store import View, marks, transaction
from fedmem.index.visibility import settle, stored_state
from fedmem.scan.sanitize import sanitize
from fedmem.vault import layout
from fedmem.vault.cache import digest
from fedmem.vault.links import link_name
from fedmem.vault.snapshot import Snapshot, Stored, WorkingTree
from fedmem.vault.vault import Vault

Progress = Callable[[int, int], None]  # files read, and files to read


class Target(NamedTuple):
    """The vault as one reader is to see it."""

    vault: Vault
    commit: str | None  # None before the first commit, and without git
    dirty: Sequence[str] = ()  # the paths to take from the disk instead

    @classmethod
    def committed(cls, vault: Vault) -> "Target":
        return cls(vault, vault.git.resolve("HEAD"))

    @classmethod
    def on_disk(cls, vault: Vault) -> "Target":
        if vault.repository is None:
            return cls(vault, None, sorted(filter(is_indexed, vault.working_tree())))
        commit, paths = StatusQuery(vault.repository, vault.prefix).result()
        return cls(vault, commit, sorted(filter(is_indexed, paths)))


def is_indexed(path: str) -> bool:
    """What agents report changes with each use of a pack, and is not memory. Nor is a tool's own folder."""
    return not path.startswith((f"{layout.REPORTS}/", f"{layout.LOCKS}/", ".")) or path == layout.CONFIG


def refresh(database: sqlite3.Connection, target: Target, *, work: bool, progress: Progress | None) -> None:
    """Bring the `head` view up to date; with `work`, that view too."""
    sources: dict[View, str | None] = {"head": target.commit}
    if target.dirty:
        sources["work"] = digest([target.commit, *(_stamp(target.vault, path) for path in target.dirty)])
    elif stored_state(database, "work") and (work or _behind(database, sources)):
        sources["work"] = target.commit  # nobody reads it now, but it must let go of text that is gone
    if not _behind(database, sources):
        return

    with transaction(database):
        update, behind = Update(database, target.vault, progress), _behind(database, sources)
        if "head" in behind:
            update.head(target.commit)
        if "work" in behind:
            update.work(sources["work"], target.dirty)
        update.forget()


def _behind(database: sqlite3.Connection, sources: dict[View, str | None]) -> list[View]:
    states = {view: stored_state(database, view) for view in sources}
    return [view for view, state in states.items() if state is None or state.source != sources[view]]


def _stamp(vault: Vault, path: str) -> tuple[object, ...]:
    try:
        status = os.lstat(f"{vault.root}/{path}")
    except OSError:
        return (path,)
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


Wanted = dict[str, str | None]  # path -> content id, or None for no file
Versions = dict[tuple[str, str], tuple[int, str, bool]]  # path and content id -> row, kind, whether in the view

_BATCH = 480  # files read between two reports of progress
_FILES_PER_WORKER = 400
_FEW = 100  # git and SQLite look up this many paths quicker than they list all
_UNSETTLED = 0  # the standing of a file until `settle` gives it one; no reader sees it
_MERGED_PAGES = 24


class Update:
    """Runs inside the caller's transaction. Only regular files enter the index, so no link is ever followed."""

    def __init__(self, database: sqlite3.Connection, vault: Vault, progress: Progress | None = None) -> None:
        self._database, self._vault, self._progress = database, vault, progress

    def head(self, commit: str | None) -> None:
        before = stored_state(self._database, "head")
        if commit is None:
            self._move("head", None, self._emptied("head"), None, self._default_config())
            return
        snapshot, wanted = self._since(before.source if before else None, commit)
        config = before.config if before and layout.CONFIG not in wanted else self._vault.config_in(snapshot).values
        self._move("head", commit, wanted, snapshot, config)

    def work(self, source: str | None, dirty: Sequence[str]) -> None:
        """`head`, with the dirty paths as they are on disk."""
        differing = "SELECT path, iif(head IS NULL, NULL, content) FROM files WHERE (head IS NULL) != (work IS NULL)"
        wanted: Wanted = dict(self._database.execute(f"{differing} ORDER BY head IS NOT NULL"))
        snapshot = WorkingTree(self._vault.root, dirty)
        wanted |= _contents(snapshot, dirty)
        config = self._vault.config.values if layout.CONFIG in dirty else self._head_config()
        self._move("work", source, wanted, snapshot, config)

    def past(self, commit: str) -> None:
        """Today's settings place the notes of the past too."""
        snapshot = self._vault.commit(commit)
        self._move("past", commit, _contents(snapshot, list(snapshot)), snapshot, self._head_config())

    def forget(self) -> None:
        """Erase the versions that no view has."""
        unused = "FROM files WHERE head IS NULL AND work IS NULL"
        rows = self._database.execute(f"SELECT id, names, body FROM notes WHERE id IN (SELECT id {unused})").fetchall()
        if not rows:
            return
        texts = [(number, indexed(names), indexed(body)) for number, names, body in rows if names]
        self._database.executemany("INSERT INTO words (words, rowid, names, body) VALUES ('delete', ?, ?, ?)", texts)
        for table in ("notes", "files"):
            self._database.executemany(f"DELETE FROM {table} WHERE id = ?", [row[:1] for row in rows])
        # FTS5 keeps a deleted word until its segments are merged. A large index gets there over several changes.
        self._database.execute("SAVEPOINT flushed")  # makes FTS5 write the deletions out, where a merge sees them
        self._database.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", (-_MERGED_PAGES,))

    def _since(self, old: str | None, commit: str) -> tuple[Snapshot, Wanted]:
        try:
            changes = trees.tree_changes(self._vault.git, old, commit, self._vault.prefix) if old else None
        except GitError:  # history was rewritten, and the old commit is gone
            changes = None
        if changes is None:
            snapshot = self._vault.commit(commit)
            return snapshot, self._emptied("head") | _contents(snapshot, list(snapshot))
        kept = {each.path: each.new_id for each in changes if each.new_mode in (trees.PLAIN, trees.EXECUTABLE)}
        snapshot = Stored(self._vault.git, trees.Listing(kept, {}))
        return snapshot, _contents(snapshot, [change.path for change in changes])

    def _move(
        self, view: View, source: str | None, wanted: Wanted, snapshot: Snapshot | None, config: dict[str, Any]
    ) -> None:
        known = self._versions(view, list(wanted))
        if snapshot is not None:
            new = [path for path, content in wanted.items() if content and (path, content) not in known]
            known |= self._add(snapshot, new)
        moved = [
            (None if present else _UNSETTLED, number, kind)
            for (path, content), (number, kind, present) in known.items()
            if path in wanted and present != (wanted[path] == content)
        ]
        # A version that comes back has a new age.
        reset = ", changed = NULL" if view == "head" else ""
        self._database.executemany(f"UPDATE files SET {view} = ?{reset} WHERE id = ?", [row[:2] for row in moved])
        entered = [number for standing, number, _ in moved if standing is not None]
        settle(self._database, view, source, config, entered, {kind for *_, kind in moved})

    def _versions(self, view: View, paths: list[str]) -> Versions:
        few = paths if len(paths) <= _FEW else []
        query = f"SELECT path, content, id, kind, {view} IS NOT NULL FROM files"
        rows = self._database.execute(f"{query} WHERE path IN ({marks(few)})" if few else query, few)
        return {(path, content): (number, kind, bool(present)) for path, content, number, kind, present in rows}

    def _add(self, snapshot: Snapshot, paths: list[str]) -> Versions:
        added: Versions = {}
        extracts = _read(snapshot, self._earlier(paths) if len(paths) <= _FEW else {}, paths)
        for start in range(0, len(paths), _BATCH):
            self._report(start, len(paths))
            batch = paths[start : start + _BATCH]
            texts = []
            for path, found in zip(batch, extracts, strict=False):
                content, kind = snapshot.ids[path], layout.kind_of(path)
                number = self._insert(path, content, kind, found)
                added[path, content] = number, kind, False
                if found.names:
                    texts.append((number, indexed(found.names), indexed(found.body)))
            # All at once: FTS5 may write a segment whenever another table's statement comes between.
            self._database.executemany("INSERT INTO words (rowid, names, body) VALUES (?, ?, ?)", texts)
        self._report(len(paths), len(paths))
        return added

    def _earlier(self, paths: list[str]) -> Earlier:
        """Only of plain notes: the fields of a decision or a project may also stand in its body."""
        query = "SELECT path, frontmatter, fields FROM files JOIN notes USING (id) WHERE +kind = 'note' AND path IN"
        rows = self._database.execute(f"{query} ({marks(paths)})", paths)
        return {path: (frontmatter, fields) for path, frontmatter, fields in rows}

    def _insert(self, path: str, content: str, kind: str, found: Extract) -> int:
        parts = path.split("/", 2)
        in_home = len(parts) == 3 and parts[0] in (layout.PROJECTS, layout.CLIENTS, layout.DOMAINS)
        number = self._database.execute(
            "INSERT INTO files (length, path, content, kind, name, home) VALUES (?, ?, ?, ?, ?, ?)",
            (len(found.body), path, content, kind, link_name(path), f"{parts[0]}/{parts[1]}/" if in_home else ""),
        ).lastrowid
        assert number
        row = (number, found.parsed_ok, json.dumps(found.fields), *found[2:4], json.dumps(found.assets), *found[5:])
        self._database.execute(f"INSERT INTO notes VALUES ({marks(row)})", row)
        return number

    def _report(self, done: int, total: int) -> None:
        if self._progress and total > _FEW:
            self._progress(done, total)

    def _emptied(self, view: View) -> Wanted:
        return dict(self._database.execute(f"SELECT path, NULL FROM files WHERE {view} IS NOT NULL"))

    def _head_config(self) -> dict[str, Any]:
        state = stored_state(self._database, "head")
        assert state
        return state.config

    def _default_config(self) -> dict[str, Any]:
        from fedmem.vault.config import load_config

        return load_config(None, self._vault.cache).values


def _contents(snapshot: Snapshot, paths: Sequence[str]) -> Wanted:
    ids: Mapping[str, str] = snapshot.ids
    return {
        path: ids[path] if snapshot.is_file(path) else None
        for path in paths
        if is_indexed(path) and _is_printable(path)
    }


def _is_printable(path: str) -> bool:
    """A name that holds a secret or a control character, or is not UTF-8, could not be shown."""
    return "\n" not in path and sanitize(path) == path


def _read(snapshot: Snapshot, earlier: Earlier, paths: Sequence[str]) -> Iterator[Extract]:
    if len(paths) < 2 * _FILES_PER_WORKER:
        return iter(extract_all(snapshot, earlier, paths))
    from fedmem.workers import in_workers

    return in_workers(partial(extract_all, snapshot, earlier), paths, _FILES_PER_WORKER)
