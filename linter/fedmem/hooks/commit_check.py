"""The questions of the message hook that need the vault. A person's plain commit asks none of them."""

from pathlib import Path

from fedmem.git import trees
from fedmem.lint.rules import policy
from fedmem.vault.locate import root_around, root_in_repository
from fedmem.vault.vault import Vault


def require_allowed(*, amending: bool) -> None:
    """Refuse what an agent has staged, if the policy does. An amended commit is the agent's as a whole."""
    if (vault := _vault_here()) is None:
        return
    base = (vault.git.resolve("HEAD^") or trees.empty_tree(vault.git)) if amending else policy.staged_base(vault)
    if findings := list(policy.check_staged(vault, base, trees.staged_changes(vault.git, base, vault.prefix))):
        what = "amending a commit that changes protected files (make a new one)" if amending else "this commit"
        raise policy.refusal(f"the write policy refuses {what}", findings)


def is_from_listed_device(revision: str) -> bool:
    """Such a commit has no stamp, and a rebase is about to give it another committer."""
    from fedmem.git.ranges import read_commits
    from fedmem.lint.policy_settings import Policies

    if (vault := _vault_here()) is None:
        return False
    policy = Policies(vault.git, vault.prefix, vault.cache).in_force("HEAD")
    commit = read_commits(vault.git, "--max-count=1", revision)[0]
    return policy is not None and commit.committer.lower() in policy.devices


def _vault_here() -> Vault | None:
    """The vault being committed to. FEDMEM_VAULT may name another, so it has no say."""
    here = Path.cwd()
    root = root_around(here) or root_in_repository(here)
    return Vault(root) if root else None
