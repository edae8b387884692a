"""Where a repository stands now, where it stood on a day, and who first committed a file."""

import os
from datetime import date
from typing import NamedTuple

from fedmem.git.repository import GitError, Repository

_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}  # by the kind of a `status --porcelain=v2` record


class Arrival(NamedTuple):
    author: str
    day: str


class Survey:
    """Asks git what is not committed under `prefix`. Git works on it until `result` is called."""

    def __init__(self, repository: Repository, prefix: str) -> None:
        self._prefix = prefix
        options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
        self._process = repository.start("status", *options, "--ignore-submodules=all", "--", prefix or ".")

    def result(self) -> tuple[str | None, list[str]]:
        """HEAD's id, and the paths that may differ from it on disk. Ignored files are left out."""
        output, complaint = self._process.communicate()
        if self._process.returncode:
            raise GitError(f"git status failed: {complaint.decode(errors='replace').strip()}")
        head, paths = None, []
        for record in os.fsdecode(output).split("\0")[:-1]:
            if record.startswith("# branch.oid ") and not record.endswith("(initial)"):
                head = record.rpartition(" ")[2]
            elif skipped := _FIELDS_BEFORE_PATH.get(record[0]):
                paths.append(record.split(" ", skipped)[-1][len(self._prefix) :].rstrip("/"))
        return head, paths


def commit_on(repository: Repository, revision: str, day: date) -> str | None:
    """The last commit of `revision`'s own line, not of a branch merged later, by the end of a local day."""
    # Git reads a year outside this range as today.
    day = min(max(day, date(1970, 1, 2)), date(2099, 12, 30))
    return repository.text("rev-list", "-1", "--first-parent", f"--before={day} 23:59:59", revision, "--") or None


def arrival(repository: Repository, revision: str, path: str) -> Arrival | None:
    """The author and day of the commit that added a file."""
    options = ("-1", "--diff-filter=A", "--no-renames", "--no-patch", "--no-show-signature", "--format=%as %an")
    day, _, author = repository.text("log", *options, revision, "--", path).partition(" ")
    return Arrival(author, day) if day else None
