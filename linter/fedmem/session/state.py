"""What one hook of a session leaves for the next: small private files, kept outside the vault.

A client may run two copies of a hook at once, one from the user's settings and one from the vault's. Each step here
is a single atomic file operation, so only one of them gets to act.
"""

import os
import shutil
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from fedmem.paths import state_file
from fedmem.vault.cache import digest

_KEPT_SECONDS = 7 * 24 * 3600


class SessionState:
    def __init__(self, *identity: str | None) -> None:
        self._name = digest(identity)[:24]

    @cached_property
    def _folder(self) -> Path:
        return Path(state_file("sessions", self._name))

    def claim(self, name: str, content: str = "", *, again_after: float | None = None) -> bool:
        """Whether this is the first to claim `name`, or the first in so many seconds."""
        file = self._file(name)
        with suppress(FileNotFoundError):
            if again_after is not None and time.time() - file.stat().st_mtime > again_after:
                file.unlink()
        try:
            with file.open("x", encoding="utf-8") as stream:
                stream.write(content)
        except FileExistsError:
            return False
        return True

    def put(self, name: str, content: str) -> None:
        own = self._file(f"{name}.{os.getpid()}")
        own.write_text(content, encoding="utf-8")
        own.replace(self._folder / name)

    def get(self, name: str) -> str | None:
        with suppress(FileNotFoundError):
            return (self._folder / name).read_text(encoding="utf-8")
        return None

    def take(self, name: str) -> str | None:
        """What was put under `name`, for one caller only."""
        own = self._folder / f"{name}.{os.getpid()}"
        with suppress(FileNotFoundError):
            (self._folder / name).replace(own)
            content = own.read_text(encoding="utf-8")
            own.unlink()
            return content
        return None

    def add(self, group: str, item: str) -> bool:
        """Whether the item is new to the group."""
        return self.claim(f"{group}-{digest(item)[:16]}", item)

    def items(self, group: str) -> list[str]:
        return [self.get(file.name) or "" for file in self._folder.glob(f"{group}-*")]

    def forget(self, *groups: str) -> None:
        for file in (file for group in groups for file in self._folder.glob(f"{group}*")):
            file.unlink(missing_ok=True)

    def sweep(self) -> None:
        """Remove the folders of sessions that have long been silent."""
        for folder in self._folder.parent.glob("*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                    shutil.rmtree(folder)

    def _file(self, name: str) -> Path:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._folder / name
