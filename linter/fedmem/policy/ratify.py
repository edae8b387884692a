"""A person's word for commits already made, given in a new, empty commit."""

from collections.abc import Sequence

from fedmem.actor import Actor
from fedmem.errors import FedmemError, Refusal
from fedmem.git.commits import move_head, signed_by
from fedmem.policy import stamps
from fedmem.policy.commit import commit_paths
from fedmem.policy.settings import Policies
from fedmem.vault import layout
from fedmem.vault.vault import Vault


def commits_named(vault: Vault, revisions: Sequence[str]) -> list[str]:
    found = {revision: vault.git.resolve(revision) for revision in revisions}
    for revision, commit in found.items():
        if commit is None:
            raise FedmemError(f"there is no commit {revision}", "If it was made elsewhere, run `git fetch` first.")
    return list(dict.fromkeys(filter(None, found.values())))


def ratify(vault: Vault, actor: Actor, commits: Sequence[str], *, rotated: bool = False) -> str:
    """Vouch for `commits`, or with `rotated` say that their secrets are dead. Returns the commit that records it."""
    key, subject = (stamps.ROTATED, "Mark the secrets in {} as rotated") if rotated else (stamps.RATIFIES, "Ratify {}")
    named = commits[0][:10] if len(commits) == 1 else f"{len(commits)} commits"
    message = subject.format(named) + "\n\n" + "".join(f"{key}: {commit}\n" for commit in commits)
    with vault.lock():
        made = commit_paths(vault, actor, [], message, allow_empty=True)
        assert made
        _require_signer(vault, made)
    return made


def _require_signer(vault: Vault, made: str) -> None:
    """Take the commit back if it would vouch for nothing. Only a signature shows which key git uses."""
    policy = Policies(vault.git, vault.prefix, vault.cache).in_force(made)
    if policy and policy.adversarial and not signed_by(vault.git, [made], policy.signers):
        move_head(vault.git, made, f"{made}^")
        remedy = (
            "Run `git config gpg.format ssh`, `git config commit.gpgsign true` and `git config user.signingkey KEY`, "
            f"with a key that `signers` in {layout.CONFIG} lists."
        )
        raise Refusal("nothing was recorded: in adversarial mode only a listed signer can vouch", remedy)
