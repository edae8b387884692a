"""Judging one tool call. This runs before every call, so it loads the parser and a vault only when they are needed."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fedmem.agents.model import Event, text_field
from fedmem.guard import file_access, mentions
from fedmem.guard.command import Command
from fedmem.guard.file_access import CHANGING_USES, FileAccess
from fedmem.guard.locations import locate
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
    folder = os.path.normpath(os.path.join(context.cwd, os.path.expanduser(workdir)))
    if not mentions.may_touch_vault(context, line, folder):
        return None
    try:
        from fedmem.guard.shell import Line

        parsed = Line(context, line, folder)
        reason = _Judge(context).of_commands(parsed.commands)
        if reason or parsed.is_understood:
            return reason
    except Exception as error:  # a fault of ours must neither open the vault nor stop other work
        activity.record_error(context.agent, event.name, error)
    if mentions.names_vault(context, line, folder):
        return (
            "this command names the memory vault and could not be checked, so it was blocked. "
            "Split it into simpler commands, or use `fedmem search` and `fedmem propose TEXT`."
        )
    return None


class _Judge:
    """Finds the first reason to refuse. It takes simple commands, and does not care which shell they came from."""

    def __init__(self, context: SessionContext) -> None:
        self._context = context
        self._vaults: dict[str, VaultGuard] = {}

    def of_commands(self, commands: Iterable[Command]) -> str | None:
        from fedmem.guard import bypass, programs

        for command in commands:
            accesses = programs.redirections(command)
            if command.program == "git":
                accesses += bypass.git_uses(self._context, command)
            else:
                accesses += programs.uses(self._context, command)
            reason = bypass.deny_reason(self._context, command) or self.of_files(command.folder, accesses)
            if reason:
                return reason
        return None

    def of_files(self, folder: str, accesses: Iterable[FileAccess]) -> str | None:
        for access in dict.fromkeys(accesses):
            if access.use in CHANGING_USES and mentions.is_in_registry(folder, access.path):
                return "only a person changes which repository is connected to which project. Ask them to do it."
            for found in locate(self._context, folder, access):
                from fedmem.guard.vault_access import VaultGuard

                if found.root not in self._vaults:
                    self._vaults[found.root] = VaultGuard(self._context, found.root)
                if reason := self._vaults[found.root].deny_reason(found):
                    return reason
        return None
