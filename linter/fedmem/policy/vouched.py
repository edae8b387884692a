"""The vault as people vouched for it: a commit, with each file that an unvouched commit changed as it was before.

Recall and review read this in place of HEAD. The verdict on HEAD is cached, and only new commits are judged.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from fedmem.git import history, trees
from fedmem.git.history import Commit
from fedmem.git.repository import GitError
from fedmem.output import plural
from fedmem.policy import stamps, start
from fedmem.policy.exposed import moved_out, with_exposed
from fedmem.policy.judge import judge
from fedmem.policy.personal import PersonalFiles
from fedmem.policy.settings import Policy, PolicyReader
from fedmem.policy.withheld import NO_FILE, Version, Withheld, WithheldFile, follow
from fedmem.vault import layout
from fedmem.vault.snapshot import Snapshot, Stored
from fedmem.vault.vault import Vault

_CACHE = "vouched"
_LATEST = "latest"  # the verdict on the last HEAD that was judged
_CLEAN = "clean"  # the last verdict that had no violation
_MAX_COMMITS_NAMED = 3


class Vouched(NamedTuple):
    """What agents are served at one commit."""

    commit: str | None  # This is None before the first commit, and without git.
    withheld: Withheld

    def snapshot(self, vault: Vault, within: Sequence[str] = ()) -> Snapshot:
        """Return the files. `within` narrows them to some files and folders."""
        listing = trees.Listing({}, {})
        if self.commit:
            listing = trees.list_tree(vault.git, self.commit, vault.prefix, within)
        folders = tuple(f"{path}/" for path in within)
        for path, file in self.withheld.items():
            listing.ids.pop(path, None)
            listing.modes.pop(path, None)
            is_wanted = not within or f"{path}/".startswith(folders)
            if is_wanted and file.served != NO_FILE:
                listing.ids[path] = file.served.id
                if file.served.mode != trees.PLAIN:
                    listing.modes[path] = file.served.mode
        return Stored(vault.git, listing)


class Unvouched(NamedTuple):
    """The commits in HEAD whose changes are withheld from agents."""

    commits: list[str]  # parents first
    paths: dict[str, tuple[str, ...]]  # each withheld file, with the commits that changed it
    command: str  # the command that shows them and accepts them

    @property
    def summary(self) -> str:
        """A phrase that names no note, project or client."""
        files = plural(len(self.paths), "file")
        commits = plural(len(self.commits), "commit")
        return f"no person vouched for {commits}, so agents are not served the changes to {files}"

    @property
    def remedy(self) -> str:
        return f"Run `fedmem save` or `{self.command}` to see the changes and accept them. `git revert` undoes them."


class _Verdict(NamedTuple):
    """What judging a commit's history gave, with all that is needed to go on to later commits."""

    head: str
    policy: Policy | None
    last_exempt: list[str]  # These commits and their ancestors are from before the rule started.
    approved: set[str]  # the commits outside this history that are ratified or exempt, should they arrive
    violations: dict[str, list[str]]  # the parents of each unvouched commit, oldest first
    withheld: Withheld

    def pack(self) -> tuple[Any, ...]:
        withheld = {path: (tuple(file.served), file.commits) for path, file in self.withheld.items()}
        policy = self.policy.pack() if self.policy else None
        return self.head, policy, self.last_exempt, self.approved, self.violations, withheld

    @classmethod
    def unpack(cls, packed: tuple[Any, ...]) -> Self:
        head, policy, last_exempt, approved, violations, files = packed
        withheld = {path: WithheldFile(Version(*served), commits) for path, (served, commits) in files.items()}
        return cls(head, Policy.unpack(policy) if policy else None, last_exempt, approved, violations, withheld)


def vouched(vault: Vault, head: str | None) -> Vouched:
    """Return what is served when HEAD is the commit `head`. Git is not run if that commit was the last one judged."""
    if head is None:
        return Vouched(None, {})
    return Vouched(head, _verdict(vault, head).withheld)


def vouched_in_past(vault: Vault, head: str, commit: str) -> Vouched:
    """Return what was served at an ancestor of HEAD.

    Later ratifications do not count, because a change that was rejected is reverted and then ratified.
    """
    last_exempt = _verdict(vault, head).last_exempt

    def judge_past() -> tuple[Any, ...]:
        return _judge_history(vault, history.read_commits(vault.git, commit), last_exempt).pack()

    packed = vault.cache.memo("vouched in the past", " ".join([commit, *last_exempt]), judge_past)
    return Vouched(commit, _Verdict.unpack(packed).withheld)


def unvouched(vault: Vault) -> Unvouched | None:
    """Return the commits and files that are withheld from agents, or None if all of HEAD is served."""
    head = vault.git.resolve("HEAD") if vault.repository else None
    if head is None:
        return None
    verdict = _verdict(vault, head)
    if not verdict.withheld:
        return None
    paths = {path: verdict.withheld[path].commits for path in sorted(verdict.withheld)}
    to_blame = set[str]().union(*paths.values())
    commits = [commit for commit in verdict.violations if commit in to_blame]

    revisions = " ".join(commit[:10] for commit in commits)
    parents = verdict.violations[commits[0]]
    if len(commits) > _MAX_COMMITS_NAMED and parents:
        revisions = f"{parents[0][:10]}..{head[:10]}"
    return Unvouched(commits, paths, f"fedmem ratify {revisions}")


def _verdict(vault: Vault, head: str) -> _Verdict:
    recorded = start.recorded_start(vault)
    cached = vault.cache.lookup(_CACHE, dict.fromkeys((_LATEST, _CLEAN), recorded or ""))
    earlier = [_Verdict.unpack(cached[name]) for name in (_LATEST, _CLEAN) if name in cached]
    if earlier and earlier[0].head == head:
        return earlier[0]

    for candidate in earlier:
        verdict = _continue_from(vault, candidate, head)
        if verdict:
            break
    else:
        verdict = _judge_from_start(vault, head, recorded)
        recorded = start.recorded_start(vault)

    names = [_LATEST] if verdict.violations else [_LATEST, _CLEAN]
    vault.cache.store(_CACHE, dict.fromkeys(names, recorded or ""), dict.fromkeys(names, verdict.pack()))
    return verdict


def _continue_from(vault: Vault, earlier: _Verdict, head: str) -> _Verdict | None:
    """Judge only the commits since an earlier verdict. Return None if that could give a wrong result."""
    if earlier.head == head:
        return earlier
    try:
        commits = history.read_commits(vault.git, f"{earlier.head}..{head}")
    except GitError:  # History was rewritten, and the earlier commit is gone.
        return None
    parents_outside = set[str]().union(*(commit.parents for commit in commits))
    parents_outside.difference_update(commit.id for commit in commits)
    if earlier.head not in parents_outside or start.find_marker(vault, commits):
        return None
    if earlier.violations:
        # The verdict says what is withheld only at its own commit, and only until something is ratified.
        ratifies = any(stamps.values(commit.message, stamps.RATIFIES) for commit in commits)
        if ratifies or parents_outside != {earlier.head}:
            return None
    # A file that stops being personal may hold unvouched changes from before the earlier verdict.
    if earlier.policy and moved_out(commits, vault.prefix, earlier.policy.personal):
        return None
    verdict = _extend(vault, earlier, commits)
    if earlier.policy and verdict.policy and verdict.policy.personal != earlier.policy.personal:
        return None
    return verdict


def _judge_from_start(vault: Vault, head: str, recorded: str | None) -> _Verdict:
    commits = history.read_commits(vault.git, head)
    marker = start.find_marker(vault, commits)
    if marker is None:
        return _judge_history(vault, commits, [recorded or start.record_start(vault, head)])
    if recorded is None:
        return _judge_history(vault, commits, marker.last_exempt)

    # An unvouched commit must not exempt what this clone already withholds.
    verdict = _judge_history(vault, commits, [recorded])
    if not verdict.violations or marker.commit in verdict.violations:
        return verdict
    return _judge_history(vault, commits, [recorded, *marker.last_exempt])


def _judge_history(vault: Vault, commits: Sequence[Commit], last_exempt: list[str]) -> _Verdict:
    exempt = history.reachable(vault.git, last_exempt)
    nothing_yet = _Verdict(head="", policy=None, last_exempt=last_exempt, approved=exempt, violations={}, withheld={})
    return _extend(vault, nothing_yet, commits)


def _extend(vault: Vault, earlier: _Verdict, commits: Sequence[Commit]) -> _Verdict:
    reader = PolicyReader(vault.git, vault.prefix, vault.cache)
    judgement = judge(vault.git, vault.prefix, reader, earlier.policy, commits, earlier.approved)
    known = {earlier.head: earlier.withheld}
    personal = judgement.policy.personal if judgement.policy else PersonalFiles()
    found = with_exposed(judgement, commits, vault.prefix, personal)
    withheld = follow(vault, commits, found, known)
    if judgement.excused and layout.CONFIG in withheld and withheld[layout.CONFIG].served != NO_FILE:
        # Agents are served by older settings, which may place what the newer ones do not.
        placed = personal.placed | reader.read(withheld[layout.CONFIG].served.id).personal.placed
        found = with_exposed(judgement, commits, vault.prefix, personal._replace(placed=placed))
        withheld = follow(vault, commits, found, known)

    violations = dict(earlier.violations)
    for commit_id, violation in found.items():
        violations[commit_id] = violation.commit.parents
    return earlier._replace(
        head=commits[-1].id,
        policy=judgement.policy,
        approved=judgement.ratified.difference(commit.id for commit in commits),
        violations=violations,
        withheld=withheld,
    )
