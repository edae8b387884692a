"""Whose a note is, and who may see it. Scope fails closed."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from fedmem.errors import FedmemError
from fedmem.vault import layout
from fedmem.vault.layout import name_key
from fedmem.vault.note import Header

_FOLDERS = {"project": layout.PROJECTS, "client": layout.CLIENTS, "domain": layout.DOMAINS}
_PLACING = [name for kind in _FOLDERS for name in (kind, kind + "s")]
_KIND_WORD = r"(?i)\b(?:cliente?|project|projeto|domain|dom[ií]nio)\b:?"
_EVERYWHERE = ("global", "all", "shared", "company", "geral", "todos")


class Ownership(NamedTuple):
    """Names are `name_key`s. A note with no client and no project is shared."""

    clients: frozenset[str]
    projects: frozenset[str]
    domains: frozenset[str]
    placed: bool = True  # False outside the eleven folders, unless the settings place the note


class Scope(NamedTuple):
    """What one reader may see. The default sees only shared notes."""

    project: str | None = None
    client: str | None = None
    projects: frozenset[str] = frozenset()
    domains: frozenset[str] | None = None  # None: every domain
    everything: bool = False

    def sees(self, place: Ownership) -> bool:
        if self.everything:
            return True
        if not (place.placed and self.owns(place)):
            return False
        confined = place.clients or place.projects
        return bool(confined or not place.domains or self.domains is None or place.domains & self.domains)

    def owns(self, place: Ownership) -> bool:
        """Whether a note is confined to no other client or project."""
        return self.everything or not (place.clients - {self.client} or place.projects - self.projects)


class ScopeIndex:
    """The vault's projects, clients and domains, and which belongs to which.

    `paths` is a Snapshot or any list of files, `header` reads a PROJECT.md, and `places` is the `scope.places` setting.
    """

    def __init__(self, paths: Iterable[str], header: Callable[[str], Header], places: Mapping[str, str]) -> None:
        paths = list(paths)
        homes = sorted({path[: path.find("/", path.find("/") + 1) + 1] for path in paths})
        self.names = {
            kind: {name_key(name): name for home in homes if (name := layout.member_of(home, folder))}
            for kind, folder in _FOLDERS.items()
        }
        self.places = places
        self._known: dict[tuple[str, str], Ownership] = {}
        self.project_clients: dict[str, set[str]] = {}
        self.project_domains: dict[str, set[str]] = {}
        self.unreadable: set[str] = set()  # projects whose client cannot be told
        for path in paths:
            if path.startswith(layout.PROJECTS) and path.count("/") == 2 and layout.kind_of(path) == "project":
                project, fields = name_key(path.split("/")[1]), header(path)
                self.project_clients.setdefault(project, set()).update(named(fields, "client"))
                self.project_domains.setdefault(project, set()).update(named(fields, "domain"))
                if not fields.parsed_ok:
                    self.unreadable.add(project)

    def place(self, header: Header) -> Ownership:
        """Notes in one folder with the same fields share their place, so in a large vault it is worked out rarely."""
        folder, stated = header.path.rpartition("/")[0], [header.fields.get(name) for name in _PLACING]
        if "/" not in folder or self.places or "scope" in header.fields or folder.lower().startswith(layout.ARCHIVE):
            return self._place(header)
        if (key := (folder, repr(stated))) not in self._known:
            self._known[key] = self._place(header)
        return self._known[key]

    def _place(self, header: Header) -> Ownership:
        names = {kind: set(named(header, kind)) for kind in _FOLDERS}
        for kind, folder in _FOLDERS.items():
            if member := _member(header.path, folder):
                if kind == "domain":
                    names[kind].clear()  # the folder decides; the field is only a topic
                names[kind].add(name_key(member))
        scoped = self.scoped(header)
        for kind, name in scoped:
            if kind:
                names[kind].add(name)
        placed = header.path.partition("/")[0] in layout.FOLDERS
        for setting in () if placed else self._settings_for(header.path):
            placed = True
            kind, _, name = setting.partition(":")
            if name:
                names[kind].add(name_key(name))
        if header.path.startswith((f"{layout.GLOBAL}/", f"{layout.WORKFLOWS}/", f"{layout.SKILLS}/", layout.PACKS)):
            names["domain"].clear()  # every project sees these, whatever their topic
        clients = names["client"].union(*(self.project_clients.get(project, ()) for project in names["project"]))
        placed = placed and all(kind for kind, _ in scoped)
        return Ownership(frozenset(clients), frozenset(names["project"]), frozenset(names["domain"]), placed)

    def scoped(self, header: Header) -> list[tuple[str, str]]:
        """The kind and key of each name in a decision's `Scope:`. One that is not known has no kind."""
        if "scope" not in header.fields or layout.kind_of(header.path) != "decision":
            return []
        found = []
        for written in header.items("scope"):
            keys = (name_key(written), name_key(re.sub(_KIND_WORD, "", written)))
            known = ((kind, key) for key in keys for kind in _FOLDERS if key in self.names[kind])
            found.append(next(known, ("", keys[0])))
        # Beside a `domain`, or in a project's or client's folder, it may be no more than a remark.
        remark = "domain" in header.fields or not header.path.startswith(layout.DECISIONS)
        return [(kind, key) for kind, key in found if kind or not (remark or key in _EVERYWHERE)]

    def scope(self, project: str | None = None, client: str | None = None, domains: Iterable[str] = ()) -> Scope:
        """The scope that these names mean. Raises FedmemError for an unknown name or another client's project."""
        asked = frozenset(self.key("domain", name) for name in domains)
        client = self.key("client", client) if client else None
        if not project:
            own = {name for name, clients in self.project_clients.items() if clients == {client}}
            return Scope(None, client, frozenset(own - self.unreadable), asked or None)
        project = self.key("project", project)
        owners = self.project_clients.get(project, set())
        if project in self.unreadable or len(owners) > 1:
            raise FedmemError(
                f"the client of project {project} cannot be told from its PROJECT.md", "Run `fedmem lint`."
            )
        if client and client not in owners:
            raise FedmemError(f"project {project} does not belong to client {client}", "Name only the project.")
        own_domains = frozenset(self.project_domains.get(project, ()))
        return Scope(project, next(iter(owners), None), frozenset({project}), asked or own_domains)

    def key(self, kind: str, name: str) -> str:
        """The `name_key` of an existing project, client or domain; `names[kind]` gives its folder's name."""
        if name_key(name) not in self.names[kind]:
            from fedmem.vault.schemas import did_you_mean

            hint = did_you_mean(name, self.names[kind].values()) if kind == "domain" else ""
            raise FedmemError(
                f"there is no {kind} `{name}`", f"{hint}A person can add it with `fedmem new {kind} NAME`."
            )
        return name_key(name)

    def _settings_for(self, path: str) -> list[str]:
        from fedmem.vault.layout import glob_matcher

        return [setting for pattern, setting in self.places.items() if glob_matcher(pattern)(path)]


def _member(path: str, folder: str) -> str | None:
    """Whose a file is by its place, which a move to the archive keeps. `30-clients/acme.md` is acme's too."""
    path = path.lower().removeprefix(f"{layout.ARCHIVE}/")
    parent, _, name = path.rpartition("/")
    if parent == folder != layout.DOMAINS and name not in ("readme.md", "index.md") and name[0] != ".":
        return name.rpartition(".")[0] or name
    return layout.member_of(path, folder)


def named(header: Header, kind: str) -> list[str]:
    """The clients, projects or domains that a note's fields name."""
    return [name_key(name) for name in header.items(kind) + header.items(kind + "s")]
