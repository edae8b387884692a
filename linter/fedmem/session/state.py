"""What one hook of a session leaves for the next: small private files, kept outside the vault.

An agent may run two copies of a hook at once, one from the user's settings and one from the vault's. Each step here
is a single atomic file operation, so only one of them gets to act.

The end of every turn loads this module, so it does not import pathlib.
"""

import os
import time
from contextlib import suppress
from glob import glob

from fedmem.paths import state_file, state_name

_KEPT_SECONDS = 7 * 24 * 3600


class SessionState:
    """Named values for one session, which `identity` tells apart from all others."""

    def __init__(self, *identity: str | None) -> None:
        self._folder = state_file("sessions", state_name(identity))

    def claim(self, name: str, content: str = "", *, again_after: float | None = None) -> bool:
        """Set a value if it is unset or older than `again_after` seconds, and return whether this call set it."""
        with suppress(FileNotFoundError):
            if again_after is not None and time.time() - os.path.getmtime(self._file(name)) > again_after:
                os.remove(self._file(name))
        try:
            self._write(name, content, "x")
        except FileExistsError:
            return False
        return True

    def put(self, name: str, content: str) -> None:
        temporary = f"{name}.{os.getpid()}"
        self._write(temporary, content, "w")
        os.replace(self._file(temporary), self._file(name))

    def get(self, name: str) -> str | None:
        try:
            with open(self._file(name), encoding="utf-8") as stream:
                return stream.read()
        except FileNotFoundError:
            return None

    def take(self, name: str) -> str | None:
        """Remove a value and return it. Only one caller gets it."""
        taken = f"{name}.{os.getpid()}"
        try:
            os.replace(self._file(name), self._file(taken))
        except FileNotFoundError:
            return None
        content = self.get(taken)
        self._remove(taken)
        return content

    def add(self, group: str, item: str) -> bool:
        """Add an item to a group, and return whether it is new there."""
        return self.claim(f"{group}-{state_name(item)}", item)

    def items(self, group: str) -> list[str]:
        return [self.get(name) or "" for name in glob(f"{group}-*", root_dir=self._folder)]

    def forget(self, *names: str) -> None:
        """Remove these values and groups."""
        for name in names:
            for found in glob(f"{name}*", root_dir=self._folder):
                self._remove(found)

    def sweep(self) -> None:
        """Remove the state of sessions that have been silent for a week."""
        import shutil  # It loads three compression libraries, and only a session's start sweeps.

        for name in glob("*", root_dir=state_file("sessions")):
            folder = state_file("sessions", name)
            with suppress(OSError):
                if time.time() - os.path.getmtime(folder) > _KEPT_SECONDS:
                    shutil.rmtree(folder)

    def _file(self, name: str) -> str:
        return os.path.join(self._folder, name)

    def _write(self, name: str, content: str, mode: str) -> None:
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        with open(self._file(name), mode, encoding="utf-8") as stream:
            stream.write(content)

    def _remove(self, name: str) -> None:
        with suppress(FileNotFoundError):  # Another hook has removed it.
            os.remove(self._file(name))
