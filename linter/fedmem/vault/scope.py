"""Which client, project and domain a note belongs to, and which readers may see it. When in doubt, it is hidden."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from fedmem.errors import FedmemError
from fedmem.vault import layout
from fedmem.vault.config import Config
from fedmem.vault.layout import MEMBER_FOLDERS, name_key
from fedmem.vault.mentions import IN_PATH, SHARED_FIELD, Mention, Name, Names, clients_in, is_withheld_by_entry
from fedmem.vault.note import Header
from fedmem.vault.record_labels import SCOPE_IN_TEXT
from fedmem.vault.schemas import did_you_mean
from fedmem.vault.snapshot import Snapshot, WorkingTree

ReadHeader = Callable[[str], Header]

_OWNERSHIP_FIELDS = ("project", "projects", "client", "clients", "domain", "domains")
# Every project sees the notes in these folders, whatever domain they name.
_FOLDERS_FOR_ALL_DOMAINS = (f"{layout.GLOBAL}/", f"{layout.WORKFLOWS}/", f"{layout.SKILLS}/", layout.PACKS)
# A decision's `Scope:` may put one of these words beside a name, as in "client Acme".
_KIND_WORD = r"(?i)\b(?:cliente?|project|projeto|domain|dom[ií]nio)\b:?"
_WORDS_FOR_EVERYWHERE = ("global", "all", "shared", "company", "geral", "todos")


class Ownership(NamedTuple):
    """Who a note belongs to, as `name_key`s. A note with no client and no project is shared."""

    clients: frozenset[str]
    projects: frozenset[str]
    domains: frozenset[str]
    # False if the owner is unknown: a decision's `Scope:` names nothing that exists, or the note is outside the
    # standard folders and the `scope.places` setting does not cover it.
    is_known: bool = True
    # The clients that a shared note names. It is withheld from everyone else.
    named: frozenset[str] = frozenset()
    # The same for a file that every session needs, which loses only the entries that name them.
    named_in_entries: frozenset[str] = frozenset()

    @property
    def is_shared(self) -> bool:
        return not self.clients and not self.projects


class Scope(NamedTuple):
    """What one reader may see. The default sees only shared notes."""

    project: str | None = None
    client: str | None = None
    projects: frozenset[str] = frozenset()
    domains: frozenset[str] | None = None  # None means every domain.
    everything: bool = False
    ignores_mentions: bool = False  # A person who names no project or client finds all of their shared notes.

    def sees(self, ownership: Ownership) -> bool:
        """Return whether the reader may see a note with this ownership."""
        if self.everything:
            return True
        if not ownership.is_known or not self.owns(ownership):
            return False
        if not ownership.is_shared:
            return True  # Domains only narrow down the shared notes.
        if not ownership.domains or self.domains is None:
            return True
        return not ownership.domains.isdisjoint(self.domains)

    def owns(self, ownership: Ownership) -> bool:
        """Return whether a note belongs to no client or project other than the reader's, and names none."""
        if self.everything:
            return True
        if not self.may_hear_of(ownership.named):
            return False
        return ownership.clients <= {self.client} and ownership.projects <= self.projects

    def owns_every_line(self, ownership: Ownership) -> bool:
        """Return whether the reader may open a file as it is, with no entry taken out."""
        return self.owns(ownership) and self.may_hear_of(ownership.named_in_entries)

    def may_hear_of(self, clients: frozenset[str]) -> bool:
        """Return whether the reader may be given shared text that names these clients."""
        return self.everything or self.ignores_mentions or clients <= {self.client}


class ScopeIndex:
    """The vault's projects, clients and domains, and which belongs to which.

    Build one with `from_snapshot`, `from_disk` or `from_dict`. A "kind" is "project", "client" or "domain".
    The PROJECT.md and CONTEXT.md files are read only when an answer depends on them.
    """

    def __init__(self, paths: Iterable[str], header: ReadHeader, places: Mapping[str, str]) -> None:
        """`paths` holds each member's folder, ending in `/`, and each PROJECT.md and CONTEXT.md."""
        paths = list(paths)
        self.names = {kind: _members(paths, folder) for kind, folder in MEMBER_FOLDERS.items()}  # key -> folder name
        self.places = places
        self._project_files = sorted(path for path in paths if layout.is_project_file(path))
        self._client_files = sorted(path for path in paths if is_client_file(path))
        self._read_header = header
        self._ownership_by_folder: dict[tuple[str, str], Ownership] = {}

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot, config: Config, header: ReadHeader | None = None) -> Self:
        """Index a snapshot. Pass `header` if there is a quicker way to read a PROJECT.md than to parse it."""
        paths = [path for path in snapshot.under(layout.PROJECTS) if layout.is_project_file(path)]
        paths += [path for path in snapshot.under(layout.CLIENTS) if is_client_file(path)]
        for folder in MEMBER_FOLDERS.values():
            paths += [f"{folder}/{name}/" for name in snapshot.members(folder)]
        return cls(paths, header or snapshot.note, config.scope.places)

    @property
    def member_files(self) -> list[str]:
        """The PROJECT.md and CONTEXT.md files, whose headers are read when they are first needed."""
        return self._project_files + self._client_files

    @classmethod
    def from_disk(cls, root: Path, config: Config) -> Self:
        """Index the folders under a vault's root without running git, which is slow to list a large vault.

        Unlike a snapshot, this also counts folders that are empty or that git ignores.
        """
        paths = []
        for folder in MEMBER_FOLDERS.values():
            for member in (root / folder).glob("*/"):
                prefix = f"{folder}/{member.name}/"
                paths.append(prefix)
                if folder == layout.PROJECTS:
                    paths += [prefix + name for name in os.listdir(member) if name.lower() in layout.PROJECT_FILES]
                elif folder == layout.CLIENTS:
                    paths += [prefix + name for name in os.listdir(member) if is_client_file(prefix + name)]
        return cls(paths, partial(_read_from_disk, root), config.scope.places)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Rebuild an index from the result of `to_dict`."""
        headers = {}
        for path, project in stored["projects"].items():
            headers[path] = Header(path, project["fields"], {}, project["parsed_ok"])
        for path, aliases in stored["aliases"].items():
            headers[path] = Header(path, {"aliases": aliases}, {}, True)
        return cls([*stored["folders"], *headers], headers.__getitem__, stored["places"])

    def to_dict(self) -> dict[str, Any]:
        """Return the index as JSON-safe data. Two indexes with equal data give every note the same ownership."""
        folders = []
        for kind, folder in MEMBER_FOLDERS.items():
            folders += [f"{folder}/{name}/" for name in self.folder_names(kind)]
        projects = {}
        for header in self._project_headers:
            fields = {name: header.fields[name] for name in (*_OWNERSHIP_FIELDS, "sources") if name in header.fields}
            projects[header.path] = {"fields": fields, "parsed_ok": header.parsed_ok}
        return {"folders": folders, "projects": projects, "aliases": self._aliases, "places": dict(self.places)}

    def has(self, kind: str, name: str) -> bool:
        """Return whether a project, client or domain exists, under any spelling of its name."""
        return name_key(name) in self.names[kind]

    def key(self, kind: str, name: str) -> str:
        """Return the `name_key` of a project, client or domain. Raises FedmemError if there is none of that name."""
        if self.has(kind, name):
            return name_key(name)
        remedy = f"A person can add it with `fedmem new {kind} NAME`."
        if kind == "domain":  # A hint for the other kinds could reveal another client's name.
            remedy = did_you_mean(name, self.names[kind].values()) + remedy
        raise FedmemError(f"there is no {kind} `{name}`", remedy)

    def folder_name(self, kind: str, name: str) -> str:
        """Return a name as its folder spells it. Raises FedmemError if there is no such folder."""
        return self.names[kind][self.key(kind, name)]

    def folder_names(self, kind: str) -> list[str]:
        """Return the sorted folder names of all projects, clients or domains."""
        return sorted(self.names[kind].values())

    def clients_of(self, project: str) -> frozenset[str]:
        """Return the keys of the clients that a project's PROJECT.md names. An unknown project has none."""
        return frozenset(self.project_clients.get(name_key(project), ()))

    def domains_of(self, project: str) -> frozenset[str]:
        """Return the keys of the domains that a project's PROJECT.md names. An unknown project has none."""
        return frozenset(self.project_domains.get(name_key(project), ()))

    def sources_of(self, project: str) -> list[str]:
        """Return the `sources` of a project's PROJECT.md, as they are written."""
        headers = [header for header in self._project_headers if _project_key(header) == name_key(project)]
        return [source for header in headers for source in header.items("sources")]

    def projects_with_sources(self) -> list[str]:
        """Return the keys of the projects that have `sources`, without any whose client is unclear."""
        projects = [project for project in self.names["project"] if self.sources_of(project)]
        return [project for project in projects if project not in self.unreadable and len(self.clients_of(project)) < 2]

    def is_unreachable(self, ownership: Ownership) -> bool:
        """Return whether a note is confined to a project or client that does not exist."""
        return not (
            ownership.projects <= self.names["project"].keys() and ownership.clients <= self.names["client"].keys()
        )

    @cached_property
    def project_clients(self) -> dict[str, set[str]]:
        return self._named_by_projects("client")

    @cached_property
    def project_domains(self) -> dict[str, set[str]]:
        return self._named_by_projects("domain")

    @cached_property
    def unreadable(self) -> set[str]:
        """The projects whose client is unknown, because their PROJECT.md could not be parsed."""
        return {_project_key(header) for header in self._project_headers if not header.parsed_ok}

    @cached_property
    def _project_headers(self) -> list[Header]:
        return [self._read_header(path) for path in self._project_files]

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        """The other names of each client, by the path of its CONTEXT.md."""
        headers = map(self._read_header, self._client_files)
        return {header.path: header.items("aliases") + header.items("alias") for header in headers}

    @cached_property
    def owner_names(self) -> Names:
        """Every name by which a text can mention a client or a project."""
        names = [Name(folder, "client", key, (key,)) for key, folder in self.names["client"].items()]
        for path, aliases in self._aliases.items():
            key = name_key(path.split("/")[1])
            names += [Name(alias, "client", key, (key,)) for alias in aliases]
        for key, folder in self.names["project"].items():
            names.append(Name(folder, "project", key, tuple(sorted(self.clients_of(key)))))
        return Names(names, self.names["domain"])

    def _named_by_projects(self, kind: str) -> dict[str, set[str]]:
        names: dict[str, set[str]] = {}
        for header in self._project_headers:
            names.setdefault(_project_key(header), set()).update(names_in_fields(header, kind))
        return names

    def scope(self, project: str | None = None, client: str | None = None, domains: Iterable[str] = ()) -> Scope:
        """Return the scope of a reader who asks for these names.

        Raises FedmemError for an unknown name, another client's project, or a project whose client is unclear.
        """
        asked_domains = frozenset(self.key("domain", name) for name in domains)
        client = self.key("client", client) if client else None
        if not project:
            projects = {name for name, clients in self.project_clients.items() if clients == {client}}
            return Scope(client=client, projects=frozenset(projects - self.unreadable), domains=asked_domains or None)

        project = self.key("project", project)
        clients = self.project_clients.get(project, set())
        if project in self.unreadable or len(clients) > 1:
            raise FedmemError(
                f"could not determine the client of project {project} from its PROJECT.md",
                "Run `fedmem lint`, and fix the file so that it can be parsed and names at most one client.",
            )
        if client and client not in clients:
            raise FedmemError(f"project {project} does not belong to client {client}", "Name only the project.")
        return Scope(
            project=project,
            client=min(clients, default=None),
            projects=frozenset({project}),
            domains=asked_domains or frozenset(self.project_domains.get(project, ())),
        )

    def ownership_of(self, header: Header, text: str | None = None) -> Ownership:
        """Return who a note belongs to, going by its folder, its fields and the settings.

        Given the file's whole `text`, this also finds the clients that a shared file names. So for a file on disk,
        `scope.owns_every_line(scope_index.ownership_of(Note(path, text), text))` says whether an agent may open it.
        """
        ownership = self._stated_ownership(header)
        if text is None or not ownership.is_shared or not self.names["client"] or is_shared_on_purpose(header):
            return ownership
        found = self.owner_names.client_mentions(header.path, text)
        whole = [mention for mention in found if withholds_whole_file(header.path, mention)]
        return ownership._replace(named=clients_in(whole), named_in_entries=clients_in(found))

    def _stated_ownership(self, header: Header) -> Ownership:
        folder = header.path.rpartition("/")[0]
        file_name_may_matter = "/" not in folder or self.places or folder.lower().startswith(layout.ARCHIVE)
        if file_name_may_matter or "scope" in header.fields or SCOPE_IN_TEXT in header.fields:
            return self._find_ownership(header)
        # Notes in one folder with the same fields have the same owner. A large vault has few such combinations.
        stated = [header.fields.get(name) for name in _OWNERSHIP_FIELDS]
        key = (folder, repr(stated))
        if key not in self._ownership_by_folder:
            self._ownership_by_folder[key] = self._find_ownership(header)
        return self._ownership_by_folder[key]

    def _find_ownership(self, header: Header) -> Ownership:
        path = header.path
        names = {kind: _names_from_folder_and_fields(header, kind) for kind in MEMBER_FOLDERS}
        names["project"] -= self.topics_in_project_field(header)

        is_known = path.partition("/")[0] in layout.FOLDERS
        if not is_known:
            for pattern, setting in self.places.items():
                if layout.glob_matcher(pattern)(path):
                    is_known = True
                    kind, _, name = setting.partition(":")
                    if name:
                        names[kind].add(name_key(name))

        for kind, key in self.names_in_scope_field(header):
            if kind:
                names[kind].add(key)
            else:
                is_known = False

        if path.startswith(_FOLDERS_FOR_ALL_DOMAINS):
            names["domain"].clear()
        for project in names["project"]:
            names["client"].update(self.project_clients.get(project, ()))
        return Ownership(
            clients=frozenset(names["client"]),
            projects=frozenset(names["project"]),
            domains=frozenset(names["domain"]),
            is_known=is_known,
        )

    def topics_in_project_field(self, header: Header) -> set[str]:
        """Return the keys in a note's `project` field that are only topics, such as "Website redesign".

        They name no project, and the note's place already confines it to one, so ignoring them shares nothing.
        """
        unknown = set(names_in_fields(header, "project")) - self.names["project"].keys()
        if not unknown:
            return unknown
        if own_project := _member_by_path(header.path, layout.PROJECTS):
            return unknown - {name_key(own_project)}
        if header.path.partition("/")[0] in layout.FOLDERS:
            return set()
        settings = [setting for pattern, setting in self.places.items() if layout.glob_matcher(pattern)(header.path)]
        return unknown if any(setting.startswith("project:") for setting in settings) else set()

    def names_in_scope_field(self, header: Header) -> list[tuple[str, str]]:
        """Return the kind and key of each name in a decision's `Scope:`. The kind of an unknown name is empty."""
        if layout.kind_of(header.path) != "decision":
            return []
        # Beside a `domain` field, or in a project's or client's folder, an unknown name may be only a remark.
        may_be_remark = "domain" in header.fields or not header.path.startswith(layout.DECISIONS)
        found = [(kind, key) for kind, key in map(self._look_up, header.items(SCOPE_IN_TEXT)) if kind]
        for written in header.items("scope"):
            kind, key = self._look_up(written)
            if kind or not (may_be_remark or key in _WORDS_FOR_EVERYWHERE):
                found.append((kind, key))
        return found

    def _look_up(self, written: str) -> tuple[str, str]:
        for spelling in (written, re.sub(_KIND_WORD, "", written)):
            for kind in MEMBER_FOLDERS:
                if self.has(kind, spelling):
                    return kind, name_key(spelling)
        return "", name_key(written)


def is_client_file(path: str) -> bool:
    """Return whether a path is the CONTEXT.md of a client."""
    return path.count("/") == 2 and path.startswith(f"{layout.CLIENTS}/") and path.lower().endswith("/context.md")


def is_shared_on_purpose(header: Header) -> bool:
    """Return whether a note says `shared: true`, so that the clients that it names do not confine it."""
    return (header.get(SHARED_FIELD) or "").lower() in ("true", "yes")


def withholds_whole_file(path: str, mention: Mention) -> bool:
    """Return whether a mention costs other clients the whole of a shared file, and not only one entry of it."""
    if not is_withheld_by_entry(path):
        return True
    return mention.line == IN_PATH and layout.kind_of(path) == "pack"


def names_in_fields(header: Header, kind: str) -> list[str]:
    """Return the keys of the clients, projects or domains that a note's fields name."""
    names = header.items(kind) + header.items(kind + "s")
    return [name_key(name) for name in names]


def _members(paths: Iterable[str], folder: str) -> dict[str, str]:
    """Map the key of each folder directly under `folder` to its name."""
    names = {layout.member_of(path, folder) for path in paths}
    return {name_key(name): name for name in sorted(filter(None, names))}


def _read_from_disk(root: Path, path: str) -> Header:
    return WorkingTree(root, [path]).note(path)


def _project_key(header: Header) -> str:
    return name_key(header.path.split("/")[1])


def _names_from_folder_and_fields(header: Header, kind: str) -> set[str]:
    member = _member_by_path(header.path, MEMBER_FOLDERS[kind])
    if not member:
        return set(names_in_fields(header, kind))
    if kind == "domain":
        return {name_key(member)}  # Inside a domain's folder, the `domain` field is only a topic.
    return {name_key(member), *names_in_fields(header, kind)}


def _member_by_path(path: str, folder: str) -> str | None:
    """Return the member of `folder` that a path belongs to. A file keeps its owner when it moves to the archive."""
    path = path.lower().removeprefix(f"{layout.ARCHIVE}/")
    parent, _, name = path.rpartition("/")
    if parent != folder:
        return layout.member_of(path, folder)
    if folder == layout.DOMAINS or name in layout.GUIDE_FILES or name.startswith("."):
        return None
    # A file such as `30-clients/acme.md` belongs to acme too.
    return name.rpartition(".")[0] or name
