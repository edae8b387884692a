"""Approve existing commits by adding an empty commit that names them."""

from collections.abc import Sequence

from fedmem.actor import Actor
from fedmem.errors import FedmemError, Refusal
from fedmem.git.commits import copy_to_index, move_head, temporary_index
from fedmem.git.history import read_commits
from fedmem.git.signatures import signed_by
from fedmem.git.trees import tree_changes
from fedmem.policy import stamps
from fedmem.policy.audit import audit
from fedmem.policy.commit import commit_paths
from fedmem.policy.history import secrets_added
from fedmem.policy.settings import PolicyReader
from fedmem.policy.vouched import unvouched
from fedmem.vault import layout
from fedmem.vault.vault import Vault


def commits_named(vault: Vault, revisions: Sequence[str], *, rotated: bool = False) -> list[str]:
    """Return the ids of the commits that `revisions` name, in order and without repeats.

    A range `A..B` stands for its commits that no person vouched for or, with `rotated`, for those that add a secret.
    """
    commits = []
    for revision in revisions:
        if ".." in revision:
            commits += _commits_in_range(vault, revision, rotated=rotated)
        else:
            commits.append(_resolve(vault, revision))
    return list(dict.fromkeys(commits))


def _resolve(vault: Vault, revision: str) -> str:
    commit = vault.git.resolve(revision)
    if commit is None:
        raise FedmemError(f"there is no commit {revision}", "If it was made elsewhere, run `git fetch` first.")
    return commit


def _commits_in_range(vault: Vault, revisions: str, *, rotated: bool) -> list[str]:
    if "..." in revisions:
        raise FedmemError(f"{revisions} is not a range that can be ratified", "Write it with two dots, as A..B.")
    older, _, newer = revisions.partition("..")
    base = _resolve(vault, older or "HEAD")
    commits = read_commits(vault.git, f"{base}..{_resolve(vault, newer or 'HEAD')}")

    result = audit(vault.git, vault.prefix, vault.cache, base, commits)
    if rotated:
        wanted = {finding.commit for finding in secrets_added(vault, commits, result.rotated)}
    else:
        wanted = {finding.commit for finding in result.findings}
        # The settings in `base` may themselves be unvouched, and so pass a commit that is withheld.
        if withheld := unvouched(vault):
            wanted.update(withheld.commits)
    in_range = [commit.id for commit in commits if commit.id in wanted]
    if not in_range:
        raise FedmemError(f"no commit in {revisions} needs this", "`fedmem status` shows what is waiting.")
    return in_range


def ratify(vault: Vault, actor: Actor, commits: Sequence[str], *, rotated: bool = False) -> str:
    """Approve `commits` or, with `rotated`, record that their secrets were replaced. Return the new commit's id."""
    with vault.lock():
        ratification = commit_paths(vault, actor, [], _message(commits, rotated=rotated), allow_empty=True)
        assert ratification is not None
        undo_unless_signed(vault, ratification)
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


def undo_unless_signed(vault: Vault, commit: str) -> None:
    """Take back the commit that was just made and raise Refusal, if it lacks a signature that the policy asks for.

    This is checked after committing, because only the signature shows which key git uses.
    """
    parent = f"{commit}^"
    policy = PolicyReader(vault.git, vault.prefix, vault.cache).in_force(parent)
    if policy is None or not policy.adversarial or signed_by(vault.git, [commit], policy.signers):
        return
    paths = [change.path for change in tree_changes(vault.git, parent, commit)]
    with temporary_index(vault.git, parent) as env:
        copy_to_index(vault.git, paths, env)
    move_head(vault.git, commit, parent)
    raise Refusal(
        "nothing was recorded, because in adversarial mode only a listed signer can approve commits",
        "Run `git config gpg.format ssh`, `git config commit.gpgsign true` and "
        f"`git config user.signingkey KEY`, with a key that `signers` in {layout.CONFIG} lists.",
    )
