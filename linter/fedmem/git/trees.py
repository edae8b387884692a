"""Listing the files of the working tree, the index and commits, and what differs between them."""

import hashlib
import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from fedmem.errors import TooLarge
from fedmem.git.repository import GitError, Repository

ABSENT, PLAIN, EXECUTABLE, SYMLINK, NESTED_REPOSITORY = "000000", "100644", "100755", "120000", "160000"


class Listing(NamedTuple):
    ids: dict[str, str]  # path -> content id
    modes: dict[str, str]  # only for what is not a plain file


class Change(NamedTuple):
    """One path that differs. A move is a deletion and an addition; a missing side has the mode ABSENT."""

    path: str
    old_mode: str
    new_mode: str
    old_id: str
    new_id: str


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def empty_tree(repository: Repository) -> str:
    return repository.text("hash-object", "-t", "tree", "--stdin")


def list_tree(repository: Repository, revision: str, prefix: str, within: Sequence[str] = ()) -> Listing:
    """The files under `prefix` in a commit or tree, named relative to `prefix`."""
    records = repository.records("ls-tree", "-r", "-z", revision, "--", *_pathspec(prefix, within))
    rows = [record.partition("\t") for record in records]  # "MODE TYPE ID", then the path
    ids = {path[len(prefix) :]: entry.rpartition(" ")[2] for entry, _, path in rows}
    return Listing(ids, {path[len(prefix) :]: entry[:6] for entry, _, path in rows if entry[:6] != PLAIN})


def list_index(
    repository: Repository, prefix: str, within: Sequence[str] = (), env: Mapping[str, str] | None = None
) -> Listing:
    return _listing(repository.records("ls-files", "--stage", "-z", "--", *_pathspec(prefix, within), env=env), prefix)


def list_work_tree(repository: Repository, prefix: str, within: Sequence[str] = ()) -> tuple[Listing, set[str]]:
    """The index's listing, and the paths that may differ from it on disk. Ignored files are left out."""
    # -v tags each record, and shows in lower case the files that git was told not to look at.
    options = ("-z", "-v", "--stage", "--cached", "--modified", "--others", "--exclude-standard")
    records = repository.records("ls-files", *options, "--", *_pathspec(prefix, within))
    unsure = {
        (record[2:] if record[0] == "?" else record.partition("\t")[2])[len(prefix) :].rstrip("/")
        for record in records
        if record[0] != "H"
    }
    return _listing([record[2:] for record in records if record[0] == "H"], prefix), unsure


def staged_changes(
    repository: Repository, base: str, prefix: str = "", env: Mapping[str, str] | None = None
) -> list[Change]:
    """How the index differs from the tree `base`, under `prefix`."""
    options = ("--cached", "--ita-invisible-in-index", *RAW_DIFF)
    return parse_changes(repository.records("diff-index", *options, base, "--", *_pathspec(prefix), env=env), prefix)


def tree_changes(repository: Repository, old: str, new: str, prefix: str = "") -> list[Change]:
    return parse_changes(repository.records("diff-tree", *RAW_DIFF, old, new, "--", *_pathspec(prefix)), prefix)


# Rename detection would hide a move's source, and a submodule setting could hide a nested repository.
RAW_DIFF = ("-r", "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")


def parse_changes(records: Sequence[str], prefix: str = "") -> list[Change]:
    """Read the records of a RAW_DIFF: ":OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS", then the path."""
    pairs = zip(records[::2], records[1::2], strict=True)
    return [Change(path[len(prefix) :], *entry[1:].split(" ")[:4]) for entry, path in pairs]


def _pathspec(prefix: str, within: Sequence[str] = ()) -> list[str]:
    return [prefix + path for path in within] or ([prefix] if prefix else [])


def _listing(records: list[str], prefix: str) -> Listing:
    """Read records of the form "MODE ID STAGE<tab>PATH", whose columns have one width in a repository."""
    tab = records[0].index("\t") if records else 0
    path = tab + 1 + len(prefix)
    ids = {record[path:]: record[7 : tab - 2] for record in records}
    return Listing(ids, {record[path:]: record[:6] for record in records if record[:6] != PLAIN})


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


_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}  # by the kind of a `status --porcelain=v2` record


class StatusQuery:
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
