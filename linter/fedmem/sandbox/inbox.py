"""A session's own inbox, and carrying what is new in it to the real one.

The command never holds the real inbox, so it cannot delete or change what waits there. A session's folder lasts
until its files are delivered: if fedmem itself is killed, the next session delivers them.
"""

import json
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from fedmem import limits
from fedmem.access import change_deny_reason
from fedmem.errors import FedmemError, Refusal, TooLarge
from fedmem.git import trees
from fedmem.scan.sanitize import require_safe
from fedmem.scan.secrets import redact
from fedmem.vault import layout
from fedmem.vault.plan import Plan, write_atomically
from fedmem.vault.vault import Vault


class Delivery(NamedTuple):
    path: str
    refusal: str = ""
    kept_at: Path | None = None  # where a refused file can be read


class SandboxInbox:
    def __init__(self, vault: Vault, name: str) -> None:
        self.vault = vault
        self.folder = vault.state_dir / "sandbox" / name
        self.inbox = self.folder / layout.INBOX
        self._seeds = self.folder / "seeds.json"
        self._lock = FileLock(self.folder / "lock", timeout=0)

    @classmethod
    def start(cls, vault: Vault) -> "SandboxInbox":
        session = cls(vault, os.urandom(6).hex())
        session.folder.mkdir(parents=True)
        session._lock.acquire()
        session.inbox.mkdir()
        return session

    @classmethod
    def abandoned(cls, vault: Vault) -> Iterator["SandboxInbox"]:
        for inbox in vault.state_dir.glob(f"sandbox/*/{layout.INBOX}"):
            session = cls(vault, inbox.parent.name)
            try:
                session._lock.acquire()
            except Timeout:
                continue
            yield session

    def seed(self, root: Path) -> None:
        """Start from a copy of the inbox of the vault at `root`."""
        seeds = {}
        for path, file in _files(root):
            if stat.S_ISREG(file.lstat().st_mode):
                copy = self.folder / path
                copy.parent.mkdir(parents=True, exist_ok=True)
                data = file.read_bytes()
                copy.write_bytes(data)
                seeds[path] = [len(data), trees.blob_id(data)]
        write_atomically(self._seeds, json.dumps(seeds).encode())

    def finish(self) -> list[Delivery]:
        """Deliver what the write policy allows, set the rest aside, and remove the session."""
        outcomes = []
        if self._seeds.exists():  # or else the command never started
            seeds = json.loads(self._seeds.read_text())
            with self.vault.lock():
                for path, file in _files(self.folder, unlock=True):
                    outcomes.append(self._settle(path, file, seeds.get(path)))
            self._seeds.unlink()
        shutil.rmtree(self.folder, ignore_errors=True)  # what is left is the command's own litter
        self._lock.release()
        return [outcome for outcome in outcomes if outcome]

    def _settle(self, path: str, file: Path, seed: list[int | str] | None) -> Delivery | None:
        try:
            data = _admitted(path, file, seed)
            delivery = Delivery(_deliver(self.vault, path, data)) if data else None
        except (FedmemError, NotADirectoryError, IsADirectoryError) as error:
            reason = error.message if isinstance(error, FedmemError) else "the inbox has something else at that path"
            return Delivery(path, reason, self._set_aside(file))
        file.unlink()  # so that a delivery that is cut off, and run again, repeats nothing
        return delivery

    def _set_aside(self, file: Path) -> Path | None:
        if not stat.S_ISREG(file.lstat().st_mode):
            return None
        kept = self.vault.state_dir / "sandbox-refused" / f"{os.urandom(6).hex()}.txt"
        kept.parent.mkdir(exist_ok=True)
        file.chmod(0o600)
        return file.rename(kept)


def _files(root: Path, *, unlock: bool = False) -> Iterator[tuple[str, Path]]:
    """All but folders and session locks, following no link. With `unlock`, even what was made unreadable."""
    pending = [root / layout.INBOX]
    while pending:
        entry = pending.pop()
        path, mode = entry.relative_to(root).as_posix(), entry.lstat().st_mode
        if path == layout.LOCKS:
            continue
        if unlock and not stat.S_ISLNK(mode):
            entry.chmod(mode | (stat.S_IRWXU if stat.S_ISDIR(mode) else stat.S_IRUSR))
        if stat.S_ISDIR(mode):
            pending += sorted(entry.iterdir(), reverse=True)
        else:
            yield path, entry


def _admitted(path: str, file: Path, seed: list[int | str] | None) -> bytes:
    """What the command added in this file, with secrets redacted. Raises if an agent may not write it."""
    status = file.lstat()
    if not stat.S_ISREG(status.st_mode):
        raise Refusal("an agent may write only plain files")
    size, content_id = (int(seed[0]), seed[1]) if seed else (0, None)
    if status.st_size > size + limits.NOTE_BYTES:
        raise TooLarge(status.st_size, limits.NOTE_BYTES)
    data = file.read_bytes()
    intact = trees.blob_id(data[:size]) == content_id
    if intact and len(data) == size:
        return b""
    mode = trees.EXECUTABLE if status.st_mode & stat.S_IXUSR else trees.PLAIN
    if reason := change_deny_reason(trees.Change(path, trees.ABSENT, mode, "", "")):
        raise Refusal(reason)
    if seed and path != layout.DROP_BOX:
        raise Refusal("it was in the inbox already, and only new suggestions leave the sandbox")
    try:
        text = redact((data[size:] if intact else data).decode())
    except UnicodeDecodeError:
        raise Refusal("it is not UTF-8 text") from None
    require_safe(f"{path}\n{text}")
    return text.encode()


def _deliver(vault: Vault, path: str, data: bytes) -> str:
    """Add to the real inbox, and never replace. Returns the path written."""
    plan = Plan(vault.root)
    there = plan.read(path)
    if there and path == layout.DROP_BOX:
        data = there + (b"" if there.endswith(b"\n") else b"\n") + data
    elif there and there != data:
        stem, extension = os.path.splitext(path)
        path = f"{stem}-{os.urandom(3).hex()}{extension}"
    plan.write(path, data)
    plan.apply()
    return path
