"""One client, with every name and project that it has had: which files are its own, and which texts name it."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from fedmem import limits
from fedmem.errors import FedmemError
from fedmem.git import trees
from fedmem.git.history import Commit
from fedmem.lifecycle.renaming import past_renamings
from fedmem.markdown.text import Lines, lenient_text
from fedmem.vault import layout
from fedmem.vault.config import load_config
from fedmem.vault.layout import name_key
from fedmem.vault.mentions import Mention, Name
from fedmem.vault.note import Header, Note
from fedmem.vault.scope import ScopeIndex, is_client_file, names_in_fields
from fedmem.vault.vault import Vault

MASK = "erased"  # It stands where a name was, and is valid in a path, a link and a field.


class Client:
    """`keys` are the `name_key`s of the client's present and former folders."""

    def __init__(self, name: str, keys: Collection[str], scope_index: ScopeIndex) -> None:
        self.name = name
        self.keys = frozenset(keys)
        self.scope_index = scope_index
        self.projects = frozenset(
            project for project, clients in scope_index.project_clients.items() if clients and clients <= self.keys
        )

    def is_called(self, kind: str, name: str) -> bool:
        """Return whether a name is that of this client or, for the kind "project", of one of its projects."""
        if kind == "project":
            return name_key(name) in self.projects
        return kind == "client" and name_key(name) in self.keys

    def owns_path(self, path: str) -> bool:
        """Return whether a file is this client's because of where it is, whatever it says."""
        if self.is_called("project", layout.member_of(path.removeprefix(f"{layout.INBOX}/"), "locks") or ""):
            return True
        return self.owns(Header(path, {}, {}, True))

    def owns(self, header: Header) -> bool:
        """Return whether a note belongs to this client, and to no other."""
        clients = self.scope_index.ownership_of(header).clients
        return bool(clients) and clients <= self.keys

    def mentions(self, path: str, text: str) -> list[Mention]:
        """Return where a file names the client or one of its projects, or has a word that may be the client's name."""
        found = self.scope_index.owner_names.mentions(path, text)
        return [each for each in found if self._is_own(each.name) and (each.is_certain or each.name.kind == "client")]

    def is_named(self, path: str, text: str = "") -> bool:
        """Return whether a file certainly names the client or one of its projects. The path may be empty."""
        return any(mention.is_certain for mention in self.mentions(path, text))

    def masked(self, text: str, *, is_path: bool = False) -> str:
        """Return a text with MASK for each name. One that is also an ordinary word stays, unless it is used as a name.

        A project's name must be so used on the same line, and the client's anywhere in the text.
        """
        found = self.mentions(text, "") if is_path else self.mentions("", text)
        certain = {(mention.name, max(mention.line, 1)) for mention in found if mention.is_certain}
        if not certain:
            return text
        lines = Lines(text)
        pieces = []
        done = 0
        for name, start, end in self.scope_index.owner_names.spans(text):
            line, _ = lines.position(start)
            if start >= done and self._is_own(name) and (name.kind == "client" or (name, line) in certain):
                pieces += [text[done:start], MASK]
                done = end
        return "".join(pieces) + text[done:]

    def _is_own(self, name: Name) -> bool:
        return self.is_called(name.kind, name.key)


def find_client(vault: Vault, name: str, commits: Sequence[Commit]) -> Client:
    """Find a client in the working tree, in HEAD or, if it is erased already, in `commits`, which has parents first."""
    head = vault.commit()
    stored = ScopeIndex.from_snapshot(head, vault.config_in(head)).to_dict()
    for part, values in ScopeIndex.from_disk(vault.root, vault.config).to_dict().items():
        stored[part] = [*stored[part], *values] if part == "folders" else {**stored[part], **values}
    present = ScopeIndex.from_dict(stored)

    keys = {name_key(name)}
    for past in reversed(past_renamings(commits)):
        if past.kind != "client" or past.is_old(past.new):
            continue
        if past.is_old(name) and not present.has("client", name) and name_key(past.new) not in keys:
            raise FedmemError(f"the client `{name}` was renamed to `{past.new}`", "Use that name.")
        if name_key(past.new) in keys and not present.has("client", past.old):
            keys.add(name_key(past.old))

    _add_past(stored, vault, commits, keys, present)
    scope_index = ScopeIndex.from_dict(stored)
    return Client(scope_index.folder_name("client", name), keys, scope_index)


def _add_past(
    stored: dict[str, Any], vault: Vault, commits: Sequence[Commit], keys: set[str], present: ScopeIndex
) -> None:
    """Add the client's former folders, aliases, projects and places to the data of a ScopeIndex."""
    blobs = trees.Blobs(vault.git)
    last_project_files: dict[str, Header] = {}
    for commit in commits:
        for change in commit.within(vault.prefix):
            path = change.path
            if change.new_mode not in (trees.PLAIN, trees.EXECUTABLE):
                continue
            folder = layout.member_of(path, layout.CLIENTS) or ""
            is_own = name_key(folder) in keys
            if is_own:
                stored["folders"].append(f"{layout.CLIENTS}/{folder}/")
            if not (layout.is_project_file(path) or path == layout.CONFIG or (is_own and is_client_file(path))):
                continue
            with suppress(FedmemError):  # That version is too large, or its settings are not valid.
                data = blobs.read(change.new_id, limits.MAX_NOTE_BYTES)
                if path == layout.CONFIG:
                    _add_places(stored["places"], load_config(data, vault.cache).scope.places)
                    continue
                note = Note(path, lenient_text(data))
                if is_own:
                    stored["aliases"].setdefault(path, []).extend(note.items("aliases") + note.items("alias"))
                else:
                    last_project_files[path] = note

    # A project's folder can outlive its PROJECT.md, as when another machine added a note while this one erased it.
    for path, header in last_project_files.items():
        clients = names_in_fields(header, "client")
        if clients and keys.issuperset(clients) and name_key(path.split("/")[1]) not in present.project_clients:
            stored["projects"][path] = {"fields": {"clients": clients}, "parsed_ok": True}


def _add_places(places: dict[str, str], past: Mapping[str, str]) -> None:
    for glob, owner in past.items():
        places.setdefault(glob, owner)
