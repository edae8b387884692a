"""Approve existing commits by adding an empty commit that names them."""

from collections.abc import Sequence

from fedmem.actor import Actor
from fedmem.errors import FedmemError, Refusal
from fedmem.git.commits import move_head
from fedmem.git.signatures import signed_by
from fedmem.policy import stamps
from fedmem.policy.commit import commit_paths
from fedmem.policy.settings import PolicyReader
from fedmem.vault import layout
from fedmem.vault.vault import Vault


def commits_named(vault: Vault, revisions: Sequence[str]) -> list[str]:
    """Return the ids of the commits that `revisions` name, in order and without repeats."""
    commits = []
    for revision in revisions:
        commit = vault.git.resolve(revision)
        if commit is None:
            raise FedmemError(f"there is no commit {revision}", "If it was made elsewhere, run `git fetch` first.")
        if commit not in commits:
            commits.append(commit)
    return commits


def ratify(vault: Vault, actor: Actor, commits: Sequence[str], *, rotated: bool = False) -> str:
    """Approve `commits` or, with `rotated`, record that their secrets were replaced. Return the new commit's id."""
    with vault.lock():
        ratification = commit_paths(vault, actor, [], _message(commits, rotated=rotated), allow_empty=True)
        assert ratification is not None
        # This is checked after committing, because only the signature shows which key git uses.
        if _lacks_required_signature(vault, ratification):
            move_head(vault.git, ratification, f"{ratification}^")
            raise Refusal(
                "nothing was recorded, because in adversarial mode only a listed signer can approve commits",
                "Run `git config gpg.format ssh`, `git config commit.gpgsign true` and "
                f"`git config user.signingkey KEY`, with a key that `signers` in {layout.CONFIG} lists.",
            )
    return ratification


def _message(commits: Sequence[str], *, rotated: bool) -> str:
    description = commits[0][:10] if len(commits) == 1 else f"{len(commits)} commits"
    if rotated:
        subject = f"Mark the secrets in {description} as rotated"
        key = stamps.ROTATED
    else:
        subject = f"Ratify {description}"
        key = stamps.RATIFIES
    trailers = "".join(f"{key}: {commit}\n" for commit in commits)
    return f"{subject}\n\n{trailers}"


def _lacks_required_signature(vault: Vault, commit: str) -> bool:
    policy = PolicyReader(vault.git, vault.prefix, vault.cache).in_force(commit)
    if policy is None or not policy.adversarial:
        return False
    return not signed_by(vault.git, [commit], policy.signers)
