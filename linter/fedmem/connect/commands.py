"""Recognising the commands that fedmem wrote into a settings file, whichever release or machine wrote them."""

import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from fedmem.agents.launcher import posix_part
from fedmem.agents.setup import Addition
from fedmem.connect.routes import Route, follow

_GENERATED_COMMAND = rb"""(-m\W+|launcher\.sh\W+)fedmem\W+(hook|mcp)"""
_EDITED_HOOK = rb"""\bfedmem(\.exe)?[\\"']* hook\b"""
# What follows Python's path in a command that does not go through the launcher.
_DIRECT_ARGUMENTS = r"(-E )?-P (-X utf8 )?-m fedmem (hook [\w .]+|mcp --connected)"


class _Handler(NamedTuple):
    """A table with a `command`: a hook's handler, or an MCP server."""

    route: Route
    table: dict[str, Any]


def has_generated_command(data: bytes) -> bool:
    """Return whether a file's content holds a command that fedmem wrote."""
    return re.search(_GENERATED_COMMAND, data) is not None


def runs_fedmem(data: bytes) -> bool:
    """Return whether a file's content holds such a command, or a hook that the user has reworded."""
    return has_generated_command(data) or re.search(_EDITED_HOOK, data) is not None


def has_command(settings: Any, addition: Addition) -> bool:
    """Return whether the settings already run an addition's command, even if the user has changed its timeout."""
    wanted = _commands(addition.value)
    handlers = _handlers_at(settings, addition)
    return any(_words(handler.table) in wanted or _words_off_windows(handler.table) in wanted for handler in handlers)


def _words_off_windows(table: dict[str, Any]) -> list[str]:
    """Return what a line that was written on Windows runs on other systems, or nothing if it is no such line."""
    return _words({"command": posix_part(table["command"])})


def outdated_route(settings: Any, addition: Addition) -> Route | None:
    """Return where the settings hold an entry that the addition replaces, since it does not work on every machine."""
    wanted = _commands(addition.value)
    if not wanted:
        return None
    posix_only = [_words_off_windows(handler.table) for handler in _handlers(addition.value, [])]
    for handler in _handlers_at(settings, addition):
        words = _words(handler.table)
        names_python = re.fullmatch(_DIRECT_ARGUMENTS, " ".join(words[1:]))
        if not words or words in wanted or not (names_python or words in posix_only):
            continue
        if addition.listed:
            return _with_its_group(settings, handler.route, len(addition.keys))
        if handler.table.keys() == addition.value.keys():  # a server that has more settings is the user's
            return handler.route
    return None


def _with_its_group(settings: Any, route: Route, depth: int) -> Route:
    """Return the route to the list item that holds a handler, unless it also holds others."""
    item_route = route[: depth + 1]
    _, items = follow(settings, route[:depth])
    if len(_commands(items[route[depth]])) == 1:
        return item_route
    return route


def _commands(value: Any) -> list[list[str]]:
    return [_words(handler.table) for handler in _handlers(value, [])]


def _handlers_at(settings: Any, addition: Addition) -> list[_Handler]:
    depth, found = follow(settings, addition.keys)
    if depth < len(addition.keys) or addition.listed != isinstance(found, list):
        return []
    return list(_handlers(found, addition.keys))


def _handlers(value: Any, route: Route) -> Iterator[_Handler]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _handlers(item, [*route, index])
    elif isinstance(value, dict):
        if isinstance(value.get("command"), str):
            yield _Handler(route, value)
        yield from _handlers(value.get("hooks"), [*route, "hooks"])


def _words(table: dict[str, Any]) -> list[str]:
    if isinstance(table.get("args"), list):
        return [table["command"], *map(str, table["args"])]
    try:
        return shlex.split(table["command"])
    except ValueError:  # its quotes are not closed, so fedmem did not write it
        return []
