"""Finding the paths that a text mentions, and the cheap test of whether a command line may touch a vault.

The test runs before every shell command, so it parses nothing and loads nothing heavy. It may say yes too often.
"""

import os
import re
from collections.abc import Iterator
from glob import iglob
from itertools import islice

from fedmem.paths import is_within
from fedmem.session.context import SessionContext
from fedmem.vault.connections import registry_folder

MAX_PATH_LENGTH = 4096
_MAX_GLOB_MATCHES = 1000

_PIECE = r"""[^\s'"`;|&<>(){},=:@]+"""
_QUOTED = r"""(?=(?:'([^'\n]+)'|"([^"\n]+)"))"""  # a lookahead, so that quotes inside quotes are found too
_VARIABLE = r"\$(\w+)|\$\{(\w+)\}"
_CHANGES_FOLDER = ("cd", "pushd", "-C", "--chdir")


def paths_in(text: str) -> list[str]:
    """Return each part of a text in any language that could be a path, with `~` and the environment expanded."""
    text = re.sub(_VARIABLE, _from_environment, text)
    parts = re.findall(_PIECE, text)
    for single, double in re.findall(_QUOTED, text):
        parts.append(single or double)
    paths = []
    for part in parts:
        if len(part) <= MAX_PATH_LENGTH:
            paths.append(os.path.expanduser(re.sub(r"^-[A-Za-z]+(?=[/~.])", "", part)))  # as in `-o/path`
    return paths


def _from_environment(variable: re.Match[str]) -> str:
    return os.environ.get(variable[1] or variable[2], variable[0])


def first_wildcard(path: str) -> int | None:
    found = re.search(r"[*?\[]", path)
    return found.start() if found else None


def vaults_under(context: SessionContext, folder: str) -> list[str]:
    return sorted(root for root in context.vaults if is_within(root, folder))


def is_in_registry(folder: str, path: str) -> bool:
    """Return whether a path is among the files that say which repository is connected to which project."""
    if "\0" in path:
        return False
    return is_within(os.path.realpath(os.path.join(folder, path)), os.path.realpath(registry_folder()))


def may_touch_vault(context: SessionContext, line: str, folder: str) -> bool:
    """Return whether a line mentions fedmem, or a place in or above a vault, or runs in such a place."""
    unquoted = _without_quotes(line).casefold()
    if "fedmem" in unquoted:
        return True
    for root in context.vaults:
        if os.path.basename(root).casefold() in unquoted:
            return True
    places = _places(line, folder, paths_in(_without_quotes(line)) + paths_in(line))
    return any(context.vault_at(path) or vaults_under(context, path) for path in places)


def names_vault(context: SessionContext, line: str, folder: str) -> bool:
    """Return whether a line runs in a vault or mentions a place in one."""
    if any(root in _without_quotes(line) for root in context.vaults):
        return True
    written = []
    previous = ""
    for path in paths_in(_without_quotes(line)):
        if previous in _CHANGES_FOLDER or path in _CHANGES_FOLDER or looks_like_path(path):
            written.append(path)
        previous = path
    return any(context.vault_at(path) for path in _places(line, folder, written))


def looks_like_path(text: str) -> bool:
    """Return whether a part of a script is more than a word or a pattern."""
    return ("/" in text or os.sep in text) and not starts_with_wildcard(text)


def starts_with_wildcard(text: str) -> bool:
    """`*/*`, `/*` and `.*` are far more often a media type, a comment and a regular expression than a path."""
    return bool(re.match(r"[./]*[*?\[]", text))


def _without_quotes(line: str) -> str:
    return re.sub(r"""['"]|\\\n|\\(?=\W)""", "", line)


def _places(line: str, folder: str, paths: list[str]) -> Iterator[str]:
    """Yield the real path of each folder that a line may run in, and of each of `paths` from those folders."""
    folders = {folder}
    if re.search(r"\bcd[ \t]*(?:$|[;&|)\n])", line):
        folders.add(os.path.expanduser("~"))
    yield from map(os.path.realpath, folders)

    seen: set[str] = set()
    previous = ""
    for written in paths:
        if previous in _CHANGES_FOLDER:
            reached = {os.path.realpath(os.path.join(each, written)) for each in folders}
            folders.update(filter(os.path.isdir, reached))
        previous = written
        for path in {os.path.join(each, written) for each in folders} - seen:
            seen.add(path)
            yield from _real_paths(path)


def _real_paths(path: str) -> Iterator[str]:
    wildcard = first_wildcard(path)
    if wildcard is not None:
        yield os.path.realpath(os.path.dirname(path[:wildcard]))
        yield from map(os.path.realpath, islice(iglob(path), _MAX_GLOB_MATCHES))
    elif os.path.lexists(path):
        yield os.path.realpath(path)
    else:
        # Most words name nothing. Such a path matters only through the nearest folder that is there.
        parent = os.path.dirname(path)
        while not os.path.lexists(parent) and parent != os.path.dirname(parent):
            parent = os.path.dirname(parent)
        if os.path.dirname(parent) != parent:
            yield os.path.join(os.path.realpath(parent), os.path.relpath(path, parent))
