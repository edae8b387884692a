"""The pre-receive hook that enforces the write policy on a git server, and installing that hook."""

import os
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from fedmem.errors import FedmemError, Refusal
from fedmem.git import history, trees
from fedmem.git.repository import Repository
from fedmem.git.setup import bare_hooks_folder
from fedmem.lint.model import Finding
from fedmem.paths import vault_among
from fedmem.policy.audit import audit
from fedmem.policy.history import secrets_added
from fedmem.policy.messages import refusal
from fedmem.vault.plan import write_atomically
from fedmem.vault.vault import Vault

_HOOK_MARKER = "# Written by `fedmem git-hook install`."


class _BareVault(Vault):
    """A vault in a server's repository. It has commits, but no files on disk and no cache."""

    def __init__(self, repository: Repository, prefix: str) -> None:
        super().__init__(repository.top, cached=False)
        self.repository = repository
        self.prefix = prefix


def install(folder: Path) -> Path:
    """Make a bare repository check each push with this installation of fedmem. Return the path of the hook."""
    file = bare_hooks_folder(folder) / "pre-receive"
    if file.exists() and _HOOK_MARKER.encode() not in file.read_bytes():
        remedy = "Make that hook pass its input to `fedmem git-hook pre-receive`, and fail when that fails."
        raise FedmemError(f"{file} already exists, so it was not changed", remedy)
    # The hook names Python by its full path, because fedmem is seldom on a server's PATH.
    # -P keeps the repository's folder off the import path.
    python = shlex.quote(Path(sys.executable).as_posix())
    script = f"#!/bin/sh\n{_HOOK_MARKER}\nexec {python} -P -m fedmem git-hook pre-receive\n"
    write_atomically(file, script.encode())
    file.chmod(0o755)
    return file


def check_push(updates: Iterable[bytes]) -> None:
    """Raise Refusal if a push breaks the write policy or adds a secret. Each update is a line `OLD NEW REF`."""
    # Git runs the hook in the repository's own folder.
    repository = Repository(Path.cwd(), Path.cwd())
    findings = []
    for update in updates:
        old, new, ref = (os.fsdecode(word) for word in update.split())
        findings += _check_update(repository, old, new, ref)
    if findings:
        # Several refs may bring the same commit.
        unique_findings = list(dict.fromkeys(findings))
        raise refusal("the write policy refuses this push", unique_findings)


def _check_update(repository: Repository, old: str, new: str, ref: str) -> list[Finding]:
    is_created = history.is_null(old)
    is_deleted = history.is_null(new)
    default_tip = repository.resolve("HEAD")
    if default_tip:
        is_default_branch = ref == f"refs/heads/{history.current_branch(repository)}"
    else:
        # HEAD names a branch that was never pushed, so any branch may be the one that people use.
        is_default_branch = ref.startswith("refs/heads/")

    if is_default_branch and not is_created and (is_deleted or not history.is_ancestor(repository, old, new)):
        remedy = "Pull and merge first. To undo a commit, use `git revert`."
        raise Refusal(f"this push would drop commits from {ref}", remedy)
    if is_deleted:
        return []

    tip = repository.resolve(new)
    if tip is None or not ref.startswith(("refs/heads/", "refs/tags/")):
        raise Refusal(f"{ref} is not a branch or a tag of a commit", "Push only branches and tags of commits.")

    if default_tip:
        base: str | None = default_tip
    elif not is_created:
        base = repository.resolve(old)
    elif history.has_branches(repository):
        remedy = "On the server, run `git symbolic-ref HEAD refs/heads/main`, with the name of the vault's branch."
        raise Refusal(f"the server has no default branch, so it has no policy to check {ref} against", remedy)
    else:
        base = None  # This is the first push to the server.

    commits = history.read_commits(repository, f"{base}..{tip}" if base else tip)
    prefix = _vault_prefix(repository, base, commits)
    vault = _BareVault(repository, prefix)
    result = audit(repository, prefix, vault.cache, base, commits)
    return [*result.findings, *secrets_added(vault, commits, result.rotated)]


def _vault_prefix(repository: Repository, base: str | None, commits: Sequence[history.Commit]) -> str:
    """Return the vault's folder in `base`. If `base` has no vault, return the folder where the commits create one."""
    if base:
        prefix = vault_among(trees.list_tree(repository, base, "").ids)
        if prefix is not None:
            return prefix
    changed_paths = []
    for commit in commits:
        changed_paths += [change.path for change in commit.changes]
    return vault_among(changed_paths) or ""
