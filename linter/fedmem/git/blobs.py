"""Reading many objects through one git process."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress

from fedmem.errors import TooLarge
from fedmem.git.repository import GitError, Repository


class Blobs:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._process: subprocess.Popen[bytes] | None = None
        self._requested: list[str] = []  # the next one last
        self._owner = os.getpid()

    def __reduce__(self) -> tuple[type["Blobs"], tuple[Repository]]:
        return Blobs, (self._repository,)  # a worker process starts its own git

    def __del__(self) -> None:
        self.close()

    def request(self, object_ids: Sequence[str]) -> None:
        """Have git start on a few dozen objects, which are then read in this order, without a wait for each."""
        if self._requested:  # and never read
            self.close()
        if self._process is None:
            self._process = self._repository.start("cat-file", "--batch")
        assert self._process.stdin
        self._process.stdin.write("".join(f"{object_id}\n" for object_id in object_ids).encode())
        self._process.stdin.flush()
        self._requested = list(reversed(object_ids))

    def read(self, object_id: str, limit: int, name: str = "the file") -> bytes:
        if self._requested[-1:] != [object_id]:
            self.request([object_id])
        self._requested.pop()
        assert self._process and self._process.stdout
        header = self._process.stdout.readline().split()  # "ID TYPE SIZE", or "ID missing"
        if len(header) != 3:
            raise GitError(f"git cannot read {name} (object {object_id})", "Run `git fsck`.")
        size = int(header[2])
        if size > limit:
            self.close()  # quicker than reading past it
            raise TooLarge(size, limit, name)
        return self._process.stdout.read(size + 1)[:-1]

    def close(self) -> None:
        process, self._process, self._requested = self._process, None, []
        if process and self._owner == os.getpid():
            with suppress(OSError), process:
                process.kill()
