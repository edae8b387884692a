"""`fedmem lint --since`: work out which commits a push added, and check them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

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
from fedmem.vault.snapshot import batches
from fedmem.vault.vault import Vault

_USUAL_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_FULL_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_REGULAR_MODES = (trees.PLAIN, trees.EXECUTABLE)
_CONTEXT_BYTES = 1024  # A secret's label, or the header of a private key, may be on the lines before it.


class _Branch(NamedTuple):
    name: str
    tip: str


def check_range(vault: Vault, since: str, default_branch: str | None = None) -> list[Finding]:
    """Return the policy violations and the secrets in the commits after `since`.

    A secret that is still in its file is left out, because linting the working tree reports it.
    """
    repository = vault.git
    require_whole_history(repository)
    head = repository.resolve("HEAD")
    if head is None:
        return []

    base = _last_checked_commit(repository, head, since.strip(), default_branch)
    commits = history.read_commits(repository, f"{base}..{head}" if base else head)
    result = audit(repository, vault.prefix, vault.cache, base, commits)
    secrets = secrets_added(vault, commits, result.rotated, partial(_read_from_disk, vault))
    return [*result.findings, *secrets]


def require_whole_history(repository: Repository) -> None:
    """Raise Refusal if the repository is a shallow clone."""
    if history.is_shallow(repository):
        remedy = 'Run `git fetch --unshallow`. In CI, set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: "0"` (GitLab).'
        raise Refusal("this is a shallow clone, so its commits cannot be checked", remedy)


def _last_checked_commit(repository: Repository, head: str, since: str, default_branch: str | None) -> str | None:
    """Return the last commit that counts as already checked, or None to check the whole history."""
    is_first_push = history.is_null(since)
    old_tip = None
    if not is_first_push:
        old_tip = repository.resolve(since)
        if old_tip and history.is_ancestor(repository, old_tip, head):
            return old_tip
        # After a force-push a fresh clone lacks the old tip, so a full id may be missing. A missing name is a mistake.
        if old_tip is None and not _FULL_COMMIT_ID.fullmatch(since):
            remedy = "Name a commit, such as origin/main. You may need to run `git fetch` first."
            raise FedmemError(f"there is no commit {since}", remedy)

    default = _find_default_branch(repository, default_branch)
    if default and not _is_on_branch(repository, head, default):
        # HEAD is on a new or rebased branch.
        return default.tip
    if is_first_push:
        return None
    if old_tip and history.branch_named(repository, since):
        # `since` is a branch that is ahead of this one, as it may be after a fetch.
        return old_tip
    raise Refusal(
        f"the default branch was rewound or rewritten: it no longer holds {since[:10]}, so commits may have been lost",
        f"To restore them, run `git merge {since[:10]}` in a clone that has that commit, and push. If this was "
        "intended, check the whole history with `fedmem lint --since 0`. The next push is checked as usual.",
    )


def _find_default_branch(repository: Repository, given_name: str | None) -> _Branch | None:
    names = [given_name] if given_name else _USUAL_DEFAULT_BRANCHES
    for name in names:
        tip = repository.resolve(name)
        if tip:
            return _Branch(name, tip)
    return None


def _is_on_branch(repository: Repository, head: str, branch: _Branch) -> bool:
    current_name = history.current_branch(repository)
    branch_name = history.branch_named(repository, branch.name)
    if current_name and branch_name:
        return current_name == branch_name
    # A CI runner may check out a commit without a branch, and then only the history can tell.
    return history.is_ancestor(repository, head, branch.tip)


def _read_from_disk(vault: Vault, path: str) -> bytes:
    """Return a file's content in the working tree, or no bytes if it is missing or unreadable."""
    tree = vault.working_tree([path])
    if not tree.is_file(path):
        return b""
    try:
        return tree.read(path, limits.MAX_FILE_BYTES)
    except (FedmemError, OSError):
        return b""


def secrets_added(
    vault: Vault,
    commits: Sequence[Commit],
    rotated: Collection[str],
    read_current: Callable[[str], bytes] | None = None,
) -> Iterator[Finding]:
    """Yield a finding for each secret, at the first commit that adds it.

    The secrets of the commits in `rotated` are skipped. So is a secret that `read_current(path)` still holds.
    """
    blobs = Blobs(vault.git)
    seen: set[str] = set()
    for commit, change in _suspect_changes(blobs, vault.prefix, commits):
        found = _secrets_in(_read_file(blobs, change.new_mode, change.new_id))
        added = found.keys() - seen
        if added:
            added.difference_update(_secrets_in(_read_file(blobs, change.old_mode, change.old_id)))
        if added and read_current is not None:
            added.difference_update(_secrets_in(read_current(change.path)))
        if not added:
            continue
        if commit.id in rotated:
            seen.update(added)
            continue

        # The linter decides what is reported, because it applies that commit's markers, settings and baseline.
        for finding in lint_tree(vault, vault.commit(commit.id), [change.path]):
            if not finding.rule.startswith("secret/"):
                continue
            on_this_line = {secret for secret in added - seen if finding.line in found[secret]}
            if on_this_line:
                seen.update(on_this_line)
                yield _as_history_finding(finding, commit.id)


def _suspect_changes(blobs: Blobs, prefix: str, commits: Sequence[Commit]) -> list[tuple[Commit, trees.Change]]:
    """Return the changes that may add a secret, in the order of the commits."""
    written = []
    by_path: dict[str, list[trees.Change]] = {}
    for commit in commits:
        for change in commit.within(prefix):
            if change.new_mode in _REGULAR_MODES:
                written.append((commit, change))
                by_path.setdefault(change.path, []).append(change)

    # A file's versions are read one after another, so that what a log already held is not scanned again.
    suspects = set()
    previous_id = ""
    previous = b""
    changes = list(chain.from_iterable(by_path.values()))
    for change, data in zip(changes, _read_all(blobs, [change.new_id for change in changes]), strict=True):
        old = previous if change.old_id == previous_id else b""
        if _secrets_in(_part_to_scan(old, data)):
            suspects.add(change)
        previous_id = change.new_id
        previous = data
    return [(commit, change) for commit, change in written if change in suspects]


def _read_all(blobs: Blobs, blob_ids: Sequence[str]) -> Iterator[bytes]:
    for batch in batches(blob_ids):
        blobs.request(batch)
        for blob_id in batch:
            yield _read_file(blobs, trees.PLAIN, blob_id)


def _part_to_scan(old: bytes, new: bytes) -> bytes:
    """Return the whole new version or, if it only appends to the old one, the addition and some lines before it."""
    if len(old) <= _CONTEXT_BYTES or not new.startswith(old):
        return new
    start = old.rfind(b"\n", 0, -_CONTEXT_BYTES) + 1
    first_line = old[start:].partition(b"\n")[0]
    if b"|" in first_line:  # A table's heading, however far above, can make a cell a password.
        return new
    return new[start:]


def _read_file(blobs: Blobs, mode: str, blob_id: str) -> bytes:
    """Return a regular file's content. Anything else, and a file that is too large, gives no bytes."""
    if mode not in _REGULAR_MODES:
        return b""
    try:
        return blobs.read(blob_id, limits.MAX_FILE_BYTES)
    except TooLarge:
        return b""


def _secrets_in(data: bytes) -> dict[str, set[int]]:
    """Return each secret in a file, with the numbers of the lines that it is on."""
    # Secrets are ASCII, so removing the NUL bytes reveals them in UTF-16 and UTF-32 too.
    valid_utf8 = data.replace(b"\0", b"").decode(errors="replace").encode()
    text = decode(valid_utf8)
    secrets = find_secrets(text)
    if not secrets:
        return {}
    lines = Lines(text)
    found: dict[str, set[int]] = {}
    for secret in secrets:
        line, _column = lines.position(secret.start)
        found.setdefault(text[secret.start : secret.end], set()).add(line)
    return found


def _as_history_finding(finding: Finding, commit: str) -> Finding:
    remedy = (
        "The secret stays in the history even after it is removed from the file. Replace it where it was issued, "
        f"then run `fedmem ratify --rotated {commit[:10]}`."
    )
    return finding._replace(remedy=remedy, commit=commit, fix=None)
