"""Deciding which commits change protected files without a person's approval.

CI, the server, `sync` and recall all use this module. A search runs it after each commit, so it must not import
the linter.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from fedmem.access import change_deny_reason
from fedmem.git import history, trees
from fedmem.git.history import Commit
from fedmem.git.repository import Repository
from fedmem.git.trees import Change
from fedmem.policy import stamps
from fedmem.policy.settings import Policy, PolicyReader
from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.git.merges import Merge


class Violation(NamedTuple):
    """A commit that no person vouched for, with its protected changes."""

    commit: Commit
    changes: list[Change]  # For a merge, these are the differences from the automatic merge.
    conflicts: frozenset[str]  # the paths that the automatic merge could not settle
    policy: Policy  # the policy that it was judged by


class Judgement(NamedTuple):
    """The result of judging some commits."""

    violations: dict[str, Violation]  # by commit id, parents first
    excused: dict[str, Violation]  # the changes to personal files that nobody vouched for, which break no rule
    rotated: set[str]  # the commits whose secrets a person has marked as rotated
    ratified: set[str]
    policy: Policy | None  # the policy after the last commit, or None if there is no settings file yet


def judge(
    repository: Repository,
    prefix: str,
    reader: PolicyReader,
    policy: Policy | None,
    commits: Sequence[Commit],
    ratified: Iterable[str] = (),
) -> Judgement:
    """Check `commits`, which list parents first, starting from `policy`. Those in `ratified` are already approved.

    Each approved commit that edits the settings changes the policy for those after it. The policy in a commit's own
    parent is not used, because a branch can start from before the policy was tightened, or from no commit at all.
    """
    if policy is None:
        # The policy starts after the commit that first adds a settings file.
        first = _first_to_write_settings(commits)
        if first is not None:
            policy = reader.in_force(first.id)
            exempt = set(history.ancestors(commits, first.id))
            commits = [commit for commit in commits if commit.id not in exempt]
    if policy is None:
        return Judgement(violations={}, excused={}, rotated=set(), ratified=set(ratified), policy=None)
    return _Pass(repository, prefix, reader, policy, commits).run(set(ratified))


class _Pass:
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

    def run(self, ratified: set[str]) -> Judgement:
        violations: dict[str, Violation] = {}
        excused: dict[str, Violation] = {}
        rotated: set[str] = set()
        for commit in self._commits:
            by_person = self._is_by_person(commit)
            if by_person or commit.id in ratified:
                self._apply_settings_change(commit)
            elif violation := self._violation(commit):
                personal = self._personal_changes(violation)
                protected = [change for change in violation.changes if change not in personal]
                if personal:
                    excused[commit.id] = violation._replace(changes=sorted(personal))
                if protected:
                    violations[commit.id] = violation._replace(changes=protected)

            # Only an empty commit can approve others. Otherwise an agent could put such a trailer in the message
            # of a change that a person then amends or squashes.
            if by_person and _is_empty(commit):
                rotated |= stamps.values(commit.message, stamps.ROTATED)
                ratified |= stamps.values(commit.message, stamps.RATIFIES)
                for commit_id in list(violations):
                    if commit_id in ratified:
                        self._apply_settings_change(violations.pop(commit_id).commit)
        excused = {commit_id: excuse for commit_id, excuse in excused.items() if commit_id not in ratified}
        return Judgement(violations, excused, rotated, ratified, self._policy)

    def _personal_changes(self, violation: Violation) -> set[Change]:
        """Personal files need no stamp, but a commit that is known to be an agent's may not touch them."""
        if not self._policy.is_valid or _is_by_agent(violation.commit):
            return set()
        return set(filter(self._policy.personal.covers, violation.changes))

    def _violation(self, commit: Commit) -> Violation | None:
        denied = [change for change in self._changes_to_check(commit) if change_deny_reason(change)]
        if not denied:
            return None
        conflicts = self._git_merges[commit.id].conflicts if len(commit.parents) == 2 else ()
        return Violation(commit, denied, frozenset(path.removeprefix(self._prefix) for path in conflicts), self._policy)

    # Who made a commit

    def _is_by_person(self, commit: Commit) -> bool:
        # While the settings are broken, a person may only ratify commits or change the settings.
        if not self._policy.is_valid and not _is_empty(commit) and self._settings_change(commit) is None:
            return False
        # An agent's stamp decides, even if the agent could use a person's key or address.
        if _is_by_agent(commit):
            return False
        if self._policy.adversarial:
            return self._is_signed(commit)
        has_stamp = stamps.HUMAN in stamps.values(commit.message, stamps.ACTOR)
        return has_stamp or self._policy.lists_device(commit.committer)

    def _is_signed(self, commit: Commit) -> bool:
        from fedmem.git import signatures  # It is slow to load, and only adversarial mode needs it.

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
        from fedmem.policy.merge import ThreeWayMerge  # It is slow to load, and a search after a commit comes here.

        ours, theirs = commit.parents
        return ThreeWayMerge(self._repository, self._prefix, ours, theirs, git_merge).manual_changes(commit.tree)

    @cached_property
    def _git_merges(self) -> dict[str, "Merge"]:
        """Git's automatic merge for each commit that has two parents."""
        from fedmem.git import merges  # It is slow to load, and most commits are not merges.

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


def _is_by_agent(commit: Commit) -> bool:
    actors = stamps.values(commit.message, stamps.ACTOR)
    return bool(actors) and stamps.HUMAN not in actors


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
