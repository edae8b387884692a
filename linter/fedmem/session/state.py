"""What one hook of a session leaves for the next: small private files, kept outside the vault.

An agent may run two copies of a hook at once, one from the user's settings and one from the vault's. Each step here
is a single atomic file operation, so only one of them gets to act.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from fedmem.paths import state_file, state_name

_KEPT_SECONDS = 7 * 24 * 3600


class SessionState:
    """Named values for one session, which `identity` tells apart from all others."""

    def __init__(self, *identity: str | None) -> None:
        self._folder = Path(state_file("sessions", state_name(identity)))

    def claim(self, name: str, content: str = "", *, again_after: float | None = None) -> bool:
        """Set a value if it is unset or older than `again_after` seconds, and return whether this call set it."""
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
        temporary = self._file(f"{name}.{os.getpid()}")
        temporary.write_text(content, encoding="utf-8")
        temporary.replace(self._folder / name)

    def get(self, name: str) -> str | None:
        try:
            return (self._folder / name).read_text(encoding="utf-8")
        except FileNotFoundError:
            return None

    def take(self, name: str) -> str | None:
        """Remove a value and return it. Only one caller gets it."""
        taken = self._folder / f"{name}.{os.getpid()}"
        try:
            (self._folder / name).replace(taken)
            content = taken.read_text(encoding="utf-8")
        except FileNotFoundError:
            return None
        taken.unlink(missing_ok=True)
        return content

    def add(self, group: str, item: str) -> bool:
        """Add an item to a group, and return whether it is new there."""
        return self.claim(f"{group}-{state_name(item)}", item)

    def items(self, group: str) -> list[str]:
        return [self.get(file.name) or "" for file in self._folder.glob(f"{group}-*")]

    def forget(self, *names: str) -> None:
        """Remove these values and groups."""
        for name in names:
            for file in self._folder.glob(f"{name}*"):
                file.unlink(missing_ok=True)

    def sweep(self) -> None:
        """Remove the state of sessions that have been silent for a week."""
        import shutil  # It loads three compression libraries, and only a session's start sweeps.

        for folder in self._folder.parent.glob("*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                    shutil.rmtree(folder)

    def _file(self, name: str) -> Path:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._folder / name
