"""`fedmem lint --since`: which commits a push brought, and what is wrong with them."""

import re
from contextlib import suppress

from fedmem.errors import FedmemError, Refusal
from fedmem.git import ranges
from fedmem.git.repository import Repository
from fedmem.lint.audit import audit
from fedmem.lint.history_secrets import secrets_added
from fedmem.lint.model import Finding
from fedmem.vault import limits
from fedmem.vault.vault import Vault

_USUAL_DEFAULTS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


def check_range(vault: Vault, since: str, default_branch: str | None = None) -> list[Finding]:
    """The findings in the commits after `since`. A secret that is still in its file is left to the lint of the tree."""
    repository = vault.git
    require_whole_history(repository)
    if (head := repository.resolve("HEAD")) is None:
        return []
    base = _base(repository, head, since.strip(), default_branch)
    commits = ranges.read_commits(repository, f"{base}..{head}" if base else head)
    verdict = audit(repository, vault.prefix, vault.cache, base, commits)

    def on_disk(path: str) -> bytes:
        tree = vault.working_tree([path])
        with suppress(FedmemError, OSError):
            return tree.read(path, limits.FILE_BYTES) if tree.is_file(path) else b""
        return b""

    return [*verdict.findings, *secrets_added(vault, commits, verdict.rotated, on_disk)]


def require_whole_history(repository: Repository) -> None:
    if ranges.is_shallow(repository):
        remedy = 'Run `git fetch --unshallow`. In CI, set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: "0"` (GitLab).'
        raise Refusal("this is a shallow clone, so its commits cannot be checked", remedy)


def _base(repository: Repository, head: str, since: str, default_branch: str | None) -> str | None:
    """The last commit that is taken as checked, or None to start at the root."""
    is_new = ranges.is_null(since)
    named = None if is_new else repository.resolve(since)
    if named and ranges.is_ancestor(repository, named, head):
        return named
    # A force-push leaves the old tip out of a fresh clone; a name that is not there is a slip.
    if not (is_new or named or re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", since)):
        raise FedmemError(
            f"there is no commit {since}", "Name a commit, such as origin/main; `git fetch` may bring it."
        )
    candidates = [default_branch] if default_branch else _USUAL_DEFAULTS
    name, tip = next(((each, tip) for each in candidates if (tip := repository.resolve(each))), ("", None))
    if tip and not _is_on_default(repository, head, name, tip):
        return tip  # a new or rebased branch
    if is_new:
        return None
    if named and ranges.branch_named(repository, since):
        return named  # a branch that is ahead of this one, as after a fetch
    raise Refusal(
        f"the default branch was rewound or rewritten: it no longer holds {since[:10]}, so commits may have been lost",
        f"To restore them, run `git merge {since[:10]}` in a clone that has that commit, and push. If it was meant, "
        "check the whole history with `fedmem lint --since 0`; the next push is checked as usual.",
    )


def _is_on_default(repository: Repository, head: str, name: str, tip: str) -> bool:
    """By the branches' names. Where a CI runner has checked out a bare commit, only the history can tell."""
    branch, default = ranges.current_branch(repository), ranges.branch_named(repository, name)
    return branch == default if branch and default else ranges.is_ancestor(repository, head, tip)
