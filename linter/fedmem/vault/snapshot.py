"""A Snapshot is a read-only vault as the working tree, the index or a commit has it."""

from __future__ import annotations

import os
import stat
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fedmem import limits
from fedmem.errors import FedmemError, TooLarge
from fedmem.git import trees
from fedmem.git.repository import Repository
from fedmem.git.trees import Blobs
from fedmem.markdown.text import decode
from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.vault.note import Note

_BATCH_FILES = 24


class Snapshot(ABC):
    """Paths are relative to the vault, with `/`. Equal ids mean equal content, in any snapshot."""

    def __init__(self, listing: trees.Listing) -> None:
        self.ids, self.modes = listing
        self._notes: dict[str, Note] = {}

    def __contains__(self, path: str) -> bool:
        return path in self.ids

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_notes": {}}

    @abstractmethod
    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        """A file's bytes, or a symlink's target: links are never followed. Raises TooLarge past `limit`."""

    def expect(self, paths: Sequence[str]) -> None:  # noqa: B027
        """A hint that these few dozen files will be read next, in this order."""

    def is_file(self, path: str) -> bool:
        """Whether `path` is a regular file, not a symlink or a nested repository."""
        return path in self.ids and self.modes.get(path, trees.EXECUTABLE) == trees.EXECUTABLE

    def text(self, path: str) -> str | None:
        """A file as text; None if it is missing, not a regular file, past the note limit or not UTF-8."""
        try:
            return decode(self.read(path, limits.NOTE_BYTES)) if self.is_file(path) else None
        except (TooLarge, UnicodeDecodeError):
            return None

    def note(self, path: str) -> Note:
        """A parsed note. One that cannot be read is empty, and not `parsed_ok`."""
        if path not in self._notes:
            from fedmem.vault.note import Note

            text = self.text(path)
            self._notes[path] = note = Note(path, text or "")
            note.parsed_ok = note.parsed_ok and text is not None
        return self._notes[path]

    def under(self, folder: str) -> list[str]:
        """The files in a folder, at any depth, in order. They are one run of the sorted paths: `0` follows `/`."""
        return self._sorted[bisect_left(self._sorted, folder + "/") : bisect_left(self._sorted, folder + "0")]

    def members(self, folder: str) -> list[str]:
        """The projects, domains or clients: the folders directly under `folder`."""
        paths, names, at = self.under(folder), [], 0
        while at < len(paths):
            if name := layout.member_of(paths[at], folder):
                names.append(name)
            at = bisect_left(paths, f"{folder}/{name}0") if name else at + 1
        return sorted(names)

    @cached_property
    def folders(self) -> set[str]:
        found: set[str] = set()
        for folder in {path.rpartition("/")[0] for path in self.ids}:
            while folder and folder not in found:
                found.add(folder)
                folder = folder.rpartition("/")[0]
        return found

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.ids)


class Stored(Snapshot):
    """The index or a commit."""

    def __init__(self, repository: Repository, listing: trees.Listing) -> None:
        super().__init__(listing)
        self._blobs = Blobs(repository)

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        return self._blobs.read(self.ids[path], limit, path)

    def expect(self, paths: Sequence[str]) -> None:
        if paths:
            self._blobs.request([self.ids[path] for path in paths])


class WorkingTree(Snapshot):
    """Files on disk: those in `known`, whose content ids git vouches for, and the `unsure` ones, which are read."""

    def __init__(self, root: Path, unsure: Iterable[str], known: trees.Listing | None = None) -> None:
        super().__init__(known or trees.Listing({}, {}))
        self._root = str(root)
        for path in sorted(unsure):
            self.modes.pop(path, None)
            if (content_id := self._identify(path)) is None:
                self.ids.pop(path, None)
            else:
                self.ids[path] = content_id

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        file = f"{self._root}/{path}"
        if self.modes.get(path) == trees.SYMLINK and os.path.islink(file):
            return os.fsencode(os.readlink(file))
        with FileIO(file) as stream:
            if (size := os.fstat(stream.fileno()).st_size) > limit:
                raise TooLarge(size, limit, path)
            return stream.read(size)

    def _identify(self, path: str) -> str | None:
        """A file's content id, with its mode noted; None if nothing that git could hold is there."""
        try:
            status = os.lstat(f"{self._root}/{path}")
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISLNK(status.st_mode):
            self.modes[path] = trees.SYMLINK
        elif stat.S_ISDIR(status.st_mode) and os.path.exists(f"{self._root}/{path}/.git"):
            self.modes[path] = trees.NESTED_REPOSITORY
            return ""
        elif not stat.S_ISREG(status.st_mode):
            return None
        try:
            return trees.blob_id(self.read(path))
        except FileNotFoundError:  # another program has just moved it
            return None
        except (FedmemError, OSError):
            return f"unread:{status.st_size}:{status.st_ctime_ns}"


class Overlay(Snapshot):
    """Another snapshot with some files changed, or with None deleted: a vault as a Plan would leave it."""

    def __init__(self, base: Snapshot, files: Mapping[str, bytes | None]) -> None:
        self._base = base
        self._files = {path: data for path, data in files.items() if data is not None}
        ids = {path: content_id for path, content_id in base.ids.items() if path not in files}
        ids.update((path, trees.blob_id(data)) for path, data in self._files.items())
        super().__init__(trees.Listing(ids, {path: mode for path, mode in base.modes.items() if path not in files}))

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        return self._files[path] if path in self._files else self._base.read(path, limit)


def batches(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    """Doing each step of a job for a whole batch keeps its code in the processor's caches, and saves a third."""
    return (paths[start : start + _BATCH_FILES] for start in range(0, len(paths), _BATCH_FILES))


def walk(root: Path, within: Sequence[str]) -> Iterator[str]:
    """The files of a vault that is not in git."""
    for folder, subfolders, names in os.walk(root):
        links = [name for name in subfolders if os.path.islink(f"{folder}/{name}")]
        subfolders[:] = [name for name in subfolders if name != ".git"]
        base = Path(folder).relative_to(root).as_posix() + "/"
        for name in names + links:
            path = base.removeprefix("./") + name
            if not within or any(path == part or path.startswith(part.rstrip("/") + "/") for part in within):
                yield path
