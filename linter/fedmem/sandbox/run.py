"""One confined run, from choosing its scope to delivering its suggestions."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from fedmem.access import Access, ScopeRequest
from fedmem.errors import FedmemError
from fedmem.index.reader import Reader, reader_for
from fedmem.sandbox import host
from fedmem.sandbox.bubblewrap import Mount, Sandbox, find_program
from fedmem.sandbox.inbox import Delivery, SandboxInbox
from fedmem.sandbox.plan_mounts import Shared, plan_mounts
from fedmem.vault import layout
from fedmem.vault.vault import Vault


def run_confined(
    vault: Vault,
    access: Access,
    command: Sequence[str],
    project: str | None,
    shared: Shared,
    report: Callable[[Delivery], None],
) -> int:
    """The command's exit status. `report` hears of each file that it left in the inbox."""
    program, here = find_program(), Path.cwd()
    if not shutil.which(command[0]):
        raise FedmemError(f"there is no command `{command[0]}`", "Give its path, or put it on PATH.")
    reader = _reader(vault, access, project)
    (vault.root / layout.INBOX).mkdir(exist_ok=True)
    for abandoned in SandboxInbox.abandoned(vault):
        _finish(abandoned, report)
    session = SandboxInbox.start(vault)
    try:
        mounts = plan_mounts(session, reader, here, command[0], shared)
        environment = {**host.environment(), "FEDMEM_ACTOR": "agent", "FEDMEM_VAULT": str(vault.root)}
        sandbox = Sandbox(program, mounts, here, environment)
        sandbox.require(_expectations(session, mounts))
        return sandbox.run(command)
    finally:
        _finish(session, report)


def _reader(vault: Vault, access: Access, project: str | None) -> Reader | None:
    """Return the scope to show, which is the project that is named or connected. None stands for the whole vault."""
    confined = access.delegate(ScopeRequest(project))
    if project or confined.connection:
        return reader_for(vault, confined, project=project)
    return None


def _expectations(session: SandboxInbox, mounts: Sequence[Mount]) -> list[tuple[str, Path]]:
    root = session.vault.root
    return [
        ("read-only", root),
        ("read-only", root / layout.GLOBAL),
        ("writable", root / layout.INBOX),
        ("hidden", session.folder),  # it lies in the real git folder, beside the caches
        *(("hidden", mount.path) for mount in mounts if mount.access == "hide"),
    ]


def _finish(session: SandboxInbox, report: Callable[[Delivery], None]) -> None:
    for delivery in session.finish():
        if delivery.refusal or not delivery.path.startswith(layout.REPORTS):  # reports are routine
            report(delivery)
