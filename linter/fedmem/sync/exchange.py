"""What may come in from the remote and what may go out, and taking in the former."""

from typing import NamedTuple

from fedmem.errors import Refusal
from fedmem.git import advance, merges, ranges, remotes
from fedmem.git.remotes import Upstream
from fedmem.git.repository import GitError
from fedmem.guards import stamps
from fedmem.lint.audit import audit
from fedmem.lint.history_secrets import secrets_added
from fedmem.lint.neutral_merge import Sides
from fedmem.lint.rules.policy import refusal
from fedmem.vault.vault import Vault


class Exchange(NamedTuple):
    incoming: int
    outgoing: int
    push_refusal: Refusal | None


def inspect(vault: Vault, upstream: Upstream, ours: str, theirs: str | None) -> Exchange:
    """Judge both sides' commits together, since either may ratify the other's. Refuses what may not come in."""
    repository = vault.git
    base = _common_base(vault, upstream, ours, theirs) if theirs else None
    incoming = ranges.read_commits(repository, f"{ours}..{theirs}") if theirs else []
    outgoing = ranges.read_commits(repository, f"{theirs}..{ours}" if theirs else ours)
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
    if not (bases := ranges.merge_bases(vault.git, ours, theirs)):
        raise Refusal(f"{upstream} shares no history with this vault", "Check the remote: `git remote -v`.")
    return bases[0]


def take_in(vault: Vault, upstream: Upstream, ours: str, theirs: str) -> str:
    """Merge away from the working tree, which then moves in one step or not at all. Returns the new HEAD."""
    tip = theirs if ranges.is_ancestor(vault.git, ours, theirs) else _merge(vault, upstream, ours, theirs)
    try:
        advance.fast_forward(vault.git, ours, tip)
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
    return advance.unsigned_commit(vault.git, merged.tree, parents, stamps.stamped(f"Merge {upstream}", stamps.AGENT))
