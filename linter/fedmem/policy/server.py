"""The pre-receive hook of a vault's own server, and its install step."""

import os
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from fedmem.errors import FedmemError, Refusal
from fedmem.git import history, trees
from fedmem.git.repository import Repository
from fedmem.git.setup import bare_hooks_folder, has_branches
from fedmem.lint.model import Finding
from fedmem.paths import vault_among
from fedmem.policy.audit import audit
from fedmem.policy.staged import refusal
from fedmem.vault.cache import Cache
from fedmem.vault.plan import write_atomically

_MARK = "# Written by `fedmem git-hook install`."


def check_push(updates: Iterable[bytes]) -> None:
    """Each update is a line `OLD NEW REF`. Git runs the hook in the repository's own folder."""
    repository = Repository(Path.cwd(), Path.cwd())
    findings = [each for update in updates for each in _check_update(repository, *map(os.fsdecode, update.split()))]
    if findings:
        raise refusal("the write policy refuses this push", list(dict.fromkeys(findings)))


def _check_update(repository: Repository, old: str, new: str, ref: str) -> list[Finding]:
    default = repository.resolve("HEAD")
    # If HEAD names a branch that was never pushed, any branch may be the one that people use.
    is_default = ref == f"refs/heads/{history.current_branch(repository)}" if default else ref.startswith("refs/heads/")
    if (
        is_default
        and not history.is_null(old)
        and (history.is_null(new) or not history.is_ancestor(repository, old, new))
    ):
        raise Refusal(f"this push would drop commits from {ref}", "Pull and merge; undo a commit with `git revert`.")
    if history.is_null(new):
        return []
    if not ref.startswith(("refs/heads/", "refs/tags/")) or (tip := repository.resolve(new)) is None:
        raise Refusal(f"{ref} is not a branch or a tag of a commit", "Push only those.")
    if default is None and history.is_null(old) and has_branches(repository):
        remedy = "On the server, run `git symbolic-ref HEAD refs/heads/main`, with the name of the vault's branch."
        raise Refusal(f"the server has no default branch, so it has no policy to judge {ref} by", remedy)
    base = default or (None if history.is_null(old) else repository.resolve(old))
    commits = history.read_commits(repository, f"{base}..{tip}" if base else tip)
    written = [change.path for commit in commits for change in commit.changes]
    prefix = vault_among(trees.list_tree(repository, base, "").ids if base else ())
    prefix = (vault_among(written) or "") if prefix is None else prefix
    return audit(repository, prefix, Cache(None), base, commits).findings


def install(folder: Path) -> Path:
    """Make a bare repository check each push with this installation of fedmem. Returns the hook's file."""
    file = bare_hooks_folder(folder) / "pre-receive"
    if file.exists() and _MARK.encode() not in file.read_bytes():
        remedy = "Have that hook pass its input to `fedmem git-hook pre-receive`, and fail when that fails."
        raise FedmemError(f"{file} already exists, and was left as it is", remedy)
    # -P keeps the repository's folder off the import path. A server's PATH seldom has fedmem, hence the full name.
    python = shlex.quote(Path(sys.executable).as_posix())
    write_atomically(file, f"#!/bin/sh\n{_MARK}\nexec {python} -P -m fedmem git-hook pre-receive\n".encode())
    file.chmod(0o755)
    return file
