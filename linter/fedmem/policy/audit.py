"""The write policy for existing commits: find those that change protected files without a person's approval."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from fedmem.access import change_deny_reason
from fedmem.git import history, merges, signatures, trees
from fedmem.git.history import Commit
from fedmem.git.repository import Repository
from fedmem.git.trees import Change
from fedmem.lint.model import TOP, Finding
from fedmem.lint.rules.policy import UNVOUCHED
from fedmem.policy import stamps
from fedmem.policy.merge import ThreeWayMerge
from fedmem.policy.messages import describe_change
from fedmem.policy.settings import Policy, PolicyReader
from fedmem.vault import layout
from fedmem.vault.cache import Cache

_MAX_FINDINGS_PER_COMMIT = 20


class AuditResult(NamedTuple):
    """What an audit found."""

    findings: list[Finding]
    rotated: set[str]  # the commits whose secrets a person has marked as rotated


class _Violation(NamedTuple):
    commit: Commit
    findings: list[Finding]


def audit(
    repository: Repository, prefix: str, cache: Cache, base: str | None, commits: Sequence[Commit]
) -> AuditResult:
    """Check `commits`, which list parents first, against the policy of `base`.

    Each approved commit that edits the settings changes the policy for those after it. The policy in a commit's own
    parent is not used, because a branch can start from before the policy was tightened, or from no commit at all.
    """
    reader = PolicyReader(repository, prefix, cache)
    policy = reader.in_force(base) if base else None
    if policy is None:
        # The policy starts after the commit that first adds a settings file.
        first = _first_to_write_settings(commits)
        if first is not None:
            policy = reader.in_force(first.id)
            exempt = set(history.ancestors(commits, first.id))
            commits = [commit for commit in commits if commit.id not in exempt]
    if policy is None:
        return AuditResult(findings=[], rotated=set())
    return _Audit(repository, prefix, reader, policy, commits).run()


class _Audit:
    """One pass over some commits, which keeps track of the policy as they change it."""

    def __init__(
        self, repository: Repository, prefix: str, reader: PolicyReader, policy: Policy, commits: Sequence[Commit]
    ) -> None:
        self._repository = repository
        self._prefix = prefix
        self._reader = reader
        self._policy = policy
        self._commits = commits
        self._signed: dict[frozenset[str], set[str]] = {}  # for each set of signers, the commits that they signed

    def run(self) -> AuditResult:
        violations: dict[str, _Violation] = {}
        ratified: set[str] = set()
        rotated: set[str] = set()
        for commit in self._commits:
            by_person = self._is_by_person(commit)
            if by_person or commit.id in ratified:
                self._apply_settings_change(commit)
            elif findings := self._findings(commit):
                violations[commit.id] = _Violation(commit, findings)

            # Only an empty commit can approve others. Otherwise an agent could put such a trailer in the message
            # of a change that a person then amends or squashes.
            if by_person and _is_empty(commit):
                rotated |= stamps.values(commit.message, stamps.ROTATED)
                ratified |= stamps.values(commit.message, stamps.RATIFIES)
                for commit_id in list(violations):
                    if commit_id in ratified:
                        self._apply_settings_change(violations.pop(commit_id).commit)

        unapproved = []
        for violation in violations.values():
            unapproved += violation.findings
        return AuditResult(unapproved, rotated)

    # Who made a commit

    def _is_by_person(self, commit: Commit) -> bool:
        # While the settings are broken, a person may only ratify commits or change the settings.
        if not self._policy.is_valid and not _is_empty(commit) and self._settings_change(commit) is None:
            return False
        actors = stamps.values(commit.message, stamps.ACTOR)
        # An agent's stamp decides, even if the agent could use a person's key or address.
        if actors and stamps.HUMAN not in actors:
            return False
        if self._policy.adversarial:
            return self._is_signed(commit)
        return stamps.HUMAN in actors or self._policy.lists_device(commit.committer)

    def _is_signed(self, commit: Commit) -> bool:
        signers = self._policy.signers
        if signers not in self._signed:
            # Signatures are slow to check, so check all the remaining ones at once, and only those that matter.
            remaining = self._commits[self._commits.index(commit) :]
            ids = [later.id for later in remaining if self._author_matters(later)]
            self._signed[signers] = signatures.signed_by(self._repository, ids, signers)
        return commit.id in self._signed[signers]

    def _author_matters(self, commit: Commit) -> bool:
        """Return whether the audit's result can depend on who made this commit."""
        if _is_empty(commit):
            return any(stamps.values(commit.message, key) for key in (stamps.RATIFIES, stamps.ROTATED))
        if len(commit.parents) > 1:
            return True
        return any(change_deny_reason(change) for change in commit.within(self._prefix))

    # What a commit changes

    def _changes_to_check(self, commit: Commit) -> list[Change]:
        """Return a commit's changes. For a merge, return only those that differ from the automatic merge."""
        if len(commit.parents) < 2:
            return commit.within(self._prefix)
        if len(commit.parents) > 2:
            # There is no automatic merge of three parents to compare with, so everything that it brings in counts.
            return trees.tree_changes(self._repository, commit.parents[0], commit.id, self._prefix)

        git_merge = self._git_merges[commit.id]
        # Most merges are git's clean result, and this shortcut saves several git processes for each of them.
        # A new file that matches neither parent needs the full check: git may have carried an inbox edit into it.
        is_clean = git_merge.tree == commit.tree and not git_merge.conflicts
        has_new_file = any(change.old_mode == trees.ABSENT for change in commit.changes)
        if is_clean and not has_new_file:
            return []
        ours, theirs = commit.parents
        return ThreeWayMerge(self._repository, self._prefix, ours, theirs, git_merge).manual_changes(commit.tree)

    @cached_property
    def _git_merges(self) -> dict[str, merges.Merge]:
        """Git's automatic merge for each commit that has two parents."""
        parents = {commit.id: commit.parents for commit in self._commits if len(commit.parents) == 2}
        results = merges.merge_all(self._repository, list(parents.values()))
        return dict(zip(parents, results, strict=True))

    def _settings_change(self, commit: Commit) -> Change | None:
        for change in commit.changes:
            if change.path == self._prefix + layout.CONFIG:
                return change
        return None

    def _apply_settings_change(self, commit: Commit) -> None:
        change = self._settings_change(commit)
        if change is None:
            return
        before = []
        for parent in commit.parents:
            policy = self._reader.written_in(parent)
            if policy is not None:
                before.append(policy)
        self._policy = self._policy.amended(before, self._reader.read(change.new_id))

    # Findings

    def _findings(self, commit: Commit) -> list[Finding]:
        """Return a finding for each protected file that the commit changes. The last one counts any left out."""
        denied = [change for change in self._changes_to_check(commit) if change_deny_reason(change)]
        left_out = len(denied) - _MAX_FINDINGS_PER_COMMIT
        findings = []
        for number, change in enumerate(denied[:_MAX_FINDINGS_PER_COMMIT], start=1):
            message = f"a commit {self._why_unapproved(commit)} {describe_change(change)} this protected file"
            if number == _MAX_FINDINGS_PER_COMMIT and left_out > 0:
                message += f" and {left_out:,} more"
            if layout.in_inbox(change.path):
                # Most of the inbox is not protected, so say why this file is.
                message += f" ({change_deny_reason(change)})"
            findings.append(UNVOUCHED.at(change.path, TOP, message, self._remedy(commit), commit=commit.id))
        return findings

    def _why_unapproved(self, commit: Commit) -> str:
        if not self._policy.is_valid:
            return f"made while {layout.CONFIG} was missing or broken"
        if stamps.values(commit.message, stamps.ACTOR) == {stamps.AGENT}:
            return "by an agent"
        if self._policy.adversarial:
            return "with no signature from a listed signer"
        return "made without the git hooks"

    def _remedy(self, commit: Commit) -> str:
        short_id = commit.id[:10]
        revert = f"git revert -m 1 {short_id}" if len(commit.parents) > 1 else f"git revert {short_id}"
        steps = f"If the change is wanted, run `fedmem ratify {short_id}` and push; if not, run `{revert}` before that."
        if not self._policy.is_valid:
            return f"Fix {layout.CONFIG} and commit it. {steps}"
        if self._policy.adversarial:
            return f"{steps} Sign your commits with a key that `signers` in {layout.CONFIG} lists."
        return (
            f"{steps} `fedmem init .` installs the hooks in a clone. For a device that cannot run hooks, add its own "
            f"committer address to `devices` under [policy] in {layout.CONFIG}."
        )


def _is_empty(commit: Commit) -> bool:
    return len(commit.parents) == 1 and not commit.changes


def _first_to_write_settings(commits: Sequence[Commit]) -> Commit | None:
    """Return the first commit that writes a settings file in any folder."""
    for commit in commits:
        for change in commit.changes:
            name = change.path.rpartition("/")[2]
            if name == layout.CONFIG and change.new_mode != trees.ABSENT:
                return commit
    return None
