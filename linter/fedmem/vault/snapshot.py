"""Read-only views of a vault's files: as they are on disk, in git's index, in a commit, or after planned edits."""

import os
import stat
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from fedmem import limits
from fedmem.errors import FedmemError, TooLarge
from fedmem.git import trees
from fedmem.git.repository import Repository
from fedmem.git.trees import Blobs
from fedmem.markdown.text import decode
from fedmem.vault import layout
from fedmem.vault.note import Note

_FILES_PER_BATCH = 96
_SMALL_FILE_BYTES = 32 * 1024  # A smaller file is read without asking for its size, which saves a quarter of the time.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)  # Only Windows has a text mode.


class Snapshot(ABC):
    """A vault's files. Paths are relative to the vault and use `/`.

    `ids` maps each path to a content id. Equal ids mean equal content, even in different snapshots.
    `modes` has git's mode for the paths that are not ordinary files.
    """

    def __init__(self, listing: trees.Listing) -> None:
        self.ids = listing.ids
        self.modes = listing.modes
        self._notes: dict[str, Note] = {}

    def __contains__(self, path: str) -> bool:
        return path in self.ids

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the parsed notes when a snapshot is sent to a worker process."""
        return {**self.__dict__, "_notes": {}}

    @abstractmethod
    def read(self, path: str, limit: int = limits.MAX_FILE_BYTES) -> bytes:
        """Return a file's bytes, or a symlink's target, as links are never followed. Raises TooLarge past `limit`."""

    def prefetch(self, paths: Sequence[str]) -> None:  # noqa: B027
        """Announce that the files of one batch will be read next, in this order, so that they can be fetched early."""

    def is_file(self, path: str) -> bool:
        """Return whether `path` is a regular file, and not a symlink or a nested repository."""
        return path in self.ids and self.modes.get(path) in (None, trees.EXECUTABLE)

    def text(self, path: str) -> str | None:
        """Return a file as text, or None if it is missing, not a regular file, too large for a note or not UTF-8."""
        if not self.is_file(path):
            return None
        try:
            return decode(self.read(path, limits.MAX_NOTE_BYTES))
        except (TooLarge, UnicodeDecodeError):
            return None

    def note(self, path: str) -> Note:
        """Return a parsed note. One that cannot be read is empty, and its `parsed_ok` is False."""
        if path not in self._notes:
            text = self.text(path)
            note = Note(path, text or "")
            if text is None:
                note.parsed_ok = False
            self._notes[path] = note
        return self._notes[path]

    def under(self, folder: str) -> list[str]:
        """Return the sorted paths of the files in a folder, at any depth."""
        start = bisect_left(self._sorted_paths, folder + "/")
        return self._sorted_paths[start : _index_after(self._sorted_paths, folder)]

    def members(self, folder: str) -> list[str]:
        """Return the sorted names of the folders directly under `folder`: the projects, domains or clients."""
        paths = self.under(folder)
        names = []
        index = 0
        while index < len(paths):
            name = layout.member_of(paths[index], folder)
            if name:
                names.append(name)
                index = _index_after(paths, f"{folder}/{name}")
            else:
                index += 1
        return sorted(names)

    @cached_property
    def folders(self) -> set[str]:
        """Every folder that holds a file, at any depth."""
        found: set[str] = set()
        for folder in {path.rpartition("/")[0] for path in self.ids}:
            while folder and folder not in found:
                found.add(folder)
                folder = folder.rpartition("/")[0]
        return found

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.ids)


def _index_after(sorted_paths: list[str], folder: str) -> int:
    """Return the index just past a folder's files. They are consecutive, and `0` is the character after `/`."""
    return bisect_left(sorted_paths, folder + "0")


class Stored(Snapshot):
    """The files in git's index or in a commit."""

    def __init__(self, repository: Repository, listing: trees.Listing) -> None:
        super().__init__(listing)
        self._blobs = Blobs(repository)

    def read(self, path: str, limit: int = limits.MAX_FILE_BYTES) -> bytes:
        return self._blobs.read(self.ids[path], limit, path)

    def prefetch(self, paths: Sequence[str]) -> None:
        if paths:
            self._blobs.request([self.ids[path] for path in paths])


class WorkingTree(Snapshot):
    """The files on disk. Git has given the content ids in `known`, and each `unsure` file is read to find its id."""

    def __init__(self, root: Path, unsure: Iterable[str], known: trees.Listing | None = None) -> None:
        super().__init__(known or trees.Listing({}, {}))
        self._root = str(root)
        for path in sorted(unsure):
            self.modes.pop(path, None)
            content_id = self._identify(path)
            if content_id is None:
                self.ids.pop(path, None)
            else:
                self.ids[path] = content_id

    def read(self, path: str, limit: int = limits.MAX_FILE_BYTES) -> bytes:
        file = f"{self._root}/{path}"
        if self.modes.get(path) == trees.SYMLINK and os.path.islink(file):
            return os.fsencode(os.readlink(file))
        descriptor = os.open(file, _READ_FLAGS)  # For a note, `open` would take half as long again.
        try:
            data = os.read(descriptor, _SMALL_FILE_BYTES)
            if len(data) < _SMALL_FILE_BYTES and len(data) <= limit:
                return data
            size = os.fstat(descriptor).st_size
            if size > limit:
                raise TooLarge(size, limit, path)
            os.lseek(descriptor, 0, os.SEEK_SET)
            return os.read(descriptor, size)
        finally:
            os.close(descriptor)

    def _identify(self, path: str) -> str | None:
        """Record a file's mode and return its content id, or None if nothing that git could store is there."""
        file = f"{self._root}/{path}"
        try:
            status = os.lstat(file)
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISLNK(status.st_mode):
            self.modes[path] = trees.SYMLINK
        elif stat.S_ISDIR(status.st_mode) and os.path.exists(f"{file}/.git"):
            self.modes[path] = trees.NESTED_REPOSITORY
            return ""
        elif not stat.S_ISREG(status.st_mode):
            return None
        try:
            return trees.blob_id(self.read(path))
        except FileNotFoundError:  # Another program has just moved it.
            return None
        except (FedmemError, OSError):
            # The file is too large or cannot be opened. This id still changes whenever the file does.
            return f"unread:{status.st_size}:{status.st_ctime_ns}"


class Overlay(Snapshot):
    """Another snapshot with some files changed, as a Plan would leave it. A content of None deletes the file."""

    def __init__(self, base: Snapshot, files: Mapping[str, bytes | None]) -> None:
        self._base = base
        self._files = {path: data for path, data in files.items() if data is not None}
        ids = {path: content_id for path, content_id in base.ids.items() if path not in files}
        modes = {path: mode for path, mode in base.modes.items() if path not in files}
        for path, data in self._files.items():
            ids[path] = trees.blob_id(data)
        super().__init__(trees.Listing(ids, modes))

    def read(self, path: str, limit: int = limits.MAX_FILE_BYTES) -> bytes:
        if path in self._files:
            return self._files[path]
        return self._base.read(path, limit)


def batches(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    """Split paths into small batches.

    Doing each step of a job for a whole batch keeps its code in the processor's caches, and saves a third of the time.
    """
    for start in range(0, len(paths), _FILES_PER_BATCH):
        yield paths[start : start + _FILES_PER_BATCH]


def walk(root: Path, within: Sequence[str]) -> Iterator[str]:
    """Yield the files of a vault that is not in git. If `within` names files or folders, yield only those."""
    prefixes = tuple(path.rstrip("/") + "/" for path in within)
    for folder, subfolders, names in os.walk(root):
        links = [name for name in subfolders if os.path.islink(f"{folder}/{name}")]
        if ".git" in subfolders:
            subfolders.remove(".git")
        relative = Path(folder).relative_to(root).as_posix()
        for name in names + links:
            path = name if relative == "." else f"{relative}/{name}"
            if not within or path in within or path.startswith(prefixes):
                yield path
