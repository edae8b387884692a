"""The one routine with which fedmem commits files.

The checks run in this process and not through the git hooks, because pre-commit stashes unstaged changes, which can
undo what another program writes meanwhile.

Staging a file stores its content in `.git/objects`, where it outlives a refusal. So files are scanned first.
"""

import posixpath
from collections.abc import Callable, Collection, Mapping, Sequence

from fedmem.actor import Actor
from fedmem.errors import Refusal
from fedmem.git import commits, trees
from fedmem.lint.engine import lint_tree, view_of
from fedmem.lint.model import Finding
from fedmem.lint.rules import secret, size
from fedmem.policy import stamps
from fedmem.policy.messages import refusal
from fedmem.policy.staged import Staged, find_problems, read_staged
from fedmem.vault import layout
from fedmem.vault.snapshot import Overlay, Snapshot, WorkingTree
from fedmem.vault.vault import Vault

# A check looks at what is about to be committed, and raises an exception to stop the commit.
Check = Callable[[Vault, Actor, Staged], None]

_SECRET_RULES = {rule.id for rule in secret.RULES}


class FileErrors(Refusal):
    """The commit was not made, because the write policy or the linter found errors."""

    def __init__(self, errors: list[Finding]) -> None:
        error = refusal("the commit was not made, since it would have errors", errors)
        super().__init__(error.message, error.remedy)
        self.errors = errors

    def by_file(self, paths: Collection[str]) -> dict[str, str]:
        """Return each of `paths` that has an error of its own, with a description of its first one."""
        reasons: dict[str, str] = {}
        for error in self.errors:
            if error.path in paths:
                line = f"line {error.line}: " if error.line > 1 else ""
                reasons.setdefault(error.path, f"{line}{error.rule}: {error.message}")
        return reasons

    def blame(self, paths: Collection[str]) -> dict[str, str]:
        """Return all of `paths` with one reason. When the errors are in other files, any of them may be the cause."""
        first = self.errors[0]
        return dict.fromkeys(
            paths, f"committing it would cause an error in {first.path}: {first.rule}: {first.message}"
        )


def require_no_errors(vault: Vault, actor: Actor, staged: Staged) -> None:
    """Raise FileErrors if the write policy or the linter finds an error."""
    errors = [finding for finding in find_problems(vault, actor, staged) if finding.severity == "error"]
    if errors:
        raise FileErrors(errors)


def commit_paths(
    vault: Vault,
    actor: Actor,
    paths: Sequence[str],
    message: str | Callable[[Staged], str],
    *,
    check: Check | None = require_no_errors,
    sign: bool = True,
    allow_empty: bool = False,
) -> str | None:
    """Commit only these paths, as they are on disk, and return the commit's id. Return None if nothing differs.

    The paths are relative to the vault. The message, or the function that writes it, gets the actor's stamp.
    With `sign`, the commit is signed if the user's git settings ask for that. This takes the vault's lock.

    Whatever the check, a secret raises FileErrors. A vault's first commit skips the check, and is made
    even if git does not know the user:

        with setup.some_identity(vault.git):
            commit_paths(vault, actor, paths, "Create the vault", check=None, allow_empty=True)
    """
    repository = vault.git
    repository_paths = [posixpath.normpath(vault.prefix + path) for path in paths]
    with vault.lock():
        commits.require_ready(repository)
        parent = repository.resolve("HEAD")
        base = parent or trees.empty_tree(repository)

        # A temporary index keeps whatever else the user has staged out of the commit.
        with commits.temporary_index(repository, parent) as env:
            _scan_and_stage(vault, paths, env)
            staged = read_staged(vault, base, env)
            if not staged.changes and not allow_empty:
                commits.copy_to_index(repository, repository_paths, env)
                return None
            if check is not None:
                check(vault, actor, staged)
            tree = commits.write_tree(repository, env)

            text = message if isinstance(message, str) else message(staged)
            text = stamps.stamped(text, stamps.stamp_for(actor))

            # Update the real index before HEAD. If this is interrupted, the files are staged and never look reverted.
            commits.copy_to_index(repository, repository_paths, env)

        commit = commits.create_commit(repository, tree, [parent] if parent else [], text, sign=sign)
        subject = text.partition("\n")[0]
        commits.move_head(repository, parent, commit, reason=f"commit: {subject}")
        return commit


def _scan_and_stage(vault: Vault, paths: Sequence[str], env: Mapping[str, str]) -> None:
    """Stage the files in a temporary index. If one holds a secret, raise FileErrors and write no object."""
    on_disk = WorkingTree(vault.root, paths)
    # Agents append to the drop box at any time, so git is given the very bytes that were scanned.
    pinned = {}
    if on_disk.is_file(layout.DROP_BOX):
        pinned[layout.DROP_BOX] = (vault.root / layout.DROP_BOX).read_bytes()

    findings = _unsafe_content(vault, Overlay(on_disk, pinned))
    if findings:
        raise FileErrors(findings)
    commits.stage(vault.git, [vault.prefix + path for path in paths if path not in pinned], env)
    for path, data in pinned.items():
        commits.stage_bytes(vault.git, vault.prefix + path, data, env)


def _unsafe_content(vault: Vault, files: Snapshot) -> list[Finding]:
    """Return the errors for the secrets in these files, under the settings that the commit would have."""
    too_large = []
    suspects = set()
    for path, facts in view_of(vault, files).all_facts.items():
        for finding in facts.findings:
            if finding.rule in _SECRET_RULES:
                suspects.add(path)
            elif finding.rule == size.FILE.id and layout.in_inbox(path):
                too_large.append(finding)
    if not suspects:
        return too_large

    # Only the whole linter knows which of these a person has marked as no secret.
    settings = [path for path in (layout.CONFIG, layout.BASELINE) if files.is_file(path)]
    after = Overlay(vault.commit(), {path: files.read(path) for path in [*suspects, *settings]})
    findings = lint_tree(vault, after, sorted(suspects))
    return too_large + [
        finding for finding in findings if finding.rule in _SECRET_RULES and finding.severity == "error"
    ]
