"""What each kind of settings file provides."""

import copy
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

from fedmem.agents.setup import Addition

Route = Sequence[str | int]

_MODULES = {"json": "json_text", "toml": "toml_text", "yaml": "yaml_text"}


class Syntax(Protocol):
    """Each function raises ValueError for text that it cannot read or edit."""

    BLANK: str  # a new file

    def load(self, text: str) -> Any: ...

    def insert(self, text: str, route: Route, key: str | None, value: object) -> str:
        """Add a last member to the mapping at `route`, or with no key to the list there."""

    def remove(self, text: str, route: Route) -> str: ...


def syntax_of(file: str) -> Syntax:
    return cast(Syntax, import_module(f"fedmem.connect.{_MODULES[file.rpartition('.')[2]]}"))


class Receipt(NamedTuple):
    """How to undo an addition. It holds no copy of the file, which may have keys in it."""

    addition: Addition
    depth: int  # how many of its keys the file already had
    offset: int
    inserted: str
    replaced: str


def is_made(text: str, addition: Addition) -> bool:
    """A key that the user has set counts as made, whatever its value: theirs stays."""
    depth, found = _follow(syntax_of(addition.file).load(text), addition.keys)
    if depth < len(addition.keys) or found is None:
        return False
    return not addition.listed or (isinstance(found, list) and addition.value in found)


def make(text: str, addition: Addition) -> tuple[str, Receipt]:
    """Raises ValueError if the file cannot be read, or cannot take the addition without another change."""
    syntax, keys = syntax_of(addition.file), addition.keys
    before = syntax.load(text)
    depth, found = _follow(before, keys)
    expected = list if depth == len(keys) else dict
    if found is not None and not isinstance(found, expected):
        raise ValueError(f"`{'.'.join(keys[:depth]) or 'the file'}` is not a {'list' if expected is list else 'table'}")
    key, value = None, addition.value
    if depth < len(keys):
        key, value = keys[depth], [value] if addition.listed else value
        for name in reversed(keys[depth + 1 :]):
            value = {name: value}
    edited = syntax.insert(text, keys[:depth], key, value)
    after = syntax.load(edited)
    route = _route_to(after, addition)
    if route is None or _essence(_without(after, route)) != _essence(before):
        raise ValueError(f"adding to `{'.'.join(keys)}` would change something else")
    start = _shared_start(text, edited)
    kept = _shared_start(text[start:][::-1], edited[start:][::-1])
    return edited, Receipt(addition, depth, start, edited[start : len(edited) - kept], text[start : len(text) - kept])


def undo(text: str, receipt: Receipt) -> str:
    """The text without the addition. One that the user has changed or removed is left to them."""
    syntax = syntax_of(receipt.addition.file)
    data = syntax.load(text)
    route = _route_to(data, receipt.addition)
    if route is None:
        return text
    wanted = _essence(_without(data, route))
    # Where the inserted text still stands, putting back what it replaced restores every byte.
    places = [match.start() for match in re.finditer(f"(?={re.escape(receipt.inserted)})", text)]
    for place in sorted(places, key=lambda place: abs(place - receipt.offset)):
        restored = text[:place] + receipt.replaced + text[place + len(receipt.inserted) :]
        if _reads_as(syntax, restored, wanted):
            return restored
    while len(route) > receipt.depth + 1 and len(_follow(data, route[:-1])[1]) == 1:
        route = route[:-1]  # a table or list that was made for it goes too
    if not _reads_as(syntax, restored := syntax.remove(text, route), wanted):
        raise ValueError(f"taking fedmem out of `{'.'.join(receipt.addition.keys)}` would change something else")
    return restored


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(one), len(other)))


def _follow(data: Any, route: Route) -> tuple[int, Any]:
    """How many of the keys are there, and the value that they lead to."""
    for depth, key in enumerate(route):
        if not isinstance(data, dict) or key not in data:
            return depth, data
        data = data[key]
    return len(route), data


def _route_to(data: Any, addition: Addition) -> Route | None:
    depth, found = _follow(data, addition.keys)
    if depth < len(addition.keys):
        return None
    if not addition.listed:
        return addition.keys if found == addition.value else None
    present = isinstance(found, list) and addition.value in found
    return [*addition.keys, found.index(addition.value)] if present else None


def _without(data: Any, route: Route) -> Any:
    data = copy.copy(data)
    if route[1:]:
        data[route[0]] = _without(data[route[0]], route[1:])
    else:
        del data[route[0]]
    return data


def _essence(data: Any) -> Any:
    """The settings without their empty tables and lists, which say nothing."""
    if isinstance(data, dict):
        return {key: kept for key, value in data.items() if (kept := _essence(value)) is not None} or None
    if isinstance(data, float):
        return repr(data)  # NaN must equal itself
    return ([_essence(item) for item in data] or None) if isinstance(data, list) else data


def _reads_as(syntax: Syntax, text: str, wanted: Any) -> bool:
    with suppress(ValueError):
        return bool(_essence(syntax.load(text)) == wanted)
    return False
