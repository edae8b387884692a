"""Putting images and other binary files in a sandbox's copy of the vault, without copying them every time.

Each is copied once into a cache, under its content id, and is hard-linked from there. A link to the vault's own file
would show later edits, and would change that file's ctime, which makes git read it again.
"""

import codecs
import os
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


def link_binary_files(vault: Vault, snapshot: Snapshot, paths: Sequence[str], root: Path) -> list[str]:
    """Put the binary files among `paths` under `root`, and return their paths.

    One is left out if neither the cache nor the working tree has it as the snapshot does.
    Only one process at a time may call this.
    """
    cache = cache_folder(vault) / "attachments"
    cache.mkdir(parents=True, exist_ok=True)
    _remove_outdated(cache, snapshot)
    _add_missing(cache, vault, snapshot, paths)
    linked = []
    for path in paths:
        cached = cache / snapshot.ids[path]
        if cached.exists():
            _link(cached, root / path)
            linked.append(path)
    return linked


def _remove_outdated(cache: Path, snapshot: Snapshot) -> None:
    current_ids = set(snapshot.ids.values())
    for file in cache.iterdir():
        if file.name not in current_ids:
            file.unlink()


def _add_missing(cache: Path, vault: Vault, snapshot: Snapshot, paths: Sequence[str]) -> None:
    """Copy from the working tree, which is several times faster than having git decompress the files."""
    missing = [path for path in paths if not (cache / snapshot.ids[path]).exists()]
    binary = [path for path in missing if _is_binary(vault.root / path)]
    if not binary:
        return
    on_disk = vault.working_tree()
    for path in binary:
        if on_disk.ids.get(path) == snapshot.ids[path]:
            unfinished = cache / "unfinished"
            shutil.copyfile(vault.root / path, unfinished)
            unfinished.replace(cache / snapshot.ids[path])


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
