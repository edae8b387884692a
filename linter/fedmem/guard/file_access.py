"""Which files a tool call or a shell command touches, and how. The tools' names and fields are every agent's."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from fedmem.agents.model import Payload, text_field

if TYPE_CHECKING:
    from fedmem.guard.shell import Command

Use = Literal[
    "write",
    "alter",  # delete, move or link it, or change its mode
    "prune",  # delete or change some of what is under it
    "list",  # the names in a folder
    "read",  # a file, or perhaps all that is under a folder
    "search",  # a read that is known to go down into folders
]
CHANGING_USES: tuple[Use, ...] = ("write", "alter", "prune")
FileAccess = tuple[Use, str]
Options = dict[str, str]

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
    "write": "tee touch truncate mkdir patch ed nano vi vim",
    "list": "ls dir stat test [ [[",
    "search": "rg ag ack zip",
    None: "echo printf cd pushd export unset realpath dirname basename fedmem git",
}
_USES = {program: use for use, programs in _PROGRAMS.items() for program in programs.split()}
_COPIERS: dict[str, Use] = {"cp": "search", "rsync": "search", "install": "read", "mv": "alter", "ln": "read"}
_GREPS = ("grep", "egrep", "fgrep", "rg", "ag", "ack")
_OUTPUT_OPTIONS = {"curl": "-o --output", "wget": "-O", "sort": "-o --output", "unzip": "-d", "patch": "-d -o"}
# The options that are followed by a value, which is then no operand.
_VALUED = {
    **_OUTPUT_OPTIONS,
    **dict.fromkeys(_GREPS, "-e -f -A -B -C -m -g -t --regexp --file --glob --type --include --exclude --exclude-dir"),
    **dict.fromkeys(("cp", "mv", "ln", "install"), "-t -m --target-directory"),
    "rsync": "-e --include --exclude",
    "tar": "-f -C --file --directory --exclude",
    "sed": "-e -f",
    "perl": "-e -E -I -M -m",
    "awk": "-i -F -v",
    "touch": "-d -r -t",
    "truncate": "-s",
    "mkdir": "-m",
}


def shell_line(tool: str, arguments: Payload) -> str:
    """The command that a tool call runs, if it runs one."""
    is_editor = "patch" in tool.lower() or "edit" in tool.lower()  # their `command` is a patch or a verb
    return "" if is_editor else text_field(arguments, "command", "command_line", "cmd")


def of_tool(tool: str, arguments: Payload) -> Iterator[FileAccess]:
    name = tool.lower()
    use: Use = next((use for use, words in _TOOL_WORDS.items() if any(word in name for word in words)), "read")
    if arguments.get("command") == "view":  # one editor tool both shows and changes
        use = "read"
    paths = [path for field in _PATH_FIELDS for path in _texts(arguments.get(field))]
    if "glob" in name:
        paths = [os.path.join(path, pattern) for path in paths or [""] for pattern in _texts(arguments.get("pattern"))]
    elif use == "search" and not paths and any(word in name for word in ("grep", "file", "code")):
        paths = ["."]  # other searches are of the web, or of a server's own data
    # An MCP server's relative paths are its own, such as those of a repository on a forge.
    yield from ((use, path) for path in paths if os.path.isabs(path) or not name.startswith("mcp"))
    if "patch" in name:
        yield from (
            effect for field in _PATCH_FIELDS for each in _texts(arguments.get(field)) for effect in of_patch(each)
        )


def of_patch(patch: str) -> Iterator[FileAccess]:
    previous = ""
    for row in patch.split("\n"):
        label, _, paths = row.strip().partition(":")
        if label in _PATCH_USES:
            if label == "*** Move to":
                yield "alter", previous
            previous = paths.strip()
            yield from ((_PATCH_USES[label], path.strip()) for path in paths.split(" -> "))


def of_command(command: Command) -> Iterator[FileAccess]:
    """A program that is not known is taken to read whatever it is given."""
    yield from (("write", path) for path in command.outputs)
    yield from (("read", path) for path in command.inputs)
    yield from _of_program(command.program, command.arguments, command.folder)


def _of_program(program: str, arguments: list[str], folder: str) -> Iterator[FileAccess]:
    if program == "tar" and arguments:  # its first word is options, with a dash or without
        arguments = [arguments[0] if arguments[0].startswith("-") else f"-{arguments[0]}", *arguments[1:]]
    options, operands = _parsed(arguments, _VALUED.get(program, "").split())
    yield from (("write", options[name]) for name in _OUTPUT_OPTIONS.get(program, "").split() if name in options)
    use = _USES.get(program, "read")
    if program in _COPIERS:
        yield from _of_copy(program, options, operands, folder)
        return
    if program == "tar":
        yield from _of_tar(options, operands)
        return
    if program == "find":
        use, operands = _of_find(arguments, folder)
    elif program in _GREPS:
        use = "search" if _has(options, "-r -R --recursive") else use
        operands = operands if _has(options, "-e -f --regexp --file --files") else operands[1:]  # less the pattern
        operands = _files(folder, operands) or (["."] if use == "search" else [])
    elif use and _edits_in_place(program, options):
        use, operands = "write", [word for word in operands if _exists(folder, word) or "*" in word]
    elif program == "mkdir":
        operands = [word for word in operands if not _exists(folder, word)]
    elif program in ("ls", "tree"):
        use, operands = "read" if "-R" in options or program == "tree" else use, operands or ["."]
    elif program == "dd":
        yield from (("write", word[3:]) for word in operands if word.startswith("of="))
        operands = [word[3:] for word in operands if word.startswith("if=")]
    if use:
        yield from ((use, word) for word in (operands if use in ("write", "alter") else _files(folder, operands)))


def _parsed(arguments: list[str], valued: list[str]) -> tuple[Options, list[str]]:
    """The options, each with its value if it has one, and the operands."""
    options: Options = {}
    operands: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            options[name] = next(words, "") if name in valued and not equals else value
        elif word.startswith("-"):
            for after, letter in enumerate(word[1:], 2):
                if f"-{letter}" in valued:
                    options[f"-{letter}"] = word[after:] or next(words, "")
                    break
                options[f"-{letter}"] = ""
        elif word:
            operands.append(word)
    return options, operands


def _edits_in_place(program: str, options: Options) -> bool:
    short = "-i" in options and (program in ("sed", "perl") or options["-i"] == "inplace")
    return short or _has(options, "--in-place --write --fix")


def _of_copy(program: str, options: Options, operands: list[str], folder: str) -> Iterator[FileAccess]:
    named = options.get("-t") or options.get("--target-directory")
    *sources, target = [*operands, named] if named else operands or [""]
    is_folder = os.path.isdir(os.path.join(folder, target))
    for source in sources:
        copy = os.path.join(target, os.path.basename(source.rstrip("/"))) if is_folder else target
        yield "alter" if program == "ln" else "write", copy
        yield _COPIERS[program], source
    if "--delete" in options:
        yield "prune", target


def _of_tar(options: Options, operands: list[str]) -> Iterator[FileAccess]:
    place, archive = options.get("-C") or options.get("--directory") or ".", options.get("-f") or options.get("--file")
    packs = _has(options, "-c -r -u --create")
    if archive and archive != "-":
        yield "write" if packs else "read", archive
    if packs:
        yield from (("search", os.path.join(place, word)) for word in operands)
    elif _has(options, "-x --extract"):
        yield "write", place


def _of_find(arguments: list[str], folder: str) -> tuple[Use, list[str]]:
    words = [word for word in arguments if word not in ("-H", "-L", "-P")]
    starts = words[: next((index for index, word in enumerate(words) if word.startswith("-")), None)] or ["."]
    run = words[words.index("-exec") + 1 :] if "-exec" in words[:-1] else [""]
    given = [starts[0] if word == "{}" else word for word in run[1:]]
    done = () if run[0] == "find" else _of_program(run[0], given, folder)
    changes = "-delete" in words or not {("write", starts[0]), ("alter", starts[0])}.isdisjoint(done)
    return "prune" if changes else "read", starts


def _has(options: Options, names: str) -> bool:
    return any(name in options for name in names.split())


def _files(folder: str, words: list[str]) -> list[str]:
    """A bare word that names no file is not one."""
    return [word for word in words if "/" in word or "*" in word or _exists(folder, word)]


def _exists(folder: str, name: str) -> bool:
    return os.path.lexists(os.path.join(folder, name))


def _texts(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str) and each]
