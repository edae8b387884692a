"""Making one addition to the text of a settings file, and undoing it.

Every edit is parsed again and compared with the original, so that it cannot change any other setting.
"""

import re
from typing import Any, NamedTuple, Protocol

from fedmem.agents.setup import Addition
from fedmem.connect import json_text
from fedmem.connect.commands import has_command, outdated_route
from fedmem.connect.routes import Route, follow, without
from fedmem.markdown.text import common_prefix


class Syntax(Protocol):
    """What the module for a file format defines. Each function raises ValueError for text that it cannot handle."""

    BLANK: str  # the text of a new file

    def load(self, text: str) -> Any:
        """Parse the text."""

    def insert(self, text: str, route: Route, key: str | None, value: object) -> str:
        """Add a last member to the mapping at `route`, or to the list there if `key` is None."""

    def remove(self, text: str, route: Route) -> str:
        """Remove the member at `route`."""


class Receipt(NamedTuple):
    """How to undo an addition. added-settings.json stores the fields in this order.

    It holds no copy of the file, which may contain API keys.
    """

    addition: Addition
    depth: int  # how many of the addition's keys the file already had
    offset: int = 0  # where the text changed
    inserted: str = ""
    replaced: str = ""
    removed_route: Route = ()  # if this is set, the edit took out an outdated entry there, to make way for the addition


def syntax_of(file: str) -> Syntax:
    """Return the module that edits files with this one's extension."""
    if file.endswith(".toml"):
        from fedmem.connect import toml_text  # tomlkit is slow to import

        return toml_text
    if file.endswith(".yaml"):
        from fedmem.connect import yaml_text  # so is yaml

        return yaml_text
    if file.endswith(".json"):
        return json_text
    raise ValueError("only JSON, TOML and YAML files can be edited")


def is_made(text: str, addition: Addition) -> bool:
    """Return whether the text has the addition. A key that the user has set counts, so that their value stays."""
    data = syntax_of(addition.file).load(text)
    depth, found = follow(data, addition.keys)
    if depth < len(addition.keys) or found is None:
        return False
    if addition.listed:
        return isinstance(found, list) and (addition.value in found or has_command(data, addition))
    return True


def make(text: str, addition: Addition) -> tuple[str, Receipt]:
    """Return the text with the addition, and a receipt for undoing it.

    Raises ValueError if the text cannot be parsed, or cannot take the addition without another change.
    """
    syntax = syntax_of(addition.file)
    keys = addition.keys
    before = syntax.load(text)
    depth, container = follow(before, keys)
    existing_keys = keys[:depth]
    label = ".".join(existing_keys) or "the file"

    if depth == len(keys):
        if container is not None and not isinstance(container, list):
            raise ValueError(f"`{label}` is not a list")
        edited = syntax.insert(text, existing_keys, None, addition.value)
    else:
        if container is not None and not isinstance(container, dict):
            raise ValueError(f"`{label}` is not a table")
        new_key, *inner_keys = keys[depth:]
        value = [addition.value] if addition.listed else addition.value
        for key in reversed(inner_keys):
            value = {key: value}
        edited = syntax.insert(text, existing_keys, new_key, value)

    after = syntax.load(edited)
    route = _route_to(after, addition)
    if route is None or _normalized(without(after, route)) != _normalized(before):
        raise ValueError(f"adding to `{'.'.join(keys)}` would change another setting")
    return edited, _receipt(addition, depth, text, edited)


def remove_outdated(text: str, addition: Addition) -> tuple[str, list[Receipt]]:
    """Return the text without the entries that the addition replaces, and receipts for putting them back."""
    syntax = syntax_of(addition.file)
    receipts = []
    while route := outdated_route(syntax.load(text), addition):
        edited = syntax.remove(text, route)
        if not _parses_to(syntax, edited, _normalized(without(syntax.load(text), route))):
            raise ValueError(f"replacing fedmem's entry in `{'.'.join(addition.keys)}` would change another setting")
        receipts.append(_receipt(addition, 0, text, edited)._replace(removed_route=route))
        text = edited
    return text, receipts


def _put_back(text: str, receipt: Receipt) -> str:
    """Return the text with a removed entry in its place again. If that place has shifted, the entry stays out."""
    syntax = syntax_of(receipt.addition.file)
    restored = text[: receipt.offset] + receipt.replaced + text[receipt.offset + len(receipt.inserted) :]
    try:
        others = without(syntax.load(restored), receipt.removed_route)
    except (ValueError, LookupError, TypeError):
        return text
    return restored if _parses_to(syntax, text, _normalized(others)) else text


def undo(text: str, receipt: Receipt) -> str:
    """Return the text without the addition. If the user has changed or removed it, the text stays as it is."""
    if receipt.removed_route:
        return _put_back(text, receipt)
    addition = receipt.addition
    syntax = syntax_of(addition.file)
    data = syntax.load(text)
    route = _route_to(data, addition)
    if route is None:
        return text
    expected = _normalized(without(data, route))

    # If the inserted text is still there, putting back what it replaced restores every byte.
    offsets = [match.start() for match in re.finditer(f"(?={re.escape(receipt.inserted)})", text)]
    offsets.sort(key=lambda offset: abs(offset - receipt.offset))
    for offset in offsets:
        restored = text[:offset] + receipt.replaced + text[offset + len(receipt.inserted) :]
        if _parses_to(syntax, restored, expected):
            return restored

    # The file was reformatted. Remove the value, and any table or list that was created only to hold it.
    while len(route) > receipt.depth + 1:
        _, container = follow(data, route[:-1])
        if len(container) != 1:
            break
        route = route[:-1]
    restored = syntax.remove(text, route)
    if not _parses_to(syntax, restored, expected):
        raise ValueError(f"removing fedmem from `{'.'.join(addition.keys)}` would change another setting")
    return restored


def _receipt(addition: Addition, depth: int, old: str, new: str) -> Receipt:
    """Record the one stretch of text in which `old` and `new` differ."""
    prefix = common_prefix(old, new)
    old = old.removeprefix(prefix)
    new = new.removeprefix(prefix)
    suffix = common_prefix(old[::-1], new[::-1])[::-1]
    return Receipt(
        addition=addition,
        depth=depth,
        offset=len(prefix),
        inserted=new.removesuffix(suffix),
        replaced=old.removesuffix(suffix),
    )


def _route_to(data: Any, addition: Addition) -> Route | None:
    """Return where the addition's value is in the data, or None if it is not there."""
    depth, found = follow(data, addition.keys)
    if depth < len(addition.keys):
        return None
    if not addition.listed:
        return addition.keys if found == addition.value else None
    if isinstance(found, list) and addition.value in found:
        return [*addition.keys, found.index(addition.value)]
    return None


def _normalized(data: Any) -> Any:
    """Return settings in a form to compare. Empty tables and lists mean nothing, so they are dropped."""
    if isinstance(data, dict):
        table = {}
        for key, value in data.items():
            value = _normalized(value)
            if value is not None:
                table[key] = value
        return table or None
    if isinstance(data, list):
        return [_normalized(item) for item in data] or None
    if isinstance(data, float):
        return repr(data)  # NaN must equal itself
    return data


def _parses_to(syntax: Syntax, text: str, expected: Any) -> bool:
    try:
        return bool(_normalized(syntax.load(text)) == expected)
    except ValueError:
        return False
