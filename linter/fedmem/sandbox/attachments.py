"""Putting images and other binary files in a sandbox's copy of the vault, without copying them every time.

Each is copied once into a cache, under its content id, and is hard-linked from there. A link to the vault's own file
would show later edits, and would change that file's ctime, which makes git read it again.
"""

import codecs
import os
import posixpath
import shutil
from collections.abc import Sequence
from pathlib import Path

from fedmem import limits
from fedmem.vault.snapshot import Snapshot
from fedmem.vault.vault import Vault

_SAMPLE_BYTES = 4096


def cache_folder(vault: Vault) -> Path:
    """Return the folder with all that sandbox sessions keep of the vault: its binary files, and whole copies."""
    return vault.state_dir / "sandbox-cache"


class Attachments:
    """The binary files among `paths` that the cache or the working tree has just as the snapshot does.

    Only one process at a time may use this.
    """

    def __init__(self, vault: Vault, snapshot: Snapshot, paths: Sequence[str]) -> None:
        self._vault = vault
        self._ids = snapshot.ids
        self._cache = cache_folder(vault) / "attachments"
        self._cache.mkdir(parents=True, exist_ok=True)
        self._cached_ids = set(os.listdir(self._cache))

        self.paths = [path for path in paths if self._ids[path] in self._cached_ids]
        new = [path for path in paths if self._ids[path] not in self._cached_ids and _is_binary(vault.root / path)]
        if new:
            # Only their common folder is listed, since git would match every file against each of many paths.
            folder = posixpath.commonpath(new)
            on_disk = vault.working_tree([folder] if folder else [])
            self.paths += [path for path in new if on_disk.ids.get(path) == self._ids[path]]

    def link_into(self, root: Path) -> None:
        """Put the files under `root`, and remove from the cache those that the vault no longer has."""
        for content_id in self._cached_ids.difference(self._ids.values()):
            (self._cache / content_id).unlink()
        for path in self.paths:
            cached = self._cache / self._ids[path]
            if not cached.exists():
                # Copying from the working tree is several times faster than having git decompress the file.
                unfinished = self._cache / "unfinished"
                shutil.copyfile(self._vault.root / path, unfinished)
                unfinished.replace(cached)
            _link(cached, root / path)


def _is_binary(file: Path) -> bool:
    """Return whether a file within the size limit is not UTF-8. Only text has secrets that can be redacted."""
    if not file.is_file() or file.stat().st_size > limits.MAX_FILE_BYTES:
        return False
    try:
        with file.open("rb") as stream:
            # The sample may end in the middle of a character, which an incremental decoder accepts.
            codecs.getincrementaldecoder("utf-8")().decode(stream.read(_SAMPLE_BYTES))
    except UnicodeDecodeError:
        return True
    except OSError:
        return False
    return False


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:  # Some file systems have no hard links.
        shutil.copyfile(source, target)
