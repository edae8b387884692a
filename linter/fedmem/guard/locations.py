"""Where in a vault a path leads, once its wildcards, links and unknown parts are followed. It opens no note."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from glob import iglob
from typing import NamedTuple

from fedmem.guard.command import UNKNOWN
from fedmem.guard.file_access import CHANGING_USES, FileAccess, Use
from fedmem.guard.mentions import MAX_PATH_LENGTH, first_wildcard, vaults_under
from fedmem.paths import native_path, real_path
from fedmem.session.context import SessionContext


class VaultAccess(NamedTuple):
    """A use of one file or folder in a vault, which `vault_access.deny_reason` judges."""

    root: str
    path: str  # relative to the root, with forward slashes
    use: Use
    from_above: bool = False  # whether it is reached through a folder that holds the vault


def locate(context: SessionContext, folder: str, access: FileAccess) -> Iterator[VaultAccess]:
    """Yield each place in a vault that is used by an access made from `folder`."""
    if not access.path or len(access.path) > MAX_PATH_LENGTH or "\0" in access.path:
        return
    access = access._replace(path=native_path(access.path))
    path = _fill_unknown(context, folder, access)
    wildcard = first_wildcard(path)
    if wildcard is None or os.path.lexists(path):
        for found in _locate_path(context, path, access.use):
            yield found._replace(from_above=found.from_above or access.from_above)
        return

    start = real_path(os.path.dirname(path[:wildcard]))
    if "**" in path:
        yield from _locate_below(context, start, os.path.basename(path), access.use)
        return
    for match in sorted(iglob(path)) or [path]:
        yield from _locate_path(context, match, access.use)


def walk(top: str) -> Iterator[str]:
    """Yield a path and all that is under it, without going into git's own folder."""
    yield top
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if name != ".git"]
        for name in folders + files:
            yield os.path.join(folder, name)


def vault_parts_under(context: SessionContext, folder: str) -> list[str]:
    """Return the folder itself if it is in a vault, or else the vaults that it holds."""
    if context.vault_at(folder):
        return [folder]
    return vaults_under(context, folder)


def _fill_unknown(context: SessionContext, folder: str, access: FileAccess) -> str:
    """Return an absolute path, in which a part that is not known stands for anything that it could be in a vault."""
    known, unknown, rest = access.path.partition(UNKNOWN)
    if not unknown:
        return os.path.join(folder, known)
    rest = rest.replace(os.sep, "/")
    if not known and "/" in rest:
        return _path_by_ending(context, rest)
    if not context.vault_at(real_path(os.path.join(folder, os.path.dirname(known)))):
        return os.path.join(folder, access.path)
    if access.use in ("create", "append"):
        return os.path.join(folder, access.path.replace(UNKNOWN, "new"))
    if "/" in rest:
        return os.path.join(folder, access.path.replace(UNKNOWN, "*"))
    return os.path.join(folder, os.path.dirname(known), "**")


def _path_by_ending(context: SessionContext, ending: str) -> str:
    """A path with an unknown start is taken to be in a vault if it goes on with the vault's name and a folder of it."""
    for root in sorted(context.vaults):
        _, found, inside = ending.partition(f"/{os.path.basename(root)}/")
        if found and os.path.lexists(os.path.join(root, inside.partition("/")[0])):
            return os.path.join(root, inside.replace(UNKNOWN, "*"))
    return os.path.join(os.sep, UNKNOWN)


def _locate_below(context: SessionContext, start: str, name: str, use: Use) -> Iterator[VaultAccess]:
    """Yield the places at any depth under `start` whose name matches a pattern."""
    changes = use in CHANGING_USES
    if not name.strip("*"):
        yield from _locate_path(context, start, "any below" if changes else "search")
        return
    from_above = not context.vault_at(start)
    for top in vault_parts_under(context, start):
        for path in walk(top):
            if fnmatch(os.path.basename(path), name):
                for found in _locate_path(context, path, use):
                    yield found._replace(from_above=from_above)


def _locate_path(context: SessionContext, path: str, use: Use) -> Iterator[VaultAccess]:
    if use == "remove" and os.path.islink(path):  # the link is what goes, and not what it points to
        parent = real_path(os.path.dirname(path))
        path = os.path.join(parent, os.path.basename(path))
        root = context.vault_at(parent)
    else:
        path = real_path(path)
        root = context.vault_at(path)

    if root:
        yield VaultAccess(root, os.path.relpath(path, root).replace(os.sep, "/"), use)
    elif use in ("remove", "search", "any below"):
        for root in vaults_under(context, path):
            yield VaultAccess(root, ".", use, from_above=True)
