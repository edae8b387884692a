"""Setting agents up in a repository: connecting it, disconnecting it, and running an agent in a sandbox."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from fedmem.api.memory import Memory

if TYPE_CHECKING:
    from pathlib import Path

    from fedmem.connect.connection import Change, LeftAlone
    from fedmem.onboarding.projects import AskClient
    from fedmem.onboarding.setup import Outcome, Setup
    from fedmem.sandbox.inbox import Delivery


def plan_connect(memory: Memory, ask_client: AskClient, **options: Any) -> Setup:
    """Return the plan for connecting the current folder. `options` are named like those of `fedmem connect`."""
    from pathlib import Path

    from fedmem.onboarding.setup import Request, Setup

    memory.access.require_person("connect a repository")
    return Setup(Path.cwd(), memory.named_vault, Request(**options), ask_client)


def apply_connect(memory: Memory, setup: Setup) -> Outcome:
    """Carry out a plan from `plan_connect`."""
    memory.access.require_person("connect a repository")
    return setup.apply(memory.access)


def plan_disconnect(memory: Memory, repository: Path | None) -> Change | None:
    """Return the changes that would disconnect a repository, or all with None. Return None if there are none."""
    from fedmem.connect.connection import plan_disconnect, plan_disconnect_all

    memory.access.require_person("disconnect a repository")
    return plan_disconnect(repository.resolve()) if repository else plan_disconnect_all()


def left_by_disconnect(memory: Memory, repository: Path | None) -> LeftAlone:
    """Return the edited entries and copies that disconnecting a repository, or all with None, has left."""
    from fedmem.connect.connection import left_by_disconnect

    memory.access.require_person("disconnect a repository")
    return left_by_disconnect(repository.resolve() if repository else None)


def run_in_sandbox(
    memory: Memory,
    command: Sequence[str],
    report: Callable[[Delivery], None],
    *,
    read: Sequence[Path],
    write: Sequence[Path],
    hide: Sequence[Path],
) -> int:
    """Run a command with the vault read-only but for new suggestions, and return its exit status."""
    from fedmem.sandbox.plan_mounts import SharedPaths
    from fedmem.sandbox.run import run_confined

    return run_confined(
        memory.vault, memory.access, command, memory.request.project, SharedPaths(read, write, hide), report
    )
