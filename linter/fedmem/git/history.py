"""Reading a repository's history: branches, commits, how they are related, and when files changed."""

import os
import re
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from fedmem.git import trees
from fedmem.git.repository import Repository

_BRANCH_REF = re.compile(r"refs/(?:heads|remotes/[^/]+)/(.+)")
# Git compares each changed path with each pathspec, so past this number it is faster to filter the paths here.
_MAX_PATHSPECS = 100
_READ_BYTES = 64 * 1024
# Git reads a date outside this range as today.
_MIN_DATE = date(1970, 1, 2)
_MAX_DATE = date(2099, 12, 30)


class Commit(NamedTuple):
    """A commit and the files that it changes."""

    id: str
    tree: str
    parents: list[str]
    committer: str  # an email address
    message: str
    # Paths are relative to the repository's root. A merge lists the files that differ from every parent, and the old
    # side of each comes from a parent that lacks the file, if there is one.
    changes: list[trees.Change]

    def within(self, prefix: str) -> list[trees.Change]:
        """Return the changes under `prefix`, with paths relative to it."""
        changes = []
        for change in self.changes:
            if change.path.startswith(prefix):
                changes.append(change._replace(path=change.path.removeprefix(prefix)))
        return changes


class FirstCommit(NamedTuple):
    """Who added a file, and when."""

    author: str
    day: str  # YYYY-MM-DD


class DatedCommit(NamedTuple):
    """A commit, and when it was made."""

    id: str
    time: float  # in seconds from the epoch, by the clock of the machine that made it


# Branches, and how commits are related


def current_branch(repository: Repository) -> str | None:
    """Return the name of the branch that is checked out, or None if HEAD is detached."""
    ref = repository.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
    return ref.removeprefix("refs/heads/") or None


def branch_named(repository: Repository, revision: str) -> str | None:
    """Return the branch that `revision` names, without its remote. Return None for a tag, an id or an expression."""
    ref = repository.text("rev-parse", "--verify", "--quiet", "--symbolic-full-name", revision, ok=(0, 1))
    match = _BRANCH_REF.fullmatch(ref)
    return match[1] if match else None


def has_branches(repository: Repository) -> bool:
    """Return whether the repository has at least one local branch."""
    return bool(repository.run("for-each-ref", "--count=1", "refs/heads"))


def is_null(revision: str) -> bool:
    """Return whether `revision` is empty or all zeros, which is how git and CI hosts say "no commit"."""
    return not revision.strip("0")


def merge_bases(repository: Repository, one: str, other: str) -> list[str]:
    """Return the nearest common ancestors of two commits. Unrelated commits have none."""
    return repository.text("merge-base", "--all", one, other, ok=(0, 1)).split()


def is_ancestor(repository: Repository, older: str, newer: str) -> bool:
    """Return whether `older`, which must be a full commit id, is `newer` or one of its ancestors."""
    return merge_bases(repository, older, newer) == [older]


def is_shallow(repository: Repository) -> bool:
    """Return whether this clone lacks its older commits."""
    return repository.text("rev-parse", "--is-shallow-repository") == "true"


# Commits


def read_commits(repository: Repository, *revisions: str) -> list[Commit]:
    """Return the commits that `git rev-list` selects.

    Parents come before their children, and the commits behind a merge's first parent before those behind its second.
    """
    ids = repository.run("rev-list", "--topo-order", "--reverse", *revisions, "--")
    if not ids:
        return []
    return list(_commits_with_ids(repository, ids))


@lru_cache(maxsize=1)  # A sync checks the same commits twice: for the push, and for what agents are served.
def _commits_with_ids(repository: Repository, ids: bytes) -> list[Commit]:
    # This uses diff-tree because many settings change what `git log` shows.
    options = (
        "--stdin",
        "--always",  # Include the commits that change nothing.
        "--root",  # Show the files of a commit that has no parent.
        "-c",  # For a merge, show the files that differ from every parent.
        "--encoding=UTF-8",  # This overrides i18n.logOutputEncoding.
        "--format=%H%x00%T%x00%P%x00%ce%x00%B",
    )
    records = iter(repository.records("diff-tree", *options, *trees.RAW_DIFF, stdin=ids))
    commits: list[Commit] = []
    for record in records:
        record = record.lstrip("\n")
        if record.startswith(":"):
            commits[-1].changes.append(trees.parse_change(record, path=next(records)))
        elif record:
            tree = next(records)
            parents = next(records).split()
            committer = next(records)
            message = next(records)
            commits.append(Commit(record, tree, parents, committer, message, changes=[]))
    return commits


def ancestors(commits: Sequence[Commit], tip: str) -> Iterator[str]:
    """Yield the ids of `tip` and of its ancestors among `commits`, which must list parents first."""
    wanted = {tip}
    for commit in reversed(commits):
        if commit.id in wanted:
            wanted.update(commit.parents)
            yield commit.id


def reachable(repository: Repository, tips: Sequence[str]) -> set[str]:
    """Return the ids of these commits and of all their ancestors. A commit that the repository lacks is skipped."""
    if not tips:
        return set()
    return set(repository.text("rev-list", "--ignore-missing", *tips, "--").split())


def head_before_pulls(repository: Repository, since: float) -> str | None:
    """Return where HEAD was before the first pull after a time, or None if the reflog shows no such pull."""
    options = ("--walk-reflogs", "--date=unix", "--no-show-signature", "--format=%H %gd %gs")
    entries = repository.text("log", *options, "HEAD", "--").split("\n")
    previous = None
    for entry in reversed(entries):
        match = re.match(r"(\w+) \S*@\{(\d+)\} (.*)", entry)
        if match is None:
            continue
        commit, seconds, action = match.groups()
        if action.startswith("pull") and int(seconds) > since:
            return previous
        previous = commit
    return None


def commit_on(repository: Repository, revision: str, day: date) -> str | None:
    """Return the commit that `revision` was at when `day` ended in local time."""
    day = min(max(day, _MIN_DATE), _MAX_DATE)
    # --first-parent skips commits that were made by then, but on a branch that was merged later.
    commit = repository.text("rev-list", "-1", "--first-parent", f"--before={day} 23:59:59", revision, "--")
    return commit or None


def show(repository: Repository, commit: str, *, patch: bool) -> str:
    """Return a commit as text for a person to read: its message, its files and, with `patch`, its changes."""
    # Each option overrides a setting that could hide or disguise a part of the commit.
    command = (
        "--no-literal-pathspecs",  # The patterns below use pathspec magic.
        *("-c", "core.quotePath=false"),
        "show",
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
        "--no-renames",
        "--no-relative",
        "--no-show-signature",
        "--root",
        "--diff-merges=first-parent",
        "--ignore-submodules=none",
    )
    parts = [repository.text(*command, "--format=fuller", "--name-status", commit, "--")]
    if patch:
        # A NUL byte or an attribute could make a note look binary, so --text always shows notes as text.
        parts.append(repository.text(*command, "--format=", "--text", commit, "--", ":(icase)*.md"))
        parts.append(repository.text(*command, "--format=", commit, "--", ":(icase,exclude)*.md"))
    return "\n\n".join(part for part in parts if part)


# The history of files


def versions_named(repository: Repository, revision: str, name: str) -> list[trees.Change]:
    """Return each change up to `revision` that wrote a file called `name` in any folder, newest first."""
    pathspec = f":(glob)**/{name}"  # This magic needs --no-literal-pathspecs.
    ids = repository.run("--no-literal-pathspecs", "rev-list", "--topo-order", revision, "--", pathspec)
    options = (
        "--stdin",
        "--root",  # Show the files of a commit that has no parent.
        "-m",  # Compare a merge with each of its parents.
        "--no-commit-id",
        "--diff-filter=d",  # Leave out deletions.
        *trees.RAW_DIFF,
    )
    records = repository.records("--no-literal-pathspecs", "diff-tree", *options, "--", pathspec, stdin=ids)
    return trees.parse_changes(records)


def first_commit(repository: Repository, revision: str, path: str) -> FirstCommit | None:
    """Return the author and day of the commit that added a file, or None if no commit did."""
    options = (
        "-1",
        "--diff-filter=A",
        "--no-renames",  # A file that was moved here counts as added.
        "--no-patch",
        "--no-show-signature",  # log.showSignature would add lines to the output.
        "--format=%as %an",
    )
    output = repository.text("log", *options, revision, "--", path)
    if not output:
        return None
    day, _, author = output.partition(" ")
    return FirstCommit(author, day)


def last_changed(
    repository: Repository, revision: str, prefix: str, paths: Collection[str], within: Sequence[str] = ()
) -> dict[str, date]:
    """Return the day of the last commit up to `revision` that changed each path. Uncommitted paths are left out.

    `within` names folders that hold all of the paths, which saves reading the rest of a large repository's history.
    """
    remaining = {prefix + path for path in paths}
    if not remaining:
        return {}
    pathspecs = list(remaining) if len(remaining) <= _MAX_PATHSPECS else list(within)

    days = {}
    # If the garbage collector closed the generator, a Ctrl-C while it stops git would be printed and then ignored.
    with closing(_changed_paths(repository, revision, "%as", pathspecs)) as changes:
        for day, path in changes:
            if path in remaining:
                remaining.remove(path)
                days[path.removeprefix(prefix)] = date.fromisoformat(day)
            if not remaining:
                break
    return days


def last_committed(repository: Repository, prefix: str, folder: str) -> dict[str, DatedCommit]:
    """Return the last commit that changed each path that `folder` ever had."""
    commits: dict[str, DatedCommit] = {}
    for header, path in _changed_paths(repository, "HEAD", "%H %at %ct", [prefix + folder]):
        commit_id, *dates = header.split()
        # Take the later of the author's and the committer's dates, because `git commit --date` sets only one.
        later = max(int(seconds) for seconds in dates)
        commits.setdefault(path.removeprefix(prefix), DatedCommit(commit_id, later))
    return commits


def first_to_match(repository: Repository, path: str, pattern: str) -> DatedCommit | None:
    """Return the first commit that gave a file a line which matches a regular expression."""
    if repository.resolve("HEAD") is None:
        return None
    options = ("-z", "--reverse", "--no-show-signature", "--format=%H %ct", f"-G{pattern}")
    records = repository.records("log", *options, "HEAD", "--", path)
    if not records:
        return None
    commit_id, seconds = records[0].split()
    return DatedCommit(commit_id, int(seconds))


def _changed_paths(
    repository: Repository, revision: str, header_format: str, pathspecs: Sequence[str]
) -> Generator[tuple[str, str], None, None]:
    """Yield the header of the commit and the path of each change, newest first. Closing the generator stops git."""
    options = (
        "-z",
        "--name-only",
        "--no-renames",  # List both paths of a move.
        "--root",  # This overrides log.showRoot.
        "--no-show-signature",  # log.showSignature would add lines to the output.
        f"--format=/{header_format}",  # No path starts with "/", so that marks the start of a commit.
    )
    with repository.start("log", *options, revision, "--", *pathspecs) as process:
        assert process.stdout
        header = ""
        incomplete = b""
        try:
            while chunk := os.read(process.stdout.fileno(), _READ_BYTES):
                complete, separator, incomplete = (incomplete + chunk).rpartition(b"\0")
                for record in os.fsdecode(complete + separator).split("\0")[:-1]:
                    text = record.removeprefix("\n")
                    if text.startswith("/"):
                        header = text.removeprefix("/")
                    else:
                        yield header, text
        finally:
            process.kill()
