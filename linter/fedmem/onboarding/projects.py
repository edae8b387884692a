"""Choosing the project for a place that is being connected, and writing it into the vault."""

import itertools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from fedmem.actor import Actor
from fedmem.connect.record_folders import find_record_folders
from fedmem.errors import FedmemError
from fedmem.git import setup
from fedmem.git.addresses import main_remote, normal_address
from fedmem.git.repository import Repository
from fedmem.markdown.text import decode
from fedmem.paths import Checkout
from fedmem.policy.commit import commit_paths
from fedmem.scaffold import template
from fedmem.scan.sanitize import is_safe, require_safe
from fedmem.vault import layout, places
from fedmem.vault.connections import connection_among, connection_for, connections
from fedmem.vault.layout import name_key
from fedmem.vault.note import Note, set_field
from fedmem.vault.plan import Plan
from fedmem.vault.schemas import did_you_mean
from fedmem.vault.scope import ScopeIndex
from fedmem.vault.vault import Vault

# It is given the names of the vault's clients. It returns a name, "" for no client, or None if nobody answered.
AskClient = Callable[[list[str]], str | None]


class Project(NamedTuple):
    """The project that a place is to be connected to."""

    name: str
    client: str  # It is empty if the project has none.
    is_new: bool
    found_by: str = ""  # How an existing project that was not named was found, to follow the words "found by".


class ProjectChooser:
    """Finds or names the project of one place. `vault` is None if it has yet to be made."""

    def __init__(self, vault: Vault | None, place: Checkout) -> None:
        self._vault = vault
        self._place = place
        self._address = _address_of(place)
        self._index = ScopeIndex([], lambda path: Note(path, ""), {})
        if vault:
            self._index = ScopeIndex.from_disk(vault.root, vault.config)

    def choose(self, name: str | None, client: str | None, ask: AskClient) -> Project:
        """Return the project that is named, or that the place is known to have, or else one named for its folder.

        `client` is "" for work that is no client's, and None if the person has not said.
        """
        found = self._named(name, client) if name else self._recognised()
        if found:
            self._require_client(found, client)
            return found
        if client is None:
            client = ask(self._index.folder_names("client"))
        owner = self._client_name(client or "")
        if name:
            return Project(self._spelled("project", name), owner, is_new=True)
        return self._named_for_folder(owner, is_answered=client is not None)

    def _named(self, name: str, client: str | None) -> Project | None:
        if self._exists(name):
            return None if client and self._has_only_notes(name) else self._existing(name)
        hint = did_you_mean(name, self._index.folder_names("project"))
        if hint and client is None and not self._index.has("project", name):
            remedy = f"{hint}To add it as a new project, also pass --client NAME or --no-client."
            raise FedmemError(f"there is no project `{name}`", remedy)
        return None

    def _recognised(self) -> Project | None:
        """Return the project that the place is connected to, or that its remote belongs to."""
        if self._vault is None:
            return None
        connection = connection_among(connections(), self._place.common)
        if connection and connection.vault == str(self._vault.root):
            if not self._exists(connection.project):
                raise FedmemError(connection.problem() or f"there is no project `{connection.project}`")
            return self._existing(connection.project)

        names = [name for name in self._index.folder_names("project") if self._address in self._remotes_of(name)]
        if len(names) > 1:
            message = f"the remote {self._address} belongs to several projects: {', '.join(names)}"
            raise FedmemError(message, "Choose one with --project NAME.")
        if names:
            return self._existing(names[0], found_by=f"its remote, {self._address}")

        remote = _remote_of(self._place)
        if remote and os.path.isabs(remote):
            source = connection_for(os.path.join(remote, places.part_path(self._place.common)))
            if source and source.vault == str(self._vault.root) and self._exists(source.project):
                is_same_folder = places.part_path(source.repository) == places.part_path(self._place.common)
                if is_same_folder and not places.is_plain(source.repository):
                    return self._existing(source.project, found_by=f"the repository that it is a clone of, {remote}")
        return None

    def _named_for_folder(self, client: str, *, is_answered: bool) -> Project:
        """Join a project of the folder's name only if it is the same client's, and no other repository has it."""
        names = _possible_names(self._place)
        while True:
            name = next(names)
            if not self._exists(name):
                return Project(self._spelled("project", name), client, is_new=True)
            project = self._existing(name, found_by="the folder's name")
            if name_key(project.client) == name_key(client) and not self._has_other_place(project.name):
                return project
            if client and self._has_only_notes(project.name):
                raise FedmemError(
                    f"the vault already has notes in {layout.PROJECTS}/{project.name}, and nothing says whose they are",
                    f"If they are this project's, also pass --project {project.name}. If not, pass another name.",
                )
            if project.client and not is_answered:
                raise FedmemError(
                    f"the vault already has a project `{project.name}`, which is for the client {project.client}",
                    f"To join it, pass --project {project.name}. For a new project, pass --client NAME or --no-client.",
                )

    def _has_other_place(self, project: str) -> bool:
        assert self._vault
        if self._remotes_of(project):
            return True
        for connection in connections():
            is_same_project = connection.vault == str(self._vault.root) and connection.project == project
            if is_same_project and connection.applies_to(connection.repository):
                return True
        return False

    def _exists(self, name: str) -> bool:
        """Return whether a project's folder holds a note. A `connect` that was cut off may leave an empty one."""
        if self._vault is None or not self._index.has("project", name):
            return False
        return any((self._vault.root / layout.PROJECTS / self._index.folder_name("project", name)).rglob("*.md"))

    def _has_only_notes(self, name: str) -> bool:
        """Return whether a project's folder lacks its PROJECT.md, as when a person has just moved notes there."""
        assert self._vault
        root = self._vault.root
        return not (root / _project_file(root, self._index.folder_name("project", name))).is_file()

    def _existing(self, name: str, found_by: str = "") -> Project:
        clients = sorted(self._index.clients_of(name))
        client = ", ".join(self._index.names["client"].get(key, key) for key in clients)
        return Project(self._index.folder_name("project", name), client, is_new=False, found_by=found_by)

    def _require_client(self, project: Project, client: str | None) -> None:
        if client is None or name_key(client) == name_key(project.client):
            return
        owner = f"is for the client {project.client}" if project.client else "has no client"
        assert self._vault
        path = _project_file(self._vault.root, project.name)
        remedy = f"Name another project with --project NAME, or change `client` in {path}."
        raise FedmemError(f"the project `{project.name}` {owner}", remedy)

    def _client_name(self, client: str) -> str:
        return self._spelled("client", client) if client.strip() else ""

    def _spelled(self, kind: str, name: str) -> str:
        """Return a name as its folder has it, or will have it. Raises FedmemError if no folder can."""
        require_safe(name)
        if self._index.has(kind, name):
            return self._index.folder_name(kind, name)
        return template.folder_name(name)

    def _remotes_of(self, project: str) -> list[str]:
        assert self._vault
        file = self._vault.root / _project_file(self._vault.root, project)
        return _listed_remotes(_note(file.read_bytes())) if file.is_file() else []


def _possible_names(place: Checkout) -> Iterator[str]:
    """Yield the folder's name, and then that name with each number. A linked worktree takes its repository's."""
    folder = places.folder_of(place.common)
    if folder == place.common:  # Git's folder is kept elsewhere, as a submodule's is.
        folder = place.top
    name = os.path.basename(folder)
    if template.name_problem(name):
        name = layout.slug(name)
    if not name or template.name_problem(name) or not is_safe(name):
        name = "project"
    yield name
    for number in itertools.count(2):
        yield f"{name}-{number}"


def _address_of(place: Checkout) -> str:
    """Return what stands for a place in `remotes`, or an empty string. A repository's folder follows a `//`."""
    remote = _remote_of(place)
    if remote is None:
        return ""
    address = normal_address(remote)
    if part := places.part_path(place.common):
        address += f"//{part}"
    return address if is_safe(address) else ""


def _remote_of(place: Checkout) -> str | None:
    repository = Repository.around(Path(place.top))
    return main_remote(repository) if repository else None


def _listed_remotes(note: Note) -> list[str]:
    """Return the addresses in `remotes`. A person may have pasted one as git spells it."""
    return [normal_address(item) if ":" in item.partition("/")[0] else item for item in note.items("remotes")]


class ProjectFiles:
    """The files that a connection needs committed in the vault: the project's, and its client's."""

    def __init__(self, root: Path, vault: Vault | None, project: Project, place: Checkout) -> None:
        self.plan = Plan(root)
        self.to_commit: list[str] = []
        self.added: dict[str, list[str]] = {}  # the values that PROJECT.md gains, by field
        self.is_being_edited = False  # whether PROJECT.md gains nothing, because it has uncommitted changes
        self._vault = vault
        self._project = project
        self._place = place
        self._address = _address_of(place)
        self._path = _project_file(root, project.name)

        if project.is_new or not self._is_committed(f"{layout.PROJECTS}/{project.name}"):
            self._add_member("project", project.name)
            if project.client and not self._is_committed(f"{layout.CLIENTS}/{project.client}"):
                self._add_member("client", project.client)
            self.plan.write(self._path, self._with_fields(self.plan.read(self._path) or b""))
        elif vault:
            self._add_fields(vault)

    def commit(self, vault: Vault, actor: Actor) -> None:
        if not self.to_commit:
            return
        with vault.lock(), setup.some_identity(vault.git):
            self.plan.apply()
            commit_paths(vault, actor, self.to_commit, f"Connect the project {self._project.name}")

    def _is_committed(self, folder: str) -> bool:
        return self._vault is not None and any(True for _ in self._vault.commit(within=[folder]))

    def _add_member(self, kind: str, name: str) -> None:
        """Add whichever of the template's files a project or client lacks."""
        domains = []
        if self._vault:
            domains = ScopeIndex.from_disk(self._vault.root, self._vault.config).folder_names("domain")
        for path, content in template.render_member(kind, name, client=self._project.client, domains=domains).items():
            if layout.is_project_file(path):
                path = self._path
            if self.plan.read(path) is None:
                self.plan.write(path, content)
            self.to_commit.append(path)

    def _add_fields(self, vault: Vault) -> None:
        """Add to a committed PROJECT.md, unless that would commit a change which the person is still making."""
        path = self._path
        head = vault.commit(within=[path])
        committed = head.read(path) if head.is_file(path) else b""
        wanted = self._with_fields(committed)
        if wanted == committed:
            return
        on_disk = self.plan.read(path) or b""
        if _note(on_disk).text in (_note(committed).text, _note(wanted).text):
            self.plan.write(path, self._with_fields(on_disk))
            self.to_commit.append(path)
        else:
            self.added.clear()
            self.is_being_edited = True

    def _with_fields(self, data: bytes) -> bytes:
        """Return a PROJECT.md with the place's remote, and its folders of records unless `sources` is already set."""
        note = _note(data)
        if not note.parsed_ok:
            return data
        remotes = _listed_remotes(note)
        if self._address and self._address not in remotes:
            data = set_field(self._path, data, "remotes", [*remotes, self._address])
            self.added["remotes"] = [self._address]
        if "sources" not in note.fields and (folders := find_record_folders(Path(self._place.top))):
            data = set_field(self._path, data, "sources", folders)
            self.added["sources"] = folders
        return data


def _project_file(root: Path, project: str) -> str:
    """Return the path of a project's PROJECT.md, which a vault that was built by hand may name otherwise."""
    folder = f"{layout.PROJECTS}/{project}"
    paths = sorted(f"{folder}/{file.name}" for file in (root / folder).glob("*"))
    return next(filter(layout.is_project_file, paths), f"{folder}/PROJECT.md")


def _note(data: bytes) -> Note:
    try:
        return Note("PROJECT.md", decode(data))
    except UnicodeDecodeError:
        unreadable = Note("PROJECT.md", "")
        unreadable.parsed_ok = False
        return unreadable
