"""The write policy, for what is about to be committed. `lint.history` applies it to commits already made."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from fedmem.errors import Refusal
from fedmem.git import merges, trees
from fedmem.guards.actor import current_actor
from fedmem.lint.model import TOP, Finding, Rule
from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.lint.view import View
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
SIGNERS = Rule(
    "policy/signers",
    "error",
    "Adversarial mode has no signer, or a signer's line cannot be read.",
    "Without a key that can sign, nobody can change a protected file.",
    bad={layout.CONFIG: 'format = 1\n[policy]\nmode = "adversarial"\n'},
    good={layout.CONFIG: 'format = 1\n[policy]\nmode = "cooperative"\n'},
)
RULES = [PROTECTED, UNVOUCHED, SIGNERS]

_FILES_SHOWN = 10


def check_vault(view: View) -> Iterator[Finding]:
    section = view.config["policy"]
    if not section["signers"] and section["mode"] != "adversarial":
        return
    from fedmem.lint.policy_settings import is_signer
    from fedmem.vault.config import line_of

    if not (section["signers"] and all(map(is_signer, section["signers"]))):
        message = "a signer is not `EMAIL KEY-TYPE KEY`" if section["signers"] else "adversarial mode has no signer"
        remedy = 'List your address, then your .pub file\'s line: `signers = ["you@example.org ssh-ed25519 AAAA..."]`.'
        yield SIGNERS.at(layout.CONFIG, (line_of(view.text(layout.CONFIG), ("policy", "signers")), 1), message, remedy)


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

    if len(others := merges.merge_heads(vault.git)) == 1:
        changes = _own_in_merge(vault, others[0])
    refused = [(change, reason) for change in changes if (reason := objection(change, by_person=False))]
    if not refused or not _has_begun(vault):
        return
    remedy = (
        'Take it out of the commit (`git restore --staged PATH`) and suggest it: `fedmem propose "TEXT"`, or a new '
        f"note in {layout.INBOX}/. {actor.evidence} marks this as an agent's shell."
    )
    for change, reason in refused:
        yield PROTECTED.at(change.path, TOP, f"an agent {deed(change)} this file: {reason}", remedy)


def refusal(headline: str, findings: Sequence[Finding]) -> Refusal:
    """Findings as a short message, for where there is no lint report."""
    rows = []
    for remedy, group in groupby(findings[:_FILES_SHOWN], lambda finding: finding.remedy):
        rows += [*(f"  {each.path}: {each.rule}: {each.message}" for each in group), remedy]
    if len(findings) > _FILES_SHOWN:
        rows.append(f"There are {len(findings) - _FILES_SHOWN:,} more.")
    return Refusal(f"{headline}:", "\n".join(rows))


def deed(change: trees.Change) -> str:
    if trees.ABSENT in (change.old_mode, change.new_mode):
        return "adds" if change.old_mode == trees.ABSENT else "deletes"
    return "changes"


def _own_in_merge(vault: Vault, other: str) -> list[trees.Change]:
    from fedmem.lint.neutral_merge import Sides, own_changes

    parents = ("HEAD", other)
    sides = Sides(vault.git, vault.prefix, parents, merges.merge_all(vault.git, [parents])[0])
    return own_changes(sides, merges.index_tree(vault.git))


def _has_begun(vault: Vault) -> bool:
    """The policy starts after the commit that first adds the settings, and removing them does not end it."""
    from fedmem.git.versions import versions_named

    return bool(vault.git.resolve("HEAD") and versions_named(vault.git, "HEAD", layout.CONFIG))
