"""Judging a use of a vault: this gathers the files that it would show or change, and `access.py` decides on each."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fedmem import limits
from fedmem.access import Access, FileView, use_deny_reason
from fedmem.actor import AGENT
from fedmem.errors import FedmemError
from fedmem.git import trees
from fedmem.guard.file_access import CHANGING_USES
from fedmem.guard.locations import VaultAccess, walk
from fedmem.markdown.text import lenient_text
from fedmem.policy.personal import PersonalFiles, can_be_personal
from fedmem.session import activity
from fedmem.session.context import SessionContext
from fedmem.vault import layout

if TYPE_CHECKING:
    from fedmem.index.reader import Reader
    from fedmem.vault.vault import Vault

_SEARCH = "Use `fedmem search` or `fedmem context`, which serve all that is in this session's scope."
_PROPOSE = "Suggest the change with `fedmem propose TEXT`."


class VaultGuard:
    """One session's uses of one vault. Most need only their paths, so the vault is opened when one needs more."""

    def __init__(self, context: SessionContext, root: str) -> None:
        self._context = context
        self._root = Path(root)
        self._is_another_vault = context.connection is not None and not context.is_own_vault(root)

    @cached_property
    def _vault(self) -> "Vault":
        from fedmem.vault.vault import Vault

        return Vault(self._root)

    @cached_property
    def _reader(self) -> "Reader":
        from fedmem.index.reader import reader_for

        return reader_for(self._vault, Access(AGENT))

    def deny_reason(self, access: VaultAccess) -> str | None:
        """Return why the session's agent may not use the vault in this way, or None if it may."""
        path = _spelled(access.path)
        if self._is_another_vault:
            reason: str | None = "this repository is connected to another memory vault. Reach its own with `fedmem`."
        elif access.use in CHANGING_USES:
            reason = self._change_deny_reason(access)
        else:
            reason = self._read_deny_reason(access._replace(path=path))
        if reason and access.from_above:
            return f"{reason} {self._how_to_narrow()}"
        return reason

    def _how_to_narrow(self) -> str:
        advice = "The vault is inside that folder, so name only the folders that you need."
        if not self._context.is_own(str(self._root)):
            return advice
        path = Path(os.path.relpath(self._root, self._context.cwd)).as_posix()
        return (
            f"{advice} With git, `-- . ':!{path}'` leaves it out, and `--quiet` keeps a merge or pull from listing it. "
            "If the command cannot do without it, ask the vault's owner to run it."
        )

    def _change_deny_reason(self, access: VaultAccess) -> str | None:
        exists = os.path.lexists(self._root / access.path)
        adds = access.use == "append" or (access.use == "create" and not exists)
        reason = use_deny_reason(access.path, only_adds=adds)
        if reason and access.use in ("any", "any below"):
            return (
                f"this program is not known to be harmless, and could change the memory vault: {reason}. "
                f"Run it outside the vault and on other files. To read a note, use `cat` or `fedmem search`. {_PROPOSE}"
            )
        if reason:
            return f"this would change the memory vault: {reason}. {_PROPOSE}"
        if exists and access.path != layout.DROP_BOX:  # another project's suggestion is not this agent's to add to
            return self._read_deny_reason(access._replace(use="read"))
        return None

    def _read_deny_reason(self, access: VaultAccess) -> str | None:
        if Access(AGENT, self._context.folder, self._context.connection).sees_every_file(self._root):
            return self._personal_deny_reason(access)
        try:
            if all(self._visibilities(access)):
                return None
        except Exception as error:  # scope fails closed
            activity.record_error(self._context.agent, "read", error)
            return "could not determine which project owns this file, so the read was blocked. See `fedmem status`."
        if access.use == "status":
            return (
                "git would show uncommitted changes to another client's or project's notes in the memory vault. "
                "Use `fedmem sync`, which commits and sends the inbox."
            )
        return (
            "that would read another client's or project's notes in the memory vault, "
            f"or notes that are not shared with agents. {_SEARCH}"
        )

    def _personal_deny_reason(self, access: VaultAccess) -> str | None:
        """An agent that works on the whole vault still reads none of the person's own files."""
        if access.use in ("status", "name"):
            return None
        top = self._root / access.path
        files: Iterable[str | Path] = [top]
        if access.use == "search":
            files = walk(str(top))
        elif top.is_dir() and access.path != ".":
            files = top.iterdir()
        candidates = filter(can_be_personal, map(self._relative, files))
        if any(self._personal_files.has(path) for path in candidates):
            return f"that would read the owner's personal files. Name only the numbered folders. {_SEARCH}"
        return None

    @cached_property
    def _personal_files(self) -> PersonalFiles:
        try:
            return PersonalFiles.from_config(self._reader.config)
        except FedmemError as error:  # Without a commit or readable settings, nothing is listed as personal.
            activity.record_error(self._context.agent, "read", error)
            return PersonalFiles()

    @cached_property
    def _view(self) -> FileView:
        from fedmem.vault.scope import Scope

        scope_index = self._reader.scope_index
        scope = Scope()
        if self._context.connection:
            with suppress(FedmemError):  # a project that is gone sees only what is shared
                scope = scope_index.scope(self._context.connection.project)
        return FileView(scope_index, scope)

    def _visibilities(self, access: VaultAccess) -> Iterator[bool]:
        """Yield, for each thing that would be shown, whether the agent may see it. Names come first, being cheap."""
        top = self._root / access.path
        if access.use == "status":
            changed = trees.status(self._vault.git, self._vault.prefix).paths
            paths = [path for path in changed if (self._root / path).is_relative_to(top)]
        elif access.use == "search":
            paths = [self._relative(path) for path in walk(str(top))]
        elif access.use == "list" and top.is_dir():
            paths = [access.path]
            if access.path != ".":  # the names at the top say nothing of anyone's work
                paths += map(self._relative, top.iterdir())
        else:
            paths = [access.path]

        for path in paths:
            yield self._view.sees_name(path, is_folder=(self._root / path).is_dir())
        if access.use in ("list", "name"):
            return
        if access.path.startswith(layout.SKILLS):  # a skill's files are whose the skill is
            paths += [(folder / "SKILL.md").as_posix() for folder in Path(access.path).parents]
        for path in paths:
            if (self._root / path).is_file():
                yield self._view.sees_text(path, self._text(path))

    def _relative(self, path: str | Path) -> str:
        return Path(path).relative_to(self._root).as_posix()

    def _text(self, path: str) -> str:
        from fedmem.vault.mentions import is_media

        if is_media(path):
            return ""
        with (self._root / path).open("rb") as stream:
            return lenient_text(stream.read(limits.MAX_NOTE_BYTES))


def _spelled(path: str) -> str:
    """Return a path with its top folder as the vault spells it, for file systems that ignore case."""
    top, slash, rest = path.partition("/")
    if top.lower() in layout.FOLDERS:
        return top.lower() + slash + rest
    return path
