"""`fedmem lint --since`: which commits a push brought, and what is wrong with them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress

from fedmem import limits
from fedmem.errors import FedmemError, Refusal, TooLarge
from fedmem.git import history, trees
from fedmem.git.history import Commit
from fedmem.git.repository import Repository
from fedmem.git.trees import Blobs
from fedmem.lint.engine import lint_tree
from fedmem.lint.model import Finding
from fedmem.markdown.text import Lines, decode
from fedmem.policy.audit import audit
from fedmem.scan.secrets import find_secrets
from fedmem.vault.vault import Vault

_USUAL_DEFAULTS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


def check_range(vault: Vault, since: str, default_branch: str | None = None) -> list[Finding]:
    """The findings in the commits after `since`. A secret that is still in its file is left to the lint of the tree."""
    repository = vault.git
    require_whole_history(repository)
    if (head := repository.resolve("HEAD")) is None:
        return []
    base = _base(repository, head, since.strip(), default_branch)
    commits = history.read_commits(repository, f"{base}..{head}" if base else head)
    verdict = audit(repository, vault.prefix, vault.cache, base, commits)

    def on_disk(path: str) -> bytes:
        tree = vault.working_tree([path])
        with suppress(FedmemError, OSError):
            return tree.read(path, limits.FILE_BYTES) if tree.is_file(path) else b""
        return b""

    return [*verdict.findings, *secrets_added(vault, commits, verdict.rotated, on_disk)]


def require_whole_history(repository: Repository) -> None:
    if history.is_shallow(repository):
        remedy = 'Run `git fetch --unshallow`. In CI, set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: "0"` (GitLab).'
        raise Refusal("this is a shallow clone, so its commits cannot be checked", remedy)


def _base(repository: Repository, head: str, since: str, default_branch: str | None) -> str | None:
    """The last commit that is taken as checked, or None to start at the root."""
    is_new = history.is_null(since)
    named = None if is_new else repository.resolve(since)
    if named and history.is_ancestor(repository, named, head):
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
    if named and history.branch_named(repository, since):
        return named  # a branch that is ahead of this one, as after a fetch
    raise Refusal(
        f"the default branch was rewound or rewritten: it no longer holds {since[:10]}, so commits may have been lost",
        f"To restore them, run `git merge {since[:10]}` in a clone that has that commit, and push. If it was meant, "
        "check the whole history with `fedmem lint --since 0`; the next push is checked as usual.",
    )


def _is_on_default(repository: Repository, head: str, name: str, tip: str) -> bool:
    """By the branches' names. Where a CI runner has checked out a bare commit, only the history can tell."""
    branch, default = history.current_branch(repository), history.branch_named(repository, name)
    return branch == default if branch and default else history.is_ancestor(repository, head, tip)


_FILES = (trees.PLAIN, trees.EXECUTABLE)


def secrets_added(
    vault: Vault,
    commits: Sequence[Commit],
    rotated: Collection[str] = (),
    reported_elsewhere: Callable[[str], bytes] = lambda _: b"",
) -> Iterator[Finding]:
    """Each secret, at the first commit that adds it, unless `reported_elsewhere(path)` still holds it."""
    blobs = Blobs(vault.git)
    seen: set[str] = set()

    def read(mode: str, blob: str) -> bytes:
        try:
            return blobs.read(blob, limits.FILE_BYTES) if mode in _FILES else b""
        except TooLarge:
            return b""

    for commit in commits:
        for change in commit.within(vault.prefix):
            found = _secrets_in(read(change.new_mode, change.new_id))
            if not found.keys() - seen:
                continue
            known = _secrets_in(read(change.old_mode, change.old_id)) | _secrets_in(reported_elsewhere(change.path))
            new = {value: lines for value, lines in found.items() if value not in seen and value not in known}
            if commit.id in rotated:
                seen.update(new)
            elif new:
                # The linter has the last word, since it knows that commit's markers, settings and baseline.
                for finding in lint_tree(vault, vault.commit(commit.id), [change.path]):
                    values = {value for value, lines in new.items() if finding.line in lines} - seen
                    if values and finding.rule.startswith("secret/"):
                        seen.update(values)
                        yield _in_history(finding, commit.id)


def _secrets_in(data: bytes) -> dict[str, set[int]]:
    """Each secret with its lines. Keys are ASCII, so they show in any encoding once its padding is gone."""
    text = decode(data.replace(b"\0", b"").decode(errors="replace").encode())
    lines = Lines(text)
    found: dict[str, set[int]] = {}
    for start, end, _ in find_secrets(text):
        found.setdefault(text[start:end], set()).add(lines.place(start)[0])
    return found


def _in_history(finding: Finding, commit: str) -> Finding:
    remedy = (
        "The history keeps it even once it is removed. Replace it at its source, "
        f"then run `fedmem ratify --rotated {commit[:10]}`."
    )
    return finding._replace(remedy=remedy, commit=commit, fix=None)
