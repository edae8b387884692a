"""The write policy, for what is about to be committed. `lint.history` applies it to commits already made."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fedmem.git import merges, trees
from fedmem.guards.actor import current_actor
from fedmem.lint.model import TOP, Finding, Rule
from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.vault.vault import Vault

PROTECTED = Rule(
    "policy/protected",
    "error",
    "An agent is committing more than plain files in the inbox.",
    "Agents suggest and people decide: whatever is committed outside the inbox is served to every agent as memory.",
)
UNVOUCHED = Rule(
    "policy/unvouched",
    "error",
    "A commit changes protected files, and nothing shows that a person made it.",
    "Git hooks can be skipped, and agents commit under their user's name. So a protected change needs the hooks' "
    "stamp, a listed device or a later `fedmem ratify`; in adversarial mode, a listed signer's signature.",
)
RULES = [PROTECTED, UNVOUCHED]


def staged_base(vault: Vault) -> str:
    """What the index is compared with. In a merge that is git's own result: the other side's work is not ours."""
    head = vault.git.resolve("HEAD")
    if head is None:
        return trees.empty_tree(vault.git)
    others = merges.merge_heads(vault.git)
    return merges.merge_all(vault.git, [(head, *others)])[0].tree if len(others) == 1 else head


def check_staged(vault: Vault, base: str, changes: Sequence[trees.Change]) -> Iterator[Finding]:
    actor = current_actor()
    if not actor.is_agent:
        return
    from fedmem.guards.policy import objection

    refused = [(change, reason) for change in changes if (reason := objection(change, by_person=False))]
    if not refused or not _has_begun(vault):
        return
    remedy = (
        'Take it out of the commit (`git restore --staged PATH`) and suggest it: `fedmem propose "TEXT"`, or a new '
        f"note in {layout.INBOX}/. {actor.evidence} marks this as an agent's shell."
    )
    for change, reason in refused:
        yield PROTECTED.at(change.path, TOP, f"an agent {deed(change)} this file: {reason}", remedy)


def deed(change: trees.Change) -> str:
    if trees.ABSENT in (change.old_mode, change.new_mode):
        return "adds" if change.old_mode == trees.ABSENT else "deletes"
    return "changes"


def _has_begun(vault: Vault) -> bool:
    """The policy starts after the commit that first adds the settings, and removing them does not end it."""
    from fedmem.git.versions import versions_named

    return bool(vault.git.resolve("HEAD") and versions_named(vault.git, "HEAD", layout.CONFIG))
