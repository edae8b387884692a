"""When files last changed. A file's own time says nothing: a fresh clone makes every file new."""

import os
from collections.abc import Collection, Generator, Sequence
from contextlib import closing
from datetime import date

from fedmem.git.repository import Repository

_MOST_PATHSPECS = 100  # git compares each changed path with each of them


def last_changed(repository: Repository, revision: str, prefix: str, paths: Collection[str]) -> dict[str, date]:
    """The day of the last commit, up to `revision`, that changed each path. A path in no commit is left out."""
    wanted = {prefix + path: path for path in paths}
    found: dict[str, date] = {}
    narrow = list(wanted) if len(wanted) <= _MOST_PATHSPECS else []
    # Left to the garbage collector, a Ctrl-C while git is being stopped would be printed and ignored.
    with closing(_changes(repository, revision, "%as", narrow)) as changes:
        for day, name in changes if wanted else ():
            if name in wanted:
                found[wanted.pop(name)] = date.fromisoformat(day)
                if not wanted:
                    break
    return found


def last_committed(repository: Repository, prefix: str, folder: str) -> dict[str, float]:
    """For each path that `folder` ever had, the later date of its last commit: `git commit --date` sets only one."""
    found: dict[str, float] = {}
    for times, name in _changes(repository, "HEAD", "%at %ct", [prefix + folder]):
        found.setdefault(name.removeprefix(prefix), max(map(int, times.split())))
    return found


def _changes(
    repository: Repository, revision: str, dates: str, paths: Sequence[str]
) -> Generator[tuple[str, str], None, None]:
    """Each changed path with its commit's `dates`, newest first. Git is stopped when the caller stops reading."""
    # No path starts with "/", so that marks a commit. --root overrides log.showRoot.
    options = ("-z", "--name-only", "--no-renames", "--root", "--no-show-signature", f"--format=/{dates}")
    with repository.start("log", *options, revision, "--", *paths) as process:
        assert process.stdout
        when, rest = "", b""
        try:
            while chunk := os.read(process.stdout.fileno(), 1 << 16):
                *records, rest = (rest + chunk).split(b"\0")
                for record in records:
                    name = os.fsdecode(record).removeprefix("\n")
                    if name.startswith("/"):
                        when = name[1:]
                    else:
                        yield when, name
        finally:
            process.kill()
