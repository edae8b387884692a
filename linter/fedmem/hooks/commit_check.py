"""The questions of the message hook that need the vault. A person's plain commit asks none of them."""

from pathlib import Path

from fedmem.errors import Refusal
from fedmem.git import trees
from fedmem.lint.rules import policy
from fedmem.vault.locate import root_around, root_in_repository
from fedmem.vault.vault import Vault

_FILES_SHOWN = 10


def require_allowed(*, amending: bool) -> None:
    """Refuse what an agent has staged, if the policy does. An amended commit is the agent's as a whole."""
    if (vault := _vault_here()) is None:
        return
    base = (vault.git.resolve("HEAD^") or trees.empty_tree(vault.git)) if amending else policy.staged_base(vault)
    if findings := list(policy.check_staged(vault, base, trees.staged_changes(vault.git, base, vault.prefix))):
        rows = [f"  {each.path}: {each.rule}: {each.message}" for each in findings[:_FILES_SHOWN]]
        remedy = f"Make a new commit, and leave the last one as it is. {findings[0].remedy}" if amending else None
        raise Refusal("the write policy refuses this commit:", "\n".join([*rows, remedy or findings[0].remedy]))


def is_from_listed_device(revision: str) -> bool:
    """Such a commit has no stamp, and a rebase is about to give it another committer."""
    return False


def _vault_here() -> Vault | None:
    """The vault being committed to. FEDMEM_VAULT may name another, so it has no say."""
    here = Path.cwd()
    root = root_around(here) or root_in_repository(here)
    return Vault(root) if root else None
