"""PowerShell's harmless cmdlets, each rewritten as the POSIX command that uses files in the same way.

So one allow-list, in `programs.py`, judges both shells. A cmdlet or parameter that is not listed here is left as it
was written, and is then judged as a program that may do anything.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

from fedmem.guard.command import UNKNOWN, Command, Texts
from fedmem.paths import native_path

Parameters = dict[str, Texts]

# These show, filter or count what they are given. The commands in their script blocks are judged by themselves.
_FILTERS = (
    "select-object select where-object where ? foreach-object foreach % sort-object sort group-object group "
    "measure-object measure format-table ft format-list fl format-wide out-string out-host out-null get-unique "
    "convertto-json convertfrom-json convertfrom-csv convertto-csv get-member gm"
)
_SILENT = "write-host write-error write-warning write-verbose test-path get-date get-command gcm start-sleep throw"
_PRINTING = "write-output write echo return"

_SWITCHES = (
    "force recurse raw append nonewline noclobber passthru whatif confirm verbose file directory hidden simplematch "
    "casesensitive notmatch allmatches list quiet wait resolve parent leaf relative asbytestream"
)
_VALUED = (
    "path literalpath filepath destination newname name value inputobject itemtype type filter include exclude depth "
    "pattern context encoding totalcount head first tail last width delimiter algorithm childpath erroraction ea"
)
_SYNONYMS = {"literalpath": "path", "filepath": "path", "type": "itemtype"}


class _Cmdlet(NamedTuple):
    names: str  # its name and aliases
    positions: str  # the parameters that unnamed arguments fill, in order
    rewrite: Callable[[Parameters, Command], Command]


def rewritten(command: Command, words: list[Texts]) -> Command | None:
    """Return the POSIX command for a harmless cmdlet. Each of `words` is one argument, which may be an array."""
    name = command.word.lower().rpartition("\\")[2]
    if name in _FILTERS.split() or name in _SILENT.split():
        return command._replace(word="true", arguments=[])
    for cmdlet in _CMDLETS:
        if name in cmdlet.names.split() and (parameters := _bind(words, cmdlet)) is not None:
            return cmdlet.rewrite(parameters, command)
    if name in _PRINTING.split():
        return command._replace(word="echo")
    return None


def passes_input_on(name: str) -> bool:
    """Return whether what goes into a cmdlet may come out of it."""
    return name.lower() in _FILTERS.split()


def as_path(text: str) -> str:
    """Return the path that PowerShell takes a text for. It accepts either slash on every system."""
    return os.path.expanduser(native_path(text.replace("\\", "/")))


def _bind(words: list[Texts], cmdlet: _Cmdlet) -> Parameters | None:
    """Give each argument to its parameter, or return None if one has none."""
    switches = _SWITCHES.split()
    if cmdlet.rewrite is _get_child_item:
        switches.append("name")
    parameters: Parameters = {}
    unnamed = []
    remaining = iter(words)
    for word in remaining:
        if len(word) != 1 or not word[0].startswith("-"):
            unnamed.append(word)
            continue
        written, _, value = word[0][1:].partition(":")
        name = _full_name(written.lower(), switches)
        if name is None:
            return None
        if name in switches or value:
            parameters[_SYNONYMS.get(name, name)] = [value]
        else:
            parameters[_SYNONYMS.get(name, name)] = next(remaining, [])

    free = [name for name in cmdlet.positions.split() if name not in parameters]
    if len(unnamed) > len(free):
        return None
    return parameters | dict(zip(free, unnamed, strict=False))


def _full_name(start: str, switches: Texts) -> str | None:
    """PowerShell takes any start of a parameter's name that fits only one."""
    names = {*switches, *_VALUED.split()}
    if start in names:
        return start
    if start == "r":
        return "recurse"
    matching = [name for name in names if name.startswith(start)]
    return matching[0] if len(matching) == 1 else None


def _paths(parameters: Parameters, command: Command, name: str = "path") -> Texts:
    """Return the paths of a parameter, or else those that are piped in."""
    written = parameters.get(name) or command.stdin or []
    return [as_path(path) for path in written]


def _as(command: Command, *words: str, paths: Texts) -> Command:
    return command._replace(word=words[0], arguments=[*words[1:], "--", *paths], stdin=None, patterns=paths)


def _plain(*words: str) -> Callable[[Parameters, Command], Command]:
    def rewrite(parameters: Parameters, command: Command) -> Command:
        return _as(command, *words, paths=_paths(parameters, command))

    return rewrite


def _get_child_item(parameters: Parameters, command: Command) -> Command:
    folders = _paths(parameters, command) or ["."]
    names = parameters.get("filter") or parameters.get("include") or ["*"]
    depth = ["**"] if "recurse" in parameters or "depth" in parameters else []
    listed = []
    for folder in folders:
        if os.path.isdir(os.path.join(command.folder, folder)):
            listed += [os.path.join(folder, *depth, name) for name in names]
        else:
            listed.append(os.path.join(os.path.dirname(folder), *depth, os.path.basename(folder)))
    if depth:
        return _as(command, "ls", paths=listed)
    # It shows only the names in a folder, but what it hands on is each of the things in it.
    return _as(command, "ls", paths=folders)._replace(patterns=listed)


def _out_file(parameters: Parameters, command: Command) -> Command:
    options = ["-a"] if "append" in parameters else []
    return _as(command, "tee", *options, paths=_paths(parameters, command._replace(stdin=None)))


def _add_content(parameters: Parameters, command: Command) -> Command:
    return _as(command, "tee", "-a", paths=_paths(parameters, command))


def _new_item(parameters: Parameters, command: Command) -> Command:
    paths = _paths(parameters, command) or ["."]
    paths = [os.path.join(path, *parameters.get("name", ())) for path in paths]
    kind = "".join(parameters.get("itemtype", ["file"])).lower()
    if "directory".startswith(kind) or command.word.lower() in ("mkdir", "md"):
        return _as(command, "mkdir", paths=paths)
    if "file".startswith(kind):
        return _as(command, "tee", paths=paths)
    return _as(command, "ln", paths=paths + parameters.get("value", []))


def _copy_item(parameters: Parameters, command: Command) -> Command:
    options = ["-r"] if "recurse" in parameters else []
    return _as(command, "cp", *options, paths=_paths(parameters, command) + _destination(parameters, command))


def _move_item(parameters: Parameters, command: Command) -> Command:
    return _as(command, "mv", paths=_paths(parameters, command) + _destination(parameters, command))


def _destination(parameters: Parameters, command: Command) -> Texts:
    return _paths(parameters, command._replace(stdin=["."]), "destination")


def _join_path(parameters: Parameters, command: Command) -> Command:
    children = parameters.get("childpath", []) + parameters.get("more", [])
    ending = "/".join(children).replace("\\", "/").lstrip("/")
    return _as(command, "realpath", paths=[f"{path}/{ending}" for path in _paths(parameters, command)])


def _split_path(parameters: Parameters, command: Command) -> Command:
    paths = [UNKNOWN] if "leaf" in parameters else _paths(parameters, command)
    return _as(command, "dirname", paths=paths)


_CMDLETS = (
    _Cmdlet("get-content gc cat type get-filehash import-csv", "path", _plain("cat")),
    _Cmdlet("get-childitem gci ls dir", "path filter", _get_child_item),
    _Cmdlet("get-item gi resolve-path rvpa convert-path", "path", _plain("realpath")),
    _Cmdlet("select-string sls", "pattern path", _plain("cat")),
    _Cmdlet("set-content clear-content clc", "path value", _plain("tee")),
    _Cmdlet("add-content ac", "path value", _add_content),
    _Cmdlet("out-file tee-object tee", "path encoding", _out_file),
    _Cmdlet("new-item ni mkdir md", "path", _new_item),
    _Cmdlet("remove-item ri rm del erase rd rmdir", "path", _plain("rm")),
    _Cmdlet("rename-item rni ren", "path newname", _plain("rm")),
    _Cmdlet("copy-item cpi cp copy", "path destination", _copy_item),
    _Cmdlet("move-item mi mv move", "path destination", _move_item),
    _Cmdlet("set-location sl cd chdir", "path", _plain("cd")),
    _Cmdlet("push-location pushd", "path", _plain("pushd")),
    _Cmdlet("pop-location popd", "", _plain("popd")),
    _Cmdlet("get-location gl pwd", "", _plain("pwd")),
    _Cmdlet("join-path", "path childpath more", _join_path),
    _Cmdlet("split-path", "path", _split_path),
)
