"""Whether a tool call may go ahead. What touches no vault is decided here, without importing more."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from fedmem.agents.model import Event, text
from fedmem.guard import file_access
from fedmem.guard.file_access import FileAccess, Use
from fedmem.paths import is_within
from fedmem.session.context import SessionContext
from fedmem.vault.connections import registry_folder

_MAX_MATCHES = 200
_LONGEST_PATH = 4096


def deny_reason(site: SessionContext, event: Event) -> str | None:
    """Why the call is refused, in words for the agent; None if it is not."""
    return next(filter(None, _objections(site, event)), None)


def _objections(site: SessionContext, event: Event) -> Iterator[str | None]:
    line = file_access.shell_line(event.tool, event.arguments)
    if not line:
        yield from _judged(site, site.cwd, file_access.of_tool(event.tool, event.arguments))
        return
    from fedmem.guard.shell import commands

    start = os.path.join(site.cwd, text(event.arguments, "workdir", "dir_path", "cwd"))
    # A character that no path can hold would be a fault, which lets the rest of the line through.
    for command in commands(line.replace("\0", "").encode(errors="replace").decode(), start):
        yield from _judged(site, command.folder, file_access.of_command(command))
        if command.program in ("apply_patch", "applypatch"):
            yield from _judged(site, command.folder, file_access.of_patch(line))
        elif command.program in ("git", "fedmem", "pre-commit", "pre_commit", "prek"):
            from fedmem.guard import bypass

            yield bypass.deny_reason(site, command)
            yield from _judged(site, command.folder, bypass.reads(site, command))


def _judged(site: SessionContext, folder: str, found: Iterable[FileAccess]) -> Iterator[str | None]:
    for use, written in dict.fromkeys(found):
        if len(written) <= _LONGEST_PATH and "\0" not in written:
            for path in _meant(site, os.path.join(folder, os.path.expanduser(written))):
                yield _objection_to(site, use, _resolved(use, path))


def _meant(site: SessionContext, path: str) -> Iterator[str]:
    """The files that a path names, if it is a pattern that could reach a vault."""
    fixed = min((place for mark in "*?[{" if (place := path.find(mark)) >= 0), default=None)
    if fixed is None or os.path.lexists(path):
        yield path
        return
    folder = os.path.realpath(os.path.dirname(path[:fixed]))
    in_vault = site.vault_at(folder)
    if in_vault or any(is_within(root, folder) for root in site.vaults):
        from glob import iglob

        matches = list(islice(iglob(path), _MAX_MATCHES))
        is_vague = "{" in path or "**" in path or len(matches) == _MAX_MATCHES
        yield from [folder] if in_vault and is_vague else matches or [path]


def _resolved(use: Use, path: str) -> str:
    if use == "alter" and os.path.islink(path):  # the link goes, and not what it points to
        return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    return os.path.realpath(path)


def _objection_to(site: SessionContext, use: Use, path: str) -> str | None:
    root = site.vault_at(os.path.dirname(path) if os.path.islink(path) else path)
    if root is None and (use == "alter" or (use == "search" and not site.is_own(path))):
        root = next((root for root in sorted(site.vaults) if is_within(root, path)), None)
        path = root or path
    changes = use in ("write", "alter", "prune")
    if root is None:
        if changes and is_within(path, os.path.realpath(registry_folder())):
            return "only a person changes which repository is connected to which project."
        return None
    if site.connection and site.connection.vault != root:
        return "this repository is connected to another memory vault. Reach its own with `fedmem`."
    inside = os.path.relpath(path, root).replace(os.sep, "/")
    if changes:
        return _objection_to_change(use, inside)
    from fedmem.guard import reading

    return reading.deny_reason(site, root, inside, deep=use != "list")


def _objection_to_change(use: Use, path: str) -> str | None:
    from fedmem.access import write_deny_reason

    reason = write_deny_reason(path)
    if not reason and use != "write":
        reason = "an agent may only add to the inbox, and not delete, move or link there"
    return reason and f"this would change the memory vault: {reason}. Suggest the change with `fedmem propose TEXT`."
