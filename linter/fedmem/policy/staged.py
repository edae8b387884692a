"""The checks for a commit that is about to be made: the write policy, then the linter."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from fedmem.access import change_deny_reason
from fedmem.actor import Actor
from fedmem.errors import Refusal
from fedmem.git import merges, trees
from fedmem.lint.engine import _is_new, _run, view_of
from fedmem.lint.model import TOP, Finding, in_order
from fedmem.lint.rules.policy import PROTECTED
from fedmem.vault import layout
from fedmem.vault.snapshot import Stored
from fedmem.vault.vault import Vault


class Staged(NamedTuple):
    """What is about to be committed."""

    base: str  # the commit or tree that the index is compared with
    changes: list[trees.Change]  # with paths relative to the vault
    env: Mapping[str, str] | None = None  # the environment that selects a temporary index


def require_allowed(vault: Vault, actor: Actor, *, amending: bool) -> None:
    """Refuse what an agent has staged, if the policy does. An amended commit is the agent's as a whole."""
    base = (vault.git.resolve("HEAD^") or trees.empty_tree(vault.git)) if amending else comparison_base(vault)
    if findings := list(check_staged(vault, actor, base, trees.staged_changes(vault.git, base, vault.prefix))):
        what = "amending a commit that changes protected files (make a new one)" if amending else "this commit"
        raise refusal(f"the write policy refuses {what}", findings)


def is_from_listed_device(vault: Vault, revision: str) -> bool:
    """Such a commit has no stamp, and a rebase is about to give it another committer."""
    from fedmem.git.history import read_commits
    from fedmem.policy.settings import Policies

    policy = Policies(vault.git, vault.prefix, vault.cache).in_force("HEAD")
    commit = read_commits(vault.git, "--max-count=1", revision)[0]
    return policy is not None and commit.committer.lower() in policy.devices


def lint_staged(vault: Vault, actor: Actor) -> list[Finding]:
    """Return the findings in the staged files, and those that the change causes elsewhere."""
    base = comparison_base(vault)
    return find_problems(vault, actor, Staged(base, trees.staged_changes(vault.git, base, vault.prefix)))


def find_problems(vault: Vault, actor: Actor, staged: Staged) -> list[Finding]:
    from fedmem.lint import incremental

    base, changes, env = staged
    refused = list(check_staged(vault, actor, base, changes))
    if not changes:
        return refused
    changed = {change.path for change in changes}
    edited = {each.path: each.old_id for each in changes if each.old_mode == each.new_mode == trees.PLAIN}
    view = view_of(vault, vault.index(env=env), changed)
    before = view.with_snapshot(Stored(vault.git, trees.Listing(edited, {}))).facts_of(edited)
    view.facts_of(changed)
    view.focus = changed | incremental.reached(view, changes, before)
    contained = view.focus == changed and all(
        incremental.is_contained(view, each, before.get(each.path)) for each in changes
    )
    found = _run(view, structure=not contained)
    if elsewhere := {finding.path for finding in found} - changed:
        old: Counter[object] = Counter(finding[:6] for finding in _run(view_of(vault, vault.commit(base), elsewhere)))
        found = [finding for finding in found if finding.path in changed or _is_new(finding, old)]
    return in_order(refused + found)


_FILES_SHOWN = 10


def comparison_base(vault: Vault) -> str:
    """What the index is compared with. In a merge that is git's own result: the other side's work is not ours."""
    head = vault.git.resolve("HEAD")
    if head is None:
        return trees.empty_tree(vault.git)
    others = merges.merge_heads(vault.git)
    return merges.merge_all(vault.git, [(head, *others)])[0].tree if len(others) == 1 else head


def check_staged(vault: Vault, actor: Actor, base: str, changes: Sequence[trees.Change]) -> Iterator[Finding]:
    if not actor.is_agent:
        return

    if len(others := merges.merge_heads(vault.git)) == 1:
        changes = _own_in_merge(vault, others[0])
    refused = [(change, reason) for change in changes if (reason := change_deny_reason(change))]
    if not refused or not _has_begun(vault):
        return
    remedy = (
        'Take it out of the commit (`git restore --staged PATH`) and suggest it: `fedmem propose "TEXT"`, or a new '
        f"note in {layout.INBOX}/. {actor.evidence} marks this as an agent's shell."
    )
    for change, reason in refused:
        yield PROTECTED.at(change.path, TOP, f"an agent {describe_change(change)} this file: {reason}", remedy)


def refusal(headline: str, findings: Sequence[Finding]) -> Refusal:
    """Findings as a short message, for where there is no lint report."""
    rows = []
    for remedy, group in groupby(findings[:_FILES_SHOWN], lambda finding: finding.remedy):
        rows += [*(f"  {each.path}: {each.rule}: {each.message}" for each in group), remedy]
    if len(findings) > _FILES_SHOWN:
        rows.append(f"There are {len(findings) - _FILES_SHOWN:,} more.")
    return Refusal(f"{headline}:", "\n".join(rows))


def describe_change(change: trees.Change) -> str:
    if trees.ABSENT in (change.old_mode, change.new_mode):
        return "adds" if change.old_mode == trees.ABSENT else "deletes"
    return "changes"


def _own_in_merge(vault: Vault, other: str) -> list[trees.Change]:
    from fedmem.policy.merge import Sides, own_changes

    parents = ("HEAD", other)
    sides = Sides(vault.git, vault.prefix, parents, merges.merge_all(vault.git, [parents])[0])
    return own_changes(sides, merges.index_tree(vault.git))


def _has_begun(vault: Vault) -> bool:
    """The policy starts after the commit that first adds the settings, and removing them does not end it."""
    from fedmem.git.history import versions_named

    return bool(vault.git.resolve("HEAD") and versions_named(vault.git, "HEAD", layout.CONFIG))
