"""What one machine holds about a project or a client outside the vault's files: connections, caches and state."""

import shutil
from collections.abc import Collection
from pathlib import Path

from fedmem.capture import closing_messages, folder_history
from fedmem.connect.connection import plan_disconnect
from fedmem.inbox.drop_box import old_boxes
from fedmem.index import conversations
from fedmem.lifecycle.removal import Removal
from fedmem.markdown.text import lenient_text
from fedmem.paths import state_file
from fedmem.sandbox import attachments
from fedmem.sandbox.plan_mounts import conversations_folder
from fedmem.vault import layout
from fedmem.vault.connections import Connection, located_connections, registry_file, render_registry
from fedmem.vault.layout import name_key
from fedmem.vault.plan import Plan
from fedmem.vault.vault import Vault

_HARVEST_RECORD = "harvest.sqlite"  # It holds only hashes, and keeps old conversations from being proposed again.


def connections_of(vault: Vault, projects: Collection[str]) -> list[Connection]:
    """Return the connections to those of a vault's projects that have these keys."""
    known = located_connections()
    return [each for each in known if each.vault == str(vault.root) and name_key(each.project) in projects]


def follow_project(vault: Vault, old: str, new: str) -> None:
    """Give a renamed project its connections, its past conversations and its record of where work stopped."""
    folder_history.replace_projects(str(vault.root), {name_key(old)}, new)
    old_folder = conversations_folder(vault, name_key(old))
    new_folder = conversations_folder(vault, name_key(new))
    if old_folder.exists() and not new_folder.exists():
        old_folder.rename(new_folder)

    following = connections_of(vault, {name_key(old)})
    if not following:
        return
    updated = []
    for connection in located_connections():
        if connection in following:
            message = closing_messages.load(connection)
            connection = connection._replace(project=new)
            if message:
                closing_messages.save(connection, message)
        updated.append(connection)
    plan = Plan(None)
    plan.write(registry_file(), render_registry(updated))
    plan.apply()
    closing_messages.sweep(updated)


class Traces:
    """Where this machine holds something of a client. Nothing changes until `remove` is called."""

    def __init__(self, vault: Vault, removal: Removal) -> None:
        self._vault = vault
        self._removal = removal
        self._client = removal.client
        self.connections = connections_of(vault, self._client.projects)
        self.copies: list[str] = []  # the copied skills and briefs in those repositories
        self.left: list[str] = []  # what stays, and may name the client
        for connection in self.connections:
            if change := plan_disconnect(Path(connection.folder)):
                self.copies += change.copies.plan.paths
                self.left += [f"{folder} (a copied skill that you changed)" for folder in change.copies.kept]
        self.state = self._find_state()

        folders = [*folder_history.folders(), *(connection.folder for connection in self.connections)]
        if any(self._client.mentions("", folder) for folder in folders):
            self.left.append(f"{folder_history.file()} (a repository's path, so that its conversations stay withheld)")

    def remove(self) -> None:
        for connection in self.connections:
            if change := plan_disconnect(Path(connection.folder)):  # Each one changes what the next must write.
                change.apply()
        closing_messages.sweep(located_connections())
        folder_history.replace_projects(str(self._vault.root), self._client.projects, "")
        for path in self.state:
            delete(path)
        for box in old_boxes(self._vault):
            self._blank_entries(box)

    def _find_state(self) -> list[Path]:
        vault = self._vault
        # A session's folder is named by a hash, so the client's cannot be told from the others.
        found = [Path(state_file("sessions")), *_caches(vault)]
        found += [conversations_folder(vault, project) for project in sorted(self._client.projects)]
        found += vault.git.git_dir.glob("fedmem-index-*")  # A commit that was cut off leaves one.

        for sandbox in vault.state_dir.glob("sandbox/*"):
            copied = [file.relative_to(sandbox / "vault").as_posix() for file in sandbox.glob("vault/*/*/*")]
            if any(map(self._client.owns_path, copied)):
                found.append(sandbox)
        boxes = old_boxes(vault)
        files = [*vault.state_dir.rglob("*"), *Path(state_file()).glob("*.log*"), *vault.git.git_dir.glob("*_*MSG")]
        for file in files:
            if file in found or file.parent in found or file in boxes:
                continue
            if file.is_file() and self._is_about_client(file):
                found.append(file)
        return [path for path in found if path.exists()]

    def _is_about_client(self, file: Path) -> bool:
        if file.name == _HARVEST_RECORD:
            return False
        if file.parent.name == "drafts" and file.name.startswith(tuple(self._removal.suggestion_ids)):
            return True
        data = file.read_bytes()
        if layout.is_note(file.name) and self._removal.remainder(f"{layout.INBOX}/{file.name}", data) is None:
            return True
        return self._client.is_named("", lenient_text(data))

    def _blank_entries(self, box: Path) -> None:
        """Overwrite the client's entries in an old drop box with spaces.

        An agent may still append to the file, whose name says how much of it was read. So its size must stay.
        """
        with box.open("r+b") as stream:
            data = stream.read()
            blanked = self._removal.without_entries(layout.DROP_BOX, data, keep_size=True)
            stream.seek(0)
            stream.write(blanked.ljust(len(data)))


def delete_caches(vault: Vault) -> None:
    """Delete every index, cache and file of vectors. Each is built again when it is next needed."""
    for file in _caches(vault):
        delete(file)


def delete(path: Path) -> None:
    """Delete a file or a whole folder, if it exists. A symlink is not followed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _caches(vault: Vault) -> list[Path]:
    index = conversations.index_file(vault)
    files = [*vault.state_dir.rglob("*.sqlite*"), *index.parent.glob(f"{index.name}*")]
    files.append(attachments.cache_folder(vault))
    return [file for file in files if file.name != _HARVEST_RECORD]
