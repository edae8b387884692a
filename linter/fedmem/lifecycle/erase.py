"""`fedmem erase`: taking a client and its projects out of the vault and out of this machine's state.

The machine's state goes first, then the edits and the deletions are made, and the commit comes last.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from fedmem.actor import Actor
from fedmem.errors import FedmemError
from fedmem.git import commits, history
from fedmem.inbox.drop_box import old_boxes
from fedmem.lifecycle import machine, purge
from fedmem.lifecycle.client import Client, find_client
from fedmem.lifecycle.files import content
from fedmem.lifecycle.readiness import require_only_own_changes
from fedmem.lifecycle.removal import Removal
from fedmem.markdown.text import lenient_text
from fedmem.policy.commit import commit_paths
from fedmem.review.journal import require_idle
from fedmem.vault import layout
from fedmem.vault.mentions import IN_PATH
from fedmem.vault.note import Note, set_field
from fedmem.vault.plan import Plan
from fedmem.vault.snapshot import Snapshot, WorkingTree, walk
from fedmem.vault.trust import SERVED, stated_trust
from fedmem.vault.vault import Vault

_HELD_STATUS = "pending"


class Erasure(NamedTuple):
    """All that erasing a client still has to do, and what it leaves."""

    client: Client
    deletions: list[str]
    edits: Plan
    to_commit: list[str]
    traces: machine.Traces
    still_naming: list[str]  # each file that is kept and names the client, with the lines that do
    steps: purge.Steps

    @property
    def is_gone_from_vault(self) -> bool:
        """Return whether an earlier run, here or in another clone, has left no file to delete, edit or commit."""
        return not (self.deletions or self.edits.edits or self.to_commit)


def erase(vault: Vault, actor: Actor, name: str, confirm: Callable[[Erasure], bool]) -> Erasure:
    """Plan to erase a client, and do it if `confirm` returns True."""
    erasure = _plan(vault, name)
    if not confirm(erasure):  # The lock is not held while a person reads.
        return erasure
    with vault.lock():
        require_idle(vault)
        erasure.traces.remove()
        erasure.edits.apply()
        _delete(vault, erasure)
        if erasure.to_commit:
            # A link that is left without its target must not keep the client in the vault.
            commit_paths(vault, actor, erasure.to_commit, purge.ERASE_MESSAGE, check=None)
        commits.write_tree(vault.git)  # Until then, git's index keeps the names of the deleted folders.
        machine.delete_caches(vault)
    return erasure


def _plan(vault: Vault, name: str) -> Erasure:
    require_idle(vault)
    all_commits = history.read_commits(vault.git, "--all")
    client = find_client(vault, name, all_commits)
    _require_known_projects(client)
    head = vault.commit()
    disk = WorkingTree(vault.root, walk(vault.root, ()))  # This includes the files that git ignores.
    removal = Removal(client)
    for snapshot in (head, disk):
        removal.learn((path, content(snapshot, path)) for path in snapshot)

    deletions = []
    edits = Plan(vault.root)
    still_naming = []
    boxes = old_boxes(vault)  # They are part of the machine's state.
    on_disk = {path: _remainder(removal, disk, path) for path in sorted(disk) if vault.root / path not in boxes}
    for path, data in on_disk.items():
        if data is None:
            deletions.append(path)
            continue
        if data != content(disk, path):
            edits.write(path, data)
        if place := _where_named(client, path, data):
            still_naming.append(place)

    to_commit = []
    edited = []
    modified = []
    for path in head:
        is_as_committed = disk.ids.get(path) == head.ids[path] and path in on_disk
        data = on_disk[path] if is_as_committed else _remainder(removal, head, path)
        if data == content(head, path):
            if path in on_disk and on_disk[path] is None:
                to_commit.append(path)
            continue
        to_commit.append(path)
        if on_disk.get(path) is not None:
            edited.append(path)
            if on_disk[path] != data and not layout.in_inbox(path):
                modified.append(path)
    require_only_own_changes(vault, edited, modified)

    traces = machine.Traces(vault, removal)
    steps = purge.next_steps(vault, client, all_commits)
    return Erasure(client, deletions, edits, to_commit, traces, still_naming, steps)


def _require_known_projects(client: Client) -> None:
    """Raise FedmemError if a project may be this client's, and its PROJECT.md does not settle that."""
    scope_index = client.scope_index
    for project, clients in scope_index.project_clients.items():
        if project in scope_index.unreadable or (clients & client.keys and project not in client.projects):
            scope_index.scope(project)


def _remainder(removal: Removal, snapshot: Snapshot, path: str) -> bytes | None:
    if path.endswith(".fedmem-tmp"):  # A command that was cut off left it, and it may hold anything.
        return None
    data = removal.remainder(path, content(snapshot, path))
    if data is None or not _would_be_served_to_others(removal.client, path, data):
        return data
    with suppress(FedmemError):  # A note that cannot be parsed is served to nobody.
        return set_field(path, data, "status", _HELD_STATUS)
    return data


def _would_be_served_to_others(client: Client, path: str, data: bytes) -> bool:
    """Return whether this is a shared note that is withheld from others only for as long as the client exists."""
    if not layout.is_note(path) or path.startswith((layout.INBOX, layout.ARCHIVE)):
        return False
    text = lenient_text(data)
    if not client.is_named(path, text):
        return False
    note = Note(path, text)
    if stated_trust(note) not in (None, *SERVED):
        return False
    ownership = client.scope_index.ownership_of(note, text)
    return ownership.is_known and not ownership.named.isdisjoint(client.keys)


def _where_named(client: Client, path: str, data: bytes) -> str:
    lines = sorted({mention.line for mention in client.mentions(path, lenient_text(data))})
    if not lines:
        return ""
    places = ["its name" if line == IN_PATH else f"line {line}" for line in lines]
    return f"{path} ({', '.join(places)})"


def _delete(vault: Vault, erasure: Erasure) -> None:
    """Delete the client's files and folders. Each PROJECT.md goes last, since it says whose its project is."""
    for path in sorted(erasure.deletions, key=layout.is_project_file):
        file = vault.root / path
        if file.is_symlink() or not file.is_dir():
            file.unlink(missing_ok=True)
    for folder, subfolders, _ in os.walk(vault.root):
        for name in list(subfolders):
            subfolder = vault.root / folder / name
            if name == ".git":
                subfolders.remove(name)
            elif erasure.client.owns_path(f"{subfolder.relative_to(vault.root).as_posix()}/-"):
                subfolders.remove(name)
                machine.delete(subfolder)
