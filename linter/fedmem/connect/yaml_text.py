"""Edits to YAML, made at the places that PyYAML reports, so that no other line is written again."""

import json
import re
import sys
import textwrap
from typing import Any

import yaml

from fedmem.connect.additions import Route

BLANK = ""


def load(text: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        place = f": line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"{error.problem}{place}") from None  # its own message quotes the file
    except yaml.YAMLError:
        raise ValueError("it holds a character that YAML does not allow") from None


def insert(text: str, route: Route, key: str | None, value: object) -> str:
    member = [value] if key is None else {key: value}
    if load(text) is None:
        return _with_lines(text, len(text), member, 0)
    parent_key, node = _locate(text, route)
    start, end = node.start_mark.index, node.end_mark.index
    inline = json.dumps(member, ensure_ascii=False)
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _with_lines(text, _line_after(text, node), member, _column(text, node))
    if isinstance(node, yaml.CollectionNode) and node.value:
        last = _members(node)[-1][1].end_mark.index
        return f"{text[:last]}, {inline[1:-1]}{text[last:]}"
    if parent_key is None or _locate(text, route[:-1])[1].flow_style:
        return text[:start] + inline + text[end:]
    # An empty value, such as `hooks: {}`, becomes a block.
    text = text[:start].rstrip(" ") + text[end:]
    return _with_lines(text, _line_after(text, parent_key), member, parent_key.start_mark.column + 2)


def remove(text: str, route: Route) -> str:
    parent, (key, node) = _locate(text, route[:-1])[1], _locate(text, route)
    start = (key or node).start_mark.index
    if not parent.flow_style:
        return text[: text.rfind("\n", 0, start) + 1] + text[_line_after(text, node) :]
    before, after = text[:start], text[node.end_mark.index :]
    if comma := re.match(r"\s*,\s*", after):
        return before + after[comma.end() :]
    return before.rstrip().removesuffix(",") + after


def _members(node: Any) -> list[tuple[Any, Any]]:
    return list(node.value) if isinstance(node, yaml.MappingNode) else [(None, item) for item in node.value]


def _locate(text: str, route: Route) -> tuple[Any, Any]:
    """The nodes of the key, if it has one, and of the value at `route`."""
    key, node = None, yaml.compose(text, yaml.SafeLoader)
    for step in route:
        named = {name.value if name else index: (name, value) for index, (name, value) in enumerate(_members(node))}
        if step not in named:
            raise ValueError(f"`{step}` comes from a merge key")
        key, node = named[step]
    return key, node


def _column(text: str, node: Any) -> int:
    """Where a block's members start."""
    key, first = _members(node)[0]
    start: int = key.start_mark.index if key else text.rindex("-", 0, first.start_mark.index)
    return start - text.rfind("\n", 0, start) - 1


def _line_after(text: str, node: Any) -> int:
    """The start of the line after a node. A block's own end is no use: it lies past the comments that follow."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        key, last = _members(node)[-1]
        node = key if key and last.start_mark.index < key.start_mark.index else last  # an alias points back
    return text.find("\n", node.end_mark.index - 1) + 1 or len(text)


def _with_lines(text: str, offset: int, member: object, column: int) -> str:
    block = yaml.safe_dump(member, sort_keys=False, allow_unicode=True, width=sys.maxsize)
    gap = "\n" if text[:offset] and text[offset - 1] != "\n" else ""
    return text[:offset] + gap + textwrap.indent(block, " " * column) + text[offset:]
