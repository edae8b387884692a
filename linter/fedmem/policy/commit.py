"""fedmem's own commits. They are checked in-process: pre-commit's stash can undo what another program writes."""

from collections.abc import Sequence

from fedmem.actor import Actor
from fedmem.errors import Refusal
from fedmem.git import commits, trees
from fedmem.policy import stamps
from fedmem.policy.staged import lint_staged
from fedmem.vault.vault import Vault

_ERRORS_SHOWN = 10


def commit_paths(
    vault: Vault, actor: Actor, paths: Sequence[str], message: str, *, allow_empty: bool = False
) -> str | None:
    """Commit just these paths, as they are on disk. Returns the commit, or None if nothing differs.

    The commit is stamped for the actor. Raises Refusal if it has errors.
    """
    repository = vault.git
    names = [vault.prefix + path for path in paths]
    stamp = stamps.stamp_for(actor)
    with vault.lock():
        commits.require_ready(repository)
        parent = repository.resolve("HEAD")
        with commits.side_index(repository, parent, names) as env:
            if not (allow_empty or trees.staged_changes(repository, parent or trees.empty_tree(repository), env=env)):
                commits.stage(repository, names)
                return None
            if errors := [finding for finding in lint_staged(vault, actor, env) if finding.severity == "error"]:
                rows = [f"  {each.path}:{each.line}: {each.rule}: {each.message}. {each.remedy}" for each in errors]
                raise Refusal("the commit was not made, since it would have errors:", "\n".join(rows[:_ERRORS_SHOWN]))
            # The real index goes first: if this is cut off, the files are staged, and never seem reverted.
            commits.stage(repository, names)
            return commits.commit_index(repository, env, parent, stamps.stamped(message, stamp))
