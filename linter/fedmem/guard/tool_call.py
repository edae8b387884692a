"""Finding what a tool call would do to a vault. This runs before every call, so it reads no vault."""

import os
from collections.abc import Iterable, Iterator
from glob import iglob
from itertools import islice
from typing import NamedTuple

from fedmem.agents.model import Event, text_field
from fedmem.guard import bypass, file_access, shell
from fedmem.guard.file_access import CHANGING_USES, FileAccess, Use
from fedmem.paths import is_within
from fedmem.session.context import SessionContext
from fedmem.vault.connections import registry_folder

_MAX_GLOB_MATCHES = 200
_MAX_PATH_LENGTH = 4096


class VaultAccess(NamedTuple):
    """A use of one file or folder in a vault, which `vault_access.deny_reason` judges."""

    root: str
    path: str  # relative to the root
    use: Use


def inspect_call(context: SessionContext, event: Event) -> Iterator[str | VaultAccess]:
    """Yield each reason to refuse the call outright, and each use that it makes of a vault."""
    line = file_access.shell_line(event.tool, event.arguments)
    if not line:
        yield from _inspect_files(context, context.cwd, file_access.of_tool(event.tool, event.arguments))
        return
    folder = os.path.join(context.cwd, text_field(event.arguments, "workdir", "dir_path", "cwd"))
    # A character that no path can hold would raise an error, and that would let the rest of the line through.
    printable_line = line.replace("\0", "").encode(errors="replace").decode()
    for command in shell.commands(printable_line, folder):
        yield from _inspect_files(context, command.folder, file_access.of_command(command))
        if command.program in ("apply_patch", "applypatch"):
            yield from _inspect_files(context, command.folder, file_access.of_patch(line))
        elif command.program in bypass.PROGRAMS:
            if reason := bypass.deny_reason(context, command):
                yield reason
            yield from _inspect_files(context, command.folder, bypass.reads(context, command))


def _inspect_files(context: SessionContext, folder: str, accesses: Iterable[FileAccess]) -> Iterator[str | VaultAccess]:
    for use, written in dict.fromkeys(accesses):
        if len(written) > _MAX_PATH_LENGTH or "\0" in written:
            continue
        for path in _expand_glob(context, os.path.join(folder, os.path.expanduser(written))):
            if found := _inspect_path(context, use, _resolve_links(use, path)):
                yield found


def _expand_glob(context: SessionContext, path: str) -> list[str]:
    """Return the files that a path names. A pattern that cannot reach a vault names none that matter."""
    wildcards = [path.index(mark) for mark in "*?[{" if mark in path]
    if not wildcards or os.path.lexists(path):
        return [path]
    folder = os.path.realpath(os.path.dirname(path[: min(wildcards)]))
    in_vault = context.vault_at(folder)
    if not in_vault and not any(is_within(root, folder) for root in context.vaults):
        return []
    matches = list(islice(iglob(path), _MAX_GLOB_MATCHES))
    may_match_more = "{" in path or "**" in path or len(matches) == _MAX_GLOB_MATCHES
    if in_vault and may_match_more:
        return [folder]
    return matches or [path]


def _resolve_links(use: Use, path: str) -> str:
    if use == "alter" and os.path.islink(path):  # the link is what goes, and not what it points to
        return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    return os.path.realpath(path)


def _inspect_path(context: SessionContext, use: Use, path: str) -> str | VaultAccess | None:
    root = context.vault_at(os.path.dirname(path) if os.path.islink(path) else path)
    if root:
        return VaultAccess(root, os.path.relpath(path, root).replace(os.sep, "/"), use)
    if use == "alter" or (use == "search" and not context.is_own(path)):  # these reach a vault below the path
        for root in sorted(context.vaults):
            if is_within(root, path):
                return VaultAccess(root, ".", use)
    if use in CHANGING_USES and is_within(path, os.path.realpath(registry_folder())):
        return "only a person changes which repository is connected to which project."
    return None
