"""What git's hooks run, in a clone and on a server."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from fedmem.api.memory import Memory

if TYPE_CHECKING:
    from pathlib import Path


def run_pre_commit_hook(memory: Memory, lint: Callable[[Memory], int]) -> int:
    """Run the user's own pre-commit hooks, and `lint` if this branch has a vault. Return the exit status."""
    from fedmem.policy.user_hooks import LINT_HOOK, UserHooks, is_skipped
    from fedmem.vault.vault import repository_vault

    vault = repository_vault()
    user_hooks = UserHooks()
    status = 0
    if vault and not is_skipped(LINT_HOOK) and not user_hooks.has(LINT_HOOK):
        memory.vault = vault
        status = lint(memory)
    return user_hooks.run("pre-commit", []) or status


def run_message_hook(memory: Memory, stage: str, file: str, origin: Sequence[str]) -> int:
    """Run the user's own hooks for a message stage, then the write policy. Return the exit status."""
    from fedmem.policy.commit_message import set_origin
    from fedmem.policy.user_hooks import POLICY_HOOK, UserHooks, is_skipped

    status = UserHooks().run(stage, [file, *origin])
    if status == 0 and not is_skipped(POLICY_HOOK):
        set_origin(origin)
        check_commit_message(memory, [file])
    return status


def check_commit_message(memory: Memory, files: Sequence[str]) -> None:
    """Refuse an agent's protected change, and then stamp the commit message in each file with the actor."""
    from fedmem.policy.commit_message import is_amending, stamp_message
    from fedmem.vault.vault import repository_vault

    def is_from_listed_device(revision: str) -> bool:
        from fedmem.policy import staged

        vault = repository_vault()
        return vault is not None and staged.is_from_listed_device(vault, revision)

    actor = memory.access.actor
    if actor.is_agent and (vault := repository_vault()):
        from fedmem.policy.staged import require_allowed

        require_allowed(vault, actor, amending=is_amending())
    for file in files:
        stamp_message(file, actor, is_from_listed_device)


def check_push(updates: Iterable[bytes]) -> None:
    """Refuse a push to a vault's server if it breaks the write policy."""
    from fedmem.policy.server import check_push

    check_push(updates)


def install_server_hook(folder: str) -> Path:
    """Make a bare repository check each push, and return the hook's file."""
    from pathlib import Path

    from fedmem.policy.server import install

    return install(Path(folder))
