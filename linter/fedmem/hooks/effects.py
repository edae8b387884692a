"""Which files a tool call or a shell command touches, and how. The tools' names and fields are every client's."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from fedmem.clients.model import Payload, text

if TYPE_CHECKING:
    from fedmem.hooks.shell import Command

Use = Literal[
    "write",
    "alter",  # delete, move or link it, or change its mode
    "prune",  # delete some of what is under it
    "list",  # the names in a folder
    "read",  # a file, or perhaps all that is under a folder
    "search",  # a read that is known to go down into folders
]
Effect = tuple[Use, str]

_TOOL_WORDS: dict[Use, tuple[str, ...]] = {
    "alter": ("delete", "remove", "move", "rename"),
    "write": ("write", "edit", "create", "replace", "patch", "insert"),
    "search": ("grep", "search"),
    "list": ("list",),
}
_PATH_FIELDS = (
    *("file_path", "filePath", "path", "paths", "files", "notebook_path", "dir_path", "dirPath", "absolute_path"),
    *("target_file", "target_directory", "source", "destination", "include"),
)
_PATCH_FIELDS = ("command", "patch", "patchText", "input")
_PATCH_USES: dict[str, Use] = {
    "*** Add File": "write",
    "*** Update File": "write",
    "*** Delete File": "alter",
    "*** Move File": "alter",
    "*** Move to": "write",
}

_PROGRAMS: dict[Use | None, str] = {
    "alter": "rm rmdir unlink shred trash chmod chown chgrp",
    "write": "tee touch truncate mkdir",
    "list": "ls dir stat test [ [[",
    "search": "rg ag ack tar zip",
    None: "echo printf cd pushd export unset realpath dirname basename fedmem git",
}
_USES = {program: use for use, programs in _PROGRAMS.items() for program in programs.split()}
_COPIERS: dict[str, Use] = {"cp": "search", "rsync": "search", "install": "read", "mv": "alter", "ln": "read"}
_OUTPUT_OPTIONS = {"curl": ("-o", "--output"), "wget": ("-O",), "sort": ("-o", "--output"), "unzip": ("-d",)}


def shell_line(tool: str, arguments: Payload) -> str:
    """The command that a tool call runs, if it runs one."""
    is_editor = "patch" in tool.lower() or "edit" in tool.lower()  # their `command` is a patch or a verb
    return "" if is_editor else text(arguments, "command", "command_line", "cmd")


def of_tool(tool: str, arguments: Payload) -> Iterator[Effect]:
    name = tool.lower()
    use: Use = next((use for use, words in _TOOL_WORDS.items() if any(word in name for word in words)), "read")
    if arguments.get("command") == "view":  # one editor tool both shows and changes
        use = "read"
    paths = [path for field in _PATH_FIELDS for path in _texts(arguments.get(field))]
    if "glob" in name:
        paths = [os.path.join(path, pattern) for path in paths or [""] for pattern in _texts(arguments.get("pattern"))]
    elif use == "search" and not paths:
        paths = ["."]
    # An MCP server's relative paths are its own, such as those of a repository on a forge.
    yield from ((use, path) for path in paths if os.path.isabs(path) or not name.startswith("mcp"))
    if "patch" in name:
        yield from (
            effect for field in _PATCH_FIELDS for each in _texts(arguments.get(field)) for effect in of_patch(each)
        )


def of_patch(patch: str) -> Iterator[Effect]:
    previous = ""
    for row in patch.split("\n"):
        label, _, paths = row.strip().partition(":")
        if label in _PATCH_USES:
            if label == "*** Move to":
                yield "alter", previous
            previous = paths.strip()
            yield from ((_PATCH_USES[label], path.strip()) for path in paths.split(" -> "))


def of_command(command: Command) -> Iterator[Effect]:
    """A program that is not known is taken to read whatever it is given."""
    program, arguments = command.program, command.arguments
    yield from (("write", path) for path in command.outputs)
    yield from (("read", path) for path in command.inputs)
    operands = [word for word in arguments if word and not word.startswith("-")]
    flags = "".join(word[1:] for word in arguments if word.startswith("-") and not word.startswith("--"))
    use = _USES.get(program, "read")
    if program in _COPIERS and len(operands) > 1:
        target = arguments[arguments.index("-t") + 1] if "-t" in arguments[:-1] else operands[-1]
        operands = [word for word in operands if word != target]
        use, is_folder = _COPIERS[program], os.path.isdir(os.path.join(command.folder, target))
        for source in operands:
            copy = os.path.join(target, os.path.basename(source.rstrip("/"))) if is_folder else target
            yield "alter" if program == "ln" else "write", copy
    elif program in ("sed", "perl") and ("i" in flags or any(word.startswith("--in-place") for word in arguments)):
        use, operands = "write", [word for word in operands if _exists(command.folder, word) or "*" in word]
    elif program in ("grep", "egrep", "rg", "ag", "ack"):
        use = "search" if "r" in flags.lower() or "--recursive" in arguments else use
        operands = _files(command.folder, operands[1:]) or (["."] if use == "search" else [])  # after the pattern
    elif program == "mkdir":
        operands = [word for word in operands if not _exists(command.folder, word)]
    elif program == "find":
        starts = next((index for index, word in enumerate(arguments) if word.startswith("-")), None)
        operands = arguments[:starts] or ["."]
        if "-delete" in arguments or "rm" in arguments:
            use = "prune"
    elif program in ("ls", "tree"):
        use, operands = "read" if "R" in flags or program == "tree" else use, operands or ["."]
    elif program == "dd":
        yield from (("write", word[3:]) for word in operands if word.startswith("of="))
        operands = [word[3:] for word in operands if word.startswith("if=")]
    for option, path in pairwise(arguments):
        if option in _OUTPUT_OPTIONS.get(program, ()):
            yield "write", path
    if use:
        yield from (
            (use, word) for word in (operands if use in ("write", "alter") else _files(command.folder, operands))
        )


def _files(folder: str, words: list[str]) -> list[str]:
    """A bare word that names no file is not one."""
    return [word for word in words if "/" in word or "*" in word or _exists(folder, word)]


def _exists(folder: str, name: str) -> bool:
    return os.path.lexists(os.path.join(folder, name))


def _texts(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str) and each]
