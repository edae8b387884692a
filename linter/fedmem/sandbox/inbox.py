"""A sandbox session's own inbox, and delivering what is new in it to the real one.

The command never sees the real inbox, so it cannot delete or change what is waiting there. A session's folder lasts
until its files are delivered. If fedmem itself is killed, the next session delivers them.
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
from fedmem.inbox.files import without_secrets
from fedmem.scan.sanitize import require_safe
from fedmem.scan.secrets import redact
from fedmem.vault import layout
from fedmem.vault.plan import Plan, write_atomically
from fedmem.vault.vault import Vault


class Delivery(NamedTuple):
    """What happened to one file that the command left in its inbox."""

    path: str
    refusal: str = ""  # why it was not delivered
    kept_at: Path | None = None  # where a refused file can be read


class _Seed(NamedTuple):
    """A file as it was copied into the session's inbox. seeds.json stores the fields in this order."""

    size: int
    blob_id: str


class SandboxInbox:
    """One session's folder, which stays locked while the session runs."""

    def __init__(self, vault: Vault, name: str) -> None:
        self.vault = vault
        self.folder = vault.state_dir / "sandbox" / name
        self.inbox = self.folder / layout.INBOX
        self.caches = self.folder / "caches"  # The real caches are trusted outside, so the command must not write them.
        self._seeds_file = self.folder / "seeds.json"
        self._lock = FileLock(self.folder / "lock", timeout=0)

    @classmethod
    def start(cls, vault: Vault) -> "SandboxInbox":
        """Create and lock a new session with an empty inbox."""
        session = cls(vault, os.urandom(6).hex())
        session.folder.mkdir(parents=True)
        session._lock.acquire()
        session.inbox.mkdir()
        session.caches.mkdir()
        return session

    @classmethod
    def abandoned(cls, vault: Vault) -> Iterator["SandboxInbox"]:
        """Lock and yield each session whose process ended without finishing it."""
        for inbox in vault.state_dir.glob(f"sandbox/*/{layout.INBOX}"):
            session = cls(vault, inbox.parent.name)
            try:
                session._lock.acquire()
            except Timeout:
                continue
            yield session

    def seed(self, root: Path) -> None:
        """Fill the session's inbox with a copy of the inbox of the vault at `root`."""
        seeds = {}
        for path, file in _inbox_files(root):
            if not _is_plain_file(file):
                continue
            data = without_secrets(file.read_bytes())
            copy = self.folder / path
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
            seeds[path] = _Seed(size=len(data), blob_id=trees.blob_id(data))
        write_atomically(self._seeds_file, json.dumps(seeds).encode())

    def finish(self) -> list[Delivery]:
        """Deliver what an agent may write, set the rest aside, and remove the session."""
        deliveries = []
        if self._seeds_file.exists():  # if it does not, the command never started
            stored = json.loads(self._seeds_file.read_text())
            seeds = {path: _Seed(size, blob_id) for path, (size, blob_id) in stored.items()}
            with self.vault.lock():
                for path, file in _inbox_files(self.folder, make_readable=True):
                    delivery = self._deliver(path, file, seeds.get(path))
                    if delivery:
                        deliveries.append(delivery)
            self._seeds_file.unlink()
        shutil.rmtree(self.folder, ignore_errors=True)  # nothing that is left needs to be kept
        self._lock.release()
        return deliveries

    def _deliver(self, path: str, file: Path, seed: _Seed | None) -> Delivery | None:
        """Deliver one file or set it aside. Return None if the command added nothing to it."""
        delivery = None
        try:
            data = _added_content(path, file, seed)
            if data:
                delivery = Delivery(_add_to_inbox(self.vault, path, data))
        except FedmemError as error:
            return Delivery(path, refusal=error.message, kept_at=self._set_aside(file))
        except (NotADirectoryError, IsADirectoryError):
            return Delivery(path, refusal="the inbox has something else at that path", kept_at=self._set_aside(file))
        file.unlink()  # if delivery is interrupted and run again, this file is not delivered twice
        return delivery

    def _set_aside(self, file: Path) -> Path | None:
        """Move a refused file to where the user can read it, and return its new path. Only plain files are kept.

        Its secrets are redacted. A file that is too large to scan is cut short.
        """
        if not _is_plain_file(file):
            return None
        kept = self.vault.state_dir / "sandbox-refused" / f"{os.urandom(6).hex()}.txt"
        with file.open("rb") as stream:
            write_atomically(kept, without_secrets(stream.read(limits.MAX_FILE_BYTES)))
        kept.chmod(0o600)
        file.unlink()
        return kept


def _is_plain_file(file: Path) -> bool:
    return stat.S_ISREG(file.lstat().st_mode)


def _inbox_files(root: Path, *, make_readable: bool = False) -> Iterator[tuple[str, Path]]:
    """Yield the vault path and the real path of each file in an inbox, except session locks. No link is followed.

    With `make_readable`, first restore the permissions that the command may have removed.
    """
    pending = [root / layout.INBOX]
    while pending:
        entry = pending.pop()
        path = entry.relative_to(root).as_posix()
        mode = entry.lstat().st_mode
        if path == layout.LOCKS:
            continue
        if stat.S_ISDIR(mode):
            if make_readable:
                entry.chmod(mode | stat.S_IRWXU)
            pending += sorted(entry.iterdir(), reverse=True)
        else:
            if make_readable and not stat.S_ISLNK(mode):
                entry.chmod(mode | stat.S_IRUSR)
            yield path, entry


def _added_content(path: str, file: Path, seed: _Seed | None) -> bytes:
    """Return what the command added in a file, with secrets redacted. Raises if an agent may not write it."""
    status = file.lstat()
    if not stat.S_ISREG(status.st_mode):
        raise Refusal("an agent may write only plain files")
    old_size = seed.size if seed else 0
    if status.st_size > old_size + limits.MAX_NOTE_BYTES:
        raise TooLarge(status.st_size, limits.MAX_NOTE_BYTES)

    added = file.read_bytes()
    if seed and trees.blob_id(added[: seed.size]) == seed.blob_id:  # the file still starts with its old content
        added = added[seed.size :]
        if not added:
            return b""

    mode = trees.EXECUTABLE if status.st_mode & stat.S_IXUSR else trees.PLAIN
    reason = change_deny_reason(trees.Change(path, trees.ABSENT, mode, "", ""))
    if reason:
        raise Refusal(reason)
    if seed and path != layout.DROP_BOX:
        raise Refusal("it was in the inbox already, and only new suggestions leave the sandbox")
    try:
        text = redact(added.decode())
    except UnicodeDecodeError:
        raise Refusal("it is not UTF-8 text") from None
    require_safe(f"{path}\n{text}")
    return text.encode()


def _add_to_inbox(vault: Vault, path: str, data: bytes) -> str:
    """Write to the real inbox without replacing anything, and return the path that was written."""
    plan = Plan(vault.root)
    existing = plan.read(path)
    if existing and path == layout.DROP_BOX:
        # Other agents may be appending too, so the drop box is never rewritten.
        with (vault.root / path).open("ab") as stream:
            stream.write(data if existing.endswith(b"\n") else b"\n" + data)
        return path
    if existing and existing != data:
        stem, extension = os.path.splitext(path)
        path = f"{stem}-{os.urandom(3).hex()}{extension}"
    plan.write(path, data)
    plan.apply()
    return path
