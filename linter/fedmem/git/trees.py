"""Listing the files of the working tree, the index and commits, and what differs between them."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fedmem.git.repository import Repository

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
    listing = Listing({}, {})
    for record in repository.records("ls-tree", "-r", "-z", revision, "--", *_pathspec(prefix, within)):
        entry, _, path = record.partition("\t")  # "MODE TYPE ID"
        _add(listing, path[len(prefix) :], entry[:6], entry.rpartition(" ")[2])
    return listing


def list_index(
    repository: Repository, prefix: str, within: Sequence[str] = (), env: Mapping[str, str] | None = None
) -> Listing:
    listing = Listing({}, {})
    for record in repository.records("ls-files", "--stage", "-z", "--", *_pathspec(prefix, within), env=env):
        entry, _, path = record.partition("\t")  # "MODE ID STAGE"
        _add(listing, path[len(prefix) :], entry[:6], entry[7:-2])
    return listing


def list_work_tree(repository: Repository, prefix: str, within: Sequence[str] = ()) -> tuple[Listing, set[str]]:
    """The index's listing, and the paths that may differ from it on disk. Ignored files are left out."""
    listing, unsure = Listing({}, {}), set()
    # -v tags each record, and shows in lower case the files that git was told not to look at.
    options = ("-z", "-v", "--stage", "--cached", "--modified", "--others", "--exclude-standard")
    for record in repository.records("ls-files", *options, "--", *_pathspec(prefix, within)):
        if record[0] == "H":
            entry, _, path = record.partition("\t")  # "H MODE ID STAGE"
            _add(listing, path[len(prefix) :], entry[2:8], entry[9:-2])
        else:
            path = record[2:] if record[0] == "?" else record.partition("\t")[2]
            unsure.add(path[len(prefix) :].rstrip("/"))
    return listing, unsure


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


def _add(listing: Listing, path: str, mode: str, content_id: str) -> None:
    listing.ids[path] = content_id
    if mode != PLAIN:
        listing.modes[path] = mode
