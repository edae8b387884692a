"""Reading many objects through one git process."""

import os
import subprocess
from contextlib import suppress

from fedmem.errors import TooLarge
from fedmem.git.repository import GitError, Repository


class Blobs:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._process: subprocess.Popen[bytes] | None = None
        self._owner = os.getpid()

    def __reduce__(self) -> tuple[type["Blobs"], tuple[Repository]]:
        return Blobs, (self._repository,)  # a worker process starts its own git

    def __del__(self) -> None:
        self.close()

    def read(self, object_id: str, limit: int, name: str = "the file") -> bytes:
        if self._process is None:
            self._process = self._repository.start("cat-file", "--batch")
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(f"{object_id}\n".encode())
        self._process.stdin.flush()
        header = self._process.stdout.readline().split()  # "ID TYPE SIZE", or "ID missing"
        if len(header) != 3:
            raise GitError(f"git cannot read {name} (object {object_id})", "Run `git fsck`.")
        size = int(header[2])
        if size > limit:
            self.close()  # quicker than reading past it
            raise TooLarge(size, limit, name)
        return self._process.stdout.read(size + 1)[:-1]

    def close(self) -> None:
        process, self._process = self._process, None
        if process and self._owner == os.getpid():
            with suppress(OSError), process:
                process.kill()
