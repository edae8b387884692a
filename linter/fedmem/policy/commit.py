"""The one routine with which fedmem commits files.

The checks run in this process and not through the git hooks, because pre-commit stashes unstaged changes, which can
undo what another program writes meanwhile.
"""

from collections.abc import Callable, Sequence

from fedmem.actor import Actor
from fedmem.git import commits, trees
from fedmem.policy import stamps
from fedmem.policy.messages import refusal
from fedmem.policy.staged import Staged, find_problems, read_staged
from fedmem.vault.vault import Vault

# A check looks at what is about to be committed, and raises an exception to stop the commit.
Check = Callable[[Vault, Actor, Staged], None]


def require_no_errors(vault: Vault, actor: Actor, staged: Staged) -> None:
    """Raise Refusal if the write policy or the linter finds an error."""
    errors = [finding for finding in find_problems(vault, actor, staged) if finding.severity == "error"]
    if errors:
        raise refusal("the commit was not made, since it would have errors", errors)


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

    A vault's first commit skips the check, and is made even if git does not know the user:

        with setup.some_identity(vault.git):
            commit_paths(vault, actor, paths, "Create the vault", check=None, allow_empty=True)
    """
    repository = vault.git
    repository_paths = [vault.prefix + path for path in paths]
    with vault.lock():
        commits.require_ready(repository)
        parent = repository.resolve("HEAD")
        base = parent or trees.empty_tree(repository)

        # A temporary index keeps whatever else the user has staged out of the commit.
        with commits.temporary_index(repository, parent) as env:
            commits.stage(repository, repository_paths, env)
            staged = read_staged(vault, base, env)
            if not staged.changes and not allow_empty:
                commits.stage(repository, repository_paths)
                return None
            if check is not None:
                check(vault, actor, staged)
            tree = commits.write_tree(repository, env)

        text = message if isinstance(message, str) else message(staged)
        text = stamps.stamped(text, stamps.stamp_for(actor))

        # Update the real index before HEAD. If this is interrupted, the files are staged and never look reverted.
        commits.stage(repository, repository_paths)
        commit = commits.create_commit(repository, tree, [parent] if parent else [], text, sign=sign)
        subject = text.partition("\n")[0]
        commits.move_head(repository, parent, commit, reason=f"commit: {subject}")
        return commit
