"""The files in a commit, the index or the working tree: listing them, comparing them and reading them.

`prefix` is a folder of the repository that ends in "/", or "" for all of it. Paths in results are relative to it.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from fedmem.errors import TooLarge
from fedmem.git.repository import GitError, Repository

if TYPE_CHECKING:
    import subprocess

# Git's file modes.
ABSENT = "000000"
PLAIN = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
NESTED_REPOSITORY = "160000"

GIT_CRYPT_MARK = b"\0GITCRYPT\0"  # The git-crypt filter starts each file that it encrypts with this.

# The options that make a diff command print what `parse_changes` reads.
RAW_DIFF = (
    "-r",
    "--raw",
    "-z",
    "--no-abbrev",
    "--no-renames",  # Rename detection would hide the path that a file was moved from.
    "--ignore-submodules=none",  # A submodule setting could hide a nested repository.
)

# How many fields come before the path in a record of `git status --porcelain=v2`, by the record's first character.
# The three kinds are a changed file, a file with a conflict, and an untracked file.
_STATUS_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class Listing(NamedTuple):
    """A set of files, by path."""

    ids: dict[str, str]  # the id of each file's content
    modes: dict[str, str]  # the mode of each file that is not PLAIN


class Change(NamedTuple):
    """One path that differs. A move is a deletion and an addition, and a missing side has the mode ABSENT."""

    path: str
    old_mode: str
    new_mode: str
    old_id: str
    new_id: str


class Status(NamedTuple):
    """How the working tree compares with HEAD."""

    head: str | None  # None before the first commit
    paths: list[str]  # the paths that may differ from HEAD, without the ignored ones


# Listing files


def list_tree(repository: Repository, revision: str, prefix: str, within: Sequence[str] = ()) -> Listing:
    """List the files in a commit or tree. `within` limits the listing to some files or folders."""
    records = repository.records("ls-tree", "-r", "-z", revision, "--", *_pathspecs(prefix, within))
    return _parse_listing(records, prefix, id_field=2)


def list_index(
    repository: Repository, prefix: str, within: Sequence[str] = (), env: Mapping[str, str] | None = None
) -> Listing:
    """List the files in the index. `env` may select a temporary index."""
    records = repository.records("ls-files", "--stage", "-z", "--", *_pathspecs(prefix, within), env=env)
    return _parse_listing(records, prefix, id_field=1)


def list_work_tree(repository: Repository, prefix: str, within: Sequence[str] = ()) -> tuple[Listing, set[str]]:
    """Return the index's listing, and the paths that may differ from it on disk. Ignored files are left out."""
    # -v starts each record with a tag: "H" for a file in the index, "C" if it is also modified, and "?" if it is
    # untracked. A file that git was told not to look at gets another tag, so it is treated as possibly different.
    options = ("-z", "-v", "--stage", "--cached", "--modified", "--others", "--exclude-standard")
    index_records = []
    unsure = set()
    for record in repository.records("ls-files", *options, "--", *_pathspecs(prefix, within)):
        if record[0] == "H":
            index_records.append(record[2:])
            continue
        path = record[2:] if record[0] == "?" else record.partition("\t")[2]
        unsure.add(path.removeprefix(prefix).rstrip("/"))
    return _parse_listing(index_records, prefix, id_field=1), unsure


def _parse_listing(records: list[str], prefix: str, *, id_field: int) -> Listing:
    """Parse a tree's records, "MODE TYPE ID<tab>PATH", or the index's, "MODE ID STAGE<tab>PATH"."""
    listing = Listing({}, {})
    for record in records:
        fields, _, path = record.partition("\t")
        values = fields.split(" ")
        mode = values[0]
        path = path.removeprefix(prefix)
        listing.ids[path] = values[id_field]
        if mode != PLAIN:
            listing.modes[path] = mode
    return listing


def _pathspecs(prefix: str, within: Sequence[str] = ()) -> list[str]:
    if within:
        return [prefix + path for path in within]
    return [prefix] if prefix else []


# Comparing files


def empty_tree(repository: Repository) -> str:
    """Return the id of the tree with no files, which is what a first commit is compared with."""
    return repository.text("hash-object", "-t", "tree", "--stdin")


def staged_changes(
    repository: Repository, base: str, prefix: str = "", env: Mapping[str, str] | None = None
) -> list[Change]:
    """Return how the index differs from the commit or tree `base`. `env` may select a temporary index."""
    # --ita-invisible-in-index leaves out the files of `git add --intent-to-add`, as a commit does.
    options = ("--cached", "--ita-invisible-in-index", *RAW_DIFF)
    records = repository.records("diff-index", *options, base, "--", *_pathspecs(prefix), env=env)
    return parse_changes(records, prefix)


def tree_changes(repository: Repository, old: str, new: str, prefix: str = "") -> list[Change]:
    """Return how two commits or trees differ."""
    records = repository.records("diff-tree", *RAW_DIFF, old, new, "--", *_pathspecs(prefix))
    return parse_changes(records, prefix)


def parse_changes(records: Sequence[str], prefix: str = "") -> list[Change]:
    """Parse the output of a RAW_DIFF, in which each change is a record of fields and then a record with the path."""
    changes = []
    for fields, path in zip(records[::2], records[1::2], strict=True):
        changes.append(parse_change(fields, path.removeprefix(prefix)))
    return changes


def parse_change(fields: str, path: str) -> Change:
    """Parse ":OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS".

    A merge has a colon, an old mode and an old id for each parent. The old side of the result comes from a parent
    that lacks the file, or else from the first parent.
    """
    if not fields.startswith("::"):
        old_mode, new_mode, old_id, new_id, _status = fields[1:].split(" ")
        return Change(path, old_mode, new_mode, old_id, new_id)
    parent_count = fields.count(":")
    *values, _status = fields.lstrip(":").split(" ")
    *old_modes, new_mode = values[: parent_count + 1]
    *old_ids, new_id = values[parent_count + 1 :]
    parent = old_modes.index(ABSENT) if ABSENT in old_modes else 0
    return Change(path, old_modes[parent], new_mode, old_ids[parent], new_id)


def status(repository: Repository, prefix: str, *, untracked: Literal["all", "normal", "no"] = "all") -> Status:
    """Return HEAD's id and the paths that are not committed, from one run of git.

    Finding untracked files is slow. "no" leaves them out, and "normal" lists a new folder instead of its files.
    """
    options = (
        "--porcelain=v2",
        "-z",
        "--branch",  # This adds a record with HEAD's id.
        "--no-ahead-behind",  # Counting commits takes time, and the counts are not used.
        "--no-renames",  # List both paths of a move.
        f"--untracked-files={untracked}",
        "--ignore-submodules=all",  # Do not run git in nested repositories.
    )
    head = None
    paths = []
    for record in repository.records("status", *options, "--", *_pathspecs(prefix)):
        kind = record[0]
        if record.startswith("# branch.oid ") and not record.endswith("(initial)"):
            head = record.removeprefix("# branch.oid ")
        elif kind in _STATUS_FIELDS_BEFORE_PATH:
            path = record.split(" ", _STATUS_FIELDS_BEFORE_PATH[kind])[-1]
            paths.append(path.removeprefix(prefix).rstrip("/"))
    return Status(head, paths)


def untracked_files(repository: Repository, folders: Sequence[str]) -> list[str]:
    """Return the untracked files in some folders, or in the whole repository if none is given."""
    records = repository.records("ls-files", "-z", "--others", "--exclude-standard", "--", *folders)
    return [path.rstrip("/") for path in records]


def renew_untracked_cache(repository: Repository) -> None:
    """Have git save in its index which files are untracked, unless the user has turned that off.

    A "normal" `status` then reads only the folders that have changed since. Git skips the saving if the index is busy.
    """
    if repository.text("config", "--type=bool-or-str", "--get", "core.untrackedCache", ok=(0, 1)) == "false":
        return
    settings = ("-c", "core.untrackedCache=true", "-c", "status.showUntrackedFiles=normal")
    repository.run(*settings, "status", "--porcelain", "--ignore-submodules=all", env={"GIT_OPTIONAL_LOCKS": "1"})


# Reading files


def blob_id(data: bytes) -> str:
    """Return the SHA-1 id that git gives to a file with this content."""
    import hashlib  # It loads OpenSSL, which the guard does not need.

    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


class Blobs:
    """Reads file contents by id from one `git cat-file` process, which starts when it is first needed."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._process: subprocess.Popen[bytes] | None = None
        self._pending: list[str] = []  # The ids that were requested and not yet read. The next one is last.
        self._creator_pid = os.getpid()

    def __reduce__(self) -> tuple[type["Blobs"], tuple[Repository]]:
        # A copy that is sent to a worker process starts its own git.
        return Blobs, (self._repository,)

    def __del__(self) -> None:
        self.close()

    def request(self, object_ids: Sequence[str]) -> None:
        """Ask git for a batch of objects at once, so that reading them in this order does not wait for each."""
        if self._pending:
            # The answers to an earlier request were never read, and they would come first.
            self.close()
        if self._process is None:
            self._process = self._repository.start("cat-file", "--batch")
        assert self._process.stdin
        self._process.stdin.write("".join(f"{object_id}\n" for object_id in object_ids).encode())
        self._process.stdin.flush()
        self._pending = list(reversed(object_ids))

    def read(self, object_id: str, limit: int, name: str = "the file") -> bytes:
        """Return an object's content. Raise TooLarge if it has more than `limit` bytes. Errors call it `name`."""
        if not self._pending or self._pending[-1] != object_id:
            self.request([object_id])
        self._pending.pop()

        assert self._process and self._process.stdout
        header = self._process.stdout.readline().split()  # This is "ID TYPE SIZE" or "ID missing".
        if len(header) != 3:
            raise GitError(f"git cannot read {name} (object {object_id})", "Run `git fsck`.")
        size = int(header[2])
        if size > limit:
            self.close()  # Restarting git is faster than reading past the content.
            raise TooLarge(size, limit, name)
        content = self._process.stdout.read(size)
        self._process.stdout.read(1)  # A newline follows each object.
        return content

    def close(self) -> None:
        """Stop git. A later read starts it again."""
        process = self._process
        self._process = None
        self._pending = []
        # A forked worker inherits this object, and must not stop its parent's git.
        if process and self._creator_pid == os.getpid():
            with suppress(OSError), process:
                process.kill()
