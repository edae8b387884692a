"""Reading a repository's history: commits, how they are related, and when files changed."""

import os
import re
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from datetime import date
from typing import NamedTuple

from fedmem.git import trees
from fedmem.git.repository import Repository


class Commit(NamedTuple):
    id: str
    tree: str
    parents: list[str]
    committer: str  # an e-mail address
    message: str
    # Paths are from the repository's root. A merge lists what differs from every parent; its old side is that of a
    # parent which lacks the file, if there is one.
    changes: list[trees.Change]

    def within(self, prefix: str) -> list[trees.Change]:
        inside = (change for change in self.changes if change.path.startswith(prefix))
        return [change._replace(path=change.path[len(prefix) :]) for change in inside] if prefix else self.changes


def read_commits(repository: Repository, *revisions: str) -> list[Commit]:
    """The commits that `git rev-list` selects: parents first, and a first parent's line before the other's."""
    ids = repository.run("rev-list", "--topo-order", "--reverse", *revisions, "--")
    # Plumbing, since many settings change what `git log` shows.
    options = ("--stdin", "--always", "--root", "-c", "--encoding=UTF-8", "--format=%H%x00%T%x00%P%x00%ce%x00%B")
    records = iter(repository.records("diff-tree", *options, *trees.RAW_DIFF, stdin=ids) if ids else ())
    commits: list[Commit] = []
    for record in filter(None, (record.lstrip("\n") for record in records)):
        if record[0] == ":":
            commits[-1].changes.append(_change(record, next(records)))
        else:
            commits.append(Commit(record, next(records), next(records).split(), next(records), next(records), []))
    return commits


def _change(entry: str, path: str) -> trees.Change:
    """An entry is a colon for each parent, a mode for each side, an id for each side, and a status."""
    fields = entry.lstrip(":").split(" ")
    sides = len(fields) // 2
    modes, ids = fields[:sides], fields[sides:-1]
    old = modes.index(trees.ABSENT) if trees.ABSENT in modes[:-1] else 0
    return trees.Change(path, modes[old], modes[-1], ids[old], ids[-1])


def ancestors(commits: Sequence[Commit], tip: str) -> Iterator[str]:
    """`tip` and its ancestors, as far as `commits` has them."""
    wanted = {tip}
    for commit in reversed(commits):
        if commit.id in wanted:
            wanted.update(commit.parents)
            yield commit.id


def merge_bases(repository: Repository, one: str, other: str) -> list[str]:
    return repository.text("merge-base", "--all", one, other, ok=(0, 1)).split()


def is_ancestor(repository: Repository, older: str, newer: str) -> bool:
    return merge_bases(repository, older, newer) == [older]


def is_shallow(repository: Repository) -> bool:
    return repository.text("rev-parse", "--is-shallow-repository") == "true"


def current_branch(repository: Repository) -> str | None:
    return repository.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).removeprefix("refs/heads/") or None


def branch_named(repository: Repository, revision: str) -> str | None:
    """The branch that `revision` stands for, without its remote; None for a tag, an id or an expression."""
    full = repository.text("rev-parse", "--verify", "--quiet", "--symbolic-full-name", revision, ok=(0, 1))
    branch = re.fullmatch(r"refs/(?:heads|remotes/[^/]+)/(.+)", full)
    return branch and branch[1]


def is_null(revision: str) -> bool:
    """Whether it is how git and CI hosts say "no commit": all zeros, or nothing."""
    return not revision.strip("0")


def show(repository: Repository, commit: str, *, patch: bool) -> str:
    """A commit for a person to read, with its patch or only its files. No setting can hide a part of it."""
    plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-relative", "--no-show-signature")
    whole = ("--format=fuller", "--root", "--diff-merges=first-parent", "--ignore-submodules=none")
    command = ("-c", "core.quotePath=false", "show", *plain, *whole)
    if not patch:
        return repository.text(*command, "--name-status", commit, "--")
    # A NUL byte or an attribute would pass a note off as binary, so notes are always shown as text.
    notes = repository.text("--no-literal-pathspecs", *command, "--format=", "--text", commit, "--", ":(icase)*.md")
    rest = repository.text("--no-literal-pathspecs", *command, "--format=", commit, "--", ":(icase,exclude)*.md")
    return "\n\n".join(filter(None, (show(repository, commit, patch=False), notes, rest)))


def versions_named(repository: Repository, revision: str, name: str) -> list[trees.Change]:
    """Each change, up to `revision` and newest first, that wrote a file of this name in any folder."""
    commits = repository.run("--no-literal-pathspecs", "rev-list", "--topo-order", revision, "--", _anywhere(name))
    options = ("--stdin", "--root", "-m", "--no-commit-id", "--diff-filter=d", *trees.RAW_DIFF)
    records = repository.records("--no-literal-pathspecs", "diff-tree", *options, "--", _anywhere(name), stdin=commits)
    return trees.parse_changes(records)


def _anywhere(name: str) -> str:
    return f":(glob)**/{name}"


_MAX_PATHSPECS = 100  # git compares each changed path with each of them


def last_changed(repository: Repository, revision: str, prefix: str, paths: Collection[str]) -> dict[str, date]:
    """The day of the last commit, up to `revision`, that changed each path. A path in no commit is left out."""
    wanted = {prefix + path: path for path in paths}
    found: dict[str, date] = {}
    narrow = list(wanted) if len(wanted) <= _MAX_PATHSPECS else []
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


class FirstCommit(NamedTuple):
    author: str
    day: str


def commit_on(repository: Repository, revision: str, day: date) -> str | None:
    """The last commit of `revision`'s own line, not of a branch merged later, by the end of a local day."""
    # Git reads a year outside this range as today.
    day = min(max(day, date(1970, 1, 2)), date(2099, 12, 30))
    return repository.text("rev-list", "-1", "--first-parent", f"--before={day} 23:59:59", revision, "--") or None


def first_commit(repository: Repository, revision: str, path: str) -> FirstCommit | None:
    """The author and day of the commit that added a file."""
    options = ("-1", "--diff-filter=A", "--no-renames", "--no-patch", "--no-show-signature", "--format=%as %an")
    day, _, author = repository.text("log", *options, revision, "--", path).partition(" ")
    return FirstCommit(author, day) if day else None
