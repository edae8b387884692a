"""What the names of branches and commits refer to, and how two commits are related."""

import re

from fedmem.git.repository import Repository

_BRANCH_REF = re.compile(r"refs/(?:heads|remotes/[^/]+)/(.+)")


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
