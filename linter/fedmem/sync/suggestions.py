"""Committing what waits in the inbox, as an agent's work, whoever runs the sync."""

from typing import NamedTuple

from fedmem.git import advance, commits, merges, trees
from fedmem.guards import stamps
from fedmem.guards.policy import agent_may_write, objection
from fedmem.inbox import drop_box
from fedmem.lint.engine import lint_staged
from fedmem.vault.vault import Vault


class Gathered(NamedTuple):
    committed: list[str]
    held: dict[str, str]  # a file in the inbox that may not be committed, and why
    left: list[str]  # uncommitted changes that are a person's to commit


def commit_suggestions(vault: Vault, head: str) -> Gathered:
    """One bad file holds back only itself. Call it with the vault's lock held."""
    drop_box.empty(vault)  # a file for each entry merges cleanly, as one shared file does not
    on_disk, committed = vault.working_tree(), vault.commit(head)
    differing = sorted({path for path, _ in on_disk.ids.items() ^ committed.ids.items()})
    paths = [path for path in differing if path in on_disk and agent_may_write(path) is None]
    gathered = Gathered([], {}, sorted(set(differing).difference(paths)))
    while names := [vault.prefix + path for path in paths if path not in gathered.held]:
        with commits.side_index(vault.git, head, names) as env:
            changes = trees.staged_changes(vault.git, head, vault.prefix, env)
            faults = {each.path: why for each in changes if (why := objection(each, by_person=False))}
            if not faults:
                errors = (each for each in lint_staged(vault, env) if each.severity == "error")
                faults = {each.path: f"{each.rule}: {each.message}" for each in errors}
            if faults:
                own = {path: why for path, why in faults.items() if vault.prefix + path in names}
                elsewhere = "with it there would be an error in {}: {}".format(*min(faults.items()))
                gathered.held.update(own or dict.fromkeys(set(paths) - gathered.held.keys(), elsewhere))
                continue
            if changes:
                message = stamps.stamped(f"Add {len(changes):,} to the inbox", stamps.AGENT)
                commit = advance.unsigned_commit(vault.git, merges.index_tree(vault.git, env), [head], message)
                commits.stage(vault.git, names)  # first, so that if this is cut off the files never seem deleted
                advance.move_head(vault.git, head, commit)
            return gathered._replace(committed=[change.path for change in changes])
    return gathered
