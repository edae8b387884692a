"""Finding the paths that a text mentions, and the cheap test of whether a command line may touch a vault.

The test runs before every shell command, so it parses nothing and loads nothing heavy. It may say yes too often.
"""

import os
import re
from collections.abc import Iterator
from glob import iglob
from itertools import islice

from fedmem.agents.launcher import launcher_file
from fedmem.paths import checkout_around, is_within, native_path, real_path
from fedmem.session.context import SessionContext
from fedmem.vault.connections import registry_folder

MAX_PATH_LENGTH = 4096
_MAX_GLOB_MATCHES = 1000

_PIECE = r"""[^\s'"`;|&<>(){},=:@]+"""
_QUOTED = r"""(?=(?:'([^'\n]+)'|"([^"\n]+)"))"""  # a lookahead, so that quotes inside quotes are found too
_ON_A_DRIVE = rf"\b[A-Za-z]:(?=[\\/]){_PIECE}"
_ESCAPED_SPACE = r"[\\`] "
_JOINED_WORD = rf"""(?:{_ESCAPED_SPACE}|[^\s'"`;|&<>(),=])+"""
_VARIABLE = r"\$(?i:env:)?(\w+)|\$\{(?i:env:)?(\w+)\}|%(\w+)%"
_CHANGES_FOLDER = ("cd", "pushd", "-C", "--chdir", "chdir", "sl", "Set-Location", "set-location", "Push-Location")


def paths_in(text: str) -> list[str]:
    """Return each part of a text in any language that could be a path, with `~` and the environment expanded."""
    parts = []
    for word in re.findall(_JOINED_WORD, text):
        if re.search(f"{_VARIABLE}|{_ESCAPED_SPACE}", word):  # a space that comes from either ends no path
            parts.append(re.sub(_VARIABLE, _from_environment, re.sub(_ESCAPED_SPACE, " ", word)))
    text = re.sub(_VARIABLE, _from_environment, text)
    parts += re.findall(_PIECE, text)
    if os.name == "nt":
        parts += re.findall(_ON_A_DRIVE, text)
    for single, double in re.findall(_QUOTED, text):
        parts.append(single or double)
    paths = []
    for part in parts:
        if len(part) <= MAX_PATH_LENGTH:
            path = re.sub(r"^-[A-Za-z]+(?=[/~.])", "", part)  # as in `-o/path`
            paths.append(os.path.expanduser(native_path(path)))
    return paths


def _from_environment(variable: re.Match[str]) -> str:
    return environment_value(variable[variable.lastindex or 0], variable[0])


def environment_value(name: str, default: str) -> str:
    """Return a variable as an agent's shell would have it. On Windows each shell sets HOME for itself."""
    if name.upper() == "HOME":
        return os.path.expanduser("~")
    return os.environ.get(name, default)


def first_wildcard(path: str) -> int | None:
    found = re.search(r"[*?\[]", path)
    return found.start() if found else None


def vaults_under(context: SessionContext, folder: str) -> list[str]:
    return sorted(root for root in context.vaults if is_within(root, folder))


def own_folders() -> tuple[str, str]:
    """Return the folders that the guard itself depends on: those of the connections and of the hooks' launcher."""
    return real_path(registry_folder()), real_path(os.path.dirname(launcher_file()))


def reaches(folder: str, path: str, target: str, *, from_above: bool) -> bool:
    """Return whether a path, which may hold wildcards, is in the folder `target`, or if `from_above`, holds it."""
    if "\0" in path or len(path) > MAX_PATH_LENGTH:
        return False
    written = os.path.join(folder, native_path(path))
    for place in map(real_path, [written, *islice(iglob(written), _MAX_GLOB_MATCHES)]):
        if is_within(place, target) or (from_above and is_within(target, place)):
            return True
    return False


def may_touch_vault(context: SessionContext, line: str, folder: str) -> bool:
    """Return whether a line mentions fedmem, or mentions or runs in a place in or above what is protected."""
    if context.vault_at(real_path(folder)):
        return True
    unquoted = _without_quotes(line).casefold()
    if "fedmem" in unquoted:
        return True
    for root in context.vaults:
        if os.path.basename(root).casefold() in unquoted:
            return True
    protected = own_folders()
    repositories = _repositories_of_vaults(context) if "git" in unquoted else []
    with_slashes = re.sub(r"\\(?! )", "/", line)
    for path in _places(line, folder, paths_in(_without_quotes(line)) + paths_in(with_slashes)):
        if context.vault_at(path) or vaults_under(context, path):
            return True
        if any(is_within(path, each) or is_within(each, path) for each in protected):
            return True
        if any(is_within(path, top) for top in repositories):
            return True
    return False


def _repositories_of_vaults(context: SessionContext) -> list[str]:
    """Git reaches all of a repository from any folder in it."""
    checkouts = [checkout_around(root) for root in context.vaults]
    return [checkout.top for checkout in checkouts if checkout]


def names_vault(context: SessionContext, line: str, folder: str) -> bool:
    """Return whether a line runs in a vault or mentions a place in one."""
    text = _without_quotes(line).replace("\\", "/").casefold()
    if any(os.path.splitdrive(root)[1].replace("\\", "/").casefold() in text for root in context.vaults):
        return True
    written = []
    previous = ""
    for path in paths_in(_without_quotes(line).replace("\\", "/")):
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
    yield from map(real_path, folders)

    seen: set[str] = set()
    previous = ""
    for written in paths:
        if previous in _CHANGES_FOLDER:
            reached = {real_path(os.path.join(each, written)) for each in folders}
            folders.update(filter(os.path.isdir, reached))
        previous = written
        for path in {os.path.join(each, written) for each in folders} - seen:
            seen.add(path)
            yield from _real_paths(path)


def _real_paths(path: str) -> Iterator[str]:
    wildcard = first_wildcard(path)
    if wildcard is not None:
        yield real_path(os.path.dirname(path[:wildcard]))
        yield from map(real_path, islice(iglob(path), _MAX_GLOB_MATCHES))
    elif os.path.lexists(path):
        yield real_path(path)
    else:
        # Most words name nothing. Such a path matters only through the nearest folder that is there.
        parent = os.path.dirname(path)
        while not os.path.lexists(parent) and parent != os.path.dirname(parent):
            parent = os.path.dirname(parent)
        if os.path.dirname(parent) != parent:
            yield os.path.join(real_path(parent), os.path.relpath(path, parent))
