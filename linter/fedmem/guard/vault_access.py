"""Keeping an agent from opening another client's or project's files in a vault."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fedmem import limits
from fedmem.access import Access, names_other_work, other_owners, write_deny_reason
from fedmem.actor import AGENT
from fedmem.errors import FedmemError
from fedmem.guard.file_access import CHANGING_USES
from fedmem.guard.tool_call import VaultAccess
from fedmem.index.reader import reader_for
from fedmem.markdown.text import decode
from fedmem.session import activity
from fedmem.session.context import SessionContext
from fedmem.vault import layout, logs
from fedmem.vault.mentions import is_media
from fedmem.vault.note import Header, Note
from fedmem.vault.scope import Scope, ScopeIndex
from fedmem.vault.vault import Vault

_INSTEAD = "Use `fedmem search` or `fedmem context`, which serve all that is in this session's scope."
_MAY_NAME_AN_OWNER = re.compile(rb"(?i)(?:client|proje[ct]|scop)\w*[\s\"'*_]*:")
# Files in which entries of many owners stand side by side, as they do in the logs.
_MIXED = (layout.DROP_BOX, layout.REPORTS)


def deny_reason(context: SessionContext, access: VaultAccess) -> str | None:
    """Return why the session's agent may not use a vault in this way, or None if it may."""
    if context.connection and context.connection.vault != access.root:
        return "this repository is connected to another memory vault. Reach its own with `fedmem`."
    if access.use not in CHANGING_USES:
        return _read_deny_reason(context, access.root, access.path, deep=access.use != "list")
    reason = write_deny_reason(access.path)
    if not reason and access.use != "write":
        reason = "an agent may only add to the inbox, and not delete, move or link there"
    if reason:
        return f"this would change the memory vault: {reason}. Suggest the change with `fedmem propose TEXT`."
    return None


def _read_deny_reason(context: SessionContext, root: str, path: str, *, deep: bool) -> str | None:
    """`path` is a file or folder of the vault at `root`. Unless `deep`, only the names in a folder are seen."""
    vault, scope = Vault(Path(root)), Scope()
    try:
        if Access(AGENT, context.folder, context.connection).sees_every_file(vault.root):
            return None
        scope_index = reader_for(vault, Access(AGENT)).scope_index
        with suppress(FedmemError):  # a project that is gone sees only what is shared
            scope = scope_index.scope(context.connection.project) if context.connection else scope
        foreign = any(_foreign(vault, scope_index, scope, _spelled(path), deep))
    except Exception as error:  # scope fails closed
        activity.record_error(context.agent, "read", error)
        return "could not determine which project owns this file, so the read was blocked. See `fedmem status`."
    return f"that would read another client's or project's notes in the memory vault. {_INSTEAD}" if foreign else None


def _foreign(vault: Vault, scope_index: ScopeIndex, scope: Scope, path: str, deep: bool) -> Iterator[bool]:
    """For each thing that would be seen, whether it is another's. What its path alone tells comes first."""

    def by_place(name: str) -> bool:
        is_folder = (vault.root / name).is_dir()
        name += "/README.md" if is_folder else ""  # a folder is whose its files are
        name = name.replace(f"{layout.LOCKS}/", f"{layout.PROJECTS}/", 1)
        return not scope.owns(scope_index.ownership_of(Header(name, {}, {}, True), "" if is_folder else None))

    outsiders = other_owners(scope_index, scope)
    if path.partition("/")[0].lower() == ".git":
        yield bool(outsiders)  # it holds every note, and so does the index kept there
    yield by_place(path)
    files = [path]
    for folder, folders, names in os.walk(vault.root / path):
        prefix = Path(folder).relative_to(vault.root)
        folders[:] = [name for name in folders if name != ".git"]
        yield from (by_place((prefix / name).as_posix()) for name in folders)
        files += [(prefix / name).as_posix() for name in names]
        if not deep:
            yield from map(by_place, files)
            return
    if path.startswith(layout.SKILLS):  # a skill's files are whose the skill is
        files += [(folder / "SKILL.md").as_posix() for folder in Path(path).parents]
    for name in files:
        yield by_place(name) or _says_it_is_foreign(vault, scope_index, scope, name, outsiders)


def _says_it_is_foreign(vault: Vault, scope_index: ScopeIndex, scope: Scope, path: str, outsiders: set[str]) -> bool:
    file = vault.root / path
    is_mixed = path.startswith(_MIXED) or logs.is_log(path)
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        data = b"" if is_media(path) else stream.read(limits.MAX_NOTE_BYTES)
    if is_mixed:
        return names_other_work(scope_index, scope, data.decode(errors="replace"))
    text = decode(data.decode(errors="replace").encode())
    if not layout.is_note(path):
        return not scope.owns(scope_index.ownership_of(Header(path, {}, {}, True), text))
    note = Note(path, text)
    if not note.parsed_ok and _MAY_NAME_AN_OWNER.search(data):
        return True
    origin = note.get("origin_project") if path.startswith((layout.INBOX, layout.ARCHIVE)) else None
    return not scope.owns_every_line(scope_index.ownership_of(note, text)) or layout.name_key(origin or "") in outsiders


def _spelled(path: str) -> str:
    """With its top folder as the vault spells it, for file systems that ignore case."""
    top, slash, rest = path.partition("/")
    return top.lower() + slash + rest if top.lower() in layout.FOLDERS else path
