"""The checks for a commit that is about to be made: the write policy, then the linter."""

from collections.abc import Mapping
from typing import NamedTuple

from fedmem.access import Access, change_deny_reason
from fedmem.actor import Actor
from fedmem.git import commits, history, merges, trees
from fedmem.lint.engine import lint_changes
from fedmem.lint.model import TOP, Finding, in_order
from fedmem.lint.rules.policy import PROTECTED
from fedmem.policy.messages import describe_change, refusal
from fedmem.policy.settings import PolicyReader
from fedmem.vault import layout
from fedmem.vault.vault import Vault


class Staged(NamedTuple):
    """What is about to be committed."""

    base: str  # the commit or tree that the index is compared with
    changes: list[trees.Change]  # with paths relative to the vault
    env: Mapping[str, str] | None  # the environment that selects a temporary index, if one is used


def read_staged(vault: Vault, base: str, env: Mapping[str, str] | None = None) -> Staged:
    """Compare the vault's files in the index with `base`."""
    return Staged(base, trees.staged_changes(vault.git, base, vault.prefix, env), env)


def lint_staged(vault: Vault, access: Access) -> list[Finding]:
    """Return the findings for what the user has staged, as far as they may see them."""
    access.require_staged_findings(vault.root)
    staged = read_staged(vault, _comparison_base(vault))
    findings = find_problems(vault, access.actor, staged)
    refused = {finding.path for finding in findings if finding.rule == PROTECTED.id}
    permitted = {change.path for change in staged.changes} - refused
    shown = []
    for finding in findings:
        if access.sees_staged_finding(finding.rule, finding.path, permitted):
            shown.append(_screened(vault, access, finding, permitted))
    return shown


def _screened(vault: Vault, access: Access, finding: Finding, permitted: set[str]) -> Finding:
    """Return a finding without what it tells of the files and owners that the actor may not see."""
    if finding.rule == PROTECTED.id:
        return finding
    if finding.related and not access.sees_staged_finding(finding.rule, finding.related.path, permitted):
        finding = finding._replace(related=None)
    message = access.screen_report(vault.root, finding.message)
    return finding._replace(message=message, remedy=access.screen_report(vault.root, finding.remedy))


def find_problems(vault: Vault, actor: Actor, staged: Staged) -> list[Finding]:
    """Return the policy's findings, the linter's in the staged files, and those that the changes cause elsewhere."""
    findings = _policy_findings(vault, actor, staged)
    findings += lint_changes(vault, staged.base, staged.changes, staged.env)
    return in_order(findings)


def require_allowed(vault: Vault, actor: Actor, *, amending: bool) -> None:
    """Raise Refusal if the write policy does not let this actor commit what is staged."""
    if amending:
        # Whoever amends a commit becomes responsible for all of it.
        base = vault.git.resolve("HEAD^") or trees.empty_tree(vault.git)
        headline = "the write policy refuses amending a commit that changes protected files (make a new one)"
    else:
        base = _comparison_base(vault)
        headline = "the write policy refuses this commit"
    findings = _policy_findings(vault, actor, read_staged(vault, base))
    if findings:
        raise refusal(headline, findings)


def is_from_listed_device(vault: Vault, revision: str) -> bool:
    """Return whether the policy lists a commit's committer as a device."""
    policy = PolicyReader(vault.git, vault.prefix, vault.cache).in_force("HEAD")
    if policy is None:
        return False
    commit = history.read_commits(vault.git, "--max-count=1", revision)[0]
    return policy.lists_device(commit.committer)


def _comparison_base(vault: Vault) -> str:
    """Return HEAD or, during a merge, git's automatic merge, so that the other branch's work is not checked again."""
    head = vault.git.resolve("HEAD")
    if head is None:
        return trees.empty_tree(vault.git)
    merge_heads = merges.merge_heads(vault.git)
    if len(merge_heads) == 1:
        return merges.merge(vault.git, head, merge_heads[0]).tree
    return head


def _policy_findings(vault: Vault, actor: Actor, staged: Staged) -> list[Finding]:
    if not actor.is_agent:
        return []

    changes = staged.changes
    merge_heads = merges.merge_heads(vault.git)
    if len(merge_heads) == 1:
        from fedmem.policy.merge import ThreeWayMerge  # It is slow to load, and few commits are merges.

        merge = ThreeWayMerge(vault.git, vault.prefix, "HEAD", merge_heads[0])
        changes = merge.manual_changes(commits.write_tree(vault.git, staged.env))

    remedy = (
        'Take it out of the commit (`git restore --staged PATH`) and suggest it with `fedmem propose "TEXT"` or in a '
        f"new note in {layout.INBOX}/. {actor.evidence} marks this as an agent's shell."
    )
    findings = []
    for change in changes:
        reason = change_deny_reason(change)
        if reason:
            message = f"an agent {describe_change(change)} this file: {reason}"
            findings.append(PROTECTED.at(change.path, TOP, message, remedy))
    if findings and _policy_has_started(vault):
        return findings
    return []


def _policy_has_started(vault: Vault) -> bool:
    """Return whether any commit has added the settings file. Removing it later does not end the policy."""
    if vault.git.resolve("HEAD") is None:
        return False
    return bool(history.versions_named(vault.git, "HEAD", layout.CONFIG))
