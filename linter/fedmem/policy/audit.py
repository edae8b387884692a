"""The write policy, for commits already made: which of them change protected files with no person behind them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import dropwhile
from typing import NamedTuple

from fedmem.access import change_deny_reason
from fedmem.git import history, merges, trees
from fedmem.git.history import Commit
from fedmem.git.repository import Repository
from fedmem.git.trees import Change
from fedmem.lint.model import TOP, Finding
from fedmem.lint.rules.policy import UNVOUCHED
from fedmem.policy import stamps
from fedmem.policy.settings import Policies, Policy
from fedmem.policy.staged import describe_change
from fedmem.vault import layout
from fedmem.vault.cache import Cache

_FILES_NAMED = 20  # of one commit


class Verdict(NamedTuple):
    findings: list[Finding]
    rotated: set[str]  # the commits whose secrets a person has marked as rotated


def audit(repository: Repository, prefix: str, cache: Cache, base: str | None, commits: Sequence[Commit]) -> Verdict:
    """Judge `commits` by the policy of `base`, as amended by those of them that pass.

    A commit's own parent would not do: a branch can start from before the policy was tightened, or from nothing.
    """
    policies = Policies(repository, prefix, cache)
    policy = policies.in_force(base) if base else None
    if policy is None:
        first = next((commit for commit in commits if any(map(_writes_settings, commit.changes))), None)
        policy = first and policies.in_force(first.id)
        if first is None or policy is None:
            return Verdict([], set())
        earlier = set(history.ancestors(commits, first.id))
        commits = [commit for commit in commits if commit.id not in earlier]
    return _Audit(repository, prefix, policies, policy, commits).run()


class _Audit:
    def __init__(
        self, repository: Repository, prefix: str, policies: Policies, policy: Policy, commits: Sequence[Commit]
    ) -> None:
        self._repository, self._prefix, self._policies = repository, prefix, policies
        self._policy, self._commits = policy, commits
        self._signed: dict[frozenset[str], set[str]] = {}

    def run(self) -> Verdict:
        pending: dict[str, tuple[Commit, list[Finding]]] = {}
        ratified: set[str] = set()
        rotated: set[str] = set()
        for commit in self._commits:
            by_person = self._is_by_person(commit)
            if by_person or commit.id in ratified:
                self._amend_policy(commit)
            elif findings := list(self._findings(commit)):
                pending[commit.id] = commit, findings
            # Only an empty commit vouches, so that such a line cannot ride in on a change that a person takes over.
            if by_person and _is_empty(commit):
                rotated |= stamps.values(commit.message, stamps.ROTATED)
                ratified |= stamps.values(commit.message, stamps.RATIFIES)
                for settled in [each for each in pending if each in ratified]:
                    self._amend_policy(pending.pop(settled)[0])
        return Verdict([finding for _, findings in pending.values() for finding in findings], rotated)

    def _is_by_person(self, commit: Commit) -> bool:
        policy, actors = self._policy, stamps.values(commit.message, stamps.ACTOR)
        if not (policy.parsed_ok or _is_empty(commit) or self._settings_change(commit)):
            return False
        if actors and stamps.HUMAN not in actors:  # an agent's, even if it had a person's key or address to hand
            return False
        if not policy.adversarial:
            return bool(actors) or commit.committer.lower() in policy.devices
        if policy.signers not in self._signed:
            from fedmem.git.commits import signed_by

            remaining = dropwhile(lambda each: each is not commit, self._commits)
            asked = [each.id for each in remaining if self._needs_a_person(each)]
            self._signed[policy.signers] = signed_by(self._repository, asked, policy.signers)
        return commit.id in self._signed[policy.signers]

    def _needs_a_person(self, commit: Commit) -> bool:
        """Whether its verdict can depend on who made it. A signature is slow to check, so no other's is."""
        if _is_empty(commit):
            return any(stamps.values(commit.message, key) for key in (stamps.RATIFIES, stamps.ROTATED))
        changes = commit.within(self._prefix)
        return len(commit.parents) > 1 or any(change_deny_reason(change) for change in changes)

    def _findings(self, commit: Commit) -> Iterator[Finding]:
        refused = [(each, why) for each in self._own_changes(commit) if (why := change_deny_reason(each))]
        for number, (change, why) in enumerate(refused[:_FILES_NAMED], 1):
            more = len(refused) - number if number == _FILES_NAMED else 0
            message = f"a commit {self._lack(commit)} {describe_change(change)} this protected file"
            message += f" and {more:,} more" * bool(more) + f" ({why})" * layout.in_inbox(change.path)
            yield UNVOUCHED.at(change.path, TOP, message, self._remedy(commit), commit=commit.id)

    def _own_changes(self, commit: Commit) -> list[Change]:
        if len(commit.parents) < 2:
            return commit.within(self._prefix)
        if len(commit.parents) > 2:  # git has no result to compare with, so all that it brings in is its own
            return trees.tree_changes(self._repository, commit.parents[0], commit.id, self._prefix)
        own = self._own_merges[commit.id]
        if own == (commit.tree, frozenset()) and all(change.old_mode != trees.ABSENT for change in commit.changes):
            return []
        from fedmem.policy.merge import Sides, own_changes

        return own_changes(Sides(self._repository, self._prefix, commit.parents, own), commit.tree)

    @cached_property
    def _own_merges(self) -> dict[str, merges.Merge]:
        pairs = {commit.id: commit.parents for commit in self._commits if len(commit.parents) == 2}
        return dict(zip(pairs, merges.merge_all(self._repository, list(pairs.values())), strict=True))

    def _settings_change(self, commit: Commit) -> Change | None:
        return next((change for change in commit.changes if change.path == self._prefix + layout.CONFIG), None)

    def _amend_policy(self, commit: Commit) -> None:
        if change := self._settings_change(commit):
            before = [policy for parent in commit.parents if (policy := self._policies.written_in(parent))]
            self._policy = self._policy.amended(before, self._policies.read(change.new_id))

    def _lack(self, commit: Commit) -> str:
        if not self._policy.parsed_ok:
            return f"made while {layout.CONFIG} was missing or broken"
        if stamps.values(commit.message, stamps.ACTOR) == {stamps.AGENT}:
            return "by an agent"
        return "with no signature from a listed signer" if self._policy.adversarial else "made without the git hooks"

    def _remedy(self, commit: Commit) -> str:
        short = commit.id[:10]
        revert = f"git revert {'-m 1 ' * (len(commit.parents) > 1)}{short}"
        steps = f"If the change is wanted, run `fedmem ratify {short}` and push; if not, run `{revert}` before that."
        if not self._policy.parsed_ok:
            return f"Mend {layout.CONFIG} and commit it. {steps}"
        if self._policy.adversarial:
            return f"{steps} Sign your commits with a key that `signers` in {layout.CONFIG} lists."
        return (
            f"{steps} `fedmem init .` installs the hooks in a clone. For a device that runs none, add its own "
            f"committer address to `devices` under [policy] in {layout.CONFIG}."
        )


def _is_empty(commit: Commit) -> bool:
    return len(commit.parents) == 1 and not commit.changes


def _writes_settings(change: Change) -> bool:
    return change.path.rpartition("/")[2] == layout.CONFIG and change.new_mode != trees.ABSENT
