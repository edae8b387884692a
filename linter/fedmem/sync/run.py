"""One sync: commit the inbox, take in what passes the policy, and push."""

from collections.abc import Callable

from fedmem.errors import FedmemError, Refusal
from fedmem.git import commits, ranges, remotes
from fedmem.git.remotes import RemoteError, Upstream
from fedmem.guards.display import clean
from fedmem.inbox.journal import Journal
from fedmem.lint.history import require_whole_history
from fedmem.sync import exchange, state
from fedmem.sync.suggestions import commit_suggestions
from fedmem.vault.vault import Vault

_ROUNDS = 5  # another machine may push between our fetch and our push

Say = Callable[[str], None]


def sync(vault: Vault, say: Say) -> None:
    """`say` hears each step once it is done, so that a failure does not hide the steps before it."""
    try:
        outcome = _sync(vault, say)
    except FedmemError as error:
        state.record(vault, "unreachable" if isinstance(error, RemoteError) else "stopped", clean(str(error)))
        raise
    state.record(vault, outcome)


def _sync(vault: Vault, say: Say) -> state.Outcome:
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
    branch, head = ranges.current_branch(vault.git), vault.git.resolve("HEAD")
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
        found = exchange.inspect(vault, upstream, ours, theirs)
        tip = ours
        if theirs and found.incoming:
            tip = exchange.take_in(vault, upstream, ours, theirs)
            say(f"Merged {_count(found.incoming, 'commit')} from {upstream}.")
    if found.push_refusal:
        raise found.push_refusal
    return tip, found.outgoing + (tip not in (ours, theirs))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
