"""Running one command in the sandbox, from choosing what it may see to delivering its suggestions."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from fedmem.access import Access, ScopeRequest
from fedmem.errors import FedmemError
from fedmem.index.reader import Reader, reader_for
from fedmem.policy.personal import PersonalFiles
from fedmem.sandbox import host
from fedmem.sandbox.bubblewrap import Mount, Sandbox, find_program
from fedmem.sandbox.inbox import Delivery, SandboxInbox
from fedmem.sandbox.plan_mounts import SharedPaths, plan_mounts
from fedmem.vault import layout
from fedmem.vault.vault import Vault


def run_confined(
    vault: Vault,
    access: Access,
    command: Sequence[str],
    project: str | None,
    shared: SharedPaths,
    report: Callable[[Delivery], None],
) -> int:
    """Run a command in the sandbox and return its exit status. `report` is called for the files left in the inbox."""
    bubblewrap = find_program()
    working_folder = Path.cwd()
    program = command[0]
    if not shutil.which(program):
        raise FedmemError(f"there is no command `{program}`", "Give its path, or put it on PATH.")
    reader = _scoped_reader(vault, access, project)
    if reader is None:  # The whole vault is shown, less the person's own files.
        personal = PersonalFiles.from_config(vault.config).on_disk(vault.root)
        shared = shared._replace(hide=[*shared.hide, *personal])

    (vault.root / layout.INBOX).mkdir(exist_ok=True)
    for abandoned in SandboxInbox.abandoned(vault):
        _deliver(abandoned, report)

    inbox = SandboxInbox.start(vault)
    try:
        mounts = plan_mounts(inbox, reader, working_folder, program, shared)
        environment = {**host.environment(), "FEDMEM_ACTOR": "agent", "FEDMEM_VAULT": str(vault.root)}
        sandbox = Sandbox(bubblewrap, mounts, working_folder, environment)
        sandbox.require(_expected_access(inbox, mounts))
        return sandbox.run(command)
    finally:
        _deliver(inbox, report)


def _scoped_reader(vault: Vault, access: Access, project: str | None) -> Reader | None:
    """Return a reader for the named or connected project. With neither, return None: the whole vault is shown."""
    confined = access.delegate(ScopeRequest(project))
    if project or confined.connection:
        return reader_for(vault, confined, project=project)
    return None


def _expected_access(inbox: SandboxInbox, mounts: Sequence[Mount]) -> list[tuple[str, Path]]:
    """Return what must hold for each path inside the sandbox before the command may start."""
    root = inbox.vault.root
    expected = [
        ("read-only", root),
        ("read-only", root / layout.GLOBAL),
        ("writable", root / layout.INBOX),
        ("hidden", inbox.folder),  # It is in the real git folder, beside the caches.
    ]
    for mount in mounts:
        if mount.access == "hide":
            expected.append(("hidden", mount.path))
    return expected


def _deliver(inbox: SandboxInbox, report: Callable[[Delivery], None]) -> None:
    """Move a sandbox's files to the vault's inbox. Usage reports are routine, so they are mentioned only if refused."""
    for delivery in inbox.finish():
        if delivery.refusal or not delivery.path.startswith(layout.REPORTS):
            report(delivery)
