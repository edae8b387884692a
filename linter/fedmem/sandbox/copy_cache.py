"""Keeping each project's copy of the vault between sandbox sessions, so that it is written once for each change."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from fedmem.index.reader import Reader
from fedmem.sandbox.attachments import cache_folder
from fedmem.sandbox.inbox import SandboxInbox
from fedmem.sandbox.scoped_copy import write_scoped_copy
from fedmem.vault.cache import code_version, digest
from fedmem.vault.vault import Vault

_COPY_IN_USE = "copy-in-use"  # This file in a session's folder names the copy that the session shows.


def copy_for(session: SandboxInbox, reader: Reader) -> Path:
    """Return a copy of what the reader is served. It does not change, and is kept while the session lasts."""
    cache = cache_folder(session.vault)
    cache.mkdir(mode=0o700, exist_ok=True)
    copies = cache / "copies"
    snapshot = reader.snapshot()
    vault_version = digest((code_version(), snapshot.ids, snapshot.modes))[:16]
    # What is served also changes without a commit, as when a note is deleted on disk.
    scope_version = digest((reader.scope.project, sorted(reader.paths()), reader.source_state()))[:16]
    copy = copies / f"{vault_version}-{scope_version}"

    with FileLock(cache.with_suffix(".lock")):
        (session.folder / _COPY_IN_USE).write_text(copy.name)
        _remove_outdated(copies, vault_version, _copies_in_use(session))
        if not copy.exists():
            _write(reader, copy)
    return copy


def _copies_in_use(session: SandboxInbox) -> set[str]:
    names = set()
    for folder in session.folder.parent.iterdir():
        with suppress(OSError):  # That session has just ended, or shows the whole vault.
            names.add((folder / _COPY_IN_USE).read_text())
    return names


def _remove_outdated(copies: Path, vault_version: str, in_use: set[str]) -> None:
    for copy in list(copies.glob("*")):
        if not copy.name.startswith(vault_version) and copy.name not in in_use:
            # If this is interrupted, what is left must not pass for a whole copy.
            shutil.rmtree(copy.rename(copies / f"removed-{os.urandom(6).hex()}"))


def _write(reader: Reader, copy: Path) -> None:
    """Write a copy under another name, so that one which was interrupted is never shown."""
    unfinished = copy.with_name("unfinished")
    write_scoped_copy(reader, unfinished)
    Vault(unfinished).state_dir.mkdir()  # Each session mounts its own caches here.
    unfinished.rename(copy)
