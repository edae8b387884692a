"""When files last changed. A file's own time says nothing: a fresh clone makes every file new."""

import os
from collections.abc import Collection, Iterator
from datetime import date
from typing import IO

from fedmem.git.repository import Repository

_MOST_PATHSPECS = 100  # git compares each changed path with each of them


def last_changed(repository: Repository, revision: str, prefix: str, paths: Collection[str]) -> dict[str, date]:
    """The day of the last commit, up to `revision`, that changed each path. A path in no commit is left out."""
    wanted = {prefix + path: path for path in paths}
    found: dict[str, date] = {}
    if not wanted:
        return found
    narrow = list(wanted) if len(wanted) <= _MOST_PATHSPECS else []
    # A path cannot start with "/", which marks a commit's date. --root overrides log.showRoot.
    options = ("-z", "--name-only", "--no-renames", "--root", "--no-show-signature", "--format=/%as")
    with repository.start("log", *options, revision, "--", *narrow) as process:
        assert process.stdout
        day = ""
        for record in _records(process.stdout):
            name = record.removeprefix("\n")
            if name.startswith("/"):
                day = name[1:]
            elif name in wanted:
                found[wanted.pop(name)] = date.fromisoformat(day)
                if not wanted:
                    break
        process.kill()
    return found


def _records(stream: IO[bytes]) -> Iterator[str]:
    rest = b""
    while chunk := os.read(stream.fileno(), 1 << 16):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from map(os.fsdecode, whole)
