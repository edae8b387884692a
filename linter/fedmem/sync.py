"""`fedmem sync`: commit the inbox, merge what passes the write policy, and push."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from fedmem.access import change_deny_reason, write_deny_reason
from fedmem.actor import AGENT, Actor
from fedmem.errors import FedmemError, Refusal
from fedmem.git import commits, history, merges, remotes, trees
from fedmem.git.remotes import RemoteError, Upstream
from fedmem.git.repository import GitError
from fedmem.inbox import drop_box
from fedmem.policy import stamps
from fedmem.policy.audit import audit
from fedmem.policy.commit import commit_paths
from fedmem.policy.history import require_whole_history, secrets_added
from fedmem.policy.merge import Sides
from fedmem.policy.staged import Staged, find_problems, refusal
from fedmem.review.journal import Journal
from fedmem.scan.sanitize import sanitize
from fedmem.vault.plan import write_atomically
from fedmem.vault.vault import Vault

# "stopped" needs a person; "unreachable" may mend itself.
Outcome = Literal["synced", "no remote", "unreachable", "stopped"]

_FILE = "sync.json"


class SyncState(NamedTuple):
    remote: str | None  # such as origin/main
    ahead: int = 0
    behind: int = 0  # as of the last fetch
    last_sync: datetime | None = None
    outcome: Outcome | None = None
    detail: str = ""  # what went wrong, if anything did


def sync_state(vault: Vault) -> SyncState:
    state = SyncState(None)
    branch = vault.repository and history.current_branch(vault.git)
    if branch and (upstream := remotes.upstream_of(vault.git, branch)) and vault.git.resolve("HEAD"):
        state = SyncState(str(upstream), *remotes.ahead_and_behind(vault.git, upstream))
    try:
        last = json.loads((vault.state_dir / _FILE).read_bytes())
        time = datetime.fromisoformat(last["time"])
        return state._replace(last_sync=time, outcome=last["outcome"], detail=str(last["detail"]))
    except (OSError, ValueError, LookupError, TypeError):
        return state


def _record_outcome(vault: Vault, outcome: Outcome, detail: str = "") -> None:
    last = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "outcome": outcome, "detail": detail}
    write_atomically(vault.state_dir / _FILE, json.dumps(last).encode())


class InboxCommit(NamedTuple):
    committed: list[str]
    held: dict[str, str]  # a file in the inbox that may not be committed, and why
    left: list[str]  # uncommitted changes that are a person's to commit


class _BadFiles(Exception):
    """Some files stop the inbox from being committed."""

    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__(reasons)
        self.reasons = reasons  # by path


def commit_suggestions(vault: Vault, head: str) -> InboxCommit:
    """Commit the inbox's new and changed files, holding back only the bad ones. Hold the vault's lock to call it."""
    # A file for each entry merges cleanly, and one shared file does not.
    drop_box.empty(vault)

    on_disk = vault.working_tree()
    differing = on_disk.ids.items() ^ vault.commit(head).ids.items()
    paths = []
    left = []
    for path in sorted({path for path, _ in differing}):
        if path in on_disk and write_deny_reason(path) is None:
            paths.append(path)
        else:
            left.append(path)

    committed: list[str] = []
    held: dict[str, str] = {}
    while paths:
        try:
            # A scheduled sync cannot answer a prompt for a passphrase, and an agent's commit needs no signature.
            commit = commit_paths(vault, AGENT, paths, _inbox_message, check=_check_inbox_files, sign=False)
        except _BadFiles as error:
            held.update(_files_to_hold(paths, error.reasons))
            paths = [path for path in paths if path not in held]
            continue
        if commit:
            committed = [change.path for change in trees.tree_changes(vault.git, f"{commit}^", commit, vault.prefix)]
        break
    return InboxCommit(committed, held, left)


def _inbox_message(staged: Staged) -> str:
    return f"Add {len(staged.changes):,} to the inbox"


def _check_inbox_files(vault: Vault, actor: Actor, staged: Staged) -> None:
    """Raise _BadFiles with the files that an agent may not commit, or else with those that have lint errors."""
    reasons = {}
    for change in staged.changes:
        reason = change_deny_reason(change)
        if reason:
            reasons[change.path] = reason
    if not reasons:
        for finding in find_problems(vault, actor, staged):
            if finding.severity == "error":
                reasons[finding.path] = f"{finding.rule}: {finding.message}"
    if reasons:
        raise _BadFiles(reasons)


def _files_to_hold(paths: list[str], reasons: dict[str, str]) -> dict[str, str]:
    """Return which of `paths` to leave out, and why. If every error is in another file, any of them may cause it."""
    at_fault = {path: reasons[path] for path in reasons if path in paths}
    if at_fault:
        return at_fault
    other_path = min(reasons)
    return dict.fromkeys(paths, f"committing it would cause an error in {other_path}: {reasons[other_path]}")


class Exchange(NamedTuple):
    incoming: int
    outgoing: int
    push_refusal: Refusal | None


def _inspect_commits(vault: Vault, upstream: Upstream, ours: str, theirs: str | None) -> Exchange:
    """Judge both sides' commits together, since either may ratify the other's. Refuses what may not come in."""
    repository = vault.git
    base = _common_base(vault, upstream, ours, theirs) if theirs else None
    incoming = history.read_commits(repository, f"{ours}..{theirs}") if theirs else []
    outgoing = history.read_commits(repository, f"{theirs}..{ours}" if theirs else ours)
    verdict = audit(repository, vault.prefix, vault.cache, base, incoming + outgoing)
    arrived = {commit.id for commit in incoming}
    if findings := [finding for finding in verdict.findings if finding.commit in arrived]:
        headline = (
            f"nothing was merged, since {upstream} breaks the write policy (to revert, `git merge {upstream}` first)"
        )
        raise refusal(headline, findings)
    stop = None
    if findings := [*verdict.findings, *secrets_added(vault, outgoing, verdict.rotated)]:
        stop = refusal("nothing was pushed, because of these commits", findings)
    elif any(len(each.within(vault.prefix)) < len(each.changes) for each in outgoing):
        stop = Refusal(
            "nothing was pushed, since commits that wait also change files outside the vault", "Run `git push`."
        )
    return Exchange(len(incoming), len(outgoing), stop)


def _common_base(vault: Vault, upstream: Upstream, ours: str, theirs: str) -> str:
    if remotes.has_dropped(vault.git, upstream, theirs):
        # It may have been rewritten to be rid of a secret, which a merge would put back.
        raise Refusal(
            f"{upstream} was rewound or rewritten, so nothing was merged or pushed",
            f"If that was meant, run `git rebase --fork-point {upstream}`; if not, `git merge {upstream}` and push.",
        )
    if not (bases := history.merge_bases(vault.git, ours, theirs)):
        raise Refusal(f"{upstream} shares no history with this vault", "Check the remote: `git remote -v`.")
    return bases[0]


def _merge_incoming(vault: Vault, upstream: Upstream, ours: str, theirs: str) -> str:
    """Merge away from the working tree, which then moves in one step or not at all. Returns the new HEAD."""
    tip = theirs if history.is_ancestor(vault.git, ours, theirs) else _merge(vault, upstream, ours, theirs)
    try:
        commits.fast_forward(vault.git, ours, tip)
    except GitError as error:
        message = f"nothing was merged, since uncommitted work is in the way of {upstream}"
        raise Refusal(message, f"{error.message}\nCommit those files, and sync again.") from None
    return tip


def _merge(vault: Vault, upstream: Upstream, ours: str, theirs: str) -> str:
    parents = (ours, theirs)
    merged = Sides(vault.git, vault.prefix, parents, merges.merge_all(vault.git, [parents])[0]).neutral()
    if merged.conflicts:
        rows = "".join(f"  {path}\n" for path in sorted(merged.conflicts))
        remedy = f"{rows}Run `git merge {upstream}`, settle them, commit, and sync again."
        raise Refusal(f"nothing was merged, since this clone and {upstream} changed the same text in:", remedy)
    return commits.create_commit(
        vault.git, merged.tree, parents, stamps.stamped(f"Merge {upstream}", stamps.AGENT), sign=False
    )


_ROUNDS = 5  # another machine may push between our fetch and our push

Say = Callable[[str], None]


def sync(vault: Vault, say: Say) -> None:
    """`say` hears each step once it is done, so that a failure does not hide the steps before it."""
    try:
        outcome = _sync(vault, say)
    except FedmemError as error:
        _record_outcome(vault, "unreachable" if isinstance(error, RemoteError) else "stopped", sanitize(str(error)))
        raise
    _record_outcome(vault, outcome)


def _sync(vault: Vault, say: Say) -> Outcome:
    with vault.lock():
        branch, head = _position(vault)
        gathered = commit_suggestions(vault, head)
    if gathered.committed:
        say(f"Committed {_count(len(gathered.committed), 'file')} in the inbox.")
    if gathered.left:
        more = f" and {len(gathered.left) - 1:,} more" if gathered.left[1:] else ""
        say(f"Left for a person to commit: {gathered.left[0]}{more}.")
    if upstream := remotes.upstream_of(vault.git, branch):
        require_whole_history(vault.git)
        _level(vault, branch, upstream, say)
    else:
        say("There is no remote. Add a private one with `git remote add origin URL`.")
    if gathered.held:
        rows = "".join(f"  {path}: {why}\n" for path, why in gathered.held.items())
        raise Refusal("these files in the inbox were not committed:", f"{rows}Mend or remove them: `fedmem review`.")
    return "synced" if upstream else "no remote"


def _position(vault: Vault) -> tuple[str, str]:
    commits.require_ready(vault.git)
    if Journal(vault).file.exists():
        raise Refusal("a review was cut off before its commit", "Run `fedmem review` to finish it.")
    branch, head = history.current_branch(vault.git), vault.git.resolve("HEAD")
    if branch is None:
        raise Refusal("the vault is not on a branch", "Run `git switch` with the branch that you sync.")
    if head is None:
        raise Refusal("the vault has no commit yet", "Run `fedmem init .` in it.")
    return branch, head


def _level(vault: Vault, branch: str, upstream: Upstream, say: Say) -> None:
    theirs = remotes.fetch(vault.git, upstream)
    for rounds_left in reversed(range(_ROUNDS)):
        tip, outgoing = _take_in(vault, branch, upstream, theirs, say)
        if tip == theirs:
            break
        try:
            remotes.push(vault.git, upstream, tip)
        except RemoteError as error:
            before, theirs = theirs, remotes.fetch(vault.git, upstream)
            if theirs == before:
                raise Refusal(f"{upstream} refused the push", error.message) from None
            if not rounds_left:
                raise
        else:
            say(f"Pushed {_count(outgoing, 'commit')}.")
            break
    say(f"Level with {upstream}.")


def _take_in(vault: Vault, branch: str, upstream: Upstream, theirs: str | None, say: Say) -> tuple[str, int]:
    """The commit to push, and how many that brings. The lock is never held while waiting for the network."""
    with vault.lock():
        now, ours = _position(vault)
        if now != branch:
            raise Refusal("the vault moved to another branch during the sync", "Sync again.")
        if ours == theirs:
            return ours, 0
        found = _inspect_commits(vault, upstream, ours, theirs)
        tip = ours
        if theirs and found.incoming:
            tip = _merge_incoming(vault, upstream, ours, theirs)
            say(f"Merged {_count(found.incoming, 'commit')} from {upstream}.")
    if found.push_refusal:
        raise found.push_refusal
    return tip, found.outgoing + (tip not in (ours, theirs))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
