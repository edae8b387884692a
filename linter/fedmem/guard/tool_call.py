"""Judging one tool call. This runs before every call, so it loads the parser and a vault only when they are needed."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fedmem.agents.model import Event, load_agent, text_field
from fedmem.guard import file_access, mentions
from fedmem.guard.command import Command
from fedmem.guard.file_access import CHANGING_USES, FileAccess
from fedmem.guard.locations import locate
from fedmem.paths import native_path
from fedmem.session import activity
from fedmem.session.context import SessionContext

if TYPE_CHECKING:
    from fedmem.guard.vault_access import VaultGuard


def deny_reason(context: SessionContext, event: Event) -> str | None:
    """Return why a tool call may not go ahead, with what to do instead, or None if it may."""
    line = file_access.shell_line(event.tool, event.arguments)
    if not line:
        return _Judge(context).of_files(context.cwd, file_access.of_tool(event.tool, event.arguments))

    workdir = text_field(event.arguments, "workdir", "dir_path", "cwd")
    folder = os.path.normpath(os.path.join(context.cwd, os.path.expanduser(native_path(workdir))))
    if not mentions.may_touch_vault(context, line, folder):
        return None
    try:
        from fedmem.guard import scripts

        commands, is_understood = scripts.parse(context, line, folder, is_powershell=_is_powershell(context, event))
        reason = _Judge(context).of_commands(commands)
        if reason or is_understood:
            return reason
    except Exception as error:  # a fault of ours must neither open the vault nor stop other work
        activity.record_error(context.agent, event.name, error)
    if mentions.names_vault(context, line, folder):
        return (
            "this command names the memory vault and could not be checked, so it was blocked. "
            "Split it into simpler commands, or use `fedmem search` and `fedmem propose TEXT`."
        )
    return None


def _is_powershell(context: SessionContext, event: Event) -> bool:
    """Return whether PowerShell runs the command. Codex calls its shell tool `Bash` even where it is PowerShell."""
    if event.tool.lower() in ("powershell", "pwsh"):
        return True
    return os.name == "nt" and load_agent(context.agent).PROFILE.windows_shell == "powershell"


def _own_files_deny_reason(folder: str, access: FileAccess) -> str | None:
    if access.use not in CHANGING_USES:
        return None
    registry, launcher = mentions.own_folders()
    from_above = access.use == "remove"
    if mentions.reaches(folder, access.path, registry, from_above=from_above):
        return "only a person changes which repository is connected to which project. Ask them to do it."
    if mentions.reaches(folder, access.path, launcher, from_above=from_above):
        return "every agent's hooks start through fedmem's launcher, so only a person changes it. Ask them to do it."
    return None


class _Judge:
    """Finds the first reason to refuse. It takes simple commands, and does not care which shell they came from."""

    def __init__(self, context: SessionContext) -> None:
        self._context = context
        self._vaults: dict[str, VaultGuard] = {}

    def of_commands(self, commands: Iterable[Command]) -> str | None:
        from fedmem.guard import bypass, git_uses, programs

        for command in commands:
            accesses = programs.redirections(command)
            if command.program == "git":
                accesses += git_uses.uses(self._context, command)
            else:
                accesses += programs.uses(self._context, command)
            reason = bypass.deny_reason(self._context, command) or self.of_files(command.folder, accesses)
            if reason:
                return reason
        return None

    def of_files(self, folder: str, accesses: Iterable[FileAccess]) -> str | None:
        for access in dict.fromkeys(accesses):
            for found in locate(self._context, folder, access):
                from fedmem.guard.vault_access import VaultGuard

                if found.root not in self._vaults:
                    self._vaults[found.root] = VaultGuard(self._context, found.root)
                if reason := self._vaults[found.root].deny_reason(found):
                    return reason
            if reason := _own_files_deny_reason(folder, access):
                return reason
        return None
