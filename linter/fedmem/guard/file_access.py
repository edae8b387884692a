"""The ways to use a file, and which of them an agent's own tools make. The names cover every agent's tools."""

import os
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from fedmem.agents.model import Payload, text_field
from fedmem.paths import native_path

Use = Literal[
    "name",  # see its name
    "list",  # see its name, and the names in it if it is a folder
    "read",  # see a file's text
    "search",  # see all that is under a folder
    "status",  # see the uncommitted changes under a folder
    "create",  # write a whole file
    "append",  # add to a file, or create it
    "remove",  # delete or move it, with all that is under it
    "any",  # hand it to a program that is not known to be harmless
    "any below",  # the same, when the program goes down into folders
]
CHANGING_USES: tuple[Use, ...] = ("create", "append", "remove", "any", "any below")


class FileAccess(NamedTuple):
    """One use of a path, which may be relative or hold wildcards."""

    use: Use
    path: str
    from_above: bool = False  # whether the command names only a folder that holds the vault


# The first of these words that a tool's name holds says what it does. Any other tool reads.
_TOOL_WORDS: dict[Use, tuple[str, ...]] = {
    "remove": ("delete", "remove", "move", "rename"),
    "append": ("edit", "replace", "patch", "insert", "append"),
    "create": ("write", "create"),
    "search": ("grep", "search", "glob", "tree", "many"),
    "list": ("list",),
}
_PATH_FIELDS = (
    *("file_path", "filePath", "path", "paths", "files", "notebook_path", "dir_path", "dirPath", "absolute_path"),
    *("target_file", "target_directory", "source", "destination", "include"),
)
_PATCH_FIELDS = ("command", "patch", "patchText", "input")
_PATCH_USES: dict[str, Use] = {
    "*** Add File": "create",
    "*** Update File": "append",
    "*** Delete File": "remove",
    "*** Move File": "remove",
    "*** Move to": "create",
}


def each_use(use: Use, paths: Iterable[str]) -> list[FileAccess]:
    """Return the same use of each of these paths."""
    return [FileAccess(use, path) for path in paths]


def shell_line(tool: str, arguments: Payload) -> str:
    """Return the command line that a tool call runs, if it runs one."""
    if "patch" in tool.lower() or "edit" in tool.lower():  # their `command` is a patch or a verb
        return ""
    line = text_field(arguments, "command", "command_line", "cmd")
    return line.replace("\0", "").encode(errors="replace").decode()  # no path can hold these characters


def of_tool(tool: str, arguments: Payload) -> Iterator[FileAccess]:
    """Yield the uses that a tool other than the shell makes of files."""
    name = tool.lower()
    use = _use_of_tool(name)
    if arguments.get("command") == "view":  # one editor tool both shows and changes
        use = "search"

    paths = _texts(arguments, _PATH_FIELDS)
    if "glob" in name:
        patterns = _texts(arguments, ("pattern",))
        paths = [os.path.join(path, pattern) for path in paths or [""] for pattern in patterns]
        use = "name"
    elif use == "search" and not paths and any(word in name for word in ("grep", "file", "code")):
        paths = ["."]  # other searches are of the web, or of a server's own data

    for path in paths:
        # An MCP server's relative paths are its own, such as those of a repository on a forge.
        if os.path.isabs(native_path(path)) or not name.startswith("mcp"):
            yield FileAccess(use, os.path.expanduser(path))
    if "patch" in name:
        for patch in _texts(arguments, _PATCH_FIELDS):
            yield from of_patch(patch)


def of_patch(patch: str) -> Iterator[FileAccess]:
    """Yield the uses in a patch of the kind that `apply_patch` takes."""
    previous = ""
    for row in patch.split("\n"):
        label, _, paths = row.strip().partition(":")
        if label not in _PATCH_USES:
            continue
        if label == "*** Move to":
            yield FileAccess("remove", previous)
        previous = paths.strip()
        for path in paths.split(" -> "):
            yield FileAccess(_PATCH_USES[label], os.path.expanduser(path.strip()))


def _use_of_tool(name: str) -> Use:
    for use, words in _TOOL_WORDS.items():
        if any(word in name for word in words):
            return use
    return "read"


def _texts(arguments: Payload, fields: tuple[str, ...]) -> list[str]:
    """Return the strings in these fields, each of which may hold one or a list."""
    values: list[object] = []
    for field in fields:
        value = arguments.get(field)
        values += value if isinstance(value, list) else [value]
    return [value for value in values if isinstance(value, str) and value]
