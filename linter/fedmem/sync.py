"""`fedmem sync`: commit the inbox, merge the remote's commits if they pass the write policy, and push."""

from collections.abc import Callable
from typing import NamedTuple

from fedmem.access import write_deny_reason
from fedmem.actor import AGENT
from fedmem.errors import FedmemError, Refusal
from fedmem.git import commits, history, remotes, trees
from fedmem.git.remotes import RemoteError, Upstream
from fedmem.git.repository import GitError
from fedmem.inbox import drop_box
from fedmem.inbox.files import remove_prompts_from_reports
from fedmem.output import plural
from fedmem.policy import stamps
from fedmem.policy.audit import audit
from fedmem.policy.commit import FileErrors, commit_paths
from fedmem.policy.history import require_whole_history, secrets_added
from fedmem.policy.merge import ThreeWayMerge
from fedmem.policy.messages import refusal
from fedmem.policy.staged import Staged
from fedmem.policy.vouched import unvouched
from fedmem.review.journal import require_idle
from fedmem.scan.sanitize import sanitize
from fedmem.vault.sync_state import Outcome, record_outcome
from fedmem.vault.vault import Vault

Notify = Callable[[str], None]

# Another machine may push between this one's fetch and its push.
_MAX_PUSH_ATTEMPTS = 5


class _InboxCommit(NamedTuple):
    committed: list[str]
    held: dict[str, str]  # the inbox files that could not be committed, each with the reason
    left: list[str]  # the uncommitted changes that only a person may commit


class _Comparison(NamedTuple):
    incoming: int  # the number of commits that only the remote has
    outgoing: int  # the number of commits that only this clone has
    push_refusal: Refusal | None  # why this clone's commits may not be pushed


def sync(vault: Vault, notify: Notify) -> None:
    """Sync the vault and record the outcome.

    `notify` is told of each step as soon as it is done, so that a failure does not hide the steps before it.
    """
    try:
        outcome = _sync(vault, notify)
    except FedmemError as error:
        outcome = "unreachable" if isinstance(error, RemoteError) else "stopped"
        record_outcome(vault, outcome, detail=sanitize(str(error)))
        raise
    record_outcome(vault, outcome)


def _sync(vault: Vault, notify: Notify) -> Outcome:
    with vault.lock():
        branch, head = _require_branch_and_head(vault)
        inbox = _commit_inbox(vault, head)
    if inbox.committed:
        notify(f"Committed {plural(len(inbox.committed), 'file')} in the inbox.")
    if len(inbox.left) == 1:
        notify(f"Left for a person to commit: {inbox.left[0]}.")
    elif inbox.left:
        notify(f"Left for a person to commit: {inbox.left[0]} and {len(inbox.left) - 1:,} more.")
    if inbox.left:
        notify("`fedmem save` shows such edits and commits them.")

    upstream = remotes.upstream_of(vault.git, branch)
    if upstream is None:
        notify("There is no remote. Add a private one with `git remote add origin URL`.")
    else:
        require_whole_history(vault.git)
        _pull_and_push(vault, branch, upstream, notify)
        notify(f"Up to date with {upstream}.")
    if waiting := unvouched(vault):
        notify(f"{waiting.summary.capitalize()}. {waiting.remedy}")

    if inbox.held:
        lines = [f"  {path}: {reason}" for path, reason in inbox.held.items()]
        lines.append("Fix or remove them, or run `fedmem review`.")
        raise Refusal("these files in the inbox were not committed:", "\n".join(lines))
    return "synced" if upstream else "no remote"


def _require_branch_and_head(vault: Vault) -> tuple[str, str]:
    """Return the current branch and its last commit. Raise Refusal if the vault is in the middle of other work."""
    require_idle(vault)
    branch = history.current_branch(vault.git)
    if branch is None:
        raise Refusal("the vault is not on a branch", "Run `git switch` with the branch that you sync.")
    head = vault.git.resolve("HEAD")
    if head is None:
        raise Refusal("the vault has no commit yet", "Run `fedmem init .` in it.")
    return branch, head


# Committing the inbox


def _commit_inbox(vault: Vault, head: str) -> _InboxCommit:
    """Commit the inbox's new and changed files, holding back only the bad ones. The vault must be locked."""
    # A file for each entry merges cleanly, and one shared file does not.
    drop_box.empty(vault)
    remove_prompts_from_reports(vault)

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
            commit = commit_paths(vault, AGENT, paths, _inbox_message, sign=False)
        except FileErrors as error:
            held.update(error.by_file(paths) or error.blame(paths))
        else:
            if commit:
                changes = trees.tree_changes(vault.git, f"{commit}^", commit, vault.prefix)
                committed = [change.path for change in changes]
            break
        paths = [path for path in paths if path not in held]
    return _InboxCommit(committed, held, left)


def _inbox_message(staged: Staged) -> str:
    return f"Add {plural(len(staged.changes), 'file')} to the inbox"


# Merging and pushing


def _pull_and_push(vault: Vault, branch: str, upstream: Upstream, notify: Notify) -> None:
    """Fetch, merge and push, and start again if another machine pushes first."""
    theirs = remotes.fetch(vault.git, upstream)
    for attempt in range(1, _MAX_PUSH_ATTEMPTS + 1):
        # The lock is never held while waiting for the network.
        with vault.lock():
            tip, commit_count = _prepare_push(vault, branch, upstream, theirs, notify)
        if tip == theirs:
            return
        try:
            remotes.push(vault.git, upstream, tip)
        except RemoteError as error:
            latest = remotes.fetch(vault.git, upstream)
            if latest == theirs:
                # Nobody else pushed, so trying again would not help.
                raise Refusal(f"{upstream} refused the push", error.message) from None
            if attempt == _MAX_PUSH_ATTEMPTS:
                raise
            theirs = latest
        else:
            notify(f"Pushed {plural(commit_count, 'commit')}.")
            return


def _prepare_push(vault: Vault, branch: str, upstream: Upstream, theirs: str | None, notify: Notify) -> tuple[str, int]:
    """Merge the fetched commits. Return the commit to push, and how many commits the remote lacks."""
    current_branch, ours = _require_branch_and_head(vault)
    if current_branch != branch:
        raise Refusal("the vault moved to another branch during the sync", "Run `fedmem sync` again.")
    if ours == theirs:
        return ours, 0

    comparison = _check_commits(vault, upstream, ours, theirs)
    tip = ours
    commit_count = comparison.outgoing
    if theirs and comparison.incoming:
        if history.is_ancestor(vault.git, ours, theirs):
            tip = theirs
        else:
            tip = _create_merge_commit(vault, upstream, ours, theirs)
            commit_count += 1
        _update_working_tree(vault, upstream, ours, tip)
        notify(f"Merged {plural(comparison.incoming, 'commit')} from {upstream}.")

    if comparison.push_refusal:
        raise comparison.push_refusal
    return tip, commit_count


def _check_commits(vault: Vault, upstream: Upstream, ours: str, theirs: str | None) -> _Comparison:
    """Check the commits that only one side has. Raise Refusal if the remote's may not be merged."""
    if theirs is None:
        base = None
        incoming = []
        outgoing = history.read_commits(vault.git, ours)
    else:
        base = _require_common_ancestor(vault, upstream, ours, theirs)
        incoming = history.read_commits(vault.git, f"{ours}..{theirs}")
        outgoing = history.read_commits(vault.git, f"{theirs}..{ours}")

    # Both sides are audited together, because either may ratify the other's commits.
    result = audit(vault.git, vault.prefix, vault.cache, base, incoming + outgoing)
    incoming_ids = {commit.id for commit in incoming}
    incoming_findings = [finding for finding in result.findings if finding.commit in incoming_ids]
    if incoming_findings:
        first = (incoming_findings[0].commit or "")[:10]
        remedy = (
            "`fedmem save` shows these commits. If they are yours, as from a phone, accept them there and sync again.\n"
            f"To undo one instead, run `git merge {upstream}`, `git revert {first}` and `fedmem ratify {first}`."
        )
        findings = [finding._replace(remedy=remedy) for finding in incoming_findings]
        raise refusal(f"nothing was merged, since {upstream} breaks the write policy", findings)

    outgoing_findings = [*result.findings, *secrets_added(vault, outgoing, result.rotated)]
    push_refusal = None
    if outgoing_findings:
        push_refusal = refusal("nothing was pushed, because of these commits", outgoing_findings)
    elif any(_changes_files_outside(vault, commit) for commit in outgoing):
        message = "nothing was pushed, since the unpushed commits also change files outside the vault"
        push_refusal = Refusal(message, "Run `git push` to push them yourself.")
    return _Comparison(len(incoming), len(outgoing), push_refusal)


def _changes_files_outside(vault: Vault, commit: history.Commit) -> bool:
    return any(not change.path.startswith(vault.prefix) for change in commit.changes)


def _require_common_ancestor(vault: Vault, upstream: Upstream, ours: str, theirs: str) -> str:
    if remotes.has_dropped(vault.git, upstream, theirs):
        # The branch may have been rewritten to remove a secret, which a merge would put back.
        raise Refusal(
            f"{upstream} was rewound or rewritten, so nothing was merged or pushed",
            f"If that was intended, run `git rebase --fork-point {upstream}`. "
            f"If not, run `git merge {upstream}` and push.",
        )
    bases = history.merge_bases(vault.git, ours, theirs)
    if not bases:
        raise Refusal(f"{upstream} shares no history with this vault", "Check the remote with `git remote -v`.")
    return bases[0]


def _create_merge_commit(vault: Vault, upstream: Upstream, ours: str, theirs: str) -> str:
    """Store the merge without touching the working tree, which can then move in one step or not at all."""
    merge = ThreeWayMerge(vault.git, vault.prefix, ours, theirs).neutral()
    if merge.conflicts:
        lines = [f"  {path}" for path in sorted(merge.conflicts)]
        lines.append(f"Run `git merge --no-commit {upstream}`, resolve the conflicts, commit, and sync again.")
        lines.append("If git marks no conflict in one of these files, look there for two versions of one rule.")
        lines.append("If git marks a conflict in any other file, keep both sides' changes there.")
        headline = f"nothing was merged, since this clone and {upstream} changed the same text in:"
        raise Refusal(headline, "\n".join(lines))
    message = stamps.stamped(f"Merge {upstream}", stamps.AGENT)
    return commits.create_commit(vault.git, merge.tree, [ours, theirs], message, sign=False)


def _update_working_tree(vault: Vault, upstream: Upstream, old: str, new: str) -> None:
    try:
        commits.fast_forward(vault.git, old, new)
    except GitError as error:
        message = f"nothing was merged, since merging {upstream} would overwrite uncommitted changes"
        raise Refusal(message, f"{error.message}\nCommit those files with `fedmem save`, and sync again.") from None
